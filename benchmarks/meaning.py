"""What search by meaning costs with the default model: its speed, its memory, and recall in a large history.

python -m benchmarks.meaning embedding
python -m benchmarks.importing --messages 1000000 --home DIR && python -m benchmarks.meaning recall DIR

`embedding` has a running Baton embed made-up chat while people write ten messages a second.
`recall` gives each message in DIR a synthetic, random vector, so use a home that you do not need.
The questions are embedded by the real model.
"""

import argparse
import asyncio
import json
import random
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil

from adapters.cli.stored import pick_workspace
from benchmarks.acknowledging import slowest_acknowledgement
from benchmarks.overhead import bench
from benchmarks.search import figures, queries
from bot.retrieval.asking import RecallQuery
from bot.retrieval.meaning.embedders import embedder_of
from bot.retrieval.meaning.service import Meaning
from bot.retrieval.retriever import Retriever
from bot.settings import DATABASE, Settings
from storage.conversation.messages import StoredMessage
from storage.database import open_database
from storage.places import Place, Visibility

OPENINGS = ["", "Heads up:", "FYI,", "As agreed yesterday,", "Sorry for the delay, but", "@Maya I think"]
SUBJECTS = [
    "the staging deploy",
    "invoice 4471",
    "the new checkout page",
    "our contract with the printer",
    "the backup",
]
NEWS = ["failed again at 14:20", "is ready for review", "has moved to next Tuesday", "costs more than we planned"]
ENDINGS = ["", "Can someone take a look?", "I will write it up after lunch and put the link in this thread."]


def megabytes(process):
    return round(process.memory_info().rss / 2**20)


async def embedding(count):
    rng = random.Random(1)
    texts = [" ".join(map(rng.choice, (OPENINGS, SUBJECTS, NEWS, ENDINGS))).strip() for _ in range(count)]
    await embedder_of(Settings()).load(lambda percent: None)  # so that no download is timed
    memory = {}
    for semantic in ("false", "true"):
        async with bench(BATON_SEMANTIC=semantic, BATON_TICK_SECONDS="1") as running:
            await running.ask("warm up")
            async with open_database(running.home / DATABASE) as db:
                if semantic == "true":
                    await emptied(db)
                async with db.write() as tx:
                    old = [StoredMessage("T1", "C1", "", str(n), "U", "Bo", text, n) for n, text in enumerate(texts)]
                    await tx.messages.add_many(old)
                process = psutil.Process(running.process.pid)
                spent = -sum(process.cpu_times()[:2])
                seconds, wait = await slowest_acknowledgement(
                    running, emptied(db) if semantic == "true" else asyncio.sleep(2)
                )
                spent += sum(process.cpu_times()[:2])
            await running.ask("what failed again?")
            memory[semantic] = megabytes(process)
    result = {
        "messages": count,
        "mean_characters": round(sum(map(len, texts)) / count),
        "messages_per_second": round(count / seconds),
        "messages_per_processor_second": round(count / spent),
        "longest_acknowledgement_seconds": round(wait, 2),
        "more_memory_mb": memory["true"] - memory["false"],
    }
    print(json.dumps(result))


async def emptied(db):
    """Wait until no imported message is left. People's new ones are embedded first, and keep coming."""
    while await db.read.index_queue.without_vectors() > 10 or not await db.read.vectors.get(1):  # noqa: ASYNC110
        await asyncio.sleep(0.1)


def fill_with_noise(database, model, size):
    rng = np.random.default_rng(1)
    with closing(sqlite3.connect(database)) as connection, connection:
        waiting = connection.execute("SELECT number FROM index_queue WHERE kind = 'message'").fetchall()
        rows = ((number, number, model, rng.bytes(size)) for (number,) in waiting)
        columns = "kind, number, file, start, shape, model, vector"
        connection.executemany(f"INSERT INTO vectors ({columns}) VALUES ('message', ?, 0, 0, ?, ?, ?)", rows)
        connection.execute("DELETE FROM index_queue")


async def recall(home, count):
    async def is_local(place):
        return False

    async with open_database(home / DATABASE) as db:
        before = megabytes(psutil.Process())
        meaning = Meaning(db, embedder_of(Settings()), is_local)
        await meaning.load(lambda percent: None)
        sample = await meaning.of("sample")
        fill_with_noise(home / DATABASE, sample.space.model, len(sample.vector))
        start = time.perf_counter()
        await meaning.embed_waiting()
        print(json.dumps({"seconds_to_load_the_index": round(time.perf_counter() - start, 1)}), flush=True)
        workspace = await pick_workspace(db, None)
        retriever = Retriever(db.read, meaning)
        every = []
        processor = []
        for kind in ("rare words", "usual words", "commonest words", "a long question"):
            seconds = []
            for query in queries(count)[kind]:
                start = time.perf_counter()
                processor_start = time.process_time()
                names = {c.id: c.name for c in await db.read.channels.of(workspace) if c.visibility is Visibility.OPEN}
                await retriever.recall(
                    RecallQuery(f"{query.text}?"), Place(workspace, "DM"), names, (), datetime.now(UTC)
                )
                seconds.append(time.perf_counter() - start)
                processor.append(time.process_time() - processor_start)
            every += seconds
            print(json.dumps({"recall": kind, "count": count, **figures(seconds)}), flush=True)
        print(json.dumps({"recall": "all, in processor time", **figures(processor)}))
        more = megabytes(psutil.Process()) - before
        print(json.dumps({"recall": "all", "count": len(every), **figures(every), "more_memory_mb": more}))


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = cli.add_subparsers(dest="part", required=True)
    parts.add_parser("embedding").add_argument("--messages", type=int, default=4_000)
    recalling = parts.add_parser("recall")
    recalling.add_argument("home", type=Path, help="a folder that benchmarks.importing has filled")
    recalling.add_argument("--queries", type=int, default=50, help="of each kind")
    args = cli.parse_args()
    if args.part == "recall" and not (args.home / DATABASE).exists():
        cli.error(f"{args.home} holds no {DATABASE}")
    asyncio.run(embedding(args.messages) if args.part == "embedding" else recall(args.home, args.queries))
