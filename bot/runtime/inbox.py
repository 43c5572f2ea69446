"""What waits in the inbox: events from platforms, and jobs that Baton gives itself."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar

from pydantic import Field, TypeAdapter, ValidationError

from bot.events import ChannelChange, Edit, Event, Message, Reaction, with_credentials_masked
from storage.places import Place
from storage.queues import URGENT, Lane, QueueItem

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPED_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


@dataclass(frozen=True)
class Job:
    """Work that Baton gives itself. Each kind is a subclass, and equal jobs are done only once."""

    kind: ClassVar[str]  # its name in the inbox, which must never change
    place: Place

    @property
    def lane_key(self) -> str:
        """Which of the place's lanes it waits in. A job that may wait for a model has one that no message is in."""
        return ""


Work = Event | Job


def encode(work: Work) -> str:
    text = json.dumps({"kind": work.kind} | _fields_of(work), default=_fields_of, ensure_ascii=False)
    return _UNSTORABLE.sub("\ufffd", _ESCAPED_NUL.sub(r"\1", text) if r"\u0000" in text else text)


def _fields_of(record: Any) -> dict[str, Any]:
    """A dataclass's fields by name. `asdict` would copy every value first."""
    return {field.name: getattr(record, field.name) for field in fields(record)}


def kind_of(item: QueueItem) -> str:
    return str(json.loads(item.payload or "")["kind"])


def as_message(item: QueueItem) -> Message | None:
    with suppress(ValidationError):
        event = _EVENT.validate_json(item.payload or "")
        if isinstance(event, Message):
            return event
    return None


def queued(work: Work, now: float, urgent: bool = False) -> QueueItem:
    """The inbox item for an event or a job. What is `urgent` does not wait behind an answer."""
    place = work.place
    lane = Lane(place, URGENT if urgent else "")
    if isinstance(work, Job):
        lane = Lane(place, work.lane_key)
        name = "/".join([place.thread, *(str(getattr(work, field.name)) for field in fields(work)[1:])])
    elif isinstance(work, Edit):
        name = f"{work.id}@{work.time}"
    else:
        name = work.id
    if isinstance(work, Reaction | ChannelChange):
        lane = Lane(Place(place.workspace, place.channel), URGENT)
    return QueueItem(
        *lane.place.parts,
        lane_key=lane.key,
        key=f"{work.kind}/{place.workspace}/{place.channel}/{name}",
        payload=encode(work if isinstance(work, Job) else with_credentials_masked(work)),
        time=now,
    )
