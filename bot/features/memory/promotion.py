"""Saves a thread's findings as entries that people can confirm or undo."""

from collections.abc import Sequence

from bot.errors import UsageError
from bot.features.memory.formatting import noted_item
from bot.features.memory.writer import EntrySource, remember
from bot.platform import Item
from bot.runtime.jobs import Commit, JobContext
from storage.conversation.summaries import Finding
from storage.memory.entries import Entry, EntryOrigin
from storage.places import Channel


async def promote(commit: Commit, job: JobContext, here: Channel, findings: Sequence[Finding]) -> tuple[Item, ...]:
    added: list[Entry] = []
    for finding in findings:
        message = await commit.tx.messages.get(finding.source)
        if not message or not message.text or message.withheld:
            continue
        # A message that was pinned or promoted before has had its say, even if its entry was since taken out.
        saved = await commit.tx.entries.from_message(message.place, message.platform_id)
        if {entry.id for entry in saved} - {entry.id for entry in added}:
            continue
        source = EntrySource(
            place=message.place,
            message=message.platform_id,
            link=job.platform.link(message.place, message.platform_id),
            author_name="Baton",
            time=message.time,
        )
        try:
            entry, is_new = await remember(
                commit=commit,
                here=here,
                text=finding.text,
                source=source,
                origin=EntryOrigin.MODEL,
                actor=EntryOrigin.MODEL,
            )
        except UsageError:
            continue
        if is_new:
            added.append(entry)
    return tuple(Item(f"📌 {item.text}", item.buttons) for item in map(noted_item, added))
