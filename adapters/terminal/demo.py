"""A small made-up team to try Baton on. It lives in a temporary home, which goes when the chat ends."""

import tomllib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, time, timedelta
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from adapters.terminal.platform import WORKSPACE
from bot.clock import Clock
from bot.settings import Settings
from storage.conversation.messages import StoredMessage
from storage.database import open_database
from storage.items import ItemChange, ItemKind, ItemStatus, StoredItem
from storage.places import IMPORTED, Channel, Person, Visibility
from storage.store import Store

Story = list[tuple[StoredMessage, dict[str, str]]]  # each message with the item that it makes or closes

INTRODUCTION = (
    "This is Spoke, a made-up team that runs a bike-hire app. Nothing here is kept. Try:\n"
    "  Which payment provider did we choose, and why?\n"
    "  How many bikes will we have in Porto?\n"
    "  /decisions\n"
    "  /open"
)
# These name the real home's database, people and tools.
_NOT_CARRIED_OVER = (
    "database_url",
    "retention_days",
    "admins",
    "allow_workspaces",
    "allow_channels",
    "allow_roles",
    "allow_people",
)
_FIRST_HOUR = 9
_MINUTES_APART = 7


@asynccontextmanager
async def made_up_home(settings: Settings) -> AsyncIterator[Settings]:
    """The same models and limits, in a home that holds only the made-up team."""
    with TemporaryDirectory(prefix="baton-demo-") as folder:
        defaults = {name: Settings.model_fields[name].default for name in _NOT_CARRIED_OVER}
        apart = settings.model_copy(update={**defaults, "home": Path(folder)})
        await _store_team(apart)
        yield apart


async def _store_team(settings: Settings) -> None:
    story = _story(datetime.fromtimestamp(Clock().now(), ZoneInfo(settings.timezone)))
    messages = [message for message, _ in story]
    async with open_database(settings.database) as db, db.write() as tx:
        for channel in sorted({message.channel for message in messages}):
            await tx.channels.put(Channel(WORKSPACE, channel, channel.removeprefix(IMPORTED), Visibility.OPEN))
        for author, name in {message.author: message.author_name for message in messages}.items():
            await tx.people.put(Person(WORKSPACE, author, name))
        await tx.messages.add_many(messages)
        await _store_items(tx, story)


async def _store_items(tx: Store, story: Story) -> None:
    by_name: dict[str, StoredItem] = {}
    for message, about in story:
        await tx.tracked_messages.mark_read(message.id)
        if "closes" in about:
            closed = by_name[about["closes"]]
            change = ItemChange(
                workspace=WORKSPACE,
                channel=message.channel,
                item_id=closed.id,
                item_message_id=closed.message_id,
                time=message.time,
                message_id=message.id,
                status=ItemStatus.REPLACED if closed.kind == ItemKind.DECISION else ItemStatus.DONE,
            )
            await tx.item_changes.add(change)
        if "kind" in about:
            is_question = about["kind"] == ItemKind.QUESTION
            item = StoredItem(
                workspace=WORKSPACE,
                channel=message.channel,
                message_id=message.id,
                time=message.time,
                kind=about["kind"],
                text=about["text"],
                reason=about.get("reason", ""),
                owner="" if is_question else message.author,
                owed_to=message.author if is_question else "",
            )
            by_name[about.get("name", "")] = await tx.items.note(item, drawn_on=[])


def _story(now: datetime) -> Story:
    """The team's messages, oldest first, dated back from today."""
    threads = tomllib.loads((resources.files(__package__) / "demo.toml").read_text("utf-8"))["thread"]
    story = []
    for number, thread in enumerate(threads):
        day = now.date() - timedelta(days=thread["days_ago"])
        start = datetime.combine(day, time(_FIRST_HOUR), now.tzinfo)
        for position, (name, text, *item) in enumerate(thread["messages"]):
            message = StoredMessage(
                workspace=WORKSPACE,
                channel=IMPORTED + thread["channel"],
                thread=f"demo-{number}-0",
                platform_id=f"demo-{number}-{position}",
                author=f"demo-{name.lower()}",
                author_name=name,
                text=text,
                time=(start + timedelta(minutes=position * _MINUTES_APART)).timestamp(),
            )
            story.append((message, item[0] if item else {}))
    return story
