"""Keeps the search indexes in step with the stored messages."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from storage.index import fulltext, labels, vectors
from storage.index.terms import index_terms, shape
from storage.index.vectors import TextKind
from storage.sql import Sql


class IndexedMessage(Protocol):
    """What the indexes read of a message."""

    id: int
    workspace: str
    channel: str
    thread: str
    author: str
    author_name: str
    text: str
    time: float
    files: list[int]


def indexed_terms(message: IndexedMessage) -> Iterable[str]:
    """A message's terms for the index, labels first, since an index may not hold all of a huge text."""
    if not message.text:
        return ()
    about = labels.of_message(message.workspace, message.channel, message.author, message.author_name, message.time)
    thread = labels.of_thread(message.channel, message.thread)
    return dict.fromkeys([*about, thread, labels.of_shape(shape(message.text)), *index_terms(message.text)])


async def add(sql: Sql, messages: Sequence[IndexedMessage]) -> None:
    """Index new messages' words now, and queue their meaning and their files."""
    await fulltext.add_many(sql, ((message.id, indexed_terms(message)) for message in messages))
    standing = [message for message in messages if message.text]
    await vectors.enqueue(sql, TextKind.MESSAGE, ((message.id, message.time) for message in standing))
    await vectors.enqueue(
        sql, TextKind.FILE_WORDS, ((message.id, message.time) for message in standing if message.files)
    )


async def renew(sql: Sql, message: IndexedMessage) -> None:
    """Replace all that was made from a message that has changed."""
    await _forget(sql, message.id)
    await add(sql, [message])


async def drop(sql: Sql, number: int) -> None:
    await _forget(sql, number)
    await fulltext.drop(sql, number)


async def _forget(sql: Sql, number: int) -> None:
    await vectors.forget(sql, TextKind.FILE_WORDS, [number])
    await vectors.forget(sql, TextKind.MESSAGE, [number])
