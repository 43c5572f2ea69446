"""Reads the numbers, dates, times and ids in a text, so that two texts can be compared however they write them."""

import re
import unicodedata
from calendar import day_name, month_name
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

Reading = tuple[object, ...]  # a kind and what it means, such as ("number", 4200) or ("day", 2, 15)


@dataclass(frozen=True, slots=True)
class Value:
    """One value of a text. It may have several readings, as 3/4 and 4.200 do."""

    written: str
    readings: frozenset[Reading]
    implied: frozenset[Reading] = frozenset()  # what else a text that holds it gives, such as a date's month
    is_a_word: bool = False  # such as "two", "Friday" or "March", which another language would write otherwise

    @property
    def kinds(self) -> set[object]:
        return {reading[0] for reading in self.readings}


def values_in(text: str) -> list[Value]:
    """Every value that a text states. Each stretch of the text is read as one value only."""
    values: list[Value] = []
    rest = _with_plain_digits(text)
    for pattern, read in _READERS:
        kept = []
        end = 0
        for match in pattern.finditer(rest):
            found = list(read(match))
            if found:
                values += found
                kept.append(rest[end : match.start()])
                end = match.end()
        rest = " ; ".join([*kept, rest[end:]])
    return values


def readings_given_by(text: str, written_on: date) -> set[Reading]:
    """All that a message gives: its values, its own date, and the days that it names from there, as "tomorrow"."""
    values = values_in(text)
    given = {reading for value in values for reading in value.readings | value.implied}
    given |= {("number", Decimal(digits)) for digits in re.findall(r"\d{1,15}", " ".join(_ids(values)))}
    distances = [_NEAR_DAYS[word.lower()] for word in _NEAR_DAY.findall(text)]
    for weekday in range(7):
        if ("weekday", weekday) in given:
            ahead = (weekday - written_on.weekday()) % 7
            distances += [ahead - 7, ahead, ahead + 7]
    for distance in distances:
        given |= readings_of_day(written_on + timedelta(distance))
    for _, month, day in [reading for reading in given if reading[0] == "day"]:
        if not any(reading[0] == "date" and reading[2:] == (month, day) for reading in given):
            given |= _in_nearest_year(int(str(month)), int(str(day)), written_on)
    return given


def readings_of_day(day: date) -> set[Reading]:
    return {
        ("date", day.year, day.month, day.day),
        ("day", day.month, day.day),
        ("month", day.month),
        ("weekday", day.weekday()),
        ("number", Decimal(day.year)),
    }


def _in_nearest_year(month: int, day: int, near: date) -> set[Reading]:
    dates = []
    for year in (near.year - 1, near.year, near.year + 1):
        with suppress(ValueError):
            dates.append(date(year, month, day))
    if not dates:
        return set()
    return readings_of_day(min(dates, key=lambda other: abs(other - near)))


def _ids(values: list[Value]) -> list[str]:
    """The ids whose digits people also write alone, as "ticket 482" for OPS-482."""
    return [value.written for value in values if value.kinds == {"id"} and _TICKET.fullmatch(value.written)]


def _with_plain_digits(text: str) -> str:
    text = text.replace("\\", "").replace("**", "")
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    return re.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.digit(digit[0])), text)


def _id(match: re.Match[str]) -> Iterator[Value]:
    name = match[0].lower().removeprefix("https://").removeprefix("http://").rstrip("/")
    if _TICKET.fullmatch(name):
        name = re.sub("[-_]", "", name)
    yield Value(match[0], frozenset({("id", re.sub(r"^v(?=\d)", "", name))}))


def _short_version(match: re.Match[str]) -> Iterator[Value]:
    yield Value(match[0], frozenset({("id", match[1]), ("number", Decimal(match[1]))}))


def _date(match: re.Match[str]) -> Iterator[Value]:
    parts = match.groupdict()
    named = parts["month"].lower()
    month = int(named) if named.isdigit() else _MONTHS[named[:3]]
    for day in filter(None, (parts["day"], parts.get("last_day"))):
        yield from _one_of(match[0], parts.get("year"), [(month, int(day))])


def _date_in_either_order(match: re.Match[str]) -> Iterator[Value]:
    first = int(match["first"])
    second = int(match["second"])
    for value in _one_of(match[0], match["year"], [(first, second), (second, first)]):
        if match["year"]:
            yield value
        else:  # it may as well be a fraction or a score
            numbers = {("number", Decimal(first)), ("number", Decimal(second))}
            yield Value(value.written, value.readings, value.implied | numbers)


def _one_of(written: str, year: str | None, days: list[tuple[int, int]]) -> Iterator[Value]:
    readings: set[Reading] = set()
    implied: set[Reading] = set()
    for month, day in days:
        with suppress(ValueError):
            whole = date(int(f"20{year}"[-4:]) if year else _LEAP_YEAR, month, day)
            readings.add(("date", whole.year, month, day) if year else ("day", month, day))
            implied |= {("month", month), ("number", Decimal(day))}
            if year:
                implied |= readings_of_day(whole)
    if readings:
        yield Value(written, frozenset(readings), frozenset(implied))


def _time(match: re.Match[str]) -> Iterator[Value]:
    hour = int(match["hour"])
    minute = int(match["minute"] or 0)
    half = (match.groupdict().get("half") or "").lower()
    if hour > 24 or minute > 59:
        return
    hours = {hour % 24}
    if half and hour <= 12:
        hours = {hour % 12 + (12 if half == "p" else 0)}
    elif 1 <= hour < 12 and not match["hour"].startswith("0"):
        hours.add(hour + 12)
    readings: set[Reading] = {("time", possible, minute) for possible in hours}
    if not minute:  # "at 3" may be 15:00
        readings |= {("number", Decimal(number)) for number in (hour, hour % 12 or 12, *hours)}
    yield Value(match[0], frozenset(readings))


def _number(match: re.Match[str]) -> Iterator[Value]:
    digits = match["digits"]
    amounts = _amounts(digits)
    if not amounts:  # such as "3,4,5"
        for part in re.findall(r"\d+", digits):
            yield Value(part, frozenset({("number", Decimal(part))}))
        return
    scale = (match["scale"] or "").strip()
    scaled = {amount * _SCALES.get(scale.lower(), 1) for amount in amounts}
    if scale == "m":  # metres and minutes too
        scaled |= amounts
    implied: set[Reading] = set()
    if " " in digits:  # "room 4 200 people"
        implied = {("number", Decimal(part)) for part in re.findall(r"\d+", digits)}
    yield Value(match[0], frozenset(("number", amount) for amount in scaled), frozenset(implied))


def _amounts(digits: str) -> set[Decimal]:
    """What digits can mean, with a point or with a comma before the decimals."""
    digits = re.sub("[ ']", "", digits)
    amounts = set()
    for group, point in (",", "."), (".", ","):
        grouped = rf"[1-9]\d{{0,2}}(?:\{group}\d{{2,3}})*\{group}\d{{3}}"
        if re.fullmatch(rf"(?:{grouped}|\d+)(?:\{point}\d+)?", digits):
            amounts.add(Decimal(digits.replace(group, "").replace(point, ".")))
    if len(amounts) > 1:  # 4,200 and 4.200 are thousands, or they would pass for 4.2
        return {max(amounts)}
    return amounts


def _number_word(match: re.Match[str]) -> Iterator[Value]:
    total = 0
    current = 0
    for word in re.findall("[a-z]+", match[0].lower()):
        if word == "hundred":
            current = (current or 1) * 100
        elif word in _SCALES:
            total += (current or 1) * _SCALES[word]
            current = 0
        else:
            current += _NUMBER_WORDS.get(word, 0)
    readings = frozenset({("number", Decimal(total + current))})
    if match[0].lower() == "one":  # mostly a pronoun, so it states nothing
        yield Value(match[0], frozenset(), implied=readings, is_a_word=True)
    else:
        yield Value(match[0], readings, is_a_word=True)


def _weekday(match: re.Match[str]) -> Iterator[Value]:
    yield Value(match[0], frozenset({("weekday", _WEEKDAYS[match[0][:3].lower()])}), is_a_word=True)


def _month(match: re.Match[str]) -> Iterator[Value]:
    yield Value(match[0], frozenset({("month", _MONTHS[match[0][:3].lower()])}), is_a_word=True)


_LEAP_YEAR = 2000
_PUNCTUATION = str.maketrans({"’": "'", "‐": "-", "‑": "-", "٬": ",", "٫": "."})
_MONTHS = {name[:3].lower(): number for number, name in enumerate(month_name) if name}
_WEEKDAYS = {name[:3].lower(): number for number, name in enumerate(day_name)}
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_NEAR_DAY = re.compile(rf"\b(?:{'|'.join(_NEAR_DAYS)})\b", re.IGNORECASE)
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "bn": 10**9, "billion": 10**9}
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: number for number, word in enumerate(_UNITS.split())} | {"dozen": 12}
_NUMBER_WORDS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_NUMBER_WORD = rf"(?:{'|'.join(_NUMBER_WORDS)}|hundred|thousand|million|billion)\b"

_TICKET = re.compile(r"[A-Za-z]{1,12}[-_]?\d{1,15}")
_START = r"(?<![A-Za-z0-9_])"  # unlike \b, this also holds after a Chinese character
_END = r"(?![A-Za-z0-9_])"
_MONTH = rf"(?P<month>{'|'.join([*month_name[1:], 'sept', *_MONTHS])})\b(?:\.(?= \d))?"
_NTH = r"(?:st|nd|rd|th)?"
_DAYS = rf"(?P<day>\d\d?){_NTH}(?: ?(?:[-–]|to|and) ?(?P<last_day>\d\d?){_NTH})?"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_ID = rf"""(?<![\w@.+-])[\w.+-]{{1,64}}@[\w-]{{1,64}}(?:\.[\w-]{{1,64}})+
    |{_START}(?<!\.)(?!\d{{1,3}}(?:\.\d{{3}})+(?!\.?\d))v?\d{{1,9}}(?:\.\d{{1,9}}){{2,8}}{_END}
    |{_START}(?=[a-f]{{0,63}}\d)(?=\d{{0,63}}[a-f])[0-9a-f]{{7,64}}{_END}
    |{_START}(?!v\d|(?:eur|usd|gbp|chf|utc|gmt|mid)[-_]?\d)
        [a-z]{{1,20}}(?:[-_][a-z]{{1,20}}){{0,4}}[-_]?\d{{1,15}}{_END}"""

_Reader = Callable[[re.Match[str]], Iterator[Value]]
# In the order in which they take their part of a text.
_FORMS: list[tuple[str, _Reader]] = [
    (r"https?://[^\s<>`\"”)\]|]{1,300}(?<![.,;:!?'*_])", _id),
    (rf"{_START}(?P<year>(?:19|20)\d\d)[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)(?!\d)T?", _date),
    (r"(?<!\d)(?P<month>\d\d?)月(?P<day>\d\d?)日", _date),
    (rf"{_START}(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>(?:19|20)\d\d){_END}", _date_in_either_order),
    (rf"{_START}(?<!/)(?P<first>\d\d?)/(?P<second>\d\d?)(?:/(?P<year>\d\d))?(?![\w/])", _date_in_either_order),
    ("(?x)" + _ID, _id),
    (rf"{_START}v(\d{{1,9}}(?:\.\d{{1,9}})?){_END}", _short_version),
    (rf"{_START}(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])\.?m\b", _time),
    (rf"{_START}(?<!:)(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::\d\d)?(?!\d)", _time),
    (rf"{_START}(?<!\d[.,]){_DAYS}\.? ?(?:of )?{_MONTH}{_YEAR}", _date),
    (rf"{_START}{_MONTH} (?:the )?{_DAYS}{_END}(?![.,]\d){_YEAR}", _date),
    (
        rf"(?:{_START}|(?<=eur|usd|gbp|chf))(?P<digits>\d{{1,3}}(?:[ ']\d{{3}}){{1,5}}(?!\d)(?:[.,]\d{{1,9}})?"
        rf"|\d{{1,30}}(?:[.,]\d{{1,30}}){{0,8}})(?P<scale>(?:k|m|bn| (?:thousand|million|billion))\b)?",
        _number,
    ),
    (rf"\b{_NUMBER_WORD}(?:(?:[ -]|(?<=hundred) and ){_NUMBER_WORD}){{0,8}}", _number_word),
    (rf"\b(?:(?:{'|'.join(day_name)})s?|(?-i:Mon|Tues?|Wed|Thu(?:rs)?|Fri|Sat|Sun))\b", _weekday),
    (rf"\b(?-i:(?=[A-Z]))(?!May\b){_MONTH}", _month),
]
_READERS = [(re.compile(form, re.IGNORECASE), read) for form, read in _FORMS]
