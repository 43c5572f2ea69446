"""Times as people read them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from storage.places import Person


def day(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).date().isoformat()


def zone(person: Person, fallback: str) -> ZoneInfo:
    try:
        return ZoneInfo(person.timezone or fallback)
    except (KeyError, ValueError, OSError):
        return ZoneInfo(fallback)
