import pytest

from adapters.cli.doctor.checks import names
from bot.errors import SetupError
from bot.settings import Settings
from tests.standins.slack import APP_TOKEN, BOT_TOKEN


async def test_names_work_as_ids_and_taking_one_later_gains_nothing(slack):
    await slack.restart(allow_channels="#general, nowhere", allow_people="@Bob")
    await slack.ask("Hello", by="bob")
    await slack.ask("Hello", by="bob", channel="ops")
    assert len(slack.model.asked) == 1

    users = slack.world.slack.users
    bob, carol = (users[slack.world.user(name)] for name in ("bob", "carol"))
    bob["name"], carol["name"] = "robert", "bob"
    await slack.restart()
    await slack.ask("Hello", by="carol")
    assert "not among the people" in slack.last.text
    await slack.ask("Hello again", by="bob")
    assert len(slack.model.asked) == 2


async def test_a_channels_table_by_name_applies_or_stops_the_start(slack):
    await slack.restart(channels={"#ops": {"tools_off": ["web"]}})
    await slack.ask("Hello", channel="ops")
    assert "web" not in [tool["name"] for tool in slack.model.asked[-1]["tools"]]
    with pytest.raises(SetupError, match="No channel has the id or name “#opps”"):
        await slack.restart(channels={"#opps": {"tools_off": ["web"]}})


async def test_the_doctor_names_what_it_cannot_find(slack, tmp_path):
    tokens = {
        "slack_bot_token": BOT_TOKEN,
        "slack_app_token": APP_TOKEN,
        "slack_api_url": f"{slack.world.slack.url}/slack/",
    }
    found = await names(Settings(home=tmp_path / "empty", admins="@bob, @nobody", **tokens))
    assert "BATON_ADMINS: No person has the id or name “@nobody”" in found.text and "“@bob”" not in found.text
    assert not (tmp_path / "empty").exists()
