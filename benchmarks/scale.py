"""Turns a second on PostgreSQL with 1, 2 and 4 workers and a model that takes 2 s, and what a turn costs the database.

python -m benchmarks.scale [--seconds 20] [--seats 20]

One `baton run --no-work` takes the events. `--seats` is each worker's BATON_TURNS_AT_ONCE: with few the model's time
sets the pace, and with many the processors do.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import psycopg

from benchmarks.chaos_process import Process, comes_true, environment
from benchmarks.chaos_world import served
from benchmarks.overhead import Bench, TimingSlack
from tests.postgres import postgres_server
from tests.standins.model import Model, prose

MODEL_SECONDS, WARM_UP_SECONDS, THREAD_TURNS, CHANNELS = 2, 6, 5, 50
TOTALS = """SELECT pg_wal_lsn_diff(pg_current_wal_lsn(), '0/0'), pg_database_size(current_database()),
    pg_current_xact_id()::text::bigint"""


def processor_seconds(pid):
    """With its children, the ended ones too."""
    root = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (root, *root.children(recursive=True)))


async def measure(server, workers, seats, seconds):
    url = server.new_database()
    async with served(Model()) as model, served(TimingSlack()) as slack:
        slack.channels |= {f"CR{n}": {"name": f"room{n}", "is_channel": True} for n in range(CHANNELS)}
        slack.users |= {f"UP{n}": {"name": f"person{n}"} for n in range(workers * seats * 2)}
        model.delay, model.reply_chars, done = MODEL_SECONDS, 1_200, []
        env = environment(model, slack) | {"BATON_DATABASE_URL": url, "BATON_TURNS_AT_ONCE": str(seats)}
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            commands = [("run", "--no-work"), *[("worker",)] * workers]
            processes = [Process(folder / str(n), env, arguments=command) for n, command in enumerate(commands)]
            for process in processes:
                stack.callback(process.kill)
            connection = stack.enter_context(psycopg.connect(url, autocommit=True))
            await comes_true(lambda: slack.sockets, 120, processes)
            registered = "SELECT count(*) FROM procrastinate_workers"
            await comes_true(lambda: connection.execute(registered).fetchone() == (workers,), 120, processes)
            bench = Bench(slack, model, processes[0])

            async def talk(person):
                await asyncio.sleep(MODEL_SECONDS * person / (workers * seats * 2))
                while True:
                    root = None
                    for turn in range(THREAD_TURNS):
                        marker, _, root = await bench.send(
                            prose(600, turn), root, f"UP{person}", f"CR{person % CHANNELS}"
                        )
                        done.append(await bench.answered(marker))

            def totals():
                postmaster = int((server.folder / "data" / "postmaster.pid").read_text().split()[0])
                spent = [processor_seconds(postmaster), *(processor_seconds(each.pid) for each in processes)]
                stored = map(float, connection.execute(TOTALS).fetchone())
                return [time.monotonic(), len(done), spent[0], spent[1], sum(spent[2:]), *stored]

            # Twice as many people as seats, so that no worker runs short of work.
            people = [asyncio.create_task(talk(person)) for person in range(workers * seats * 2)]
            await asyncio.sleep(WARM_UP_SECONDS)
            before = totals()
            await asyncio.sleep(seconds)
            took, turns, *costs = (late - early for early, late in zip(before, totals(), strict=True))
            for person in people:
                person.cancel()
    database, intake, working, log, size, commits = (cost / turns for cost in costs)
    print(
        f"{workers} worker(s), {seats} seats each: {turns / took:.1f} turns/s. A turn: processor ms "
        f"{1000 * database:.1f} database, {1000 * intake:.1f} intake, {1000 * working:.1f} workers; "
        f"{commits:.1f} writing transactions, {log / 1000:.1f} kB of WAL, {size / 1000:.1f} kB stored",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--seats", type=int, default=20)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    options = parser.parse_args()
    with postgres_server() as server:
        for workers in options.workers:
            asyncio.run(measure(server, workers, options.seats, options.seconds))


if __name__ == "__main__":
    main()
