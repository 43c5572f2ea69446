"""Replays an IRC log into one thread, through a real adapter and the local model, and prints what Baton posted.

python -m benchmarks.replay LOG slack|discord
"""

import argparse
import asyncio
import re
import sys
import tempfile
from importlib import import_module
from itertools import islice
from pathlib import Path

from adapters.models.configured import open_models
from bot.app import build

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # the worlds are not installed with Baton

from adapters.cli.download import shown_local_model
from bot.settings import Settings

LINES = 150
MENTIONS = 10
SPOKEN = re.compile(r"\[[\d:]+\] <([^>]+)> +(\S.*)")
ADDRESS = re.compile(r"([^\s:,]+)[:,] ?")
ADVICE = re.compile(r"\b(?:install|run|use|add|edit|set)\b")


def read(path):
    """Who said what, without the joins and parts."""
    with path.open(encoding="utf-8", errors="replace") as log:
        return [match.groups() for line in islice(log, LINES) if (match := SPOKEN.match(line))]


def choose_questions(lines):
    """One from each stretch of the log: a question if there is one, put to nobody if possible, and the longest."""

    def merit(index):
        text = lines[index][1]
        return "?" in text, not ADDRESS.match(text), len(text)

    stretches = [range(len(lines) * n // MENTIONS, len(lines) * (n + 1) // MENTIONS) for n in range(MENTIONS)]
    return {max(stretch, key=merit) for stretch in stretches if stretch}


def choose_pin(lines):
    """The first advice that names a version or a path."""
    useful = (n for n, (_, text) in enumerate(lines) if "?" not in text and ADVICE.search(text))
    return next((n for n in useful if re.search(r"\d\.\d|\w/\w", lines[n][1])), 0)


async def replay(lines, world, baton):
    questions, pin = choose_questions(lines), choose_pin(lines)
    names = {author for author, _ in lines}
    thread, shown, counts = None, set(), dict.fromkeys(("answers", "handoffs", "unprompted", "on the pin"), 0)

    async def show(cause, kind):
        await baton.runner.settled()
        new = [post for post in world.posts() if post.id not in shown]
        if new or kind != "unprompted":
            print(f"\n{cause}")
        for post in new:
            shown.add(post.id)
            label = "handoffs" if "Open questions:" in post.text else kind
            counts[label] += 1
            print(f"  [{label}{', PINGS' if post.pings else ''}] {post.text}", flush=True)

    for index, (author, text) in enumerate(lines):
        asking = index in questions
        if asking and (address := ADDRESS.match(text)) and address[1] in names:
            text = text[address.end() :]
        said = await world.say(text, by=author, thread=thread, mention=asking)
        thread = thread or said.place
        await show(f"{index + 1} <{author}> {'@Baton ' * asking}{text}", "answers" if asking else "unprompted")
        if index == pin:
            await world.react(said, "pushpin", by=lines[0][0])
            await show(f"📌 <{author}> {text}", "on the pin")
            print(f"  Baton's reactions: {world.reactions(said)}")
    print(f"\n{len(lines)} messages, {len(questions)} mentions. Posts:", counts)


async def main(lines, platform):
    make = getattr(import_module(f"tests.worlds.{platform}"), f"{platform}_world")
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=Path(home))
        async with (
            open_models(settings, shown_local_model) as models,
            make() as world,
            build(settings, [world.platform], models) as baton,
        ):
            await world.serve(baton.intake)
            await replay(lines, world, baton)
        for path in sorted(Path(home).rglob("MEMORY.md")):
            print(f"\n{path.relative_to(home)}\n{path.read_text()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", type=Path, help="lines such as: [12:18] <alice> hello")
    parser.add_argument("platform", choices=["slack", "discord"])
    arguments = parser.parse_args()
    try:
        spoken = read(arguments.log)
    except OSError as error:
        parser.error(f"cannot read {arguments.log}: {error.strerror}")
    if not spoken:
        parser.error(f"{arguments.log} has no lines such as: [12:18] <alice> hello")
    asyncio.run(main(spoken, arguments.platform))
