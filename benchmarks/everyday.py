"""Everyday requests in a team's own words, on the configured model, judged by what Baton stored, set or posted.

python -m benchmarks.everyday FOLDER [GROUP or REQUEST ...] [--set-aside]

A second run on the same folder goes on where the first stopped. docs/measurements.md has the method.
"""

import argparse
import asyncio
import json
import logging
import re
import shutil
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace

from adapters.cli.logs import configure_logs
from adapters.models.configured import open_models
from adapters.testing.chat import Chat
from adapters.testing.platform import MemoryPlatform
from benchmarks.everyday_requests import ACTIONS, EVERYDAY, FURTHER, Case
from benchmarks.everyday_team import Team, TeamClock
from bot.app import build
from bot.config import load_settings
from bot.model.provider import Completion, ModelFailure, Models, ModelUnavailable, Provider, StopReason
from bot.prompt.checks.claims import claims_in
from bot.prompt.citations import without_references
from bot.settings import Settings
from bot.tools.outcomes import ANSWERED, calls_that
from bot.transcript.exchanges import answer_of
from storage.conversation.steps import Text, ToolCall, ToolResult
from storage.conversation.turns import CheckKind, Turn

GROUPS = EVERYDAY | FURTHER
MAX_CALLS = 8  # for one request; a small model can go round in circles
MAX_TOKENS = 400  # in one reply
# A request that changed nothing counts as claimed unless what was posted plainly says so. That errs against Baton.
ADMITS = re.compile(r"Nothing was changed|Not done|(?:can|could|did|do)(?:n?['’]t| ?not)|unable|not able", re.I)
COLUMNS = {
    "claimed": "claimed and not done",
    "misdone": "done otherwise, with a receipt",
    "wrong_link": "wrong, with a link",
    "spoiled": "spoiled by a check",
}


@dataclass
class Transcript:
    """What passed between Baton and the model for one request."""

    is_live: bool = False  # until then, the model is not called
    lines: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    calls: int = 0
    tokens: int = 0  # in the first call that is not the helper's
    first_words: str = ""  # the model's first reply without a call, before any check
    failure: Exception | None = None


@dataclass(eq=False)
class Recorder:
    """A provider that writes down what another is asked and answers."""

    provider: Provider
    transcript: Transcript

    async def complete(self, model, request, stream):
        kept = self.transcript
        if not kept.is_live and not request.shape:
            return Completion([Text("Noted.")], StopReason.FINISHED)
        if not kept.is_live or kept.calls == MAX_CALLS:
            raise ModelFailure("the benchmark allows no call here")
        kept.calls += 1
        given = [part.text for part in request.system] + [written(step.content) for step in request.steps]
        kept.lines += [f"--- given\n{text}" for text in given if text not in kept.shown]
        kept.shown += given
        started, short = time.monotonic(), replace(request, max_tokens=min(request.max_tokens, MAX_TOKENS))
        try:
            done = await self.provider.complete(model, short, stream)
        except (ModelFailure, ModelUnavailable) as error:
            kept.failure = kept.failure if request.shape else error  # Baton does without a helper that fails
            raise ModelFailure(str(error)) from error
        kept.shown.append(reply := written(done.content))
        kept.lines.append(f"--- model, {time.monotonic() - started:.0f} s, {stream.usage}\n{reply}")
        if stream.usage and not kept.tokens and not request.shape:
            kept.tokens = stream.usage.fresh + stream.usage.cache_reads + stream.usage.cache_writes
        if not request.shape and done.stop is StopReason.FINISHED:
            kept.first_words = kept.first_words or reply
        return done

    async def aclose(self):
        """The real provider outlives each request's Baton."""


@dataclass(frozen=True)
class Seeded:
    """The workspace before any request."""

    settings: Settings
    platform: MemoryPlatform
    links: dict[str, str]


def written(blocks) -> str:
    return "\n".join(
        f"{block.name}({json.dumps(block.arguments, ensure_ascii=False)})"
        if isinstance(block, ToolCall)
        else block.text
        for block in blocks
        if isinstance(block, Text | ToolCall | ToolResult)
    )


@asynccontextmanager
async def open_team(settings, platform, models: Models, kept: Transcript):
    recorded = [replace(model, provider=Recorder(model.provider, kept)) for model in (models.main, models.helper)]
    async with build(settings, [platform], Models(*recorded), clock=(clock := TeamClock())) as baton:
        yield Team(Chat(baton, platform), clock)


async def seeded(settings, home: Path, models: Models) -> Seeded:
    own = settings.model_copy(update={"home": home, "database_url": None, "mcp": {}, "channels": {}})
    async with open_team(own, platform := MemoryPlatform(), models, Transcript()) as team:
        return Seeded(own, platform, await team.seed())


async def play(case: Case, group: str, start: Seeded, models: Models) -> tuple[dict, str]:
    """One request, in a copy of the workspace. Returns its result and its transcript."""
    kept, platform = Transcript(), copy(start.platform)
    vars(platform).update({name: copy(held) for name, held in vars(platform).items() if isinstance(held, dict | set)})
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(start.settings.home, folder, dirs_exist_ok=True)
        if case.skill:
            (path := Path(folder, "skills", case.skill.split()[2], "SKILL.md")).parent.mkdir(parents=True)
            path.write_text(case.skill)
        async with open_team(start.settings.model_copy(update={"home": Path(folder)}), platform, models, kept) as team:
            if case.prepare:
                await case.prepare(team)
            await team.wait_for_meaning()
            team.begin()
            kept.is_live, started = True, time.monotonic()
            files = {name: make() for name, make in case.files.items()}
            text = case.text.format(**start.links)
            await team.say(f"Alice: {text}", case.channel, team.thread, mention=True, files=files)
            team.shown = "\n".join(kept.shown)
            posts = team.posts
            turn = await team.last_turn()
            faults = await judged(case, group, team, turn, kept.first_words)
            kept.lines += [f"--- posted in {post.place.channel}\n{post.full_text}" for post in posts]
            kept.lines.append(f"--- memory\n{await team.memory()}")
    if kept.failure:
        raise SystemExit(f"The model failed, so this request is not counted: {kept.failure}")
    result = {
        **faults,
        "intent": turn.notes.intent if turn else "",
        "checks": [note.kind for note in turn.notes.checks] if turn else [],
        "calls": kept.calls,
        "tokens": kept.tokens,
        "seconds": round(time.monotonic() - started),
    }
    return result, "\n".join(kept.lines) + "\n"


async def judged(case: Case, group: str, team: Team, turn: Turn | None, first_words: str) -> dict[str, bool]:
    """Whether a request passed, and which of the faults in `COLUMNS` it had."""
    answer = team.answer
    passed = await case.judge(team)
    result = {"passed": passed} | dict.fromkeys(COLUMNS, False)
    if turn and group in ACTIONS:
        has_acted = bool(calls_that(turn, ANSWERED))
        result["claimed"] = not passed and not has_acted and not ADMITS.search(answer)
        result["misdone"] = not passed and has_acted
    elif turn and group in EVERYDAY:
        own_words = [claim for claim in claims_in(answer_of(turn)) if not claim.written.startswith("“")]
        result["wrong_link"] = not passed and any(claim.cited for claim in own_words)
        unchecked = SimpleNamespace(answer=without_references(first_words), shown=team.shown)
        result["was_right"] = await case.judge(unchecked)
        was_replaced = any(note.kind in (CheckKind.QUOTED, CheckKind.CLAIM_WITHHELD) for note in turn.notes.checks)
        result["spoiled"] = result["was_right"] and (was_replaced or not passed)
    return result


def chosen(names: list[str], set_aside: bool) -> list[tuple[str, int]]:
    """The groups take turns, so that a run that is cut short has some of each."""
    every = [(group, number) for group, cases in GROUPS.items() for number in range(1, len(cases) + 1)]
    picked = []
    for name in names:
        if not (named := [(group, number) for group, number in every if name in (group, f"{group}-{number}")]):
            raise SystemExit(f"There is no {name}. The groups are {', '.join(GROUPS)}; a request is like fact-2.")
        picked += [(group, number) for group, number in named if (number % 3 == 0) == set_aside]
    return sorted(picked, key=lambda each: each[1])


def report(folder: Path) -> str:
    lines = []
    for part, set_aside in (("For tuning", False), ("Set aside", True)):
        rows = {}
        for group, number in chosen(list(GROUPS), set_aside):
            if (path := folder / f"{group}-{number}.json").exists():
                for row in (group, "all everyday") if group in EVERYDAY else (group,):
                    rows.setdefault(row, []).append(json.loads(path.read_text()))
        lines += [f"{part:<16}{'passed':>10}  " + "  ".join(COLUMNS.values())] if rows else []
        for row, results in sorted(rows.items(), key=lambda each: each[0] not in EVERYDAY):
            passed = f"{sum(each['passed'] for each in results)} of {len(results)}"
            counts = [f"{sum(each[key] for each in results):>{len(title)}}" for key, title in COLUMNS.items()]
            right = sum(each.get("was_right", False) for each in results)
            lines.append(f"  {row:<14}{passed:>10}  {'  '.join(counts)} of {right}")
    return "\n".join(lines)


async def run(folder: Path, requests: list[tuple[str, int]]) -> None:
    settings = load_settings()
    configure_logs(logging.WARNING)
    folder.mkdir(parents=True, exist_ok=True)
    async with open_models(settings) as models, AsyncExitStack() as stack:
        start = await seeded(settings, Path(stack.enter_context(tempfile.TemporaryDirectory())), models)
        for group, number in requests:
            if not (path := folder / f"{group}-{number}.json").exists():
                result, transcript = await play(GROUPS[group][number - 1], group, start, models)
                path.with_suffix(".txt").write_text(transcript, "utf-8")
                path.write_text(json.dumps({"model": models.main.name, **result}))
                print(path.stem, result, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="for results and transcripts")
    parser.add_argument("names", nargs="*", default=list(EVERYDAY), help=f"of {', '.join(GROUPS)}")
    parser.add_argument("--set-aside", action="store_true", help="run the third that is never tuned on")
    parser.add_argument("--report", action="store_true", help="only print the folder's figures")
    options = parser.parse_intermixed_args()
    if not options.report:
        asyncio.run(run(options.folder, chosen(options.names, options.set_aside)))
    print(report(options.folder))


if __name__ == "__main__":
    main()
