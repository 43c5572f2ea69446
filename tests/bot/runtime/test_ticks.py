import asyncio

from bot.runtime.ticks import Ticker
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
