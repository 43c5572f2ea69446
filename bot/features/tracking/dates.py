"""Turns a due date into a day. The helper model translates the words, and the counting is done here."""

from contextlib import suppress
from datetime import date, datetime, timedelta

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS_AHEAD = {"today": 0, "tomorrow": 1}
MAX_AHEAD = timedelta(days=2 * 366)
_WITHOUT_YEAR = ("%d %B", "%d %b", "%B %d", "%b %d")


def due_day(words: str, written: date, earliest: date | None = None) -> date | None:
    """The day that is meant by words written on a day. None if they name none, or one that is too early or far off."""
    words = " ".join(words.casefold().split()).removeprefix("by ").removeprefix("on ").removeprefix("next ")
    if words in DAYS_AHEAD:
        return written + timedelta(DAYS_AHEAD[words])
    if words in WEEKDAYS:
        return written + timedelta((WEEKDAYS.index(words) - written.weekday() - 1) % 7 + 1)
    days = _readings(words, written.year)
    return next((day for day in days if (earliest or written) <= day <= written + MAX_AHEAD), None)


def _readings(words: str, year: int) -> list[date]:
    days = []
    with suppress(ValueError):
        days.append(date.fromisoformat(words))
    for candidate in (year, year + 1):
        for form in _WITHOUT_YEAR:
            with suppress(ValueError):
                days.append(datetime.strptime(f"{words} {candidate}", f"{form} %Y").date())
    return days
