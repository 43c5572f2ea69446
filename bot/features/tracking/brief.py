"""`brief`: one page for a newcomer. Code lists the items, and the helper words the goal, owners and risks."""

import re
from collections import defaultdict
from dataclasses import dataclass

from pydantic import BaseModel

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, HelpGroup, action
from bot.features.tracking.lines import ItemLines
from bot.features.tracking.listings import STATUS, Where, replaced_by
from bot.features.tracking.lookup import ItemLookup, channels_named
from bot.model.client import BilledTo, ModelClient
from bot.prompt.checks.sources import check_sources
from bot.prompt.citations import SourcedMessage, name_of
from bot.prompt.items import ItemView
from bot.text.prompts import prompt
from bot.text.strings import plain, shorten, tokens
from storage.index.scope import Period
from storage.items import ItemKind, TrackedItem
from storage.places import Place

LISTED = 12  # decisions, and open items
FIRST_MESSAGES = 5  # of each channel. They tell what it is for
LATEST_MESSAGES = 60
MAX_CHANNELS = 5  # whose messages are read, those with the most items first
MESSAGE_LENGTH = 500
POINTS = 5
POINT_LENGTH = 300
ROOM = 12_000  # tokens
ROOM_FOR_SMALL = 1_500


class BriefPoint(BaseModel):
    """One sentence, and the messages that it rests on."""

    text: str
    refs: list[str]


class BriefPoints(BaseModel):
    """What a newcomer needs beside the items."""

    goal: list[BriefPoint]
    owners: list[BriefPoint]
    risks: list[BriefPoint]


@dataclass(frozen=True)
class Briefing:
    """Writes the page."""

    lookup: ItemLookup
    model: ModelClient

    @action("brief", Effect.SHOWS, status=STATUS, is_hinted=True, group=HelpGroup.WORK)
    async def brief(self, call: CommandCall, channel: Where = "") -> Receipt:
        """Give a newcomer one page: goal, decisions, owners, open items and risks."""
        now = call.job.now()
        view = await self.lookup.view(call.channel, call.person)
        channels = channels_named(view, channel or ("" if call.channel.partner else call.channel.id))
        channels = [each for each in channels if not view.channels[each].partner]
        await self.lookup.tracker.finish(call.channel)
        decisions = await view.listed(kinds=[ItemKind.DECISION], only_live=False)
        live = await view.listed(channels)
        standing = [item for item in live if item.kind == ItemKind.DECISION]
        owed = [item for item in live if item.kind != ItemKind.DECISION]
        lines = ItemLines(view, now)
        worded = await self._worded(call, view, channels, live)
        topics = [plain(view.channels[each].topic) for each in channels if view.channels[each].topic]
        sections = {
            "Goal": worded.get("goal") or topics[:1],
            "Decisions": _latest([lines.decision(item, replaced_by(item, decisions)) for item in standing]),
            "Owners": worded.get("owners") or _owners(view, owed),
            "Open": _latest([lines.open(item, item.owner) for item in owed]),
            "Risks": worded.get("risks", []) + _late_and_unowned(lines, owed),
        }
        title = name_of(view.channels[channels[0]]) if len(channels) == 1 else ""
        page = [f"**Brief for {plain(title)}**" if title else "**Brief**"]
        for heading, points in sections.items():
            if points:
                page += ["", f"**{heading}**", *("- " + point.replace("\n", " · ") for point in points)]
        if not any(sections.values()):
            page.append("In what I have read, nothing was decided and nothing is open.")
        return Receipt("\n".join([*page, "", await self.lookup.gaps(view, channels, now)]).strip())

    async def _worded(
        self, call: CommandCall, view: ItemView, channels: list[str], live: list[TrackedItem]
    ) -> dict[str, list[str]]:
        """The helper model's points by kind, checked against their messages. Nothing, if it does not answer."""
        helper = self.model.helper(call.channel.id)
        room = min(ROOM_FOR_SMALL if helper.is_small else ROOM, helper.window // 2)
        first, latest = await _messages(view, channels, live)
        candidates = [_quoted(source, view) for source in first]
        candidates += [(view.for_model(item), view.sources([item])) for item in reversed(live[-4 * LISTED :])]
        candidates += [_quoted(source, view) for source in latest]
        shown = []
        sources: dict[int, SourcedMessage] = {}
        for line, cited in candidates:
            room -= tokens(line)
            if room >= 0:
                shown.append(line)
                sources |= cited
        billed_to = BilledTo(call.place, call.person.id, "brief")
        instructions = prompt("bot.features.tracking", "brief")
        points = await self.model.ask_helper(instructions, "\n".join(dict.fromkeys(shown)), BriefPoints, billed_to)
        if not points:
            return {}
        worded = {}
        for kind, of_kind in (("goal", points.goal), ("owners", points.owners), ("risks", points.risks)):
            text = "\n".join(filter(None, (_cited(point, sources) for point in of_kind[:POINTS])))
            checked = await check_sources(text, sources, model=self.model, billed_to=billed_to, zone=view.zone)
            worded[kind] = checked.text.splitlines()
        return worded


async def _messages(
    view: ItemView, channels: list[str], live: list[TrackedItem]
) -> tuple[list[SourcedMessage], list[SourcedMessage]]:
    """The first and the latest messages of the channels that hold most of the work."""
    busiest = sorted(channels, key=lambda channel: -sum(item.message.channel == channel for item in live))
    first = []
    latest = []
    for channel in busiest[:MAX_CHANNELS]:
        place = Place(view.workspace, channel)
        first += await view.store.tracked_messages.first_of(place, FIRST_MESSAGES)
        latest += await view.store.history.latest(place, Period(), LATEST_MESSAGES)
    latest.sort(key=lambda message: -message.time)
    return [view.source(message) for message in first], [view.source(message) for message in latest]


def _quoted(source: SourcedMessage, view: ItemView) -> tuple[str, dict[int, SourcedMessage]]:
    text = shorten(source.message.text, MESSAGE_LENGTH)
    return source.quoted("message", text, view.zone, link=""), {source.message.id: source}


def _cited(point: BriefPoint, sources: dict[int, SourcedMessage]) -> str:
    """A point with its references. One that rests on nothing that was shown is dropped."""
    refs = [f"m{number}" for number in re.findall(r"m([0-9]{1,15})", " ".join(point.refs)) if int(number) in sources]
    text = plain(shorten(point.text, POINT_LENGTH))
    return f"{text} [{', '.join(refs[:3])}]" if text and refs else ""


def _latest(lines: list[str]) -> list[str]:
    if len(lines) <= LISTED:
        return lines
    return [f"{len(lines) - LISTED:,} earlier ones are left out.", *lines[-LISTED:]]


def _owners(view: ItemView, owed: list[TrackedItem]) -> list[str]:
    numbers = defaultdict(list)
    for item in owed[-LISTED:]:
        if item.owner:
            numbers[view.name(item.owner, item)].append(str(item.number))
    return [f"{plain(name)} has {', '.join(theirs)} below." for name, theirs in numbers.items()]


def _late_and_unowned(lines: ItemLines, owed: list[TrackedItem]) -> list[str]:
    groups = {"Late": [item for item in owed if lines.is_late(item)], "Nobody's": [i for i in owed if not i.owner]}
    return [
        f"{label}: {', '.join(f'**{item.number}** ({lines.link(item.message)})' for item in items[-POINTS:])}"
        for label, items in groups.items()
        if items
    ]
