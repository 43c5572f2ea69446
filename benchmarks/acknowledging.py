"""How long Slack waits for an acknowledgement while Baton, or a command beside it, does heavy work.

python -m benchmarks.acknowledging [--messages 200000] [--entries 100000]

People write ten messages a second throughout. It fails if one waits for longer than Slack's three seconds.
"""

import argparse
import asyncio
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from benchmarks import importing
from benchmarks.chaos_process import comes_true, environment
from benchmarks.chaos_world import ACK_SECONDS
from benchmarks.overhead import bench
from tests.standins import slack as slack_standin
from tests.standins.model import prose

PER_SECOND = 10
BUSIEST = "U000000"  # in the export


async def slowest_acknowledgement(running, work):
    """The seconds that the work took, and the longest wait beside it."""
    slack, sent, began = running.slack, {}, time.monotonic()
    working = asyncio.create_task(work)
    while not working.done():
        now = time.monotonic()
        [envelope] = await slack.deliver(slack.write(prose(80, len(sent)), "UBOB", "C2", mention=False))
        sent[envelope] = now
        await asyncio.sleep(1 / PER_SECOND)
    await working
    took = time.monotonic() - began
    await comes_true(lambda: sent.keys() <= slack.acks.keys(), 2 * ACK_SECONDS, [running.process])
    return took, max(slack.acks.get(envelope, float("inf")) - at for envelope, at in sent.items())


async def command(running, *arguments):
    env = environment(running.model, running.slack) | {"BATON_HOME": str(running.home)}
    program = sys.executable, "-c", "from adapters.cli.main import main; main()"
    await asyncio.to_thread(subprocess.check_output, [*program, *arguments], env=env, stderr=subprocess.STDOUT)


async def photos(running, photo):
    slack, markers = running.slack, range(9_000, 9_008)
    for marker in markers:
        attached = {"subtype": "file_share", "files": [slack.file("photo.png", photo)]}
        await slack.deliver(slack.write(f"look MSG{marker}X", **attached))
    for marker in markers:
        await running.answered(marker)


async def memory(running, text):
    """The file is put in place, and a dozen people then each save a fact."""
    slack, path = running.slack, running.home / importing.TEAM / "MEMORY.md"
    path.parent.mkdir(exist_ok=True)
    await asyncio.to_thread(path.write_text, text)
    for n in range(12):
        await slack.deliver(slack.write(f"!remember lamp{n}x is in room {n}"))
    if not await comes_true(lambda: len(slack.posts("lamp")) >= 12, 900, [running.process]):
        raise TimeoutError("Not every fact was saved")


async def measure(options, export):
    Image.linear_gradient("L").resize((8_000, 6_000)).convert("RGB").save(photo := io.BytesIO(), "PNG")
    entries = "".join(f"- service{n} {prose(70, n)}\n" for n in range(options.entries))
    async with bench() as running:
        loads = {
            "eight photos of 48 million pixels": lambda: photos(running, photo.getvalue()),
            f"an import of {options.messages:,} messages": lambda: command(running, "import", str(export)),
            "erasing their busiest author": lambda: command(running, "erase", BUSIEST, "--yes"),
            f"a MEMORY.md of {options.entries:,} entries": lambda: memory(running, entries),
        }
        waits = []
        for name, load in loads.items():
            took, wait = await slowest_acknowledgement(running, load())
            print(f"{name:40}took {took:6.1f} s, longest wait {wait:5.2f} s", flush=True)
            waits.append(wait)
    return max(waits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--messages", type=int, default=200_000)
    parser.add_argument("--entries", type=int, default=100_000)
    options = parser.parse_args()
    slack_standin.TEAM = importing.TEAM  # so that the history is this workspace's own
    with tempfile.TemporaryDirectory() as folder:
        importing.write_export(export := Path(folder, "export.zip"), options.messages)
        if asyncio.run(measure(options, export)) > ACK_SECONDS:
            sys.exit("An event was not acknowledged in time.")


if __name__ == "__main__":
    main()
