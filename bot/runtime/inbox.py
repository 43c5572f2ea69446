"""What waits in the inbox: events from platforms, and jobs that Baton gives itself."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar

from pydantic import Field, TypeAdapter, ValidationError

from bot.events import ChannelChange, Edit, Event, Message, Reaction
from storage.places import Place
from storage.queues.lanes import QueueItem

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPED_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


@dataclass(frozen=True)
class Job:
    """Work that Baton gives itself. Each kind is a subclass, and equal jobs are done only once."""

    kind: ClassVar[str]  # its name in the inbox, which must never change
    place: Place  # whose lane it waits in


Work = Event | Job


def encode(work: Work) -> str:
    text = json.dumps({"kind": work.kind} | _fields_of(work), default=_fields_of, ensure_ascii=False)
    return _UNSTORABLE.sub("\ufffd", _ESCAPED_NUL.sub(r"\1", text) if r"\u0000" in text else text)


def _fields_of(record: Any) -> dict[str, Any]:
    """`asdict` would copy every value first."""
    return {each.name: getattr(record, each.name) for each in fields(record)}


def kind_of(item: QueueItem) -> str:
    return str(json.loads(item.payload or "")["kind"])


def as_message(item: QueueItem) -> Message | None:
    with suppress(ValidationError):
        if isinstance(event := _EVENT.validate_json(item.payload or ""), Message):
            return event
    return None


def queued(work: Work, now: float, urgent: bool = False) -> QueueItem:
    """What is `urgent` goes in the thread's side lane, and so does not wait behind an answer."""
    place = work.place
    if isinstance(work, Job):
        name = "/".join([place.thread, *(str(getattr(work, each.name)) for each in fields(work)[1:])])
    else:
        name = f"{work.id}@{work.time}" if isinstance(work, Edit) else work.id
    if isinstance(work, Reaction | ChannelChange):
        place, urgent = Place(place.workspace, place.channel), True
    return QueueItem(*place.parts, urgent, f"{work.kind}/{place.workspace}/{place.channel}/{name}", encode(work), now)
