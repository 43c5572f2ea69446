"""Baton speaks when spoken to."""

import re
from collections.abc import Collection

from bot.events import Message
from storage.threads import Thread

_GREETING = r"(?:(?:hey|hi|hello|yo|thanks|thank you|ok|okay|so|and|also|cc|fyi|ping|btw)\b[\s,:]{0,3})?"
_OPENS_WITH_MENTION = re.compile(rf"(?:^|[.!?\n]\s{{0,3}}){_GREETING}<@!?\w+>(?!['’]s)", re.IGNORECASE)
_ENDS_WITH_MENTION = re.compile(r"(\w{0,12})(,?)\s<@!?\w+>[\s.!?]{0,4}$")
_ABOUT = re.compile("to|for|with|from|by|about|of|on|than|like|is|was|and|or|ask|tell|email|add|invite|assign")
_NAME_FIRST = re.compile(r"@?([^\s:,]{2,32})[:,]\s")


def addresses_someone_else(message: Message, names: Collection[str]) -> bool:
    """Speaking to a person is told from speaking of them ("assign it to @bob") by where the mention stands."""
    text = message.text.strip()
    if message.to_others or _OPENS_WITH_MENTION.search(text):
        return True
    if (last := _ENDS_WITH_MENTION.search(text[-80:])) and (last[2] or not _ABOUT.fullmatch(last[1].lower())):
        return True
    return bool((first := _NAME_FIRST.match(text)) and first[1].casefold() in names)


def is_for_baton(message: Message, thread: Thread | None, names: Collection[str] = ()) -> bool:
    """`names` are those of the thread's other writers, in lower case."""
    if message.from_bot:
        return False
    if message.to_baton:
        return True
    if thread is None or addresses_someone_else(message, names):
        return False
    return thread.writers == [message.author] or thread.floor == message.author


def note_writer(thread: Thread, author: str, asked: bool) -> None:
    if author not in thread.writers and len(thread.writers) < 2:
        thread.writers.append(author)
    thread.floor = author if asked else ""
