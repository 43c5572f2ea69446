import json

import pytest

from adapters.cli import reports
from adapters.testing.model import calls
from bot.features.admin.usage import usage_report
from bot.settings import Settings
from bot.text.times import DAY
from storage.places import Person
from storage.usage import ModelCall

NOON = 20_000 * DAY + DAY * 0.75


async def spend(db, person, dollars, time, workspace="memory"):
    async with db.write() as tx:
        await tx.calls.add(ModelCall(workspace, "general", "1", person, "turn", "big", time, 100, 0, 300, 50, dollars))


@pytest.fixture
def operator(tmp_path, monkeypatch):
    monkeypatch.setenv("BATON_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("adapters.cli.stored.configure_logs", lambda level: None)
    monkeypatch.chdir(tmp_path)


async def test_spending_is_grouped_and_set_against_the_caps(db):
    for person, dollars, days_ago in (("alice", 20, 0), ("bob", 1, 0), ("bob", 2, 1), ("bob", 99, 40)):
        await spend(db, person, dollars, NOON - days_ago * DAY)
    await spend(db, "alice", 7, NOON, workspace="another")
    report = await usage_report(db.read, Settings(), "memory", 30, NOON)
    assert [(row.key, row.dollars) for row in report.groups["day"]] == [("2024-10-03", 2), ("2024-10-04", 21)]
    assert [(row.key, row.calls, row.cache_reads) for row in report.groups["person"]] == [
        ("alice", 1, 300),
        ("bob", 2, 600),
    ]
    assert (report.caps[0].id, report.caps[0].period, report.caps[0].share) == ("alice", "daily", 0.8)


async def test_only_admins_see_usage_and_each_cap_brings_them_two_dms(chat):
    chat.platform.people["alice"] = Person("memory", "alice", "Alice", is_admin=True)
    await chat.ask("!usage", by="bob")
    assert "Only admins" in chat.last.text
    for dollars in (19, 2, 1, 4, 1):
        await spend(chat.baton.db, "bob", dollars, chat.clock.now())
        await chat.ask("!usage")
        await chat.tick()
    told = [post.text for post in chat.platform.posts.values() if post.place.channel == "dm-alice"]
    assert len(told) == 2 and "bob has used 84%" in told[0] and "bob has reached" in told[1]
    assert chat.last.only_for == "alice" and "$27.00 in the last 30 days" in chat.last.text


async def test_the_command_line_shows_who_did_what_without_their_words(chat, operator, capsys):
    await chat.ask("!remember the vault is in Oslo", by="bob")
    chat.model.script = [calls("search_history", query="vault")]
    await chat.ask("Where is it?", channel="ops")
    await chat.ask("!forget 1", by="bob")

    async def actions(**filters):
        capsys.readouterr()
        await reports._show_audit(
            **{"person": "", "channel": "", "after": "", "before": ""} | filters, workspace=None, as_json=True
        )
        return [json.loads(line)["action"] for line in capsys.readouterr().out.splitlines()]

    by_bob = await actions(person="@Bob")
    assert {"command remember", "memory entry 1: added", "command forget 1"} < set(by_bob) and "Oslo" not in str(by_bob)
    assert await actions(channel="#ops") == ["tool search_history"] and await actions(before="2020") == []
    await reports._show_usage(30, None, as_json=True)
    assert [row["key"] for row in json.loads(capsys.readouterr().out)["by_person"]] == ["alice"]


def test_config_names_each_source_and_shows_no_secret(operator, tmp_path, monkeypatch, capsys):
    (tmp_path / "home").mkdir()
    toml = 'tick_seconds = 7\n[mcp.a]\ncommand = "x"\nargs = ["--key=hush"]\nenv = {KEY = "hush"}\n'
    (tmp_path / "home" / "config.toml").write_text(f'{toml}[mcp.b]\nurl = "https://me:hush@b.example/?key=hush"')
    (tmp_path / ".env").write_text("ANTHROPIC_API_KEY=hush")
    monkeypatch.setenv("BATON_TIMEZONE", "Europe/Lisbon")
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    reports.config(json=True)
    shown = json.loads(printed := capsys.readouterr().out)
    names = "BATON_TIMEZONE", "ANTHROPIC_API_KEY", "BATON_TICK_SECONDS", "BATON_PIN_EMOJI", "mcp.b.url"
    assert [shown[name]["source"] for name in names] == ["environment", ".env", "config.toml", "default", "config.toml"]
    assert "hush" not in printed and shown["BATON_TICK_SECONDS"]["value"] == 7
