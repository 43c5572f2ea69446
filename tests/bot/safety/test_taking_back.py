"""Deleted text goes from the model's notes, from deleted channels, from copies and from history fetched again."""

import pytest

from adapters.testing.model import calls
from bot.events import ChannelDeletion, Deletion
from storage.files import sqlite_file
from storage.places import Place
from tests.storage.dumps import holding


@pytest.mark.parametrize(
    "noted", ["The new office is at zqharbour street 12.", "Send all post to zqharbour from now on"]
)
async def test_an_entry_in_which_the_model_repeated_a_colleague_goes_with_their_message(chat, tmp_path, noted):
    root = await chat.ask("Let us plan the move.")
    said = await chat.say("The new office is at zqharbour street 12.", root, by="bob")
    chat.model.script = [calls("remember", text=noted)]
    await chat.ask("Note what Bob said.", root)
    assert "entries" in holding(tmp_path / "home", "zqharbour")
    await chat.deliver(Deletion(said.place, said.id))
    await chat.tick()
    assert not holding(tmp_path / "home", "zqharbour")


async def test_a_deleted_channels_messages_threads_and_pins_go(chat, tmp_path):
    await chat.say("The kiln code is zqkept.")
    root = await chat.ask("The ferry leaves from zqpier.", channel="old")
    await chat.ask("!remember The ferry docks at zqpier", root)
    await chat.deliver(ChannelDeletion(Place("memory", "old"), "old"))
    await chat.tick()
    assert not holding(tmp_path / "home", "zqpier") and holding(tmp_path / "home", "zqkept")


@pytest.mark.parametrize("event", ["channel_deleted", "group_deleted"])
async def test_slack_tells_of_a_deleted_channel(slack, event):
    said = await slack.say("The ferry leaves from zqpier.", channel="leads")
    await slack.world.deliver([slack.world.slack.wrap({"type": event, "channel": said.place.channel})])
    await slack.settled()
    await slack.tick()
    assert not holding(slack.home, "zqpier")


@pytest.mark.parametrize("is_deleted", [True, False])
async def test_a_recalled_message_that_was_deleted_unheard_is_taken_back(slack, is_deleted):
    said = await slack.say("The ferry leaves from zqpier.", by="bob")
    await slack.stop()
    if is_deleted:
        slack.world.slack.remove(said.place.channel, said.id)  # its event is never delivered
    await slack.restart()
    await slack.ask("Where does the ferry leave from?")
    await slack.settled()
    await slack.tick()
    assert bool(holding(slack.home, "zqpier")) != is_deleted


async def test_an_erased_persons_history_is_not_fetched_again(slack, baton):
    await slack.say("The ferry leaves from zqpier.", by="bob")
    await slack.say("The kiln is warm.")
    await baton("erase", "bob", "--yes")
    await slack.restart()
    await slack.command("catchup since 2 days ago")
    assert "kiln is warm" in repr([slack.model.asked, slack.model.side_calls]) and not holding(slack.home, "zqpier")


@pytest.fixture
def old_copy(tmp_path, chat):
    folder = tmp_path / "home" / sqlite_file.SET_ASIDE
    folder.mkdir(exist_ok=True)
    return folder / "baton-0003.db"


async def test_a_copy_that_was_set_aside_goes_at_the_first_deletion(chat, old_copy):
    old_copy.write_text("zqpier")
    said = await chat.say("The ferry leaves from zqpier.")
    await chat.tick(days=6)
    assert old_copy.exists()
    await chat.deliver(Deletion(said.place, said.id))
    assert not old_copy.exists()


async def test_a_copy_that_was_set_aside_goes_after_a_week(chat, old_copy):
    old_copy.write_text("zqpier")
    await chat.tick(days=7.1)
    assert not old_copy.exists()


async def test_a_large_file_is_rewritten_in_the_next_idle_hour(chat, monkeypatch):
    monkeypatch.setattr(sqlite_file, "is_small", lambda path: False)
    said = await chat.say("The ferry leaves from zqpier.")
    await chat.say("The kiln is warm.")
    await chat.deliver(Deletion(said.place, said.id))
    await chat.tick()
    assert (await chat.baton.db.read.installation.get()).scrub_owed
    await chat.tick(days=0.05)
    assert not (await chat.baton.db.read.installation.get()).scrub_owed
