"""A piped chat with a whole Baton, whose model is slow."""

import asyncio

import pytest

from adapters.cli.chatting import chat_with
from adapters.terminal.waiting import BACKGROUND_WORK
from bot.settings import Settings
from tests.standins.chat_completions import chat_completions
from tests.worlds.base import until

FACTS = "/remember The staging port is 6543", "/remember The staging port is 7000"


@pytest.fixture
async def model():
    """It answers no side call until `go` is set."""
    async with chat_completions() as server:
        server.go = asyncio.Event()
        server.gate = lambda body: server.go if "response_format" in body else None
        yield server
        server.go.set()


@pytest.fixture
def pipe(model, tmp_path, monkeypatch):
    monkeypatch.setattr("adapters.terminal.waiting.QUIET_SECONDS", 0.05)

    async def run(*lines, is_local):
        providers = {"box": {"url": model.url, "local": is_local}}
        settings = Settings(home=tmp_path / "home", semantic=False, model="box/vendor/big:8b", providers=providers)
        source = tmp_path / "input"
        source.write_text("\n".join(lines))
        with source.open() as stdin:
            monkeypatch.setattr("sys.stdin", stdin)
            await chat_with(settings)

    return run


async def output_until_the_wait(capsys):
    printed = []

    def is_announced():
        printed.append(capsys.readouterr())
        return BACKGROUND_WORK in printed[-1].err

    await until(is_announced)
    return "".join(part.out for part in printed)


async def test_commands_and_the_end_wait_for_no_local_model_and_the_next_question_does(pipe, model, capsys):
    await pipe(*FACTS, "/memory", "/open", is_local=True)
    assert "nothing is open" in capsys.readouterr().out

    chatting = asyncio.create_task(pipe("/status", "Which port?", is_local=True))
    assert await output_until_the_wait(capsys) and not chatting.done()
    model.go.set()
    await chatting
    assert capsys.readouterr().out.endswith("OK\n")


async def test_a_hosted_models_work_is_finished_after_the_last_command(pipe, model, capsys):
    chatting = asyncio.create_task(pipe(*FACTS, "/open", is_local=False))
    assert "nothing is open" in await output_until_the_wait(capsys) and not chatting.done()
    model.go.set()
    await chatting


async def test_a_slow_answer_is_announced(pipe, model, capsys):
    model.gate = lambda body: model.go
    chatting = asyncio.create_task(pipe("Which port?", is_local=True))
    await until(lambda: "waiting for the answer" in capsys.readouterr().err)
    model.go.set()
    await chatting
