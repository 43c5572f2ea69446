"""The text of shared files. A file is indexed as part of its message, so it is found and deleted with that."""

import asyncio
import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from bot.retrieval.meaning.pieces import pieces
from storage.conversation.attachments import StoredFile
from storage.database import Database
from storage.index.terms import WordForm, fold, index_terms
from storage.index.vectors import TextKind

MESSAGES_AT_ONCE = 20
LIKELY_PIECES = 10  # of one file, which are then scored


@dataclass(frozen=True, slots=True)
class FilePassage:
    """A piece of a file that bears on a query."""

    file: int
    name: str
    text: str


async def index_file_words(db: Database) -> None:
    """Add the words of the files of the latest few messages that wait for that."""
    for queued in await db.read.index_queue.latest(TextKind.FILE_WORDS, MESSAGES_AT_ONCE):
        message = await db.read.messages.get(queued.number)
        file_terms = []
        for number in message.files if message else ():
            file = await db.read.blobs.get(number)
            if file:
                file_terms += await asyncio.to_thread(_terms_of, file)
        async with db.write() as tx:
            await tx.index_queue.finish_files(queued, message, file_terms)


def _terms_of(file: StoredFile) -> list[str]:
    """Piece by piece, since one pattern over megabytes would keep the event loop from running."""
    text = file.text
    found = dict.fromkeys(index_terms(file.name))
    for _, piece in pieces(text, limit=len(text)):
        found.update(dict.fromkeys(index_terms(piece)))
    return list(found)


def likely_passages(file: StoredFile, wanted: Sequence[WordForm]) -> list[FilePassage]:
    """The pieces of a file that seem to hold most of these words, rare ones above all. It is quicker than stemming."""
    text = file.text
    found = [piece for _, piece in pieces(text, limit=len(text))]
    folded = [fold(piece) for piece in found]
    scores: dict[int, float] = {}
    for form in wanted:
        holders = [position for position, piece in enumerate(folded) if form.stem in piece or form.root in piece]
        for position in holders:
            scores[position] = scores.get(position, 0) + 1 + 1 / len(holders)
    best = heapq.nlargest(LIKELY_PIECES, scores, scores.__getitem__)
    return [FilePassage(file.id, file.name, found[position]) for position in best]


def passage_at(file: StoredFile, start: int) -> list[FilePassage]:
    """The piece that starts at a position, or none if the file is shorter."""
    return [FilePassage(file.id, file.name, piece) for _, piece in pieces(file.text[start:], limit=1)]
