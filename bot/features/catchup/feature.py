"""Reading what was missed: the `catchup` command and the `read_messages` tool."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import action, actions_of
from bot.core import Core
from bot.errors import UsageError
from bot.features.catchup.digest import Digests, transcript
from bot.features.catchup.reader import MessageReader, Missed
from bot.prompt.citations import SourcedMessage, moment, name_of, with_links
from bot.prompt.replacements import replacement_lines
from bot.retrieval.dates import bound
from bot.retrieval.query import period_of
from bot.text.strings import tokens
from bot.text.times import zone
from bot.tools.tool import Brief, Tool, ToolContext, strings
from storage.index.scope import Period
from storage.places import Place

_CHANNEL = re.compile(r"(?:(?:on|in) )?(<[^<>]*>|\S+) ?(.*)", re.DOTALL)

PAGE = 50  # messages
MAX_PAGE = 20  # dates reach further back
PAGE_SHARE = 0.15  # of the budget
MISSED = "me"  # as `after`: since the asker's last long absence began
MAY_LACK = "The platform did not give everything, so messages from before Baton came may be missing."
NOTES_TOKENS = 120  # of a result, beside its messages
SUM_UP = "Say what was decided, what is open and what concerns the asker, with refs."


async def register(core: Core) -> None:
    timezone = core.settings.timezone
    reader = MessageReader(
        db=core.db, directory=core.directory, access=core.access, commands=core.commands, clock=core.clock
    )
    digests = Digests(reader, core.model, core.hooks, timezone)
    core.tools.add(ReadMessagesTool(reader, digests, timezone).tool())
    core.commands.add(*actions_of(CatchUpCommand(digests)))


@dataclass(frozen=True)
class CatchUpCommand:
    """Tells someone what they missed in a channel or a thread."""

    digests: Digests

    @action("catchup", instead="Use the read_messages tool, and sum the messages up yourself.")
    async def run(
        self, call: CommandCall, what: Annotated[str, Typed("CHANNEL and SINCE", keeps_mentions=True)] = ""
    ) -> Receipt:
        """Say what was decided, what is open and what concerns you."""
        reader = self.digests.reader
        local = zone(call.person, self.digests.timezone)
        until = call.typed.time if call.typed else call.job.now()
        now = datetime.fromtimestamp(call.job.now(), local)
        where, start = _arguments(" ".join(what.split()), now)
        if call.channel.partner and not where:
            missed = await reader.missed_everywhere(call.channel, call.person.id, start, until)
        else:
            place = await self._place(call, where)
            period = Period(await reader.last_seen(place, call.person.id, until) if start is None else start, until)
            missed = Missed({place: period})
        digest = await self.digests.of(missed, call.channel, call.place, call.person)
        return Receipt(with_links(digest.text, digest.sources, local))

    async def _place(self, call: CommandCall, where: str) -> Place:
        if "://" in where:
            return await self.digests.reader.thread(where, call.channel)
        is_reply = call.place.thread and not (call.typed and call.typed.id == call.place.thread)
        if is_reply and not where and await call.job.db.read.history.latest(call.place, Period(), 1):
            return call.place
        return await self.digests.reader.channel(where, call.channel)


def _arguments(text: str, now: datetime) -> tuple[str, float | None]:
    """The channel and the start. Either may be left out."""
    match = _CHANNEL.fullmatch(text)
    if not match:
        return "", None
    try:
        return "", bound(text, now)
    except UsageError:
        if match[1].casefold() == "since":
            raise
    return match[1], bound(match[2], now) if match[2] else None


@dataclass(frozen=True)
class ReadMessagesTool:
    """Gives the model a channel or a thread, a page at a time."""

    reader: MessageReader
    digests: Digests
    timezone: str

    def tool(self) -> Tool:
        schema = strings(
            channel="Default: this one, or in a DM all",
            link="Optional",
            after='Optional date, or "me"',
            before="Optional date",
        )
        schema["properties"]["page"] = {"type": "integer", "minimum": 1, "description": "1 is the newest"}
        description = 'Read the latest messages of a channel or a linked thread. For "what did I miss?", after is "me".'
        return Tool(
            "read_messages",
            description,
            schema,
            self._run,
            seconds=900,
            read_only=True,
            status="is reading messages…",
            reads_outside=False,
            brief=Brief("Catch up on a channel.", ("channel",)),
        )

    async def _run(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        reader = self.reader
        here = ctx.channel
        page = int(arguments.get("page", 1))
        if page > MAX_PAGE:
            raise UsageError(f"the last page is {MAX_PAGE}. Give `before` to read further back.")
        link = arguments.get("link", "").strip()
        after = arguments.get("after", "").strip()
        local = zone(ctx.asker, self.timezone)
        now = datetime.fromtimestamp(ctx.turn.time, local)
        # It ends at the question, so that pages do not shift while people go on writing.
        asked = (await reader.db.read.messages.many(ctx.turn.asked)).values()
        until = min((message.time for message in asked), default=ctx.turn.time)
        is_missed = after.casefold() == MISSED
        period = period_of("" if is_missed else after, arguments.get("before", ""), now) & Period(end=until)
        channel = arguments.get("channel", "").strip()
        is_catch_up = bool(after) or self.digests.model.main(here.id).is_small  # which is offered no `after`
        means_all = channel.casefold() == "all" or (not channel and is_catch_up)
        if here.partner and means_all and not link and not arguments.get("before"):
            start = period.start if after and not is_missed else None
            return await self._summed_up(ctx, await reader.missed_everywhere(here, ctx.asker.id, start, until))
        place = await (reader.thread(link, here) if link else reader.channel(channel, here))
        name = name_of(await reader.directory.channel(place.workspace, place.channel))
        if name:
            ctx.show_status(f"is reading {name}…")
        if is_missed:
            period &= Period(await reader.last_seen(place, ctx.asker.id, until))
        read = await reader.latest(place, here, period, page * PAGE)
        room = int(ctx.budget * PAGE_SHARE)
        pages = _pages(
            read.messages, transcript(read.messages, read.subjects, local, min(room, ctx.result_room) // 2), room
        )
        notes = [MAY_LACK] if read.may_lack else []
        if not pages:
            since = f" since {moment(period.start, local)}" if after else ""
            return "\n".join([f"There are no messages there{since}.", *notes])
        if page > len(pages):
            raise UsageError(f"the last page is {len(pages)}.")
        has_more = page < len(pages) or read.is_cut
        if is_missed and has_more and page == 1:
            return await self._summed_up(ctx, Missed({place: period}))
        whole = pages[page - 1]
        shown = _newest_within(whole, ctx.result_room - NOTES_TOKENS)
        messages = [sourced for sourced, _ in shown]
        subjects = [read.subjects[each.message.place] for each in messages if each.message.place in read.subjects]
        _note_sources(ctx, messages + subjects)
        if len(shown) < len(whole):
            notes.append(
                f"The {len(whole) - len(shown)} oldest of this page did not fit. Ask for it alone to get them."
            )
        elif has_more:
            notes.append(f"Earlier messages are on page {page + 1}.")
        elif not is_missed:
            notes.append("There are no earlier messages.")
        notes += await replacement_lines(reader.directory, ctx, [each.message.id for each in messages], local)
        if is_missed:
            notes.append(SUM_UP)
        heading = f"{messages[0].channel or 'This conversation'}, oldest first:"
        return "\n".join([heading, *(line for _, line in shown), *notes])

    async def _summed_up(self, ctx: ToolContext, missed: Missed) -> str:
        """Have a long stretch of messages summed up elsewhere, so that only its gist enters this thread."""
        digest = await self.digests.of(missed, ctx.channel, ctx.thread.place, ctx.asker)
        _note_sources(ctx, list(digest.sources.values()))
        return digest.for_model


def _pages(messages: list[SourcedMessage], lines: list[str], room: int) -> list[list[tuple[SourcedMessage, str]]]:
    """The newest page first, each with its oldest message first."""
    pages: list[list[tuple[SourcedMessage, str]]] = []
    left = 0
    for sourced, line in reversed(list(zip(messages, lines, strict=True))):
        left -= tokens(line)
        if left < 0 or len(pages[-1]) == PAGE:
            pages.append([])
            left = room - tokens(line)
        pages[-1].insert(0, (sourced, line))
    return pages


def _newest_within(page: list[tuple[SourcedMessage, str]], room: int) -> list[tuple[SourcedMessage, str]]:
    """The end of a page, when the calls of one round share their room."""
    start = len(page) - 1
    room -= tokens(page[start][1])
    while start:
        room -= tokens(page[start - 1][1]) + 1
        if room < 0:
            break
        start -= 1
    return page[start:]


def _note_sources(ctx: ToolContext, shown: list[SourcedMessage]) -> None:
    ctx.turn.sources.channels |= {sourced.message.channel for sourced in shown}
    ctx.turn.sources.messages |= {sourced.message.id for sourced in shown}
