"""First answers in a large Slack workspace and in an empty one, with Slack 100 ms away and within its rate limits.

python -m benchmarks.large_workspace [--channels 500] [--people 5000] [--guests 25] [--questions 9]

Every channel has saved a fact. The first message is sent as soon as Baton has restarted, and the others, each the
first in its channel, once it has listed the workspace. It fails if Slack answers any call with a 429.
"""

import argparse
import asyncio
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict, deque
from pathlib import Path

from aiohttp import web

from benchmarks.chaos_process import Process, comes_true, environment
from benchmarks.chaos_world import served
from benchmarks.overhead import Bench, TimingSlack
from bot.clock import Clock
from bot.features.memory.files.sync import MarkdownFiles
from storage.database import open_database
from storage.memory.entries import Entry, EntryKind, EntryOrigin
from storage.places import Channel, Visibility
from tests.standins.model import Model
from tests.standins.slack import BOT, TEAM

LATENCY = 0.1
QUESTION = "who booked the room for the release meeting?"  # unlike a greeting, it has recall search every channel
TIERS = {
    20: "users.list conversations.list usergroups.list",
    50: "users.conversations conversations.info conversations.history conversations.replies chat.update reactions.add",
    100: "conversations.members users.info",
}
PER_MINUTE = {method: limit for limit, methods in TIERS.items() for method in methods.split()}
LISTING = "users.list", "conversations.list", "users.conversations", "conversations.members"


class LimitedSlack(TimingSlack):
    def __init__(self, channels, people, guests):
        super().__init__()
        self.recent, self.refused, rng = defaultdict(deque), Counter(), random.Random(1)
        self.users |= {f"UP{n}": {"name": f"person{n}"} for n in range(people)}
        members = list(self.users)
        self.teams = [f"CT{n}" for n in range(channels)]
        for channel in self.teams:
            self.channels[channel] = {"name": channel.lower(), "is_channel": True}
            self.members[channel] = list({BOT, "UALICE", *rng.sample(members, min(len(members), 40))})
        self.members["C1"] = self.members["C2"] = members
        for n in range(guests):
            self.users[f"UG{n}"] = {"name": f"guest{n}", "is_restricted": True}
            self.members[rng.choice(self.teams[channels // 2 :])].append(f"UG{n}")

    async def _api(self, request):
        method, now = request.match_info["method"], time.monotonic()
        recent = self.recent[method]
        while recent and recent[0] < now - 60:
            recent.popleft()
        await asyncio.sleep(LATENCY)
        if len(recent) >= PER_MINUTE.get(method, sys.maxsize):
            self.refused[method] += 1
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "30"})
        recent.append(now)
        return await super()._api(request)

    def _answer(self, method, args, host):
        earlier = set(self.shown)
        answer = super()._answer(method, args, host)
        for word in self.shown.keys() - earlier:  # Baton's time ends when it sends the post
            self.shown[word] -= LATENCY
        return answer


async def fill(home, slack, with_facts):
    """As Baton would have left its home a minute ago."""
    async with open_database(home / "baton.db") as db:
        async with db.write() as tx:
            await tx.workspace_states.change(TEAM, first_start=time.time() - 60, heard_until=time.time() - 60)
            for channel in slack.teams if with_facts else ():
                await tx.channels.put(Channel(TEAM, channel, channel.lower(), Visibility.OPEN))
                entry = Entry(
                    workspace=TEAM,
                    channel=channel,
                    thread="",
                    kind=EntryKind.MEMORY,
                    owner="",
                    text=f"{channel.lower()} meets in room {channel[2:]}",
                    origin=EntryOrigin.COMMAND,
                    time=time.time(),
                )
                await tx.entries.write(entry, "added", "UALICE", time.time())
        await MarkdownFiles(home, db, Clock()).sync_changed()


async def first_answers(slack, questions, with_facts):
    async def milliseconds(channel, text="hello"):
        marker, sent, _ = await bench.send(text, channel=channel)
        shown, [request, *_] = await bench.answered(marker), bench.model.turns(marker)
        await asyncio.sleep(1)
        return 1000 * (shown - sent - (request["done"] - request["at"]))

    def is_listed():
        """Catching up goes on for minutes more, beside the questions."""
        latest = max((call["at"] for call in slack.calls if call["method"] in LISTING), default=0)
        is_waiting = any(len(slack.recent[method]) >= 0.8 * PER_MINUTE[method] for method in LISTING)
        return slack.called("conversations.list") and not is_waiting and time.monotonic() - latest > 2

    with tempfile.TemporaryDirectory() as folder:
        async with served(Model()) as model, served(slack):
            await fill(home := Path(folder, "home"), slack, with_facts)
            process = Process(Path(folder, "process"), environment(model, slack), home=home)
            try:
                await comes_true(lambda: slack.sockets, 300, [process])
                bench, connected = Bench(slack, model, process), time.monotonic()
                at_once = await milliseconds("C1")
                await comes_true(is_listed, 1800, [process])
                listed = max(call["at"] for call in slack.calls if call["method"] in LISTING) - connected
                hellos = [await milliseconds(channel) for channel in slack.teams[:questions]]
                asked = [await milliseconds(channel, QUESTION) for channel in slack.teams[questions : 2 * questions]]
            finally:
                process.kill()
    return {
        "a hello at the moment of a restart, ms": at_once,
        "the listing, s": listed,
        "its calls": sum(call["method"] in LISTING for call in slack.calls),
        "first hello in a channel, median ms": statistics.median(hellos),
        "first question in a channel, median ms": statistics.median(asked),
        "429s": slack.refused.total(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("channels", 500), ("people", 5000), ("guests", 25), ("questions", 9)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    empty = asyncio.run(first_answers(LimitedSlack(2 * options.questions, 0, 0), options.questions, with_facts=False))
    slack = LimitedSlack(options.channels, options.people, options.guests)
    large = asyncio.run(first_answers(slack, options.questions, with_facts=True))
    print(f"{'':45}{'empty':>10}{'large':>10}")
    for figure, value in empty.items():
        print(f"{figure:45}{value:10,.0f}{large[figure]:10,.0f}")
    sys.exit(f"Slack refused {dict(slack.refused)}" if slack.refused else 0)


if __name__ == "__main__":
    main()
