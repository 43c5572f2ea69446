"""`open` and `decisions`."""

import re
from dataclasses import dataclass
from typing import Annotated

from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, HelpGroup, action
from bot.features.tracking.lines import ItemLines, open_sections, under_headings
from bot.features.tracking.lookup import ItemLookup, channels_named, matching, person_named
from bot.platform import Item
from bot.prompt.items import ItemView
from bot.retrieval.query import channels_called
from bot.text.strings import plain
from storage.items import ItemKind, TrackedItem

OPEN_A_SECTION = 14
MAX_DECISIONS = 21
STATUS = "is reading what is new…"
OWED = (ItemKind.PROMISE, ItemKind.QUESTION)

Who = Annotated[str, Typed("@PERSON", pattern=r"(<@[^<>]*>|@[^#<]+|me\b)", keeps_mentions=True)]
Where = Annotated[str, Typed("CHANNEL", pattern=r"(?:in )?(<#[^<>]*>|\S+)", keeps_mentions=True)]
_FIRST_WORD = re.compile(r"(?:in )?(<#[^<>]*>|\S*)\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Listings:
    """Shows what is open and what stands."""

    lookup: ItemLookup

    @action("open", Effect.SHOWS, is_private=True, is_hinted=True, status=STATUS, group=HelpGroup.WORK)
    async def open(self, call: CommandCall, person: Who = "", channel: Where = "") -> Receipt:
        """Show what waits on you, what you owe, what you are owed, and what nobody has taken."""
        now = call.job.now()
        view = await self.lookup.view(call.channel, call.person)
        channels = channels_named(view, channel)
        whose = person_named(view, person, call.person)
        await self.lookup.tracker.finish(call.channel)
        mentions = await self.lookup.unanswered_mentions(view, channels, whose)
        sections = open_sections(
            ItemLines(view, now), await view.listed(channels, OWED), mentions, whose, call.person.id
        )
        items = under_headings(sections, OPEN_A_SECTION)
        who = "you" if whose == call.person.id else plain(view.names.get(whose, whose))
        lead = f"**Open for {who}**" if items else f"In what I have read, nothing is open for {who}."
        return Receipt(f"{lead}\n{await self.lookup.gaps(view, channels, now)}".strip(), items=tuple(items))

    @action("decisions", Effect.SHOWS, status=STATUS, group=HelpGroup.WORK)
    async def decisions(
        self, call: CommandCall, what: Annotated[str, Typed("CHANNEL and WORDS", keeps_mentions=True)] = ""
    ) -> Receipt:
        """Show the decisions that stand, with who made each, why, and what it replaced."""
        now = call.job.now()
        view = await self.lookup.view(call.channel, call.person)
        channel, words = _channel_and_words(view, what)
        channels = channels_named(view, channel)
        await self.lookup.tracker.finish(call.channel)
        decisions = await view.listed(kinds=[ItemKind.DECISION], only_live=False)
        wanted = [item for item in reversed(decisions) if item.message.channel in channels]
        if words:
            wanted = matching(wanted, await view.directory.with_names(view.workspace, words))
        standing = _what_stands_for(wanted, decisions)
        lines = ItemLines(view, now)
        items = [Item(lines.decision(item, replaced_by(item, decisions))) for item in standing[:MAX_DECISIONS]]
        lead = "**Decisions that stand**"
        if not items:
            lead = f"In what I have read, no decision {'has those words' if words else 'stands'}."
        elif len(standing) > len(items):
            lead += f", {len(items)} of {len(standing):,}. Add a channel or words to narrow them."
        return Receipt(f"{lead}\n{await self.lookup.gaps(view, channels, now)}".strip(), items=tuple(items))


def replaced_by(decision: TrackedItem, decisions: list[TrackedItem]) -> list[TrackedItem]:
    """The decisions that this one's message replaced."""
    return [old for old in decisions if old.closed_by and old.closed_by.id == decision.message.id]


def _what_stands_for(wanted: list[TrackedItem], decisions: list[TrackedItem]) -> list[TrackedItem]:
    """The wanted decisions, with each replaced one's successors in its place: people ask in the old one's words."""
    of_message: dict[int, list[TrackedItem]] = {}
    for decision in decisions:
        of_message.setdefault(decision.message.id, []).append(decision)
    seen: dict[int, TrackedItem] = {}
    waiting = wanted[::-1]
    while waiting:
        decision = waiting.pop()
        if decision.number not in seen:
            seen[decision.number] = decision
            if decision.closed_by:
                waiting += of_message.get(decision.closed_by.id, [])
    return [decision for decision in seen.values() if decision.is_live]


def _channel_and_words(view: ItemView, text: str) -> tuple[str, str]:
    match = _FIRST_WORD.fullmatch(text.strip())
    if match and (match[1].startswith(("#", "<#")) or channels_called(match[1], list(view.channels.values()))):
        return match[1], match[2]
    return "", text.strip()
