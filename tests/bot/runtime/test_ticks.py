import asyncio
from functools import partial

import pytest
from structlog.testing import capture_logs

from bot.runtime.ticks import Ticker
from storage.errors import StorageTrouble
from tests.worlds.base import until


async def test_ticks_go_on_after_the_clock_is_put_back(chat):
    times = []

    async def put_back():
        times.append(chat.clock.now())
        chat.clock.ahead -= 3_600

    ticker = Ticker(chat.baton.runner, [put_back], chat.baton.db, chat.clock, seconds=0.01)
    ticker.start()
    await until(lambda: len(times) > 3)
    await ticker.close()


async def test_closing_waits_for_a_tick_in_progress_and_logs_nothing(chat, caplog):
    events = []

    async def endless():
        try:
            events.append("began")
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            events.append("ended")

    ticker = Ticker(chat.baton.runner, [endless], chat.baton.db, chat.clock, seconds=0.01)
    ticker.start()
    await until(lambda: events)
    await ticker.close()
    assert events == ["began", "ended"] and not caplog.records


async def fail_with(error):
    raise error


@pytest.mark.parametrize("error", [StorageTrouble("the disk is full"), ValueError("a bug")])
async def test_a_task_that_fails_is_named_in_the_log_and_the_tick_goes_on(chat, error):
    ran = []

    async def later():
        ran.append("later")

    ticker = Ticker(chat.baton.runner, [partial(fail_with, error), later], chat.baton.db, chat.clock, seconds=60)
    with capture_logs() as logs:
        await ticker.tick()
    assert [line["task"] for line in logs if "task" in line] == ["fail_with"]
    assert ran == ["later"]
