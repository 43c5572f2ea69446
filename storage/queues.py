"""The inbox and the outbox. Each lane is worked through in order, and lanes run side by side."""

from dataclasses import dataclass
from typing import ClassVar

import sqlalchemy as sa

from storage.errors import Superseded
from storage.places import Person, Place, Placed
from storage.prepared import Prepared
from storage.sql import NumberedRepository, Sql, columns, given, numbered, only_where, where_is
from storage.upkeep import Condition, Erase, Stage, Upkeep, holding_their_id, is_their_dm

URGENT = "urgent"  # the key of the lane for what must not wait behind an answer, such as `stop` or a pin


@dataclass(frozen=True, slots=True)
class Lane:
    """A queue that is worked in order. A place has its own, and one more for each key."""

    place: Place
    key: str = ""


@dataclass(slots=True)
class QueueItem(Placed):
    """One piece of work in the inbox, or one delivery in the outbox."""

    lane_key: str
    key: str  # the same for a repeat of the item
    payload: str | None  # JSON; None once an inbox item is handled, when only its key stays to catch repeats
    time: float
    failures: int = 0
    id: int = 0

    @property
    def lane(self) -> Lane:
        return Lane(self.place, self.lane_key)


def _waits_for(queue: sa.Table, person: Person) -> Condition:
    """Their events that are not handled yet, jobs about them, and posts that are on their way to them."""
    is_named = (queue.c.workspace == person.workspace) & queue.c.payload.contains(f'"{person.id}"', autoescape=True)
    return queue.c.payload.is_not(None) & (is_named | is_their_dm(queue, "channel", person))


_DROP_WAITING = Erase(_waits_for, stage=Stage.WAITING)


def _queue(name: str, *erase: Erase) -> sa.Table:
    return numbered(
        name,
        Upkeep(erase=erase, move=()),  # what waits is worked off under the channel's former id
        *columns(sa.Text, "workspace channel thread key"),
        sa.Column("lane_key", sa.Text, nullable=False, server_default=""),
        *columns(sa.Double, "time"),
        *columns(sa.Integer, "failures"),
        sa.Column("payload", sa.Text),
        sa.Index(f"{name}_key", "key", unique=True),
        sa.Index(f"{name}_waiting", "workspace", "channel", "thread", **only_where("payload IS NOT NULL")),
    )


def _waiting(table: sa.Table) -> Prepared:
    lane = table.select().where(*given(table, "workspace channel thread lane_key"), table.c.payload.is_not(None))
    return Prepared(lane.order_by(table.c.id).limit(200))


class Queue(NumberedRepository[QueueItem]):
    """What the inbox and the outbox have in common."""

    record = QueueItem
    _WAITING: ClassVar[Prepared]

    async def waiting(self, lane: Lane) -> list[QueueItem]:
        return await self._prepared(self._WAITING, lane_key=lane.key, **where_is(lane.place))

    async def count_failure(self, item: QueueItem) -> None:
        c = self.table.c
        await self._sql.run(self.table.update().where(c.id == item.id).values(failures=c.failures + 1))

    async def lanes(self) -> list[Lane]:
        c = self.table.c
        query = sa.select(c.workspace, c.channel, c.thread, c.lane_key).where(c.payload.is_not(None)).distinct()
        return [Lane(Place(row.workspace, row.channel, row.thread), row.lane_key) for row in await self._sql.run(query)]


class Inbox(Queue):
    """Events and jobs that wait to be worked on. A key gets in once."""

    table = _queue("inbox", Erase(_waits_for, {"payload": None}, Stage.WAITING), holding_their_id("key"))
    _WAITING = _waiting(table)
    _REWRITE = Prepared(
        table.update()
        .where(table.c.id.in_(sa.bindparam("numbers", expanding=True)), table.c.payload.is_not(None))
        .values(payload=sa.bindparam("payload"), failures=0)
        .returning(table.c.id)
    )

    def __init__(self, sql: Sql) -> None:
        super().__init__(sql)
        self.added: set[Lane] = set()  # that this transaction has given work

    async def add_new(self, record: QueueItem) -> bool:
        is_new = await super().add_new(record)
        if is_new:
            self.added.add(record.lane)
        return is_new

    async def rewrite(self, items: list[QueueItem], payload: str | None) -> None:
        """Finish items, or with a payload, turn them into their next step and keep their place in the queue."""
        rewritten = await self._sql.rows(self._REWRITE, {"numbers": [item.id for item in items], "payload": payload})
        if len(rewritten) != len(items):
            raise Superseded


class Postponed(Queue):
    """Jobs that must wait until their `time` before they enter the inbox."""

    table = _queue("postponed", _DROP_WAITING)

    async def due_by(self, now: float, limit: int) -> list[QueueItem]:
        return await self._where(self.table.c.time <= now, order=[self.table.c.time], limit=limit)


class Outbox(Queue):
    """Posts, reactions and uploads that wait to be delivered."""

    table = _queue("outbox", _DROP_WAITING)
    _WAITING = _waiting(table)
