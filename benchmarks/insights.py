"""How fast `baton insights --json` analyses many stored sessions, and in how much memory.

python benchmarks/insights.py --sessions 100000
"""

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

MAX_SECONDS, MAX_MB = 30, 500
BATCH = 2000
TOOLS = [f"{verb}_{noun}" for verb in ("get", "search", "update") for noun in ("order", "user", "ticket", "invoice")]
OPENINGS = [
    "Hi, I need to change the delivery address of order {n}, which I placed last week.",
    "Our goal is to close ticket {n} today. Keep the reply under 100 words, and don't promise a refund.",
    "Can you look into invoice {n}? For example, check the tax line. We're done when the totals match.",
    "something is off with account {n}",
]
FOLLOW_UPS = [
    "Thanks. Could you also check whether order {n} has shipped, and tell me when it should arrive?",
    "Yes, please go ahead with that, and use the card that ends in {n}.",
    "My user id is sam_{n}. I don't have the reference at hand, but it was some time in May.",
    "I'm not sure that I can wait so long. Is there no quicker way, even if it costs a little more than {n}?",
    "Okay, that makes sense. Before you do, what would the total be with the discount from ticket {n}?",
]
CORRECTIONS = [
    "no",
    "That's wrong, you used the old address.",
    "No, it should be {n}.",
    "I already told you: order {n}.",
]
ANSWERS = [
    "I found record {n}. It was last changed on Tuesday, and the details match what you gave me. Shall I go ahead?",
    "That is done, and the reference is {n}. A confirmation is on its way, and should reach you within the hour.",
]


def conversation(rng: random.Random) -> list[tuple[str, str, tuple]]:
    """About 26 messages on average, with a long tail, and with trouble that clusters by session."""
    steps, risk = [], rng.betavariate(1, 7)
    for turn in range(1 + int(rng.lognormvariate(1.7, 0.6))):
        wordings = OPENINGS if not turn else CORRECTIONS if rng.random() < risk else FOLLOW_UPS
        steps.append(("user", rng.choice(wordings).format(n=rng.getrandbits(20)), ()))
        for _ in range(rng.choice((0, 0, 1, 1, 2))):
            steps += [("assistant", "", ()), ("tool", "", ((rng.choice(TOOLS), rng.random() < risk),))]
        steps.append(("assistant", rng.choice(ANSWERS).format(n=rng.getrandbits(20)), ()))
    return steps


async def fill(path: Path, count: int) -> dict[str, int]:
    from storage.conversation.messages import AuthorKind
    from storage.database import open_database
    from storage.insights.transcripts import Transcript
    from storage.sql import by_id

    rng, row, made = random.Random(0), 0, {"messages": 0, "errors": 0}
    fixed = {
        "workspace": "W",
        "author": "",
        "author_name": "",
        "withheld": "",
        "is_imported": True,
        "files": [],
        "from_turn": 0,
        "from_summary": 0,
    }
    async with open_database(path) as db:
        for start in range(0, count, BATCH):
            transcripts, messages = [], []
            for number in range(start, min(start + BATCH, count)):
                channel, thread, steps = f"import-{number * 20 // count}", f"{number:08}", []
                for role, text, results in conversation(rng):
                    if text:
                        row += 1
                        said = {
                            "channel": channel,
                            "thread": thread,
                            "platform_id": f"{row:09}",
                            "text": text,
                            "time": row,
                        }
                        messages.append(
                            fixed | said | {"author_kind": AuthorKind.PERSON if role == "user" else AuthorKind.BOT}
                        )
                    steps.append((role, row if text else 0, results))
                    made["errors"] += sum(failed for _, failed in results)
                made["messages"] += len(steps)
                transcripts.append(Transcript("W", channel, thread, thread, number, steps, thread, ""))
            async with db.write() as tx:
                # Past the search index, which no analysis reads. In a new database the rows are numbered from 1.
                await tx.messages._sql.repeat(by_id(tx.messages.table).add_each_new, messages)
                await tx.transcripts.add_many(transcripts)
    return made


def build(home: Path, count: int) -> dict[str, int]:
    return asyncio.run(fill(home / "baton.db", count))


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--sessions", type=int, default=100_000)
    count = cli.parse_args().sessions
    with tempfile.TemporaryDirectory() as home:
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
            made = apart.submit(build, Path(home), count).result()
        command = [sys.executable, "-c", "from adapters.cli.main import main; main()", "insights", "--json"]
        start = time.perf_counter()
        with tempfile.TemporaryFile() as out:
            child, peak = psutil.Popen(command, env={**os.environ, "BATON_HOME": home}, stdout=out), 0
            while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
                with suppress(psutil.Error):  # one has just ended
                    peak = max(peak, sum(each.memory_info().rss for each in [child, *child.children()]))
                time.sleep(0.1)
            seconds, (_, status, usage) = time.perf_counter() - start, ended
            out.seek(0)
            output = out.read()
    if status:
        sys.exit("`baton insights` failed.")
    report = json.loads(output)
    errors = sum(half["errors"] for half in report["tool_errors"]["halves"].values())
    if (report["sessions"], errors) != (count, made["errors"]):
        sys.exit(f"Stored {count} sessions and {made['errors']} errors, but found {report['sessions']} and {errors}.")
    figures = {
        "sessions": count,
        "messages": made["messages"],
        "corrections": sum(half["errors"] for half in report["corrections"]["halves"].values()),
        "seconds": round(seconds, 1),
        "processor_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        # The larger of all its processes together, as sampled, and the exact peak of any one.
        "peak_mb": round(max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 2**10)) / 2**20),
    }
    print(json.dumps(figures))
    if seconds > MAX_SECONDS or figures["peak_mb"] > MAX_MB:
        sys.exit(f"Over the target of {MAX_SECONDS} s and {MAX_MB} MB.")


if __name__ == "__main__":
    main()
