"""Works out when a repeating task next falls due."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr

from storage.schedules import RepeatRule

CLOCK_CHANGE = timedelta(hours=3)  # more than any


def following(rule: RepeatRule, last: float, now: float) -> float:
    """The first time after `now`, however many were missed since `last`, or 0 if the rule has no more."""
    if rule.seconds:
        due = last + ((now - last) // rule.seconds + 1) * rule.seconds
    elif rule.repeats:
        due = _next_on_wall_clock(rule, now)
    else:
        return 0
    return 0 if rule.until and due > rule.until else due


def next_runs(rule: RepeatRule, due: float, count: int) -> list[float]:
    """The run at `due`, and those that follow it."""
    times: list[float] = []
    while due and len(times) < count:
        times.append(due)
        due = following(rule, due, due)
    return times


def cron_times(cron: str, after: datetime) -> Iterator[datetime]:
    """Readings of a clock on the wall, which know no zone. Raises `ValueError` if the expression gives none."""
    from croniter import croniter  # slow to import, and most teams write no cron line

    times = croniter(cron, after)
    while True:
        yield times.get_next(datetime)


def shown(time: float, rule: RepeatRule) -> str:
    return f"{datetime.fromtimestamp(time, ZoneInfo(rule.zone)):%a %Y-%m-%d %H:%M} ({rule.zone})"


def _next_on_wall_clock(rule: RepeatRule, now: float) -> float:
    # A reading that a clock change repeats means its first occurrence, and one that it skips comes an hour late.
    # That can put readings out of order, so all those near the present are compared.
    zone = ZoneInfo(rule.zone)
    here = datetime.fromtimestamp(now, zone).replace(tzinfo=None)
    since = here - CLOCK_CHANGE
    times = []
    for wall in cron_times(rule.cron, since) if rule.cron else rrulestr(rule.rrule).xafter(since):
        times.append(wall.replace(tzinfo=zone).timestamp())
        if wall > here + CLOCK_CHANGE:
            break
    return min((time for time in times if time > now), default=0)
