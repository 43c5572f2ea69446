"""How long a keyword search takes in a large history. Build one first:

python -m benchmarks.importing --messages 1000000 --home DIR
python -m benchmarks.search DIR
"""

import argparse
import asyncio
import json
import random
import statistics
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from adapters.cli.stored import pick_workspace
from benchmarks.importing import CHANNELS, PEOPLE, WORDS, vocabulary, zipf
from bot.retrieval.asking import RecallQuery
from bot.retrieval.query import Query, scope_of
from bot.retrieval.retriever import Retriever
from bot.settings import DATABASE
from storage.database import open_database
from storage.places import Place, Visibility


def queries(count: int) -> dict[str, list[Query]]:
    """By kind. Words are drawn as people write them, so most queries hold a very common one."""
    rng, words, weights = random.Random(1), vocabulary(), zipf(WORDS)

    def usual(fewest: int = 1, most: int = 4) -> Query:
        return Query(" ".join(rng.choices(words, cum_weights=weights, k=rng.randint(fewest, most))))

    def channel() -> str:
        return f"channel-{rng.choice([0, 1, rng.randrange(CHANNELS) // 10 * 10])}"

    def author() -> str:
        return f"person{rng.choice([0, rng.randrange(PEOPLE)])}"

    def dates() -> dict[str, str]:
        month = rng.randint(1, 11)
        spans = [{"before": f"2025-{month}-20"}, {"after": f"2025-{month}"}]
        return rng.choice([*spans, spans[0] | spans[1]])

    kinds = {
        "rare words": lambda: Query(" ".join(rng.sample(words, 2))),
        "usual words": usual,
        "commonest words": lambda: Query(" ".join(rng.sample(words[:20], 3))),
        "a long question": lambda: usual(6, 12),
        "in a channel": lambda: replace(usual(), channel=channel()),
        "by an author": lambda: replace(usual(), author=author()),
        "between dates": lambda: replace(usual(), **dates()),
        "every filter": lambda: replace(usual(), channel=channel(), author=author(), **dates()),
    }
    return {kind: [make() for _ in range(count)] for kind, make in kinds.items()}


def figures(seconds: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=20, method="inclusive")
    return {"p50_ms": round(cuts[9] * 1000, 1), "p95_ms": round(cuts[18] * 1000, 1)}


async def measure(home: Path, count: int) -> None:
    async with open_database(home / DATABASE) as db:
        workspace, retriever, now = await pick_workspace(db, None), Retriever(db.read), datetime.now(UTC)
        every: list[float] = []
        for kind, asked in queries(count).items():
            seconds, found = [], 0
            for query in asked:
                start = time.perf_counter()
                # As from an open channel: the private ones are left out.
                readable = [one for one in await db.read.channels.of(workspace) if one.visibility is Visibility.OPEN]
                scope = await scope_of(db, query, workspace, readable, now)
                found += bool(await retriever.find(query.text, scope, now, 10, {""}))
                seconds.append(time.perf_counter() - start)
            every += seconds
            print(json.dumps({"queries": kind, "count": count, "with_hits": found, **figures(seconds)}), flush=True)
        print(json.dumps({"queries": "all", "count": len(every), **figures(every)}))
        for kind in ("rare words", "usual words", "commonest words", "a long question"):
            seconds, found = [], 0
            for query in queries(count)[kind]:
                start = time.perf_counter()
                names = {c.id: c.name for c in await db.read.channels.of(workspace) if c.visibility is Visibility.OPEN}
                if (asking := RecallQuery(f"{query.text}?")).wanted:
                    found += bool(await retriever.recall(asking, Place(workspace, "DM"), names, (), now))
                seconds.append(time.perf_counter() - start)
            print(json.dumps({"recall": kind, "count": count, "with_hits": found, **figures(seconds)}), flush=True)


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("home", type=Path, help="a folder that importing.py has filled")
    cli.add_argument("--queries", type=int, default=50, help="of each kind")
    args = cli.parse_args()
    if not (args.home / DATABASE).exists():
        cli.error(f"{args.home} holds no {DATABASE}")
    asyncio.run(measure(args.home, args.queries))
