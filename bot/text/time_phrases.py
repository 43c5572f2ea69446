"""Reads a time as people type it. What could mean two things is refused."""

import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import islice, pairwise
from zoneinfo import ZoneInfo, available_timezones

from dateutil import rrule
from dateutil.relativedelta import relativedelta

from bot.errors import UsageError
from bot.text.recurrence import cron_times, following
from bot.text.times import DAY, HOUR
from storage.schedules import RepeatRule

MIN_MINUTES = 15  # between two runs
MAX_DAYS = 5 * 366
LATEST_START = 300  # days. A later one with no year may well mean the date that has just passed
MAX_LENGTH = 150
USUAL_TIME = time(9)  # of a repeating task that names none
FORMS = (
    "Write the time like `in 20 minutes`, `tomorrow 9:00`, `2027-01-05 14:30`, `every 2 hours`, `every weekday 9:00`, "
    "`every other monday at 10`, `first friday of the month at 9 until 2027-12-31` or `0 9 1 * *` (cron). "
    "It may end in a time zone, such as `Europe/Lisbon`."
)
TOO_FAR = "That is more than five years away."
TOO_OFTEN = f"A task can repeat at most every {MIN_MINUTES} minutes."

_UNITS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_GROUPS = {"day": range(7), "weekday": range(5), "weekend": range(5, 7)}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {"other": 2, "second": 2, "third": 3}
_POSITIONS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "last": -1}
_SYNONYMS = {
    **{rf"\b{word}\b": str(number) for number, word in enumerate(_NUMBERS, 1)},
    "^hourly$": "every hour",
    r"\b(daily|everyday)\b": "every day",
    r"\beach\b": "every",
    r"\b(bi-?weekly|fortnightly|every fortnight)\b": "every 2 weeks",
    r"\b(night|week|month|quarter|year)ly\b": r"every \1",
    r"\bannually\b": "every year",
    r"(?<!of |in )\bevery quarter\b(?! of)": "every 3 months",
    r"\b(business|working|work|week) ?day": "weekday",
    r"\bevery second (hour|day|week)\b(?! of)": r"every other \1",
    r"(?<!of )\bevery other hour\b": "every 2 hours",
    r"\btonight\b": "this night",
    r"\b(the )?day after tomorrow\b": "in 2 days",
    r"\b(12 noon|midday)\b": "noon",
    "(?<=every day at )midnight": "12am",
    " o['’]clock": "",
    r"\bmon(day)?( ?[-–] ?| to | through )fri(day)?\b": "weekdays",
    r"^(?!.*every|.* month)(.*?)(?:on )?\b((?:mon|tues|wednes|thurs|fri|satur|sun|week)days|weekends)": r"\1every \2",
    r"\b(a )?half (an )?hour\b": "30 minutes",
    r"\ban hour and a half\b": "90 minutes",
    r"^([0-9]{1,6} (?:minute|hour|day|week)s?)(?: from now)?$": r"in \1",
    "(?<=[0-9])t(?=[0-9])": " ",
}
_AMOUNT = re.compile(
    r"(?:([0-9]{1,6}(?:\.[0-9]{1,2})?) ?|an? |(?<![a-z]))(second|sec|s|minute|min|m|hour|hr|h|day|d|week|w)s?(?![a-z])"
)
_SPAN = re.compile(rf"(in|every) ((?:{_AMOUNT.pattern}(?: and |, | )?){{1,3}})")
_CLOCK = re.compile(
    r"(?<![^ ])(?P<at>at )?(?:(?P<noon>noon)"
    r"|(?P<hour>[0-9]{1,2})(?:(?P<mark>[:.])(?P<minute>[0-9]{2})(?::[0-9.]{2,9})?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?)(?![^ ,])"
)
_PART_OF_DAY = re.compile(r"(?:(?P<day>.+?) )??(?:in the |at )?(?P<part>morning|afternoon|evening|night)(?P<plural>s)?")
_ZONE = re.compile(r"(.+) \(?([a-z]+/[a-z0-9_/+-]+|utc|gmt)\)?")
_INSTANT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[t ][0-9:.]{5,18} ?(?:z|[+-][0-9]{2}(?::?[0-9]{2})?)")
_BOUND = re.compile(
    r",? (?:(?P<until>until|till)|(?:starting|beginning)(?: from)?|from) (?P<day>.+?)"
    r"(?=,? (?:until|till|starting|beginning|from|at) |$)"
)
_DAY_OF_MONTH = r"(?:the )?(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_MONTH = rf"(?P<month>(?:{'|'.join(_MONTHS)})[a-z]*)\.?"
_YEAR = r"(?:,? (?P<year>[0-9]{4}))?"
_CRON = re.compile(r"(?:cron )?((?:[0-9*,/-]+ ){2}[0-9*,/l-]+ [0-9a-z*,/-]+ [0-9a-z*,/#-]+)")

_EVERY = re.compile(
    rf"every (?:(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})(?:st|nd|rd|th)? )?"
    r"(?:(?P<unit>day|week|month|quarter|year)s?(?![a-z]),? ?)?(?:on )?(?P<days>.*)"
)
_OF_MONTH = re.compile(
    r"(?:every |on )?(?P<days>.+) (?:of|in) (?:the|every|a) (?P<count>\S+ )?(?P<unit>month|quarter)s?"
)
_POSITION = "|".join(_POSITIONS)
_NTH_DAY = re.compile(
    rf"(?:the )?(?P<positions>(?:{_POSITION})(?:(?:,? and |, )(?:{_POSITION})){{0,4}}) (?P<day>[a-z]+)"
)
_LIST = re.compile(r",? (?:and|&) |, ?| (?=[a-z]{3})")
_RANGE_OF_DAYS = re.compile(r"\b([a-z]{3,10})(?: ?[-–] ?| to | through )([a-z]{3,10})\b")
_RANGE_OF_TIMES = re.compile(r"(?<![^ ])[0-9]{1,2}:[0-9]{2}[-–][0-9]")


class ZoneNeeded(UsageError):
    """A time of day was given, and nothing tells on whose clock."""


def read_when(text: str, zone: ZoneInfo | None, now: float) -> tuple[RepeatRule, float]:
    """The rule, and when it first falls due. With no `zone`, a time of day must name its own."""
    words = " ".join(text.lower().replace("`", "").split())
    if len(words) > MAX_LENGTH:
        raise UsageError(FORMS)
    if _RANGE_OF_TIMES.search(words):  # after a date, 09:00-10:00 is also a time with its offset from UTC
        raise UsageError("That reads as a range of times. Write one time, and any time zone by its name.")
    named = _ZONE.fullmatch(words)
    if named:
        words = named[1]
        zone = zone_named(named[2])
    here = datetime.fromtimestamp(now, zone or ZoneInfo("UTC"))
    phrase = words
    for pattern, meaning in _SYNONYMS.items():
        phrase = re.sub(pattern, meaning, phrase)
    phrase, first_day, last_day = _split_bounds(phrase, here)
    rule = RepeatRule(words, str(here.tzinfo))
    start = datetime.combine(first_day, time(), here.tzinfo) if first_day else here
    span = _SPAN.fullmatch(phrase)
    if _INSTANT.fullmatch(words):
        due = _instant(words)
    elif span and phrase != "every day":
        seconds = round(sum(float(count or 1) * _UNITS[unit[0]] for count, unit in _AMOUNT.findall(span[2])))
        if span[1] == "every" and seconds < MIN_MINUTES * 60:
            raise UsageError(TOO_OFTEN)
        rule = replace(rule, seconds=seconds if span[1] == "every" else 0, is_relative=not first_day)
        due = now + seconds
        first = datetime.combine(start.date(), here.timetz())
        if zone and rule.seconds and not seconds % DAY:  # whole days keep their time of day when the clocks change
            runs = rrule.rrule(rrule.DAILY, first.replace(tzinfo=None), interval=seconds // DAY)
            rule = RepeatRule(words, rule.zone, rrule=str(runs))
            due = following(rule, 0, now)
        elif first != here:
            due = first.timestamp() if first > here else following(rule, first.timestamp(), now)
    else:
        rule, due = _on_wall_clock(rule, phrase, here, start)
        if not zone:
            raise ZoneNeeded("I don't know your time zone yet.")
    if (first_day or last_day) and not rule.repeats:
        raise UsageError("Only a repeating task can have `starting` or `until`.")
    if last_day:
        rule = replace(rule, until=datetime.combine(last_day, time.max, here.tzinfo).timestamp())
        if due > rule.until:
            raise UsageError("It would end before its first run.")
    if due <= now:
        raise UsageError(f"That time has passed: it is {here:%Y-%m-%d %H:%M} in {rule.zone}.")
    if due > now + MAX_DAYS * DAY:
        raise UsageError(TOO_FAR)
    return rule, due


def zone_named(name: str) -> ZoneInfo:
    """The time zone with this name or this city, in any case."""
    key = _zones().get("_".join(name.lower().split()))
    if not key:
        raise UsageError("I know no such time zone. Write it like `Europe/Lisbon` or `America/New_York`.")
    return ZoneInfo(key)


def zone_in(text: str) -> ZoneInfo | None:
    """The first time zone whose full name, such as Europe/Lisbon, stands in a text."""
    for name in re.findall(r"\b[a-z]++/[a-z_/-]++", text.lower()):
        if name in _zones():
            return ZoneInfo(_zones()[name])
    return None


@cache
def _zones() -> dict[str, str]:
    keys = sorted(available_timezones(), reverse=True)
    by_city = {key.rpartition("/")[2].lower(): key for key in keys if not key.startswith("Etc/")}
    return by_city | {key.lower(): key for key in keys}


def _instant(words: str) -> float:
    try:
        return datetime.fromisoformat(words.upper()).timestamp()
    except (ValueError, OverflowError):
        raise UsageError("There is no such date or time.") from None


def _split_bounds(phrase: str, here: datetime) -> tuple[str, date | None, date | None]:
    """What is left of the phrase, the day that it starts on, and the last day that it holds for."""
    first_day = None
    last_day = None
    for bound in _BOUND.finditer(phrase):
        day = _date(bound["day"], time.max, here)
        if abs(day - here.date()).days > MAX_DAYS:
            raise UsageError(TOO_FAR)
        if bound["until"]:
            last_day = day
        elif (day - here.date()).days > LATEST_START and not re.search("[0-9]{4}", bound["day"]):
            raise UsageError("In which year does it start? Write the date like `2027-01-05`.")
        else:
            first_day = day
    return _BOUND.sub("", phrase), first_day, last_day


def _on_wall_clock(rule: RepeatRule, phrase: str, here: datetime, start: datetime) -> tuple[RepeatRule, float]:
    """Read a cron line, a recurrence, or one date with its time of day. Repeats count from `start`."""
    cron = _CRON.fullmatch(rule.words)
    if cron:
        _check_cron(cron[1], here.replace(tzinfo=None))
        rule = replace(rule, cron=cron[1])
        return rule, following(rule, 0, here.timestamp())
    day, clock = _split_clock(phrase)
    of_month = _OF_MONTH.fullmatch(day)
    if of_month:
        day = f"every {of_month['count'] or ''}{of_month['unit']} on {of_month['days']}"
    every = _EVERY.fullmatch(day)
    if every:
        rule = replace(rule, rrule=_recurrence(every, clock or USUAL_TIME, start.replace(tzinfo=None)))
        return rule, following(rule, 0, here.timestamp())
    if not clock:
        raise UsageError(f"I found no time of day in that. {FORMS}")
    return rule, datetime.combine(_date(day, clock, here), clock, here.tzinfo).timestamp()


def _recurrence(every: re.Match[str], clock: time, start: datetime) -> str:
    """An iCalendar rule. It starts on the first day that fits, so "every other" counts from there."""
    count = every["count"] or "1"
    interval = _COUNTS.get(count) or int(count)
    unit = every["unit"]
    days = every["days"]
    if not unit and re.match(rf"every (?:{_POSITION}) ", every[0]):
        raise UsageError("That can mean two things. Write `every other friday` or `second friday of the month`.")
    if not interval or (unit == "day" and days) or not (unit or days):
        raise UsageError(FORMS)
    if interval > 1 and not unit and days in ("weekday", "weekdays"):
        raise UsageError("I can't count in working days. Name the days, as in `every mon, wed and fri`.")
    begin = datetime.combine(start.date(), clock)
    if unit == "day":
        runs = rrule.rrule(rrule.DAILY, begin)
    elif unit == "month":
        runs = _monthly(days or str(start.day), begin)
    elif unit == "quarter":
        runs = _monthly(days, begin).replace(bymonth=_months_of_quarters(days))
        interval *= 3
    elif unit == "year":
        day = _date(days or f"{_MONTHS[start.month - 1]} {start.day}", clock, start)
        runs = rrule.rrule(rrule.YEARLY, begin, bymonth=day.month, bymonthday=day.day)
    else:
        runs = rrule.rrule(rrule.WEEKLY, begin, byweekday=_weekdays(days or _WEEK[start.weekday()]))
    return str(runs.replace(dtstart=runs.after(start, inc=True), interval=interval))


def _monthly(days: str, begin: datetime) -> rrule.rrule:
    nth = _NTH_DAY.fullmatch(days)
    if nth:
        if nth["day"].startswith("weekend"):
            raise UsageError("Saturday or Sunday? Write it like `second saturday of the month`.")
        positions = [_POSITIONS[word] for word in re.findall(_POSITION, nth["positions"])]
        return rrule.rrule(rrule.MONTHLY, begin, byweekday=_weekdays(nth["day"]), bysetpos=positions)
    numbers = []
    for word in _LIST.split(days.replace("the ", "").removeprefix("day ")):
        numbered = re.fullmatch(_DAY_OF_MONTH, word)
        if not numbered and word not in _POSITIONS:
            raise UsageError(f"I can't tell which day of the month that is. {FORMS}")
        if numbered and not 1 <= int(numbered["day"]) <= 28:
            raise UsageError("Not every month has that day. You can write `last day of the month`.")
        numbers.append(int(numbered["day"]) if numbered else _POSITIONS[word])
    return rrule.rrule(rrule.MONTHLY, begin, bymonthday=numbers)


def _months_of_quarters(days: str) -> tuple[int, ...]:
    """The months in which such days of the calendar's quarters fall."""
    if "last" not in days:
        return 1, 4, 7, 10
    if re.search(",| and | & ", days):
        raise UsageError("Those days fall in different months of a quarter. Set a task for each.")
    return 3, 6, 9, 12


def _weekdays(days: str) -> list[int]:
    group = _GROUPS.get(days.removesuffix("s"))
    if group:
        return list(group)
    listed = _RANGE_OF_DAYS.sub(_each_day, days)
    return [_weekday(word) for word in _LIST.split(listed)]


def _each_day(days: re.Match[str]) -> str:
    """A range of weekdays as a list. It may go over the week's end, as `sun-thu` does."""
    first = _weekday(days[1])
    length = (_weekday(days[2]) - first) % 7 + 1
    return ", ".join(_WEEK[(first + step) % 7] for step in range(length))


def _check_cron(cron: str, here: datetime) -> None:
    try:
        times = list(islice(cron_times(cron, here), 12))  # more than fit in two hours at the limit
    except ValueError:
        raise UsageError("That cron expression is not valid, or names a date that never comes.") from None
    if any(later - earlier < timedelta(minutes=MIN_MINUTES) for earlier, later in pairwise(times)):
        raise UsageError(TOO_OFTEN)


def _split_clock(phrase: str) -> tuple[str, time | None]:
    """What is left of the phrase, and its time of day, if it has one."""
    match = next(filter(_is_clock, _CLOCK.finditer(phrase)), None)
    if not match:
        return phrase, None
    rest = " ".join(f"{phrase[: match.start()]} {phrase[match.end() :]}".split()).strip(" ,")
    hour = int(match["hour"] or 12)
    minute = int(match["minute"] or 0)
    half = match["half"]
    part = _PART_OF_DAY.fullmatch(rest)
    if part:
        rest = {"this": "today", "every": "every day"}.get(part["day"], part["day"] or "")
        if part["plural"] and not rest.startswith("every "):
            rest = f"every {rest or 'day'}"
        half = _half_of_day(part["part"], hour, half)
    if hour > 23 or minute > 59 or (half and not 1 <= hour <= 12):
        raise UsageError("There is no such time of day.")
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    elif not match["minute"] and 1 <= hour <= 7:
        raise UsageError(f"Morning or afternoon? Write `{hour}am` or `{hour}pm`.")
    return rest, time(hour, minute)


def _half_of_day(part: str, hour: int, half: str | None) -> str | None:
    """The "a" or "p" that a part of the day gives to an hour."""
    if part in ("evening", "night") and (hour == 12 or half == "a" or (hour < 4 and not half)):
        raise UsageError("That is after midnight. Write it like `tomorrow 1am`.")
    if not half and 1 <= hour <= 12:
        half = "a" if part == "morning" else "p"
    if (part == "morning") != (hour < 12 and half != "p"):
        raise UsageError(f"That time is not in the {part}. Write it like `9am` or `15:00`.")
    return half


def _is_clock(match: re.Match[str]) -> bool:
    """Whether a word is a time of day. A bare number may be a day of the month, and 5.01 a date."""
    if match["at"] or match["noon"] or match["half"] or match["mark"] == ":":
        return True
    phrase = match.string
    return match.end() == len(phrase) and not match["mark"] and not re.search(rf"\b(month|{_MONTH})", phrase)


def _weekday(word: str) -> int:
    for number, name in enumerate(_WEEK):
        if len(word) >= 3 and f"{name}s".startswith(word):
            return number
    raise UsageError(f"I can't tell which day that is. {FORMS}")


def _date(day: str, clock: time, here: datetime) -> date:
    day = day.removeprefix("on ").removeprefix("this ")
    today = here.date()
    passed = clock <= here.time()
    if day == "tomorrow" or (not day and passed):
        return today + timedelta(days=1)
    if day in ("", "today"):
        return today
    later = re.fullmatch(r"in (?:a|([0-9]{1,3})) (day|week|month)s?", day)
    if later:
        step = {"day": relativedelta(days=1), "week": relativedelta(weeks=1), "month": relativedelta(months=1)}
        return today + step[later[2]] * int(later[1] or 1)
    numbered = re.fullmatch(r"the ([1-9]|[12][0-9]|3[01])(?:st|nd|rd|th)", day)
    if numbered:
        earliest = today + timedelta(days=1) if passed else today
        return next(iter(rrule.rrule(rrule.MONTHLY, earliest, bymonthday=int(numbered[1])))).date()
    with_weekday = re.fullmatch(r"((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? (.*[0-9].*)", day)
    if with_weekday:
        dated = _date(with_weekday[2], clock, here)
        if dated.weekday() != _weekday(with_weekday[1]):
            raise UsageError(f"{dated} is a {_WEEK[dated.weekday()].title()}. Which day do you mean?")
        return dated
    try:
        if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", day):
            return date.fromisoformat(day)
        for form in (f"{_MONTH} {_DAY_OF_MONTH}{_YEAR}", f"{_DAY_OF_MONTH} (?:of )?{_MONTH}{_YEAR}"):
            named = re.fullmatch(form, day)
            if named:
                month = _MONTHS.index(named["month"][:3]) + 1
                number = int(named["day"])
                is_over = (month, number) < (today.month, today.day)
                coming_year = today.year + 1 if is_over else today.year
                return date(int(named["year"] or coming_year), month, number)
    except ValueError:
        raise UsageError("There is no such date.") from None
    if re.match(r"next |[0-9]+[/.][0-9]", day):
        raise UsageError("People read that date in different ways. Write it like `2027-01-05`.")
    ahead = (_weekday(day) - today.weekday()) % 7
    if not ahead and passed:
        ahead = 7
    return today + timedelta(days=ahead)
