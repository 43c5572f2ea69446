"""When a person's review goes out. A stable hash spreads people over a week, and over the working day."""

import hashlib
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.text.times import DAY, HOUR
from storage.memory.profiles import Profile

SHORTEST_QUARTER = 84 * DAY
SPREAD = 7 * DAY
LATE = 3 * DAY  # after this it no longer waits for working hours
REMIND_AFTER = 4 * DAY
SNOOZE = 7 * DAY
OPEN_FOR = 14 * DAY
WORKING_HOURS = range(9, 17)
RETRIES = tuple(hours * HOUR for hours in (1, 4, 16, 64, 256))


def quarter_after(profile: Profile, time: float) -> float:
    return time + SHORTEST_QUARTER + SPREAD * _fraction(profile, "day")


def plan(profile: Profile, due: float, remind: float = 0.0) -> None:
    profile.due = due
    profile.remind = remind
    profile.wake = remind or due


def is_open(profile: Profile, now: float) -> bool:
    return bool(profile.opened) and now < profile.opened + OPEN_FOR


def send_at(profile: Profile, due: float, now: float, zone: ZoneInfo) -> float:
    """When to send a review.

    Now, or else the person's own minute of their next working day, so that nine o'clock brings no rush.
    """
    local = datetime.fromtimestamp(now, zone)
    if now > due + LATE or (local.weekday() < 5 and local.hour in WORKING_HOURS):
        return now
    slot = local.replace(hour=WORKING_HOURS.start, minute=0, second=0, microsecond=0)
    slot += timedelta(hours=(len(WORKING_HOURS) - 1) * _fraction(profile, "minute"))
    while slot <= local or slot.weekday() >= 5:
        slot += timedelta(days=1)
    return slot.timestamp()


def _fraction(profile: Profile, purpose: str) -> float:
    digest = hashlib.sha256(f"{purpose}/{profile.workspace}/{profile.person}".encode()).digest()
    return int.from_bytes(digest[:4]) / 2**32
