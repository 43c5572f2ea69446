"""What the commands, the tool and the Home tab share: finding channels, people, and what is still unread."""

from dataclasses import dataclass

from bot.errors import UsageError
from bot.features.tracking.switch import TrackingSwitch
from bot.features.tracking.tracker import Tracker
from bot.prompt.items import ItemView
from bot.retrieval.query import channels_called
from bot.runtime.directory import MENTION
from bot.text.strings import plain, shorten
from bot.text.times import DAY, zone
from bot.text.words import best_matches, holds_phrase
from storage.conversation.messages import StoredMessage
from storage.index.terms import fold
from storage.items import TrackedItem
from storage.places import Channel, Person

MENTIONS_FOR = 14 * DAY
MAX_MENTIONS = 20


@dataclass(frozen=True)
class ItemLookup:
    """Opens the items that a place may read."""

    tracker: Tracker
    switch: TrackingSwitch

    async def view(self, here: Channel, asker: Person) -> ItemView:
        """The items as they are stored now."""
        tracker = self.tracker
        return await ItemView.load(tracker.db.read, tracker.directory, here, zone(asker, tracker.timezone))

    async def unanswered_mentions(self, view: ItemView, channels: list[str], person: str) -> list[StoredMessage]:
        """The mentions of someone that no helper has read, and that they have not replied to. Oldest first."""
        name = view.names.get(person)
        if not name:
            return []
        tracked = [channel for channel in channels if await self.switch.is_on(view.channels[channel])]
        since = self.tracker.clock.now() - MENTIONS_FOR
        messages = await view.store.tracked_messages.unanswered_mentions(
            view.workspace, tracked, person, name, since=since, limit=MAX_MENTIONS
        )
        return [message for message in reversed(messages) if holds_phrase(message.text, f"@{name}")]

    async def gaps(self, view: ItemView, channels: list[str], before: float) -> str:
        """Say what a listing does not cover, so that "nothing" is said only of what was read."""
        untracked = []
        tracked = []
        for channel in (view.channels[channel] for channel in channels):
            if await self.switch.is_on(channel):
                tracked.append(channel.id)
            elif not channel.partner and not channel.is_group_dm:
                untracked.append(channel)
        notes = []
        unread = await view.store.tracked_messages.count_waiting(view.workspace, tracked, before)
        if unread:
            messages = "1 message has" if unread == 1 else f"{unread:,} messages have"
            notes.append(f"{messages} not been read yet.")
        if len(untracked) == 1:
            notes.append(
                f"Tracking is off in {plain('#' + untracked[0].name) if untracked[0].name else 'one channel'}."
            )
        elif untracked:
            notes.append(f"Tracking is off in {len(untracked)} channels.")
        return " ".join(notes)


def channels_named(view: ItemView, name: str) -> list[str]:
    """The ids of the readable channels of that name. With no name, of all of them."""
    if not name.strip():
        return list(view.channels)
    channels = channels_called(name, list(view.channels.values()))
    if not channels:  # the same words whether it is private or does not exist
        raise UsageError(f"No channel called “{plain(shorten(name, 80))}” can be read from here.")
    return [channel.id for channel in channels]


def person_named(view: ItemView, name: str, asker: Person) -> str:
    """The id of the one person whom a mention, a name, a first name or "me" stands for."""
    mention = MENTION.fullmatch(name.strip())
    if mention:
        return mention[1]
    wanted = fold(name).strip("@ ")
    if wanted in ("", "me", fold(asker.id)):
        return asker.id
    meant = [person for person, known in view.names.items() if wanted in (fold(known), fold(person))]
    meant = meant or [person for person, known in view.names.items() if fold(known).split()[:1] == [wanted]]
    if len(meant) != 1:
        who = "Several people are" if meant else "I know nobody who is"
        raise UsageError(f"{who} called “{plain(shorten(name, 40))}”. Mention the person.")
    return meant[0]


def matching(items: list[TrackedItem], words: str) -> list[TrackedItem]:
    """The items that have any of these words, in their text or their message, best first."""
    by_number = {str(item.number): item for item in items}
    texts = {key: f"{item.text} {item.reason} {item.message.text[:1_000]}" for key, item in by_number.items()}
    return [by_number[key] for key in best_matches(words, texts)]
