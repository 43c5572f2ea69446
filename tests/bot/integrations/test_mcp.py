"""MCP tools and approvals, against a real server."""

import asyncio
import re
import sys
from pathlib import Path

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.clock import Clock
from bot.errors import SetupError
from bot.events import ChannelChange
from bot.features.integrations import mcp
from bot.settings import Settings
from bot.tools.toolbox import check_switches
from storage.places import Channel, Place, Visibility
from tests.standins.scripted import Calls, flat
from tests.team import with_database
from tests.worlds.base import until

SERVER = str(Path(__file__).parents[2] / "standins" / "mcp_server.py")


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr(mcp, "START_SECONDS", 60)
    (path := tmp_path / "notes.txt").touch()
    return path


async def connect(team, notes, **config):
    await team.restart(mcp={"notes": {"command": sys.executable, "args": [SERVER, str(notes)], **config}})


async def use(team, tool, **arguments):
    team.model.script = [Calls(f"notes__{tool}", arguments)]
    await team.ask("go")
    return flat(team.model.asked[-1]["messages"][-1])


async def request(team, text="hello"):
    team.model.script = [Calls("notes__write", {"text": text})]
    return await team.ask("write it down", by="bob"), team.posts("may I run")[-1]


async def test_a_stdio_server_gets_no_secrets_and_comes_back_after_dying(slack, notes, monkeypatch, capfd):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret")
    await connect(slack, notes, env={"OWN": "given"})
    assert "ANTHROPIC_API_KEY=None" in await use(slack, "variable", name="ANTHROPIC_API_KEY")
    assert "is_error" in await use(slack, "fail")
    assert "broke before it answered" in await use(slack, "die")
    assert "OWN=given" in await use(slack, "variable", name="OWN")
    flooded = await use(slack, "flood")
    assert "word word" in flooded and len(flooded) < 60_000
    assert "looked up" not in capfd.readouterr().err


async def test_an_http_server_that_answers_hangs_and_goes_away(slack, notes):
    process = await asyncio.create_subprocess_exec(sys.executable, SERVER, notes, "http", stdout=-1)
    try:
        url = f"http://127.0.0.1:{int(await process.stdout.readline())}/mcp"
        await slack.restart(mcp={"notes": {"url": url, "seconds": 2}})
        assert "no result within 2 s" in await use(slack, "hang")
        assert "UNSET=None" in await use(slack, "variable", name="UNSET")
    finally:
        process.kill()
        await process.wait()
    assert "cannot be reached" in await use(slack, "variable", name="UNSET")


async def test_servers_that_are_missing_or_hung_do_not_stop_baton(slack, monkeypatch):
    monkeypatch.setattr(mcp, "START_SECONDS", 0.2)
    hung = {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]}
    await slack.restart(mcp={"hung": hung, "missing": {"command": str(slack.home / "missing")}})
    await slack.ask("hello")
    assert "Answer 1." in slack.last.text


def test_names_are_valid_and_distinct():
    pairs = [("a", "b.c"), ("a", "b_c"), ("a__b", "c"), ("a", "b__c"), ("a_", "b"), ("a", "_b"), ("a", "é" * 99)]
    names = {mcp.api_name(*pair) for pair in pairs}
    assert len(names) == len(pairs) and all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"tools_off": "code,web_search"}, "BATON_TOOLS_OFF is not valid: “web_search” is none of web, code"),
        ({"channels": {"C1": {"tools_off": ["Web"]}}}, "channels.C1.tools_off"),
    ],
)
def test_a_misspelt_switch_is_refused(given, named):
    with pytest.raises(SetupError, match=named):
        check_switches(Settings(**given))


async def test_only_the_asker_approves_in_that_thread_and_once_across_a_restart(team, notes):
    await connect(team, notes)
    _, post = await request(team)
    assert '"text": "hello"' in post.text and "Not done yet" in team.model.prompt
    assert "Only the person who asked" in (await team.press(post, "Approve")).text
    assert "no request" in (await team.command("approve 1", by="bob")).text
    await team.restart()
    assert not notes.read_text()
    assert "Answer 3." in (await team.press(post, "Approve", by="bob")).text
    assert "stored as note 41" in team.model.prompt
    assert "has run" in (await team.press(post, "Approve", by="bob")).text
    assert notes.read_text() == "hello\n"
    thread = await team.db.read.threads.at(post.place)
    assert "before notes__write" in [point.name for point in await team.db.read.checkpoints.of(thread.id)]


async def test_denied_rolled_back_expired_and_switched_off_requests_never_run(slack, notes):
    await connect(slack, notes)
    _, post = await request(slack)
    await slack.press(post, "Deny", by="bob")
    assert "denied this call" in slack.model.prompt
    assert "was denied" in (await slack.press(post, "Approve", by="bob")).text
    root, post = await request(slack)
    async with slack.db.write() as tx:
        await tx.messages.roll_back(root.place, 0, [])
    assert "rolled back" in (await slack.press(post, "Approve", by="bob")).text
    _, post = await request(slack)
    slack.clock.ahead += 25 * 3_600
    assert "expired" in (await slack.press(post, "Approve", by="bob")).text
    _, post = await request(slack)
    await slack.restart(tools_off="notes")
    assert "switched off" in (await slack.press(post, "Approve", by="bob")).text
    assert not notes.read_text()


async def test_a_call_that_a_crash_cut_off_is_not_run_again(slack, notes):
    await connect(slack, notes)
    _, post = await request(slack, "slow")
    await slack.world.press(post, "Approve", by="bob")
    await until(notes.read_text)
    await slack.restart()
    await slack.settled()
    assert slack.posts("outcome is unknown") and notes.read_text() == "slow\n"


async def test_a_stopped_call_ends_with_no_answer_and_the_next_turn_hears_of_it(slack, notes):
    await connect(slack, notes)
    root, post = await request(slack, "slow")
    await slack.world.press(post, "Approve", by="bob")
    await until(notes.read_text)
    await slack.command("stop", to=root, by="bob")
    assert "may have taken effect" in slack.last.text and len(slack.model.asked) == 2
    assert "outcome is unknown" in (await slack.press(post, "Approve", by="bob")).text
    await slack.ask("and?", root, by="bob")
    assert "Whether it took effect is unknown" in slack.model.prompt and notes.read_text() == "slow\n"


def settings_with(tmp_path, notes, **config):
    config = config if "url" in config else {"command": sys.executable, "args": [SERVER, str(notes)], **config}
    return with_database(Settings(home=tmp_path / "home", semantic=False, mcp={"notes": config}))


async def test_a_caller_that_is_stopped_does_not_end_a_neighbours_call(tmp_path, notes):
    connection = mcp.McpConnection("notes", settings_with(tmp_path, notes), lambda listing: None, Clock())
    try:
        order = asyncio.create_task(connection._call("write", {"text": "wait"}))
        await until(notes.read_text)
        session = connection._session
        question = asyncio.create_task(connection._call("variable", {"name": "HOME"}))
        await until(lambda: session.callers == 2)
        question.cancel()
        await asyncio.wait([question])
        notes.write_text("go")
        assert "stored as note 41" in await order and connection._session is session
    finally:
        await connection.close()


async def test_a_server_that_speaks_only_sse_connects(tmp_path, notes):
    process = await asyncio.create_subprocess_exec(sys.executable, SERVER, notes, "sse", stdout=-1)
    try:
        url = f"http://127.0.0.1:{int(await process.stdout.readline())}/sse"
        model = ScriptedProvider([calls("notes__variable", name="UNSET")])
        async with open_chat(settings_with(tmp_path, notes, url=url), model.models) as chat:
            await chat.ask("go")
        assert "UNSET=None" in model.shown
    finally:
        process.kill()
        await process.wait()


@pytest.mark.parametrize("outsiders", [False, True])
async def test_before_outsiders_a_server_is_read_only_with_leave(tmp_path, notes, outsiders):
    model = ScriptedProvider([calls("notes__variable", name="FIRST"), "Looked.", calls("notes__variable", name="NEXT")])
    async with open_chat(settings_with(tmp_path, notes, outsiders=outsiders), model.models) as chat:
        root = await chat.ask("go")
        assert "FIRST=None" in model.shown
        chat.platform.channels["general"] = Channel("memory", "general", "general", Visibility.EXTERNAL)
        await chat.deliver(ChannelChange(Place("memory", "general"), "change"))
        await chat.ask("again", root)
        assert "FIRST=None" not in model.shown and ("NEXT=None" in model.shown) == outsiders
        if not outsiders:
            await chat.press(next(post for post in chat.platform.posts.values() if post.buttons), "Approve")
            assert "NEXT=None" in model.shown
