"""Tasks that people have set for later, whom they ping, and the time zones that people have given."""

from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from storage.conversation.messages import Messages, StoredMessage
from storage.conversation.threads import Threads
from storage.conversation.turns import Turns
from storage.credentials import masked
from storage.places import Place, Placed
from storage.prepared import Prepared
from storage.sql import Json, NumberedRepository, Repository, columns, given, new_table, numbered
from storage.upkeep import Move, Stage, Upkeep, owned_by


@dataclass(frozen=True, slots=True)
class RepeatRule:
    """When a task repeats. One with no `cron`, `seconds` or `rrule` runs once."""

    words: str  # as the person put it
    zone: str
    cron: str = ""
    seconds: int = 0
    rrule: str = ""  # as in iCalendar, with its start, on the zone's wall clock
    is_relative: bool = False  # it counts from when it was set, and not by a calendar
    until: float = 0.0  # no run falls after it

    @property
    def repeats(self) -> bool:
        return bool(self.cron or self.seconds or self.rrule)


class ScheduleStatus(StrEnum):
    """Where a task stands."""

    ACTIVE = "active"
    PAUSED = "paused"  # nobody could see its runs. Its owner can resume it
    ENDING = "ending"  # its last run is on its way, and keeps the text in case that cannot be posted
    CANCELLED = "cancelled"  # for a day, in which that can be undone
    OVER = "over"  # it has no text any more


@dataclass(slots=True)
class Schedule(Placed):
    """A task for a later time, once or repeatedly."""

    person: str
    task: str
    rule: RepeatRule
    due: float  # its next run
    id: int = 0
    status: str = ScheduleStatus.ACTIVE
    message: str = ""  # the platform's id of the message that asked for it
    from_outside: bool = False  # the model set it after reading text from outside, or for several askers at once
    last_run: float = 0.0  # when it last spoke
    last_thread: int = 0  # and where
    quiet_turn: int = 0  # of the run that is being worked out
    reckoned_at: float = 0.0  # what the clock read when `due` was worked out
    is_typed: bool = False  # its owner typed it as a command, so its words are their own
    is_for_others: bool = False  # a reminder that is passed on to its recipients as it is, with no model

    def __post_init__(self) -> None:
        self.task = masked(self.task)  # an earlier release may have stored a credential


class Schedules(NumberedRepository[Schedule]):
    """The stored schedules."""

    record = Schedule
    table = numbered(
        "schedules",
        Upkeep(erase=(owned_by("person", Stage.WAITING),), move=(Move(),)),
        *columns(sa.Text, "workspace channel thread person task"),
        sa.Column("status", sa.Text, nullable=False, server_default=ScheduleStatus.ACTIVE.value),
        *columns(Json(RepeatRule), "rule"),
        *columns(sa.Double, "due"),
        sa.Column("message", sa.Text, nullable=False, server_default=""),
        sa.Column("from_outside", sa.Boolean, nullable=False, server_default=sa.false()),
        *(sa.Column(name, sa.BigInteger, nullable=False, server_default="0") for name in ("last_thread", "quiet_turn")),
        *(sa.Column(name, sa.Double, nullable=False, server_default="0") for name in ("last_run", "reckoned_at")),
        sa.Column("is_typed", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("is_for_others", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Index("schedules_due", "status", "due"),
    )
    _is_active = table.c.status == ScheduleStatus.ACTIVE
    _stands = table.c.status.in_([ScheduleStatus.ACTIVE, ScheduleStatus.PAUSED])

    async def reckoned_after(self, time: float) -> list[Schedule]:
        return await self._where(self._is_active, self.table.c.reckoned_at > time)

    async def due_by(self, time: float) -> list[Schedule]:
        c = self.table.c
        return await self._where(self._is_active, c.due <= time, order=[c.due])

    async def in_channel(self, place: Place) -> list[Schedule]:
        c = self.table.c
        return await self._where(
            self._stands, c.workspace == place.workspace, c.channel == place.channel, order=[c.due]
        )

    async def set_by(self, workspace: str, person: str) -> list[Schedule]:
        c = self.table.c
        return await self._where(self._stands, c.workspace == workspace, c.person == person, order=[c.due])

    async def questions_of(self, schedule: Schedule) -> list[StoredMessage]:
        """The messages in which a task's runs were put to the model."""
        threads = Threads.table.c
        here = sa.select(threads.id).where(threads.workspace == schedule.workspace, threads.channel == schedule.channel)
        c = Turns.table.c
        rows = await self._sql.run(sa.select(c.notes, c.asked).where(c.thread_id.in_(here)))
        asked = [number for row in rows if row.notes.schedule == schedule.id for number in row.asked]
        return list((await Messages(self._sql).many(asked)).values())

    async def note_run(self, number: int, thread: int, time: float) -> None:
        """Record a run in its own columns alone, since another lane may be cancelling the task."""
        update = self.table.update().where(self.table.c.id == number)
        await self._sql.run(update.values(last_thread=thread, last_run=time, quiet_turn=0))

    async def end(self, schedule: Schedule) -> None:
        """Drop a task's text. The row stays, since its last run may still be on its way."""
        schedule.status = ScheduleStatus.OVER
        schedule.task = ""
        await self.save(schedule)
        await Recipients(self._sql).clear(schedule.id)


@dataclass(frozen=True, kw_only=True)
class Recipient:
    """Someone whom a reminder pings."""

    schedule: int
    person: str
    workspace: str


class Recipients(Repository[Recipient]):
    """The recipients of each reminder that is for others."""

    record = Recipient
    table = new_table(
        "schedule_recipients",
        Upkeep(erase=(owned_by("person", Stage.WAITING),), move=()),
        *columns(sa.BigInteger, "schedule"),
        *columns(sa.Text, "person workspace"),
        sa.PrimaryKeyConstraint("schedule", "person"),
    )

    async def of(self, schedule: int) -> list[str]:
        c = self.table.c
        return [recipient.person for recipient in await self._where(c.schedule == schedule, order=[c.person])]

    async def remove(self, schedule: int, person: str) -> None:
        await self._delete(self.table.c.schedule == schedule, self.table.c.person == person)

    async def clear(self, schedule: int) -> None:
        await self._delete(self.table.c.schedule == schedule)


@dataclass(frozen=True, kw_only=True)
class GivenZone:
    """The time zone that a person has told Baton, where their platform tells none."""

    workspace: str
    person: str
    zone: str


class GivenZones(Repository[GivenZone]):
    """The time zones that people have given."""

    record = GivenZone
    table = new_table(
        "time_zones",
        Upkeep(erase=(owned_by("person"),), move=()),
        *columns(sa.Text, "workspace person zone"),
        sa.PrimaryKeyConstraint("workspace", "person"),
    )

    _ONE = Prepared(table.select().where(*given(table, "workspace person")))

    async def of(self, workspace: str, person: str) -> str:
        rows = await self._prepared(self._ONE, workspace=workspace, person=person)
        return rows[0].zone if rows else ""
