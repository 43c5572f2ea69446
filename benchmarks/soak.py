"""Takes a real `baton run` through many turns on Slack, and prints its resident memory along the way.

python -m benchmarks.soak [--turns 20000]
"""

import argparse
import asyncio
import random
import statistics
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # the stand-ins are not installed with Baton

from benchmarks.chaos_count import named_in
from benchmarks.chaos_process import Process, comes_true, environment
from benchmarks.chaos_world import LOGGED, MarkingModel, served
from tests.standins.model import prose
from tests.standins.slack import WRITES, Slack, words

AT_ONCE, IN_LONG_THREADS = 8, 3
PEOPLE, CHANNELS = 200, 20
LONG_THREAD = 120  # turns
CONTEXT_BUDGET = 12_000  # small, so that a long thread is compressed and handed off several times
ANSWER_CHARS = 1_200
SAMPLES = 100
PATIENCE_SECONDS = 120


class ForgetfulSlack(Slack):
    def __init__(self):
        super().__init__()
        self.calls, self.awaited, self.handoffs = deque(maxlen=LOGGED), set(), 0
        self.users |= {f"UP{n}": {"name": f"person{n}"} for n in range(PEOPLE)}
        self.channels |= {f"CR{n}": {"name": f"room{n}", "is_channel": True} for n in range(CHANNELS)}

    def _answer(self, method, args, host):
        if method in WRITES:
            self.awaited -= set(named_in(text := words(args)))
            self.handoffs += "@handoff:" in text
        self.acks.clear()
        while len(self.messages) > 50 * LOGGED:
            del self.messages[next(iter(self.messages))]
        return super()._answer(method, args, host)


class Soak:
    def __init__(self, slack, process, turns, seed):
        self._slack, self._process, self._turns, self._rng = slack, process, turns, random.Random(seed)
        self._asked = self._answered = self.threads = 0
        self._started = time.monotonic()
        self.samples = []  # megabytes, evenly spaced over the turns

    async def converse(self, long):
        rng = self._rng
        while self._asked < self._turns:
            person, channel, root = f"UP{rng.randrange(PEOPLE)}", f"CR{rng.randrange(CHANNELS)}", None
            self.threads += 1
            for _ in range(LONG_THREAD if long else rng.randint(1, 3)):
                if self._asked < self._turns:
                    root = await self._turn(person, channel, root)

    async def _turn(self, person, channel, root):
        marker = self._asked = self._asked + 1
        events = self._slack.write(f"MSG{marker}X {prose(200, marker)}?", person, channel, root, mention=not root)
        self._slack.awaited.add(marker)
        await self._slack.deliver(events)
        if not await comes_true(lambda: marker not in self._slack.awaited, PATIENCE_SECONDS, [self._process]):
            raise TimeoutError(f"Turn {marker} got no answer:\n{self._process.log.read_text()[-3000:]}")
        self._answered += 1
        if self._answered * SAMPLES // self._turns > len(self.samples):
            self.samples.append(self._process.resident_megabytes())
            if len(self.samples) % (SAMPLES // 10) == 0:
                seconds = time.monotonic() - self._started
                print(f"{self._answered:>7,} turns {self.samples[-1]:7.1f} MB {seconds:6.0f} s", flush=True)
        return root or events[0]["event"]["ts"]


async def soak(turns, seed, folder):
    async with served(MarkingModel()) as model, served(ForgetfulSlack()) as slack:
        model.reply_chars = ANSWER_CHARS
        process = Process(folder, environment(model, slack) | {"BATON_CONTEXT_BUDGET": str(CONTEXT_BUDGET)})
        try:
            if not await comes_true(lambda: slack.sockets, PATIENCE_SECONDS, [process]):
                raise TimeoutError("Baton did not connect")
            run = Soak(slack, process, turns, seed)
            await asyncio.gather(*(run.converse(long=n < IN_LONG_THREADS) for n in range(AT_ONCE)))
        finally:
            process.kill()
    half = run.samples[SAMPLES // 2 - 1 :]
    slope = statistics.linear_regression(range(len(half)), half).slope * SAMPLES / turns
    print(f"{run.threads:,} threads, {slack.handoffs:,} handoffs")
    print(f"Second half: {half[-1] - half[0]:+.1f} MB, on a trend of {slope * 1000:+.2f} MB for each 1,000 turns")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.turns < SAMPLES:
        parser.error(f"it takes at least {SAMPLES} turns")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(soak(options.turns, options.seed, Path(folder) / "process"))


if __name__ == "__main__":
    main()
