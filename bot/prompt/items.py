"""Items as one audience may read them, and their forms for a model and for a script."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from typing import Any

from bot.audience import may_use
from bot.prompt.citations import SourcedMessage, link_to, name_of
from bot.runtime.directory import Directory
from bot.text.prompts import marked
from bot.text.strings import shorten
from storage.conversation.messages import StoredMessage
from storage.index.terms import terms
from storage.items import TEXT_LENGTH, ItemKind, TrackedItem
from storage.places import Channel
from storage.store import Store

MAX_LISTED = 2_000  # of the latest items, in one listing
MAX_DRAWN_ON = 2  # messages that are cited beside an item's own
BEYOND_CHANCE = 3  # shared words


async def readable_channels(directory: Directory, here: Channel) -> dict[str, Channel]:
    """The channels that everyone `here` may read, by id."""
    known = [*await directory.channels(here.workspace), here]
    return {channel.id: channel for channel in known if may_use(channel, here)}


@dataclass(frozen=True, kw_only=True)
class ItemView:
    """Reads and describes the items that may be used in one place."""

    store: Store
    directory: Directory
    workspace: str
    channels: Mapping[str, Channel]  # the readable ones
    names: Mapping[str, str]  # of people, by id
    zone: tzinfo

    @classmethod
    async def load(cls, store: Store, directory: Directory, here: Channel, zone: tzinfo) -> "ItemView":
        return cls(
            store=store,
            directory=directory,
            workspace=here.workspace,
            channels=await readable_channels(directory, here),
            names={person.id: person.name for person in await directory.people(here.workspace)},
            zone=zone,
        )

    async def listed(
        self, channels: Collection[str] | None = None, kinds: Collection[str] = tuple(ItemKind), only_live: bool = True
    ) -> list[TrackedItem]:
        """The items of some of the readable channels, or of all of them, oldest first."""
        return await self.store.items.listed(
            self.workspace, self.channels, channels=channels, kinds=kinds, only_live=only_live, limit=MAX_LISTED
        )

    def name(self, person: str, item: TrackedItem) -> str:
        """The name of someone whom an item names. An imported author may be in no list of people."""
        if person == item.message.author:
            return self.names.get(person, item.message.author_name)
        return self.names.get(person, person)

    def day(self, time: float) -> date:
        return datetime.fromtimestamp(time, self.zone).date()

    def source(self, message: StoredMessage) -> SourcedMessage:
        link = link_to(self.directory, message.place, message.platform_id)
        return SourcedMessage(message, name_of(self.channels.get(message.channel)), link)

    def sources(self, items: Iterable[TrackedItem]) -> dict[int, SourcedMessage]:
        return {message.id: self.source(message) for item in items for message in item.messages}

    def for_model(self, item: TrackedItem, drawn_on: Iterable[StoredMessage] = ()) -> str:
        """An item as data, with the references that together bear it out, since its own message may be a bare "yes"."""
        readable = [message for message in drawn_on if message.channel in self.channels and not message.withheld]
        cited = [item.message, *_explaining(item, readable), *item.changed_by[-1:]]
        objectors = {message.author_name: message.ref for message in item.objections}
        closing = item.closed_by
        return marked(
            "result",
            item.text + (f" Reason: {item.reason}" if item.reason else ""),
            item=item.number,
            kind=item.kind,
            status=item.status,
            refs=", ".join(dict.fromkeys(message.ref for message in cited)),
            channel=name_of(self.channels.get(item.message.channel)),
            on=self.day(item.message.time).isoformat(),
            owner=self.name(item.owner, item) or "nobody",
            owed_to=self.name(item.owed_to, item),
            due=item.due,
            objected=", ".join(f"{name} ({ref})" for name, ref in objectors.items()),
            closed_by=f"{closing.ref}: {shorten(closing.text, TEXT_LENGTH)}" if closing else "",
        )


def _explaining(item: TrackedItem, drawn_on: list[StoredMessage]) -> list[StoredMessage]:
    """The messages that say what an item's own leaves out.

    Any message that shares a word is recorded as a source, to be safe when it is deleted. Most do so by chance, so
    one from another thread must explain half of the words, and more than any other.
    """
    lacking = set(terms(item.text)) - set(terms(item.message.text))
    chosen: list[StoredMessage] = []
    for message in sorted(drawn_on, key=lambda message: -len(lacking.intersection(terms(message.text)))):
        shared = lacking.intersection(terms(message.text))
        explains_most = not chosen and len(shared) >= max(BEYOND_CHANCE, len(lacking) / 2)
        if shared and (message.place == item.message.place or explains_most):
            chosen.append(message)
            lacking -= shared
    return chosen[:MAX_DRAWN_ON]


def item_record(item: TrackedItem, channels: Mapping[str, str], people: Mapping[str, str]) -> dict[str, Any]:
    """An item as `baton track --json` and an export give it. The mappings lead from ids to names."""
    return {
        "number": item.number,
        "kind": item.kind,
        "status": item.status,
        "text": item.text,
        "channel": channels[item.message.channel],
        "message": item.message.platform_id,
        "owner": people.get(item.owner, item.owner) or None,
        "due": item.due or None,
        "closed_by": item.closed_by.platform_id if item.closed_by else None,
    }
