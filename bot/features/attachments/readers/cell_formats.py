"""A cell's number or date, written out by its format code as Excel would in English."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

EPOCH = datetime(1899, 12, 30)
LAST_DAY = 2_900_000  # a little before the year 10,000
# Excel shows these in the order of whoever opens the file, so they have no order of their own.
_LOCAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_TOKEN = re.compile(r'"[^"]*"|\[[^][]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_DIGITS = frozenset("0#?")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)

Tokens = tuple[str, ...]


def shown(value: float | date | time | timedelta, code: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    sections = _sections(_LOCAL.get(code, code or "General"))
    if not isinstance(value, int | float):
        return _moment(value, sections[0])
    if any(token[0] in "ydYD" for token in sections[0]) and 0 <= value < LAST_DAY:  # on a chart's axis
        return _moment(EPOCH + timedelta(value), sections[0])
    if any(token.startswith(("[<", "[>", "[=")) for section in sections for token in section):
        return _general(value)
    chosen = 0
    if value < 0 and len(sections) > 1:
        chosen = 1
    elif value == 0 and len(sections) > 2:
        chosen = 2
    text = _number(abs(value), sections[chosen]).strip()
    # A minus that only a colour shows would be lost.
    is_signed = chosen == 1 and bool({"-", "(", "−", "▲", "△"} & set(text))
    if text:
        return ("-" if value < 0 and not is_signed else "") + text
    return _general(value)


@lru_cache(maxsize=1_024)
def _sections(code: str) -> list[Tokens]:
    """Split a number format into its parts for positive numbers, negative ones and zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tuple(section) for section in sections]


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency, then a locale
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "[": "", "_": "", "*": ""}.get(token[0], token)


def _general(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.15g}"


def _number(value: float, tokens: Tokens) -> str:
    places = [n for n, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(_general(value) if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    start = places[0]
    if start and tokens[start - 1] == ".":
        start -= 1
    end = places[-1] + 1
    body = tokens[start:end]
    exact = Decimal(_general(value)) * 100 ** tokens.count("%")
    if "/" in body:
        return _fraction(value, tokens)
    while tokens[end : end + 1] == (",",):  # in thousands
        exact /= 1_000
        end += 1
    power = next((n for n, token in enumerate(body) if token.lower() in ("e+", "e-")), len(body))
    point = body.index(".") if "." in body else power
    decimals = [token for token in body[point:power] if token in _DIGITS]
    if power < len(body):
        digits = f"{float(exact):.{len(decimals)}E}"
    else:
        whole, _, rest = f"{exact.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT):f}".partition(".")
        rest = rest.rstrip("0").ljust(decimals.count("0"), "0")
        digits = _whole(whole, body[:point]) + (f".{rest}" if rest else "")
        if not digits and "#" in body:
            digits = "0"
    return "".join([*map(_literal, tokens[:start]), digits, *map(_literal, tokens[end:])])


def _whole(digits: str, pattern: Tokens) -> str:
    digits = digits.lstrip("0").rjust(pattern.count("0"), "0")
    if "," in pattern:
        return f"{int(digits):,}" if digits else ""
    left = list(digits)
    pieces = []
    for token in reversed(pattern):  # such as 000-0000
        if token not in _DIGITS:
            pieces.append(_literal(token))
        elif left:
            pieces.append(left.pop())
    return "".join([*left, *reversed(pieces)])


def _fraction(value: float, tokens: Tokens) -> str:
    below = "".join(token for token in tokens[tokens.index("/") :] if token.isdecimal() or token in _DIGITS)
    largest = int(below) if below.isdecimal() and int(below) else 10 ** max(len(below), 1) - 1
    whole, part = divmod(Fraction(value).limit_denominator(largest), 1)
    return " ".join(str(each) for each in (whole, part) if each) or "0"


def _moment(value: date | time | timedelta, tokens: Tokens) -> str:
    if isinstance(value, timedelta):
        moment = EPOCH + abs(value)
    elif isinstance(value, time):
        moment = datetime.combine(EPOCH, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    codes = [token.lower() for token in tokens]
    fields = [n for n, code in enumerate(codes) if code[0] in "ymdhs" or re.fullmatch(r"\[(h+|m+|s+)\]", code)]
    if not fields:
        return str(value).removesuffix(" 00:00:00")
    letters = ["", *(codes[n].strip("[")[0] for n in fields), ""]
    hour = (moment.hour - 1) % 12 + 1 if {"am/pm", "a/p"} & set(codes) else moment.hour
    pieces = [
        f"{moment:%p}" if code in ("am/pm", "a/p") else _literal(t) for code, t in zip(codes, tokens, strict=True)
    ]
    in_digits = set()
    for position, n in enumerate(fields, 1):
        letter = letters[position]
        width = len(codes[n].strip("[]"))
        if codes[n][0] == "[":
            number = int((moment - EPOCH).total_seconds() // {"h": 3_600, "m": 60, "s": 1}[letter])
        elif letter == "m" and width < 3 and (letters[position - 1] == "h" or letters[position + 1] == "s"):
            number = moment.minute
        elif letter in "md" and width > 2:
            pieces[n] = moment.strftime({"mmm": "%b", "ddd": "%a"}.get(codes[n], "%B" if letter == "m" else "%A"))
            continue
        else:
            year = moment.year if width > 2 else moment.year % 100
            number = {"y": year, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}[letter]
            in_digits.add(letter)
        pieces[n] = str(number).zfill(min(width, 2))
    zeros = codes[fields[-1] :].count("0")
    if "." in codes and zeros:  # parts of a second
        first = codes.index("0", fields[-1])
        pieces[first : first + zeros] = f"{moment.microsecond:06}"[:zeros]
    text = "".join(pieces).strip()
    if isinstance(value, timedelta) and value.days < 0:
        text = f"-{text}"
    # People know from their country whether 03/04 is in March or April. The model does not.
    is_ambiguous = {"d", "m"} <= in_digits and letters[1] != "y" and moment.month != moment.day <= 12
    return f"{text} ({moment:%Y-%m-%d})" if is_ambiguous else text
