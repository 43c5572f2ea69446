"""`baton search`."""

import asyncio
import codecs
import io
import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from cyclopts import Parameter, validators

from adapters.cli.asking import Flag
from adapters.cli.meaning import ready_meaning
from adapters.cli.stored import pick_workspace, stored
from adapters.links import stored_link
from bot.clock import Clock
from bot.config import load_settings
from bot.errors import SetupError, UsageError
from bot.features.memory.files.sync import MarkdownFiles
from bot.retrieval.files import index_file_words
from bot.retrieval.query import Query, scope_of, typed_query
from bot.retrieval.retriever import ONLY_WEAK_HITS, Hit, Retriever
from bot.settings import Settings
from bot.text.excerpts import excerpt

MAX_HITS = 1_000
EXCERPT = 300
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], "\ufffd")


def search(
    *words: Annotated[str, Parameter(allow_leading_hyphen=True)],
    channel: str = "",
    author: str = "",
    after: str = "",
    before: str = "",
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=MAX_HITS))] = 10,
    workspace: str | None = None,
    json: Flag = False,
) -> None:
    """Search a workspace's messages, results and memory, private channels included.

    Parameters
    ----------
    words
        What to look for, with `in:`, `from:`, `after:` and `before:` as in chat. A lone `-` reads one query from each
        line of standard input.
    channel
        Only this channel: its name or id.
    author
        Only this person or integration: a name or an id.
    after
        Only from this date on, such as 2025-03-31 or 2025-03.
    before
        Only earlier than this date.
    limit
        The most hits for one query.
    workspace
        Needed only when several are stored.
    json
        Print one line of JSON for each query. Its hits are messages.
    """
    unknown = [word for word in words if word.startswith("--")]
    if unknown:
        raise SetupError(f"search has no option {unknown[0]}. To look for that word, leave out its dashes.")

    typed = typed_query(" ".join(words))
    query = Query(
        typed.text, channel or typed.channel, author or typed.author, after or typed.after, before or typed.before
    )
    asyncio.run(run(load_settings(), query, workspace, limit, json))


async def run(settings: Settings, query: Query, workspace: str | None, limit: int, as_json: bool) -> None:
    if query == Query(""):
        raise SetupError("Say what to search for: `baton search WORDS`, or `baton search -` to read queries.")
    async with stored(settings) as db:
        workspace = await pick_workspace(db, workspace)
        channels = await db.read.channels.of(workspace)
        names = {channel.id: channel.name or channel.id for channel in channels}
        now = datetime.now(ZoneInfo(settings.timezone))
        try:
            scope = await scope_of(db, query, workspace, channels, now)
        except UsageError as mistake:
            raise SetupError(str(mistake)) from None
        piped = query.text == "-"
        owners = None if as_json else {"", *scope.channels}
        if owners:
            await MarkdownFiles(settings.home, db, Clock(), settings.mirror_files).sync_changed()
        await index_file_words(db)
        retriever = Retriever(db.read, await ready_meaning(settings, db))
        for text in _lines() if piped else [query.text]:
            hits = []
            try:
                if text.strip() or not piped:
                    hits = await retriever.find(text, scope, now, limit, owners)
            except UsageError as mistake:
                if not piped:
                    raise SetupError(str(mistake)) from None
                print(f"baton: {mistake}", file=sys.stderr)
            if as_json:
                print(json.dumps({"query": text, "hits": [_record(hit, names) for hit in hits]}), flush=True)
            else:
                lines = [_line(hit, names, text, now) for hit in hits] or ["Nothing found."]
                if hits and all(hit.is_weak for hit in hits):
                    lines.insert(0, ONLY_WEAK_HITS)
                print((" | " if piped else "\n").join(line.translate(_CONTROLS) for line in lines), flush=True)


def _lines() -> Iterator[str]:
    with open(sys.stdin.fileno(), "rb", closefd=False) as source:
        wide = source.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        for line in io.TextIOWrapper(source, "utf-16" if wide else "utf-8-sig", errors="replace"):
            yield line.removesuffix("\n")


def _record(hit: Hit, names: dict[str, str]) -> dict[str, object]:
    record: dict[str, object] = {
        "id": hit.message,
        "channel": names[hit.place.channel],
        "author": hit.author_name,
        "time": datetime.fromtimestamp(hit.time, UTC).isoformat(timespec="seconds"),
        "text": hit.text,
        "score": round(hit.score, 4),
    }
    if hit.passage:
        record["file"] = {"name": hit.passage.name, "text": hit.passage.text}
    return record


def _line(hit: Hit, names: dict[str, str], query: str, now: datetime) -> str:
    channel = hit.place.channel or hit.owner
    about = (
        f"{datetime.fromtimestamp(hit.time, now.tzinfo):%Y-%m-%d %H:%M}",
        channel and f"#{names.get(channel, channel)}",
        "" if hit.kind == "message" else f"[{hit.kind}]",
        hit.author_name and f"{hit.author_name}:",
    )
    return " ".join(filter(None, [*about, excerpt(hit.shown, query, EXCERPT), stored_link(hit.place, hit.message)]))
