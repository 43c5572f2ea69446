"""Baton's own time, memory and tokens, against a loopback Slack and a model that answers at once.

python -m benchmarks.overhead [turns burst long slow] [--history FOLDER]

`--history` is a BATON_HOME that `benchmarks.importing --home` made. Its copy also gets 10,000 entries.
"""

import argparse
import asyncio
import itertools
import os
import random
import shutil
import statistics
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import structlog

from benchmarks import importing
from benchmarks.chaos_process import Process, comes_true, environment
from benchmarks.chaos_world import served
from tests.standins import slack as slack_standin
from tests.standins.model import Model, prose
from tests.standins.slack import WRITES, Slack, words
from tests.team import team_on

ENTRIES = 10_000
WRITE_PRICES, READ_PRICE = {"5m": 1.25, "1h": 2}, 0.1
LIFETIMES = {"5m": 300, "1h": 3_600}


class TimingSlack(Slack):
    def __init__(self):
        super().__init__()
        self.shown = {}  # when the answer to each marker first showed

    def _answer(self, method, args, host):
        for word in words(args).split()[:20] if method in WRITES else ():
            self.shown.setdefault(word, time.monotonic())
        return super()._answer(method, args, host)


class Bench:
    def __init__(self, slack, model, process):
        self.slack, self.model, self.process, self._markers = slack, model, process, itertools.count(1)

    async def send(self, text="", thread=None, user="UALICE", channel="C1"):
        marker = next(self._markers)
        events = self.slack.write(f"{text} MSG{marker}X".strip(), user, channel, thread, mention=not thread)
        sent = time.monotonic()
        await self.slack.deliver(events)
        return marker, sent, thread or events[0]["event"]["ts"]

    async def answered(self, marker):
        if not await comes_true(lambda: f"RE{marker}X" in self.slack.shown, 300, [self.process]):
            raise TimeoutError(f"Message {marker} got no answer")
        return self.slack.shown[f"RE{marker}X"]

    async def ask(self, text="", thread=None, pause=0.2):
        """Milliseconds from the event to the first visible text, less the model's own time; and the thread."""
        marker, sent, root = await self.send(text, thread)
        shown, [request, *_] = await self.answered(marker), self.model.turns(marker)
        await asyncio.sleep(pause)
        return 1000 * (shown - sent - (request["done"] - request["at"])), root


@asynccontextmanager
async def bench(history=None, **settings):
    with tempfile.TemporaryDirectory() as folder:
        async with served(Model()) as model, served(TimingSlack()) as slack:
            home = Path(folder, "home")
            if history:
                fill(history, home)
            began = time.monotonic()
            process = Process(Path(folder, "process"), environment(model, slack) | settings, home=home)
            try:
                await comes_true(lambda: slack.sockets, 300, [process])
                running = Bench(slack, model, process)
                await running.ask(pause=0)
                running.launch, running.home = time.monotonic() - began, home
                await asyncio.sleep(8 if history else 1)
                yield running
            finally:
                process.kill()


def fill(history, home):
    shutil.copytree(history, home)
    os.sync()  # or the copy's writes would slow every commit
    rng, vocabulary = random.Random(1), importing.vocabulary()[:5_000] + prose(200, 1).split()
    (home / importing.TEAM).mkdir(exist_ok=True)
    lines = (f"- {' '.join(rng.choices(vocabulary, k=12))}\n" for _ in range(ENTRIES))
    (home / importing.TEAM / "MEMORY.md").write_text("".join(lines))


def billed(requests):
    """Input tokens, each at the cache's rate for it."""
    return sum(
        usage["input_tokens"]
        + READ_PRICE * usage["cache_read_input_tokens"]
        + WRITE_PRICES[request["body"].get("cache_control", {}).get("ttl", "5m")] * usage["cache_creation_input_tokens"]
        for request in requests
        for usage in [request["usage"]]
    )


async def turns(history):
    async with bench(history) as running:
        new = [await running.ask("plan the release") for _ in range(40)]
        later = [await running.ask("who owns the schema?", root) for _, root in new]
        return {
            "launch to first answer, s": running.launch,
            "new thread, ms": statistics.median(ms for ms, _ in new),
            "follow-up, ms": statistics.median(ms for ms, _ in later),
            "tokens for a one-word message": sum(running.model.requests[0]["usage"].values()),
        }


async def burst(history):
    async with bench(history) as running:
        sent = [await running.send(user=("UALICE", "UBOB")[n % 2]) for n in range(200)]
        ended = max([await running.answered(marker) for marker, _, _ in sent])
        return {"200 threads at once, s": ended - sent[0][1], "then, MB": running.process.resident_megabytes()}


async def long(history):
    async with bench(history) as running:
        running.model.reply_chars, root, times = 1_200, None, []
        for turn in range(200):
            ms, root = await running.ask(prose(600, turn), root)
            times.append(ms)
        requests = running.model.requests[1:]
        return {
            "turns 2-21, ms": statistics.median(times[1:21]),
            "turns 181-200, ms": statistics.median(times[-20:]),
            "200 turns, input tokens": sum(sum(request["usage"].values()) for request in requests),
            "200 turns, billed": billed(requests),
        }


async def slow(_):
    """The same long thread with ten minutes between turns, on a cache that expires. The clock is put forward."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    with tempfile.TemporaryDirectory() as home:
        async with team_on("slack", Path(home)) as team:
            team.model.otherwise, root = lambda body: prose(1_200, len(team.model.asked)), None
            for turn in range(200):
                said = await team.say(prose(600, turn), to=root, mention=not root)
                root, ttl = root or said, team.model.asked[-1]["cache_control"].get("ttl", "5m")
                team.clock.ahead += 600
                if LIFETIMES[ttl] < 600:
                    team.model._cache.clear()
            return {"200 turns ten minutes apart, billed": billed(team.model.requests)}


RUNS = {run.__name__: run for run in (turns, burst, long, slow)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="*", help=f"any of {', '.join(RUNS)}; by default all")
    parser.add_argument("--history", type=Path)
    options = parser.parse_args()
    if unknown := set(options.runs) - set(RUNS):
        parser.error(f"no such run: {', '.join(unknown)}")
    if options.history:
        slack_standin.TEAM = importing.TEAM  # so that the history is this workspace's own
    for name in options.runs or RUNS:
        for figure, value in asyncio.run(RUNS[name](options.history)).items():
            print(f"{figure:40}{value:14,.1f}", flush=True)


if __name__ == "__main__":
    main()
