"""Checks that time and memory grow no faster than the job, at ten times the usual items, files, watches and channels.

python -m benchmarks.growth

Each job runs on the in-memory platform with a scripted model, in a process of its own. Time is processor time.
"""

import asyncio
import multiprocessing
import re
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import structlog

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider
from bot.events import File
from bot.features.tracking.reading import BatchReading, NewItem
from bot.settings import Settings

SLACK = 1.5  # how much more than tenfold a cost may grow


async def items(chat, count):
    """Track so many promises, and list them."""
    for number in range(count):
        await chat.say(f"I will deliver lot{number} by Friday", by=f"person{number % 20}")
    for _ in range(count):
        await chat.ask("!open", by="person1")
        if not await chat.baton.db.read.tracked_messages.unread_counts():
            break
    assert await chat.baton.db.read.items.get(count), "not every promise became an item"


async def files(chat, count):
    """Attach so many files, each to a question."""
    for number in range(count):
        name = f"log{number}.txt"
        chat.platform.files[name] = f"a line of log{number}\n".encode() * 500
        message = chat.platform.write("what is in this?", "alice", "general", to_baton=True)
        await chat.deliver(replace(message, files=(File(name, name, "text/plain", 0, ""),)))
    assert await chat.baton.db.read.blobs.outlines([count])


async def watches(chat, count):
    """Set so many watches, and hold ten messages against them at each of five ticks."""
    for number in range(count):
        await chat.ask(f'!watch "topic{number}"', by=f"person{number // 10}")
    for tick in range(5):
        for number in range(10):
            await chat.say(f"talk of topic{tick} and of number {number}", by="bob")
        await chat.baton.scheduler.tick()
        await chat.baton.runner.settled()
    assert sum(post.place.channel == "dm-person0" for post in chat.platform.posts.values()) == 5


async def channels(chat, count):
    """Write in so many channels, and ask twenty questions that recall from them."""
    for number in range(count):
        await chat.say(f"the kiln in room{number} is serviced in May", channel=f"room{number}")
    for number in range(20):
        await chat.ask(f"when is the kiln in room{number} serviced?")


USUAL = {items: 100, files: 30, watches: 50, channels: 50}


def promises_in(request):
    lines = re.findall(r"^(m\d+) .*(lot\d+)", request.steps[0].text.rpartition("New messages:")[2], re.MULTILINE)
    found = [NewItem(id=f"n{ref}", ref=ref, kind="promise", text=f"Deliver {lot}") for ref, lot in lines]
    return BatchReading(items=found, updates=[])


async def measured(job, count):
    """The seconds that a job takes, and the process's peak memory in MB."""
    model = ScriptedProvider(side={BatchReading: promises_in})
    with tempfile.TemporaryDirectory() as home:
        async with open_chat(Settings(home=Path(home), semantic=False), model.models) as chat:
            await chat.ask("hello")
            started = time.process_time()
            await job(chat, count)
            return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(job, count):
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    return asyncio.run(measured(job, count))


def main():
    is_linear = True
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for job, count in USUAL.items():
            seconds, megabytes = pool.submit(measure, job, count).result()
            more_seconds, more_megabytes = pool.submit(measure, job, 10 * count).result()
            print(
                f"{job.__name__}: {count:,} take {seconds:.1f} s and {megabytes:.0f} MB, "
                f"and {10 * count:,} take {more_seconds:.1f} s and {more_megabytes:.0f} MB",
                flush=True,
            )
            is_linear &= max(more_seconds / seconds, more_megabytes / megabytes) <= 10 * SLACK
    sys.exit(0 if is_linear else 1)


if __name__ == "__main__":
    main()
