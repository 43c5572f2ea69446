"""The `list_items` tool."""

from dataclasses import dataclass
from typing import Any

from bot.errors import UsageError
from bot.features.tracking.listings import OWED, STATUS
from bot.features.tracking.lookup import ItemLookup, channels_named, matching, person_named
from bot.text.strings import shorten, tokens
from bot.tools.tool import Brief, Tool, ToolContext, strings
from storage.conversation.messages import StoredMessage
from storage.items import TEXT_LENGTH, ItemKind

KINDS = {"": tuple(ItemKind), "all": tuple(ItemKind), "open": OWED} | {kind.value: (kind,) for kind in ItemKind}
NOTES_TOKENS = 120


@dataclass(frozen=True)
class ListItemsTool:
    """Gives the model the items that may be read here."""

    lookup: ItemLookup

    def tool(self) -> Tool:
        return Tool(
            "list_items",
            "The team's standing decisions, and open promises and questions: who owes what, what is late.",
            strings(kind="decision, promise, question or open", person='Or "me"', channel="Optional", words="Optional"),
            self._run,
            seconds=900,
            read_only=True,
            status=STATUS,
            reads_outside=False,
            brief=Brief("List decisions, and who owes what.", ("kind", "person")),
        )

    async def _run(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        kinds = KINDS.get(arguments.get("kind", "").strip().casefold().removesuffix("s"))
        if not kinds:
            raise UsageError("`kind` is decision, promise, question or open.")
        words = arguments.get("words", "").strip()
        named = arguments.get("person", "").strip()
        view = await self.lookup.view(ctx.channel, ctx.asker)
        channels = channels_named(view, arguments.get("channel", ""))
        person = person_named(view, named, ctx.asker)
        asked = (await view.store.messages.many(ctx.turn.asked)).values()
        before = min((message.time for message in asked), default=ctx.job.now())
        await self.lookup.tracker.finish(ctx.channel, before)

        # Someone who asks about a subject also needs to hear that it was finished or replaced.
        items = (await view.listed(channels, kinds, only_live=not words))[::-1]
        if named:
            items = [item for item in items if person in (item.owner, item.owed_to) or not item.owner]
        if words:
            items = matching(items, words)
        rows: list[tuple[str, list[StoredMessage]]] = []
        if ItemKind.QUESTION in kinds and not words:
            for mention in await self.lookup.unanswered_mentions(view, channels, person):
                text = shorten(mention.text, TEXT_LENGTH)
                rows.append((view.source(mention).quoted("message", text, view.zone, note="unanswered"), [mention]))
        room = ctx.result_room - NOTES_TOKENS - sum(tokens(line) for line, _ in rows)
        notes = [f"Today is {view.day(ctx.job.now()):%A %Y-%m-%d}.", await self.lookup.gaps(view, channels, before)]
        for index, item in enumerate(items):
            drawn_on = await view.store.items.sources_of(item)
            line = view.for_model(item, drawn_on)
            room -= tokens(line)
            if room < 0:
                notes.append(f"{len(items) - index:,} more are left out: give kind, person, channel or words.")
                break
            rows.append((line, [*item.messages, *drawn_on]))
        for _, messages in rows:
            readable = [message for message in messages if message.channel in view.channels and not message.withheld]
            ctx.turn.sources.channels |= {message.channel for message in readable}
            ctx.turn.sources.messages |= {message.id for message in readable}
        if items:
            notes.append("Cite all of an item's refs.")
        elif not rows:
            notes.append("No item fits, in what has been read. search_history looks in the messages themselves.")
        return "\n".join([*(line for line, _ in rows), " ".join(filter(None, notes))])
