"""Kills a real `baton run` again and again while people write to it, then counts what went wrong with its answers.

python -m benchmarks.chaos [--messages 20000] [--kills 300] [--full-disks 10] [--clock-jumps 10] [--seed 1]
python -m benchmarks.chaos --postgres --processes 3 --full-disks 0 --pauses 2 --restarts 2
python -m benchmarks.chaos --messages 30000 --kills 460 --full-disks 20 --clock-jumps 20 --stretches 30 --ledger FILE

Among the questions are errands (`chaos_errands.py`), and the model misbehaves at random. At the end every thread is
asked once more. With --stretches, the work is shared among runs that each have a home and a seed of their own. The
ledger holds those that have ended, so the same command goes on from there.

The seed fixes who writes where and the order of the blows. Where exactly they land depends on timing too.
"""

import argparse
import asyncio
import json
import math
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # the stand-ins are not installed with Baton

from benchmarks import importing
from benchmarks.chaos_count import count
from benchmarks.chaos_errands import Errands
from benchmarks.chaos_process import ForkedProcess, comes_true, environment
from benchmarks.chaos_world import ChaosDiscord, ChaosModel, ChaosSlack, Conversation, Trouble, served
from tests.standins.discord import discord_standin
from tests.standins.embeddings import embedding_server

PEOPLE, CHANNELS = 30, 5  # on each platform
PER_SECOND = 15
MESSAGES_AN_ERRAND = 10
SHARED_OUT = ("messages", "kills", "full_disks", "clock_jumps", "pauses", "restarts")  # among the stretches
TYPING_SECONDS = 0.2  # between two messages of one conversation
WHILE_DOWN = 0.15  # the share of messages that are written just after a blow
BACKLOG = 200  # unanswered messages
PAUSE_SECONDS = 30
IDLE_SECONDS = 6  # without a post. After a restart with a backlog, the first one takes several
LONG_SILENCE = 10  # seconds
START_SECONDS = 120
FAULT_SECONDS = 6  # of a full disk, or of a wrong clock
JUMPS = 3_600, -3_600, 2 * 86_400, -2 * 86_400
PRELOADED = ["anthropic", "benchmarks.chaos_world", "adapters.cli.main", "adapters.cli.serving"]
PRELOADED += ["adapters.slack.platform", "adapters.discord.platform", "bot.retrieval.meaning.indexing"]
MOMENTS = ("after a post was stored", "in a stream", "before an acknowledgement", "at any time")


def script(platforms, messages, rng):
    """Who writes where, and how many of these lines are greetings that come before any trouble.

    Discord gives a bot no list of its DMs, so a first DM that is written while Baton is down cannot be found.
    """
    people = {p: [p.add_person(f"person{n}") for n in range(PEOPLE)] for p in platforms}
    channels = {p: [p.add_channel(f"room{n}") for n in range(CHANNELS)] for p in platforms}
    direct = [Conversation(p, p.direct(who), True, who) for p in platforms for who in people[p][: 1 + messages // 300]]
    lines, threads = [(conversation, conversation.opener) for conversation in direct], []
    while len(lines) < messages:
        roll, platform = rng.random(), rng.choice(platforms)
        if roll < 0.2:
            lines.append((conversation := rng.choice(direct), conversation.opener))
        elif roll < 0.45 or not threads:
            threads.append(Conversation(platform, rng.choice(channels[platform]), False, rng.choice(people[platform])))
            lines.append((threads[-1], threads[-1].opener))
        else:
            thread = rng.choice(threads[-8:] if roll < 0.9 else threads)
            lines.append((thread, thread.opener if rng.random() < 0.8 else rng.choice(people[thread.platform])))
    return lines, len(direct)


class Run:
    def __init__(self, options, trouble, model, slack, discord, database):
        self.options, self.trouble, self.slack, self.discord, self.database = options, trouble, slack, discord, database
        self.rng, self.processes = random.Random(options.seed), []
        self.lines, self.greetings = script((slack, discord), options.messages, self.rng)
        self.conversations = list({id(conversation): conversation for conversation, _ in self.lines}.values())
        self.model = model
        self.errands = model.errands = Errands(slack, trouble)
        self.errands.add_people(options.messages // MESSAGES_AN_ERRAND + 1)
        self.written = self.allowed = 0
        self.words, self.weights = importing.vocabulary(), importing.zipf(importing.WORDS)

    def count(self, items=None):
        threads = self.slack.threads() | self.discord.threads()
        found = count(
            {name: thread for name, thread in threads.items() if not self.errands.owns(name)}, self.model.failed
        )
        self.errands.count_into(found, items)
        return found

    async def tracked_items(self):
        """The texts of Baton's items, once it has read what it had not come to yet."""
        lines = await self.processes[0].output_of("track", "--json")
        return [json.loads(line)["text"] for line in lines.splitlines()]

    async def play(self):
        options = self.options
        kills = [MOMENTS[n % len(MOMENTS)] for n in range(options.kills)]
        blows = kills + ["pause"] * options.pauses + ["restart"] * options.restarts
        blows += ["full disk"] * options.full_disks + ["clock jump"] * options.clock_jumps
        self.rng.shuffle(blows)
        await self._connected()
        async with asyncio.TaskGroup() as tasks:
            people = [tasks.create_task(self._write())]
            await self._write_up_to(self.greetings)
            await self._settled()
            people.append(tasks.create_task(self._run_errands(tasks, people)))
            share = (options.messages - self.greetings) / (len(blows) + 1)
            for number, blow in enumerate(blows, 1):
                end = self.greetings + share * number
                await self._write_up_to(end - share * self.rng.uniform(0.5, 0.9))
                if number % 3 == 1:
                    self.trouble.tally["dropped sockets"] += 1
                    await (self.slack, self.discord)[number % 2].drop()
                await self._write_up_to(end - share * self.rng.uniform(0.3, 0.5))
                await self._connected()
                self.allowed = end - share * WHILE_DOWN
                await self._strike(blow, end, tasks)
                await self._connected()
                waiting = f", {await self._breather()} unanswered" if number % 10 == 0 else ""
                print(f"{number}/{len(blows)} blows, {self.written} messages{waiting}", file=sys.stderr)
            await self._write_up_to(options.messages)
            await self._until(lambda: not any(process.paused for process in self.processes), 2 * PAUSE_SECONDS)
            await self._settled()
            self.model.behaves = True
            self.lines = [(conversation, conversation.opener) for conversation in self.conversations]
            await self._write_up_to(options.messages + len(self.lines))
            await self._settled()
            for person in people:
                person.cancel()

    async def _run_errands(self, tasks, people):
        for number in range(self.greetings, self.options.messages, MESSAGES_AN_ERRAND):
            await self._until(lambda number=number: self.written >= number, math.inf)
            people.append(tasks.create_task(self.errands.run(self._some_words(number))))

    def _some_words(self, seed):
        return " ".join(random.Random(seed).choices(self.words, cum_weights=self.weights, k=10))

    async def _strike(self, blow, allowed, tasks):
        victim = self.rng.choice([process for process in self.processes if not process.paused])
        if blow == "restart":
            await asyncio.to_thread(self.database.stop)
            self.allowed = allowed
            await asyncio.sleep(3)
            await asyncio.to_thread(self.database.start)
            self.trouble.tally["database restarts"] += 1
        elif blow == "full disk":
            await self._at("in a stream", lambda: victim.fill_disk(True))
            self.allowed = allowed
            await asyncio.sleep(FAULT_SECONDS)
            victim.fill_disk(False)
            self.trouble.tally["full disks"] += 1
        elif blow == "clock jump":
            jump = JUMPS[self.trouble.tally["clock jumps"] % len(JUMPS)]
            await self._at("in a stream", lambda: victim.set_clock(jump))
            self.allowed = allowed
            await asyncio.sleep(FAULT_SECONDS)
            victim.set_clock(0)
            self.trouble.tally["clock jumps"] += 1
        elif blow == "pause":
            await self._at("in a stream", lambda: victim.pause(True))
            self.allowed = allowed
            self.trouble.tally["pauses"] += 1
            waking = tasks.create_task(_wake(victim))
            if all(process.paused for process in self.processes):
                await waking
        else:
            self.trouble.tally[f"kills {await self._at(blow, victim.kill)}"] += 1
            await asyncio.sleep(0.05)  # for the stand-ins to see its sockets close
            self.allowed = allowed
            victim.start()

    async def _at(self, moment, act):
        """Act at that moment, or anyway if it does not come. Returns which it was."""
        self.trouble.awaited[moment] = act
        seconds = self.trouble.rng.uniform(0, 0.7) if moment == MOMENTS[-1] else 3
        if await self._until(lambda: moment not in self.trouble.awaited, seconds):
            return moment
        self.trouble.reach(moment)
        return MOMENTS[-1]

    async def _write(self):
        while True:
            await asyncio.sleep(self.trouble.rng.expovariate(PER_SECOND))
            await self.slack.flush()
            if self.written >= self.allowed or (index := self._next_line()) is None:
                continue
            conversation, person = self.lines.pop(index)
            conversation.is_shared |= person != conversation.opener
            conversation.written, self.written = time.monotonic(), self.written + 1
            mention = not conversation.root or conversation.is_shared or self.written % 3 == 0
            text = f"MSG{self.written}X {self._some_words(self.written)}?"
            await conversation.platform.speak(conversation, person, text, mention)
            delay = self.trouble.rng.uniform(0, 0.008)
            asyncio.get_running_loop().call_later(delay, self.trouble.reach, "before an acknowledgement")

    def _next_line(self):
        typed = time.monotonic() - TYPING_SECONDS
        free = (n for n, (c, _) in enumerate(self.lines) if c.written < typed and not c.platform.is_behind(c))
        return next(free, None)

    async def _write_up_to(self, messages):
        self.allowed = max(self.allowed, messages)
        if not await self._until(lambda: self.written >= messages, START_SECONDS + messages - self.written):
            raise TimeoutError("Baton has stopped acknowledging Slack's events")

    async def _connected(self):
        def all_are():
            awake = sum(not process.paused for process in self.processes)
            started = all(process.is_up() for process in self.processes)  # a paused one's sockets look open
            return started and min(len(self.slack.sockets), len(self.discord.sockets)) >= awake

        if not await self._until(all_are, START_SECONDS):
            raise TimeoutError("Baton did not connect to both platforms")

    async def _breather(self):
        """People wait while Baton works off a long backlog, or on a slow machine the blows would only meet a queue."""
        unanswered = len(self.count().lost)
        if unanswered > BACKLOG:
            self.trouble.last_write = time.monotonic()
            await self._until(lambda: time.monotonic() - self.trouble.last_write > IDLE_SECONDS, START_SECONDS)
            self.trouble.tally["waits for a backlog"] += 1
        return unanswered

    async def _settled(self):
        """A late double needs time to show, and a missing answer gets until Baton has stopped reading history."""
        self.trouble.last_call = self.trouble.last_write = time.monotonic()
        quiet = 0.5 if self.lines else self.options.patience / 30
        awaited = []
        while time.monotonic() - self.trouble.last_call < self.options.patience:
            silence = time.monotonic() - self.trouble.last_write
            if silence > quiet:
                found = self.count()
                if not found.lost and not found.unfinished:
                    return
                if silence > LONG_SILENCE and awaited != found.lost + found.unfinished:
                    awaited = found.lost + found.unfinished
                    print(f"waiting for {len(awaited)}, such as {awaited[:3]}", file=sys.stderr)
            await self._until(lambda: False, 0.5 if silence < LONG_SILENCE else 3)  # counting is slow

    async def _until(self, condition, seconds):
        return await comes_true(condition, seconds, self.processes)


async def _wake(process):
    await asyncio.sleep(PAUSE_SECONDS)
    process.pause(False)


async def chaos(options, folder):
    """Returns the count, and how often each kind of trouble struck."""
    trouble = Trouble(options.seed)
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(served(ChaosModel(trouble)))
        slack = ChaosSlack(trouble)
        await stack.enter_async_context(served(slack, trouble.middleware(slack)))
        discord = await stack.enter_async_context(discord_standin(ChaosDiscord(trouble)))
        env = environment(model, slack) | {name.upper(): value for name, value in discord.settings.items()}
        env["BATON_TICK_SECONDS"] = str(FAULT_SECONDS // 2)  # so that errands are quick, and ticks see a wrong time
        embeddings = await stack.enter_async_context(embedding_server([]))
        env |= {"BATON_SEMANTIC": "true", "BATON_EMBEDDING_MODEL": "openai/standin", "OPENAI_BASE_URL": embeddings.url}
        database = None
        if options.postgres:
            from tests.postgres import postgres_server

            database = stack.enter_context(postgres_server())
            env["BATON_DATABASE_URL"] = database.new_database()
        run = Run(options, trouble, model, slack, discord, database)
        for number in range(options.processes):
            run.processes.append(process := ForkedProcess(folder / f"process{number}", env))
            stack.callback(process.kill)
        await run.play()
        trouble.tally["working signs left on Slack"] = sum(bool(m.get("reactions")) for m in slack.messages.values())
        trouble.tally["texts embedded"] = len(embeddings.texts)
        trouble.tally["errands"] = len(run.errands.all)
        found = run.count(await run.tracked_items())
        (folder / "threads.json").write_text(json.dumps(slack.threads() | discord.threads(), indent=1))
        found.unfinished += [f"the model refused a request: {why}" for why in model.refused]
        return found, trouble.tally


def parse(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--full-disks", type=int, default=10, help=f"of {FAULT_SECONDS} s, by a limit on file sizes")
    parser.add_argument("--clock-jumps", type=int, default=10, help="by an hour or two days, each way, and back")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--pauses", type=int, default=0, help=f"SIGSTOPs of {PAUSE_SECONDS} s")
    parser.add_argument("--restarts", type=int, default=0, help="of the database")
    parser.add_argument("--patience", type=float, default=90, help="seconds of silence after which an answer is lost")

    parser.add_argument("--stretches", type=int, default=1)
    parser.add_argument("--ledger", type=Path, help="a file in which each stretch's result is kept")
    parser.add_argument("--at-most", type=int, help="how many stretches to run this time")
    parser.add_argument(
        "--keep", type=Path, help="a new folder in which to leave Baton's logs and data, and the threads"
    )
    options = parser.parse_args(arguments)
    if (options.processes > 1 or options.restarts) and not options.postgres:
        parser.error("--processes and --restarts need --postgres")
    if options.stretches < 1 or options.messages < 2 * options.stretches or options.processes < 1:
        parser.error("it takes at least one stretch, two messages in each, and one process")
    return options


def stretch_of(options, number):
    """The options of one stretch. The shares of all the stretches add up to the whole."""
    wholes = {name: getattr(options, name) for name in SHARED_OUT}
    shares = {name: len(range(number, whole, options.stretches)) for name, whole in wholes.items()}
    return argparse.Namespace(**vars(options) | shares | {"seed": options.seed + number})


def run_stretch(options, number):
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve() / f"stretch{number}"
        found, tally = asyncio.run(chaos(stretch_of(options, number), folder))
    return {"messages": found.messages, "seconds": time.monotonic() - started, "tally": tally, "faults": found.faults}


def main():
    options = parse()
    multiprocessing.set_forkserver_preload(PRELOADED)
    plan = {name: getattr(options, name) for name in (*SHARED_OUT, "seed", "stretches", "postgres", "processes")}
    ledger = {"plan": plan, "stretches": []}
    if options.ledger and options.ledger.exists():
        ledger = json.loads(options.ledger.read_text())
        if ledger["plan"] != plan:
            sys.exit(f"{options.ledger} belongs to another run: {ledger['plan']}")
    results = ledger["stretches"]
    for number in range(len(results), options.stretches)[: options.at_most]:
        results.append(run_stretch(options, number))
        if options.ledger:
            options.ledger.write_text(json.dumps(ledger, indent=1))
    messages = sum(result["messages"] for result in results)
    seconds = sum(result["seconds"] for result in results)
    print(f"{len(results)} of {options.stretches} stretches: {messages:,} messages in {seconds:.0f} s")
    tally = sum((Counter(result["tally"]) for result in results), Counter())
    print(", ".join(f"{name}: {times}" for name, times in sorted(tally.items())))
    faults = {}
    for number, result in enumerate(results):
        for name, lines in result["faults"].items():
            faults.setdefault(name, []).extend(f"stretch {number}, {line}" for line in lines)
    for name, lines in faults.items():
        print(f"{name.replace('_', ' ')}: {len(lines)}", *lines[:10], sep="\n  ")
    sys.exit(1 if any(faults.values()) else 0)


if __name__ == "__main__":
    main()
