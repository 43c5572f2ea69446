"""Dates in a query, and in its `after:` and `before:`."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo

from bot.errors import UsageError
from bot.text.strings import plain, shorten
from bot.text.times import DAY, HOUR
from storage.index.scope import Period

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = rf"(?P<month>{'|'.join([*_MONTHS.split(), 'sept', *_NUMBERS])})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_ISO = rf"{_YEAR}(?:[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?)?"
_FORMS = [
    re.compile(rf"\b{form}", re.IGNORECASE)
    for form in (
        rf"(?=\d{{4}}[-/]\d){_ISO}\b",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|during|of|last) {_MONTH}",
        rf"(?:in|during|of) {_YEAR}",
        r"(?P<recent>today|yesterday|(?:this|last) (?:week|month))\b",
    )
]
_AGO = re.compile(r"(?:last |past )?([0-9]{1,4}) ?(min(?:ute)?s?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?", re.I)
_SECONDS = {"m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_MOMENT = re.compile(r"(?:19|20)\d\d-\d\d-\d\d[T ]\d\d:.{2,20}")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def mentioned(query: str, now: datetime) -> tuple[Period | None, str]:
    """The first date that a query names, and the query without it."""
    for form in _FORMS:
        match = form.search(query)
        if match and (period := _period(match, now)):
            return period, f"{query[: match.start()]} {query[match.end() :]}"
    return None, query


def bound(text: str, now: datetime) -> float:
    """The start of the day, month or year that a filter names, or a time such as "3 hours ago"."""
    text = re.sub(r"(?i)^(?:since|the) ", "", text.strip())
    ago = _AGO.fullmatch(text)
    if ago:
        return max(0, now.timestamp() - int(ago[1]) * _SECONDS[ago[2][0].lower()])
    weekday = text.casefold().removeprefix("last ")
    if weekday in _WEEKDAYS:
        back = (now.weekday() - _WEEKDAYS.index(weekday) - 1) % 7 + 1
        return datetime.combine(now.date() - timedelta(back), time(), now.tzinfo).timestamp()
    if _MOMENT.fullmatch(text):
        with suppress(ValueError):
            exact = datetime.fromisoformat(text)
            return exact.replace(tzinfo=exact.tzinfo or now.tzinfo).timestamp()
    match = re.fullmatch(_ISO, text) or next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match and (period := _period(match, now)):
        return period.start
    raise UsageError(f"“{plain(shorten(text, 40))}” is not a date. Write one like 2025-03-31, 2025-03 or yesterday.")


def _period(match: re.Match[str], now: datetime) -> Period | None:
    parts = match.groupdict()
    today = now.date()
    recent = parts.get("recent")
    if recent:
        return _days(*_recent(recent.lower(), today), now.tzinfo)
    named = parts.get("month") or ""
    day = parts.get("day")
    month = int(named) if named.isdigit() else _NUMBERS.get(named[:3].casefold(), 1)
    year = int(parts.get("year") or today.year - ((month, int(day or 1)) > (today.month, today.day)))
    try:
        start = date(year, month, int(day or 1))
    except ValueError:
        return None
    end = start + timedelta(1) if day else _next_month(start) if named else date(year + 1, 1, 1)
    return _days(start, end, now.tzinfo)


def _recent(phrase: str, today: date) -> tuple[date, date]:
    back = phrase.startswith(("last", "yester"))
    if phrase.endswith("month"):
        start = (today.replace(day=1) - timedelta(back)).replace(day=1)
        return start, _next_month(start)
    length, into = (7, today.weekday()) if phrase.endswith("week") else (1, 0)
    start = today - timedelta(into + back * length)
    return start, start + timedelta(length)


def _next_month(first: date) -> date:
    return (first + timedelta(31)).replace(day=1)


def _days(start: date, end: date, zone: tzinfo | None) -> Period:
    return Period(*(datetime.combine(day, time(), zone).timestamp() for day in (start, end)))
