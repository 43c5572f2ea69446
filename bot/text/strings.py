"""Small operations on people's text."""

import difflib
import math
import re
import string
from collections.abc import Iterable

INLINE_CODE = r"(?<!`)(?P<ticks>``?)(?!`).+?(?<!`)(?P=ticks)(?!`)"
SENTENCE_END = re.compile(
    r"""(?=[.!?…؟।])  # first, or every character would be tried against the abbreviations
        (?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\bapprox)(?<!\bmr)(?<!\bms)(?<!\bmrs)(?<!\bdr)
        (?<!^\d)(?<!^\d\d)(?<![.!?…؟।])  # nor after a list's number
        (?!(?<=\betc)\.\ (?-i:[a-z]))
        [.!?…؟।]++["'”’)\]*_]*+[ \t]++
        |[。！？]++[」』）”’]*+[ \t]*+""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)

_INLINE = re.compile(
    rf"""(?P<kept>{INLINE_CODE}|https?://[^]\s[<>`*|\\]*+)
        |(?P<run>\*+|_+|~~+|\|\|+)
        |`|\\(?=[!-/:-@[-`{{-~]|$)|(?<=\])\(|&(?=\#?\w+;)|<(?=!--|/?[A-Za-z][A-Za-z0-9-]*+(?:\ [^<>]*+)?/?>)""",
    re.VERBOSE,
)
_BLOCK = re.compile(r"\d{1,9}(?=[.)](?: |$))|(?=(?:#{1,6}|-#|[-+*])(?: |$)|>|~~~|[-=*_][-=*_ ]+$|\[[^]]*\]:)")
_NOT_DENSE = bytes(set(range(256)) - set((string.digits + string.punctuation).encode()))


def plain(text: str) -> str:
    """The text on one line, escaped just enough to show as typed inside Markdown. Inline code stays code."""
    text = " ".join(text.split())
    opened: set[str] = set()
    paired: set[str] = set()
    for match in _INLINE.finditer(text):
        opens, closes = _sides(match)
        if closes and match[0][0] in opened:
            paired.add(match[0][0])
        if opens:
            opened.add(match[0][0])

    def escape(match: re.Match[str]) -> str:
        if match["kept"] or (match["run"] and not (match[0][0] in paired and any(_sides(match)))):
            return match[0]
        return "".join("\\" + character for character in match[0])

    text = _INLINE.sub(escape, text)
    block = _BLOCK.match(text)
    return f"{block[0]}\\{text[block.end() :]}" if block else text


def _sides(match: re.Match[str]) -> tuple[bool, bool]:
    """Whether a run of delimiters could open a span, and whether it could close one."""
    if not match["run"]:
        return False, False
    if match[0][0] in "|~":  # Discord takes these with spaces around them too
        return True, True
    before = match.string[match.start() - 1 : match.start()].strip()
    after = match.string[match.end() : match.end() + 1].strip()
    if match[0][0] == "_":
        return bool(after) and not before.isalnum(), bool(before) and not after.isalnum()
    return bool(after), bool(before)


def shorten(text: str, limit: int) -> str:
    """The text on one line of at most `limit` characters."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    if limit < 1:
        return ""
    space = text.rfind(" ", limit // 2, limit)  # none in scripts without spaces, or in a long URL
    return text[: space if space > 0 else limit - 1].rstrip(" ,;:、，") + "…"


def sentences(text: str) -> list[str]:
    """Every line, cut into its sentences."""
    marked = SENTENCE_END.sub("\\g<0>\n", "\n".join(line.strip() for line in text.splitlines()))
    return [sentence.strip() for sentence in marked.split("\n") if sentence]


def tokens(text: str) -> int:
    """An estimate that errs high."""
    data = text.encode(errors="replace")
    narrow = len(text.encode("ascii", errors="ignore"))
    dense = len(data.translate(None, _NOT_DENSE))  # digits and punctuation, as in code and logs, rarely share a token
    # UTF-8's extra bytes follow the cost of a script: one for Cyrillic or Arabic, two for CJK, three for emoji.
    return math.ceil(narrow / 3.6 + dense * 0.4 + (len(data) - len(text)) * 0.65)


def within(text: str, room: int, hint: str = "") -> str:
    """The text, clipped to about `room` tokens."""
    if len(text) * 3 <= room:  # no character costs three tokens
        return text
    cost = tokens(text)
    if cost <= room:
        return text
    return clip(text, len(text) * room // cost, hint)


def clip(text: str, limit: int, hint: str = "") -> str:
    """The start and the end of a text that is too long."""
    if len(text) <= limit:
        return text
    head = limit * 2 // 3
    tail = limit // 3
    return f"{text[:head]}\n[{len(text) - head - tail:,} characters left out{hint}]\n{text[len(text) - tail :]}"


def nearest(word: str, known: Iterable[str]) -> str:
    """What was probably meant, or nothing."""
    return next(iter(difflib.get_close_matches(word[:40], list(known), n=1, cutoff=0.7)), "")
