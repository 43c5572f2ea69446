"""Reading a time as people type it. What could mean two things is refused."""

import re
from datetime import date, datetime, time, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

from bot.errors import Mistake
from bot.schedules.timing import following, wall_times
from bot.times import DAY, HOUR
from storage.schedules import Rule

MIN_MINUTES = 15  # between two runs
MAX_DAYS = 5 * 366
MAX_LENGTH = 100
FORMS = (
    "Write the time like `in 20 minutes`, `tomorrow 9:00`, `2027-01-05 14:30`, `every day at 9am`, "
    "`every weekday 9:00`, `every monday at 10`, `every 2 hours` or `0 9 1 * *` (cron)."
)
TOO_OFTEN = f"A task can repeat at most every {MIN_MINUTES} minutes."

_UNITS = {"m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"day": "*", "weekday": "1-5", "weekend": "0,6"}
_SPAN = re.compile(r"(in|every) (?:([0-9]{1,6}) ?|an? )?(m|min|minute|h|hr|hour|d|day|w|week)s?")
_CLOCK = re.compile(r"(?:^| )(?:at )?(?:(noon)|([0-9]{1,2})(?::([0-9]{2}))? ?(am|pm)?)$")
_CRON = re.compile(r"(?:cron )?((?:[0-9*,/-]+ ){2}[0-9*,/l-]+ [0-9a-z*,/-]+ [0-9a-z*,/#-]+)")


def read_when(text: str, zone: ZoneInfo, now: float) -> tuple[Rule, float]:
    """The rule, and when it first falls due."""
    words = " ".join(text.lower().replace("`", "").split())
    if len(words) > MAX_LENGTH:
        raise Mistake(FORMS)
    phrase = re.sub("^daily", "every day", re.sub("^hourly$", "every hour", words))
    here = datetime.fromtimestamp(now, zone)
    if span := _SPAN.fullmatch(phrase):
        seconds, repeats = int(span[2] or 1) * _UNITS[span[3][0]], span[1] == "every"
        if repeats and seconds < MIN_MINUTES * 60:
            raise Mistake(TOO_OFTEN)
        if repeats and span[3][0] in "dw":
            raise Mistake("At what time? Write `every day at 9am` or `every monday at 10`, or count in hours.")
        rule, due = Rule(words, zone.key, seconds=seconds if repeats else 0), now + seconds
    elif cron := _CRON.fullmatch(phrase):
        _check_cron(cron[1], here.replace(tzinfo=None))
        rule = Rule(words, zone.key, cron[1])
        due = following(rule, now, now)
    elif phrase.startswith("every "):
        days, clock = _split_clock(phrase)
        rule = Rule(words, zone.key, f"{clock.minute} {clock.hour} * * {_cron_days(days.removeprefix('every '))}")
        due = following(rule, now, now)
    else:
        day, clock = _split_clock(re.sub(r"(?<=[0-9])t(?=[0-9])", " ", phrase))
        rule, due = Rule(words, zone.key), datetime.combine(_date(day, clock, here), clock, zone).timestamp()
    if due <= now:
        raise Mistake(f"That time has passed: it is {here:%Y-%m-%d %H:%M} in {zone.key}.")
    if due > now + MAX_DAYS * DAY:
        raise Mistake("That is more than five years away.")
    return rule, due


def _check_cron(cron: str, here: datetime) -> None:
    try:
        times = list(islice(wall_times(cron, here), 12))  # more than fit in two hours at the limit
    except ValueError:
        raise Mistake("That cron expression is not valid, or names a date that never comes.") from None
    if any(later - earlier < timedelta(minutes=MIN_MINUTES) for earlier, later in pairwise(times)):
        raise Mistake(TOO_OFTEN)


def _split_clock(phrase: str) -> tuple[str, time]:
    found = _CLOCK.search(phrase)
    if not found:
        raise Mistake(f"I found no time of day in that. {FORMS}")
    hour, minute, half = int(found[2] or 12), int(found[3] or 0), found[4]
    if hour > 23 or minute > 59 or (half and not 1 <= hour <= 12):
        raise Mistake("There is no such time of day.")
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    elif not found[3] and 1 <= hour <= 7:
        raise Mistake(f"Morning or afternoon? Write `{hour}am` or `{hour}pm`.")
    return phrase[: found.start()].strip(" ,"), time(hour, minute)


def _weekday(word: str) -> int:
    for number, name in enumerate(_WEEK):
        if len(word) >= 3 and f"{name}s".startswith(word):
            return number
    raise Mistake(f"I can't tell which day that is. {FORMS}")


def _cron_days(days: str) -> str:
    return _GROUPS.get(days.removesuffix("s")) or ",".join(
        str((_weekday(word) + 1) % 7) for word in re.split(r",? and |, ?| ", days)
    )


def _date(day: str, clock: time, here: datetime) -> date:
    day, today, passed = day.removeprefix("on "), here.date(), clock <= here.time()
    if day in ("", "today", "tomorrow"):
        return today + timedelta(days=day == "tomorrow" or (not day and passed))
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", day):
        try:
            return date.fromisoformat(day)
        except ValueError:
            raise Mistake("There is no such date.") from None
    if re.match(r"next |[0-9]+[/.][0-9]", day):
        raise Mistake("People read that date in different ways. Write it like `2027-01-05`.")
    ahead = (_weekday(day) - today.weekday()) % 7
    return today + timedelta(days=ahead or 7 * passed)
