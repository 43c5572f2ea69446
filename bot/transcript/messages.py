"""Turns a platform's message into its stored record, and takes a thread's goal and first title from one."""

from bot.events import Message
from bot.runtime.directory import Directory
from bot.text.strings import shorten
from storage.conversation.messages import AuthorKind, StoredMessage, Withheld
from storage.conversation.threads import Thread
from storage.store import Store

TITLE_LENGTH = 70
GOAL_LENGTH = 1_200
BARE_MENTION = "(mentions you, and says nothing more)"


async def was_erased(message: Message, store: Store) -> bool:
    """Whether a message's author has been erased since they wrote it. The platform still has it."""
    return await store.erased_people.covers(message.place.workspace, message.author, message.time)


async def as_stored(message: Message, directory: Directory) -> StoredMessage:
    workspace = message.place.workspace
    # A post of Baton's that people reply to before it has joined, such as a notice, is context like any bot's.
    author_kind = AuthorKind.BOT if message.from_bot or message.from_baton else AuthorKind.PERSON
    if message.relayed:
        author_kind = AuthorKind.RELAYED
    name = "Baton" if message.from_baton else message.author_name
    name = name or (await directory.person(workspace, message.author)).name
    text = (await directory.with_names(workspace, message.text)).strip()
    text = text or (BARE_MENTION if message.to_baton else "")
    return StoredMessage(
        *message.place.parts,
        platform_id=message.id,
        author=message.author,
        author_name=name,
        text=text,
        time=message.time,
        author_kind=author_kind,
    )


def set_goal(thread: Thread, opener: StoredMessage) -> None:
    text = "" if opener.withheld == Withheld.FORGOTTEN else opener.text
    thread.opener = opener.id
    thread.goal = shorten(text, GOAL_LENGTH)
    thread.title = shorten(text.removeprefix(BARE_MENTION), TITLE_LENGTH) or "Untitled"
