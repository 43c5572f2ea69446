"""How fast `baton import` reads a large Slack export, and in how much memory. It makes no vectors.

python benchmarks/importing.py --messages 1000000 --home DIR
"""

import argparse
import itertools
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from datetime import UTC, datetime
from pathlib import Path

TEAM = "T0BENCH"
WORDS, PEOPLE, CHANNELS, DAYS = 50_000, 500, 200, 365
START = 1_735_689_600  # the start of 2025
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def zipf(count: int) -> list[float]:
    return list(itertools.accumulate(1 / rank for rank in range(1, count + 1)))


def vocabulary(seed: int = 0) -> list[str]:
    """The export's words, commonest first."""
    rng, words = random.Random(seed), {}
    while len(words) < WORDS:
        words["".join(rng.choices(SYLLABLES, k=rng.randint(2, 4)))] = None
    return list(words)


def write_export(path: Path, messages: int, seed: int = 0) -> None:
    rng, words = random.Random(seed), vocabulary(seed)
    users = [f"U{number:06}" for number in range(PEOPLE)]
    word_weights, user_weights = zipf(WORDS), zipf(PEOPLE)

    def message(ts: str, roots: list[str]) -> dict:
        text = " ".join(rng.choices(words, cum_weights=word_weights, k=1 + int(rng.lognormvariate(2.4, 0.8))))
        if rng.random() < 0.1:
            attachment = {"title": rng.choice(words), "text": text, "fallback": text}
            return {"subtype": "bot_message", "bot_id": "B1", "username": "ci", "ts": ts, "attachments": [attachment]}
        [user] = rng.choices(users, cum_weights=user_weights)
        section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text}]}
        record = {"type": "message", "user": user, "team": TEAM, "ts": ts, "text": text}
        record |= {"blocks": [{"type": "rich_text", "elements": [section]}], "user_profile": {"display_name": user}}
        if rng.random() < 0.15:
            record["text"] = f"<@{rng.choice(users)}> {text}"
        if roots and rng.random() < 0.4:
            return record | {"thread_ts": rng.choice(roots[-5:])}
        roots.append(ts)
        return record

    # Busy channels write on most days, and quiet ones seldom.
    counts = [[0] * DAYS for _ in range(CHANNELS)]
    channel_weights = zipf(CHANNELS)
    for _ in range(messages):
        counts[rng.choices(range(CHANNELS), cum_weights=channel_weights)[0]][rng.randrange(DAYS)] += 1
    channels = [{"id": f"C{n:06}", "name": f"channel-{n}", "members": rng.sample(users, 20)} for n in range(CHANNELS)]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as export:
        people = [{"id": user, "team_id": TEAM, "name": f"person{number}"} for number, user in enumerate(users)]
        export.writestr("users.json", json.dumps(people))
        export.writestr("channels.json", json.dumps([each for n, each in enumerate(channels) if n % 10 != 9]))
        export.writestr("groups.json", json.dumps(channels[9::10]))
        for channel, days in zip(channels, counts, strict=True):
            roots: list[str] = []
            for day, count in enumerate(days):
                midnight = START + day * 86_400
                if records := [message(f"{midnight + n * 86_400 // count}.{n:06}", roots) for n in range(count)]:
                    name = f"{channel['name']}/{datetime.fromtimestamp(midnight, UTC):%Y-%m-%d}.json"
                    export.writestr(name, json.dumps(records, indent=4))


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--messages", type=int, default=100_000)
    cli.add_argument("--home", type=Path, help="keep the imported data in this new folder")
    args = cli.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "export.zip")
        write_export(export, args.messages)
        command = [sys.executable, "-c", "from adapters.cli.main import main; main()", "import", str(export)]
        env = {**os.environ, "BATON_HOME": str(args.home or Path(scratch, "home")), "BATON_SEMANTIC": "false"}
        start = time.perf_counter()
        summary = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
        seconds = time.perf_counter() - start
    if f" {args.messages:,} messages" not in summary.splitlines()[0]:
        sys.exit(f"Not every message was imported:\n{summary}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {
        "messages": args.messages,
        "seconds": round(seconds, 1),
        "processor_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "messages_per_second": round(args.messages / seconds),
        "peak_mb": round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
