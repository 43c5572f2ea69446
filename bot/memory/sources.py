"""An entry follows the message that it came from."""

from bot.jobs import Commit
from bot.memory.book import forget
from storage.places import Place


async def source_changed(commit: Commit, place: Place, message_id: str, text: str) -> None:
    """Empty text means that the message was deleted."""
    for entry in await commit.tx.entries.from_message(place, message_id):
        if entry.active and not text:
            await forget(commit, entry, "")
