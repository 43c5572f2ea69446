"""The correction detector's precision, recall and speed, on model-labelled messages.

A correction says that the answer was wrong, misread the request or ignored an instruction. A new wish, a plea against
a policy and a person's own slip are none. The airline labels are for a seeded sample of 200 replies from tau-bench's
airline transcripts, from tasks whose number is no multiple of five; the other tasks were read for tuning.
"""

import argparse
import csv
import json
import re
import timeit
from pathlib import Path
from types import ModuleType

from benchmarks import corrections_held_out, corrections_tuning
from bot.insights.corrections.detection import correction_in

Labelled = list[tuple[str, bool]]


def written(module: ModuleType) -> Labelled:
    groups = ((module.CORRECTIONS, True), (module.OTHERS, False))
    return [(text, label) for lines, label in groups for text in re.split(r" \| |\n", lines.strip())]


def airline(path: Path) -> Labelled:
    records = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    said = {each["id"]: [m["content"] for m in each["messages"] if m["role"] != "system"] for each in records}
    rows = csv.DictReader(Path(__file__).with_name("corrections_airline.csv").read_text().splitlines())
    return [(said[row["session"]][int(row["position"]) - 1], row["is_correction"] == "1") for row in rows]


def report(name: str, messages: Labelled) -> None:
    flagged = [label for text, label in messages if correction_in(text)]
    right, real = sum(flagged), sum(label for _, label in messages)
    seconds = min(timeit.repeat(lambda: [correction_in(text) for text, _ in messages], number=1, repeat=20))
    print(
        f"{name}: {len(messages)} messages, precision {right}/{len(flagged)} ({right / max(len(flagged), 1):.0%}), "
        f"recall {right}/{real} ({right / real:.0%}), {seconds / len(messages) * 1e6:.1f} µs a message"
    )


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--airline", type=Path, help="the airline transcripts, as JSON Lines")
    path = cli.parse_args().airline
    report("team chat, tuned on", written(corrections_tuning))
    report("team chat, held out", written(corrections_held_out))
    if path:
        report("airline, held out", airline(path))
