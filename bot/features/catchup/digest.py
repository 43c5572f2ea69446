"""Sums up what someone missed in one or more channels, in model calls of its own that enter no thread."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo

from pydantic import BaseModel

from bot.core import Hooks
from bot.features.catchup.reader import MessageReader, Missed, ReadMessages
from bot.model.client import BilledTo, ModelClient
from bot.prompt.checks.sources import check_sources
from bot.prompt.citations import SourcedMessage, cited_in, moment
from bot.prompt.items import readable_channels
from bot.text.prompts import marked, prompt
from bot.text.strings import plain, shorten, tokens, within
from bot.text.times import zone
from storage.conversation.messages import AuthorKind
from storage.index.scope import Period
from storage.items import ItemKind, TrackedItem
from storage.places import Channel, Person, Place

MAX_MESSAGES = 1_000
MAX_CALLS = 8
CALL_SHARE = 0.5  # of the helper model's window
CALL_TOKENS = 30_000
MESSAGE_TOKENS = 400
POINTS = 6
POINT_LENGTH = 300
REFS = 3
JUST_ABOVE = 5  # messages
SUBJECT_LENGTH = 160
FOR_YOU = "For you"
LATEST = 5  # messages that are listed when no model can sum up


class CatchUpPoint(BaseModel):
    """One thing to know, and the messages that it rests on."""

    text: str
    refs: list[str]


class CatchUpPoints(BaseModel):
    """What the helper model makes of a stretch of messages."""

    decided: list[CatchUpPoint]
    open: list[CatchUpPoint]
    for_you: list[CatchUpPoint]


@dataclass(frozen=True, slots=True)
class Digest:
    """A summary whose points end in references such as `[m12]`."""

    text: str
    sources: dict[int, SourcedMessage]  # all that was read for it

    @property
    def for_model(self) -> str:
        return f"{marked('result', self.text)}\nPass this on, with its refs."


def transcript(
    messages: list[SourcedMessage], subjects: Mapping[Place, SourcedMessage], local: tzinfo, longest: int
) -> list[str]:
    """A line for each message. A reply names its thread's first message, and quotes it unless it stands just above."""
    positions = {sourced.message.id: position for position, sourced in enumerate(messages)}
    has_several_channels = len({sourced.message.channel for sourced in messages}) > 1
    lines = []
    for position, sourced in enumerate(messages):
        message = sourced.message
        about = {"link": "", "channel": sourced.channel if has_several_channels else ""}
        if message.thread not in ("", message.platform_id):
            root = subjects.get(message.place)
            about["reply_to"] = root.message.ref if root else "an earlier message"
            if root and position - positions.get(root.message.id, -math.inf) > JUST_ABOVE:
                about["subject"] = shorten(root.message.text, SUBJECT_LENGTH)
        text = within(message.text, longest, f"; read ref {message.ref} for them")
        lines.append(sourced.quoted("message", text, local, **about))
    return lines


@dataclass(frozen=True)
class Digests:
    """Writes what concerns the asker, what was decided and what is open."""

    reader: MessageReader
    model: ModelClient
    hooks: Hooks
    timezone: str

    async def of(self, missed: Missed, here: Channel, asked_in: Place, asker: Person) -> Digest:
        local = zone(asker, self.timezone)
        if not missed.periods:
            return Digest("Nothing was written in your channels since you were last there.", {})
        start = min(period.start for period in missed.periods.values())
        read = await self._read(missed, here)
        if not read.messages:
            lack = ", as far as I have stored it: the platform did not answer" if read.may_lack else ""
            return Digest(f"Nothing was written there since {moment(start, local)}{lack}.", {})
        for bring_up_to_date in self.hooks.before_reading_items:
            await bring_up_to_date(here, max(period.end for period in missed.periods.values()))
        room = int(min(CALL_TOKENS, self.model.helper(here.id).window * CALL_SHARE))
        stretches = _stretches(transcript(read.messages, read.subjects, local, MESSAGE_TOKENS), room)[-MAX_CALLS:]
        messages = read.messages[-sum(map(len, stretches)) :]
        sources = {sourced.message.id: sourced for sourced in (*read.subjects.values(), *read.messages)}
        readable = await readable_channels(self.reader.directory, here)
        items = await self.reader.db.read.items.of_messages([each.message.id for each in read.messages], readable)
        billed_to = BilledTo(asked_in, asker.id, "catchup")
        points = await self._points(stretches, asker, billed_to)
        sections = _backed(points, sources, items) if points else _without_a_model(messages, asker)
        body = _as_text(sections, _theirs(items, asker, sections[FOR_YOU]))
        if points:
            checked = await check_sources(body, sources, model=self.model, billed_to=billed_to, zone=local)
            body = checked.with_references

        is_cut = read.is_cut or len(messages) < len(read.messages)
        lines = [_how_much(messages, moment(messages[0].message.time if is_cut else start, local), is_cut)]
        if missed.left_out:
            lines.append(f"I left out {missed.left_out:,} more channels with news. Name one to catch up on it.")
        if read.may_lack:
            lines.append("The platform did not give me everything, so some may be missing.")
        if not points:
            lines.append("I couldn't have them summed up, so here are some as they were written.")
        lines.append(body or "In those, nothing was decided or left open, and nothing concerns you.")
        return Digest("\n".join(lines), sources)

    async def _read(self, missed: Missed, here: Channel) -> ReadMessages:
        """The messages of all the places in order of time. Quiet places leave their share to busy ones."""
        parts = []
        for place, period in missed.periods.items():
            # Among several channels, only one that Baton joined since is worth the calls to the platform.
            was_there = await self.reader.db.read.history.latest(place, Period(end=period.start), 1)
            fetches = len(missed.periods) == 1 or not was_there
            parts.append(await self.reader.latest(place, here, period, MAX_MESSAGES, fetches))
        messages: list[SourcedMessage] = []
        for index, part in enumerate(sorted(parts, key=lambda part: len(part.messages))):
            share = (MAX_MESSAGES - len(messages)) // (len(parts) - index)
            messages += part.messages[-share:]
        return ReadMessages(
            messages=sorted(messages, key=lambda sourced: (sourced.message.time, sourced.message.id)),
            is_cut=any(part.is_cut for part in parts) or len(messages) < sum(len(part.messages) for part in parts),
            may_lack=any(part.may_lack for part in parts),
            subjects={place: subject for part in parts for place, subject in part.subjects.items()},
        )

    async def _points(self, stretches: list[list[str]], asker: Person, billed_to: BilledTo) -> CatchUpPoints | None:
        """Have the helper model sum up the stretches.

        Each call is given the points so far, so that a later message can settle or change one.
        """
        points = None
        for lines in stretches:
            opening = [marked("notes", f"The person who was away is {asker.name}.")]
            if points:
                opening.append(marked("summary", points.model_dump_json(), note="earlier points, to keep or revise"))
            text = "\n".join([*opening, *lines])
            points = await self.model.ask_helper(
                prompt("bot.features.catchup", "catchup"), text, CatchUpPoints, billed_to
            )
            if not points:
                break
        return points


def _stretches(lines: list[str], room: int) -> list[list[str]]:
    stretches: list[list[str]] = []
    left = 0
    for line in lines:
        left -= tokens(line)
        if left < 0:
            stretches.append([])
            left = room - tokens(line)
        stretches[-1].append(line)
    return stretches


def _how_much(messages: list[SourcedMessage], since: str, is_cut: bool) -> str:
    count = "1 message" if len(messages) == 1 else f"{len(messages):,} messages"
    channels = [name for name, _ in Counter(sourced.channel for sourced in messages).most_common() if name]
    where = f" in {plain(', '.join(channels))}" if channels else ""
    if is_cut:
        return f"The latest {count}{where}, since {since}. There were more."
    return f"{count}{where} since {since}."


def _backed(
    points: CatchUpPoints, sources: dict[int, SourcedMessage], items: list[TrackedItem]
) -> dict[str, list[str]]:
    """The points by heading. One goes if it rests on no message that was read, or only on items that are closed."""
    known = {sourced.message.ref for sourced in sources.values()}
    closed_decisions = _only_closed([item for item in items if item.kind == ItemKind.DECISION])
    closed_work = _only_closed([item for item in items if item.kind != ItemKind.DECISION])
    sections: dict[str, list[str]] = {}
    for heading, of_kind, closed in (
        (FOR_YOU, points.for_you, set[str]()),
        ("Decided", points.decided, closed_decisions),
        ("Open", points.open, closed_work),
    ):
        sections[heading] = []
        for point in of_kind:
            refs = [ref for ref in re.findall("m[0-9]+", " ".join(point.refs)) if ref in known][:REFS]
            if not closed.issuperset(refs) and len(sections[heading]) < POINTS:
                sections[heading].append(_line(point.text, refs))
    return sections


def _only_closed(items: list[TrackedItem]) -> set[str]:
    """The references of the messages that have items, none of which is live."""
    return {item.message.ref for item in items} - {item.message.ref for item in items if item.is_live}


def _theirs(items: list[TrackedItem], asker: Person, given: list[str]) -> list[str]:
    """The open items that wait on the asker, and that no line has yet, in their messages' own words."""
    cited = cited_in("\n".join(given))
    waiting = [item for item in items if item.is_live and item.owner == asker.id and item.kind != ItemKind.DECISION]
    messages = {item.message.ref: item.message for item in waiting if item.message.id not in cited}
    return [_line(message.text, [ref]) for ref, message in messages.items()][-POINTS:]


def _as_text(sections: dict[str, list[str]], theirs: list[str]) -> str:
    lines = []
    for heading, points in (sections | {FOR_YOU: theirs + sections[FOR_YOU]}).items():
        if points:
            lines += ["", f"**{heading}**", *(f"- {point}" for point in points)]
    return "\n".join(lines)


def _without_a_model(messages: list[SourcedMessage], asker: Person) -> dict[str, list[str]]:
    written = [sourced.message for sourced in messages if sourced.message.author_kind != AuthorKind.BATON]
    named = re.compile(rf"(?<!\w){re.escape(asker.name)}(?!\w)", re.IGNORECASE)
    yours = [message for message in written if message.author != asker.id and named.search(message.text)][-POINTS:]
    sections = {FOR_YOU: yours, "Latest": [message for message in written if message not in yours][-LATEST:]}
    return {
        heading: [_line(message.text, [message.ref]) for message in messages] for heading, messages in sections.items()
    }


def _line(text: str, refs: list[str]) -> str:
    return f"{plain(shorten(text[: 4 * POINT_LENGTH], POINT_LENGTH))} [{', '.join(refs)}]"
