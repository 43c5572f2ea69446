"""Sessions that were imported from other assistants, in outline. Their text is in `messages`."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from storage.sql import Json, NumberedRepository, columns, numbered
from storage.upkeep import Move, Upkeep, in_their_dm

# Plain tuples, since an analysis reads millions of them.
ToolOutcome = tuple[str, bool]  # the tool's name, and whether it is an error
# The role, the `messages` row of its text or 0, and its tool results.
TranscriptStep = tuple[str, int, tuple[ToolOutcome, ...]]


@dataclass(slots=True)
class Transcript:
    """The outline of one imported session."""

    workspace: str
    channel: str
    thread: str
    session: str  # the source's own id, which other sessions may have too
    time: float
    steps: list[TranscriptStep]  # one for every message but system ones, in order
    opening: str  # a digest of its id and its start, by which it is found again
    digests: str  # one for each step, joined: they tell a session that has grown from a different one
    id: int = 0


class Transcripts(NumberedRepository[Transcript]):
    """The stored outlines of imported sessions."""

    record = Transcript
    table = numbered(
        "transcripts",
        Upkeep(erase=(in_their_dm(),), move=(Move(),)),
        *columns(sa.Text, "workspace channel thread session opening digests"),
        *columns(sa.Double, "time"),
        *columns(Json(list[TranscriptStep]), "steps"),
        sa.Index("transcripts_opening", "workspace", "opening"),
    )

    async def opening_with(self, workspace: str, openings: Collection[str]) -> list[Transcript]:
        return await self._where(self.table.c.workspace == workspace, self.table.c.opening.in_(openings))

    async def add_many(self, batch: list[Transcript]) -> None:
        if batch:
            await self._sql.run(self.table.insert(), [self._values(transcript, but="id") for transcript in batch])
