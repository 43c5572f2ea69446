import asyncio
import io

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput
from rich.console import Console

from adapters.terminal.display import Display
from adapters.terminal.platform import TerminalPlatform
from adapters.terminal.rendering import render, tail
from bot.platform import Post
from storage.places import Place
from tests.adapters.terminal.fake_core import FakeCore


@pytest.fixture
def terminal(tmp_path):
    with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
        screen = io.StringIO()
        yield keyboard, FakeCore(TerminalPlatform("echo-1", tmp_path, Display("echo-1", Console(file=screen)))), screen


def drawn(renderable):
    console = Console(file=io.StringIO(), width=80, height=10)
    console.print(renderable)
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


async def test_a_paste_is_one_message_and_ctrl_c_clears_the_line(terminal, tmp_path):
    keyboard, core, screen = terminal
    keyboard.send_text("never mind\x03\x1b[200~one\r\ntwo\x1b[201~\r\x04")
    await core.chat(tmp_path)
    assert [event.text for event in core.events] == ["one\ntwo"]
    assert screen.getvalue().startswith("Baton, on echo-1\n")
    assert screen.getvalue().count("You sa") == 1


async def test_ctrl_c_stops_an_answer_and_what_was_typed_meanwhile_is_kept(terminal, tmp_path):
    keyboard, core, screen = terminal
    keyboard.send_text("go on for ever\r")
    chatting = asyncio.create_task(core.chat(tmp_path))
    await core.answering.wait()
    keyboard.send_text("\x03next\r\x04")
    await chatting
    _, stop, following = core.events
    assert (stop.line, following.text) == ("stop", "next")
    assert "Stopping" not in screen.getvalue()


async def test_history_is_for_its_owner_only(terminal, tmp_path):
    keyboard, core, _ = terminal
    keyboard.send_text("a secret\r\x04")
    await core.chat(tmp_path)
    assert "a secret" in (tmp_path / "history").read_text()
    assert (tmp_path / "history").stat().st_mode & 0o777 == 0o600


def test_markdown_is_drawn_and_everything_else_stays_inert():
    text = "**bold** [red]x[/red] <name> :smile:\n\x1b]0;title\x07 &#27;[2J [here](https://example.com)"
    assert drawn(render(Post(Place("w", "c"), text))) == [
        "bold [red]x[/red] <name> :smile:",
        "]0;title \ufffd[2J here (https://example.com)",
    ]


def test_a_long_draft_shows_its_end():
    assert drawn(tail("\n".join(f"line {n}" for n in range(50)))) == [f"line {n}" for n in range(42, 50)]


def test_what_was_found_shows_while_the_model_reads(terminal):
    _, core, _ = terminal
    display = core.platform.screen
    display.set_working(True)
    core.platform.show_found(["Chen in #eng: the limit\nis 750 \x1b[2J" + "and more " * 20])
    heading, found, progress = drawn(display._in_progress())
    assert heading == "Found so far:" and "Ctrl-C stops" in progress
    assert found.startswith("Chen in #eng: the limit is 750 [2J") and found.endswith("…")
    display.set_working(False)
    assert drawn(display._in_progress()) == [""]
