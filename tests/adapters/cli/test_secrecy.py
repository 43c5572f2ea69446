"""The real `baton run`: what it logs, what it leaves on disk, and how it stops."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import aiohttp

from tests.standins.scripted import Fails, Stalls, scripted_model
from tests.standins.slack import APP_TOKEN, BOT_TOKEN
from tests.worlds.base import until
from tests.worlds.slack import slack_world

MARKER, KEY = "zebracrossing", "sk-ant-planted-key"
TROUBLE = """
import asyncio, logging, os, sqlite3, threading, warnings, pydantic, structlog
from adapters.cli import logs
from bot.config import load_settings
logs.configure_logs(logging.INFO)
logs.guard_logs(load_settings())
text, log = os.environ["TEXT"], structlog.get_logger()
for fail in (lambda: pydantic.TypeAdapter(int).validate_python(text), lambda: sqlite3.connect("").execute(text)):
    try:
        fail()
    except Exception as error:
        log.exception("ours")
        logging.getLogger("slack_sdk").exception(f"Failed to run a listener: {error}")
logging.getLogger("discord").warning("Ignoring %s", text)
log.warning("refused", reason=f"{os.environ['ANTHROPIC_API_KEY']} is wrong")
warnings.warn(text)
thread = threading.Thread(target=int, args=[text])
thread.start()
thread.join()
async def forget():
    asyncio.create_task(asyncio.to_thread(int, text))
    await asyncio.sleep(0.1)
asyncio.run(forget())
raise ExceptionGroup(text, [KeyError(text)])
"""


@asynccontextmanager
async def python(code, folder, **env):
    foreign = ("BATON_", "SLACK_", "DISCORD_", "ANTHROPIC_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    env = clean | {"BATON_HOME": str(folder / "home"), "ANTHROPIC_API_KEY": KEY} | env
    with (folder / "log").open("a") as log:
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", code, "run", env=env, cwd=folder, stderr=log, umask=0o022
        )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


def logged(folder):
    text = (folder / "log").read_text()
    assert not any(secret in text for secret in (MARKER, KEY, BOT_TOKEN, APP_TOKEN))
    return [json.loads(line) for line in text.splitlines()]


async def test_no_way_of_reporting_an_error_carries_text_or_a_token(tmp_path):
    async with python(TROUBLE, tmp_path, TEXT=MARKER) as process:
        assert await process.wait() == 1
    lines = logged(tmp_path)
    assert len(lines) == 10 and lines[5]["reason"] == "[secret] is wrong"
    assert "ValidationError" in lines[0]["exception"] and "in <lambda>" in lines[0]["exception"]
    assert lines[3]["event"] == "Failed to run a listener" and "SQLITE_ERROR" in lines[3]["exception"]
    assert "KeyError" in lines[-1]["exception"]


async def test_a_setting_that_is_not_valid_is_a_line_of_the_log(baton):
    ran = await baton("run", BATON_TICK_SECONDS="soon")
    assert ran.returncode == 1 and json.loads(ran.stderr)["reason"].startswith("BATON_TICK_SECONDS is not valid")


async def test_a_process_keeps_its_secrets_refuses_a_twin_and_parks_a_turn_when_told_to_stop(tmp_path):
    async with slack_world() as world, scripted_model() as model:

        def run():
            return python(
                "from adapters.cli.main import main; main()",
                tmp_path,
                SLACK_BOT_TOKEN=BOT_TOKEN,
                SLACK_APP_TOKEN=APP_TOKEN,
                SLACK_API_URL=f"{world.slack.url}/slack/",
                ANTHROPIC_BASE_URL=model.url,
                BATON_SEMANTIC="false",
                BATON_METRICS_PORT="0",
            )

        async def serving(process):
            while not world.slack.sockets:
                assert process.returncode is None, logged(tmp_path)
                await asyncio.sleep(0.05)

        async with run() as first:
            await serving(first)
            await world.say(f"!remember {MARKER} is the word", mention=True)
            await until(lambda: world.posts("Saved"))
            model.script += [Fails(529, "overloaded_error"), Fails(401, "authentication_error")]
            await world.say(MARKER, mention=True, files={f"{MARKER}.pdf": f"%PDF-1.4 {MARKER}".encode()})
            await until(lambda: world.posts("ANTHROPIC_API_KEY"))
            await world.slack.deliver([world.slack.wrap({"type": "message", "text": MARKER, "files": MARKER})], 0)
            await world.slack.sockets[0].send_str(f"{{{MARKER}")
            model.script += [stall := Stalls("Half"), "The whole answer."]
            await world.say(f"{MARKER}, slowly", mention=True)
            await until(lambda: len(model.script) == 1)

            async with run() as twin:
                assert await twin.wait() == 1
            assert any("already running" in line.get("reason", "") for line in logged(tmp_path))
            address = next(line["address"] for line in logged(tmp_path) if line["event"] == "monitoring is on")
            async with aiohttp.request("GET", f"{address}/healthz") as response:
                assert response.status == 200
            stored = [tmp_path / "home", *(tmp_path / "home").rglob("*")]
            assert {"MEMORY.md", "baton.db-wal"} <= {path.name for path in stored}
            assert [path for path in stored if path.stat().st_mode & 0o077] == []

            first.terminate()
            assert await first.wait() == 0  # while the model still holds its answer back
        stall.go.set()
        await until(lambda: not world.slack.sockets)
        async with run() as second:
            await serving(second)
            await until(lambda: world.posts("The whole answer."))
            second.terminate()
            await second.wait()
        assert len(world.posts("The whole answer.")) == 1 and not world.posts("Half")
    assert any(line["event"] == "a call to the model failed" for line in logged(tmp_path))
