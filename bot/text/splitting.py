"""Cutting long Markdown into posts that each fit and each read well alone."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from bot.text.strings import INLINE_CODE, SENTENCE_END

Fits = Callable[[str], bool]

_FIRST_WINDOW = 4096
_OPENER = re.compile(
    r"^(?P<margin>[ \t]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?)(?P<fence>`{3,}+(?![^\n`]*`)|~{3,}+)(?P<info>.*)\n"
    r"|^(?=.*\|).*+\n(?=.*\|)(?=.*-)(?![ \t]*- )[-:| \t\r]++\n",
    re.MULTILINE,
)
_ROWS = re.compile(r"(?:(?![ \t]*(?:```|~~~))[^\n|]*+\|.*+\n?)*+")
_BLANK_LINES = re.compile(r"\s*\n")
_NESTED = re.compile(r"( +)(?:```|~~~|[-*+] |\d{1,9}[.)] )")
_HEADING = re.compile(r"#{1,6} ")

# A match ends where the next piece would start.
_PARAGRAPH = re.compile(r"\n(?:[ \t\r]*+\n)+")
_LINE = re.compile(r"\n")
_WORD = re.compile(r"(?<=\S)[ \t]++(?![#>]|[-*+] |\d+[.)] |```|~~~)")  # not before what would open a block
_CHARACTER = re.compile(r"(?<!\\)")
_ATOM = re.compile(
    rf"{INLINE_CODE}|!?\[[^][\n]*+\]\((?:[^()\s]|\([^()\s]*+\))*+\)|<[^<>\s]++>|https?://[!-~]+"
    r"|\*\*[^*\n]{1,200}\*\*|[\U0001f1e6-\U0001f1ff]{2}"
)
_JOINS = re.compile(r"[\u200c\u200d\u1160-\u11ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")


def split(text: str, fits: Fits) -> list[str]:
    """Split a text into pieces that each fit, in order. Blank text has none."""
    return list(_Cutter(text, fits).pieces())


def first_piece(text: str, fits: Fits) -> str:
    """The first piece of `split`, or an empty string, without cutting the rest."""
    return next(_Cutter(text, fits).pieces(), "")


@dataclass(frozen=True, slots=True)
class _Block:
    """A code block or a table. Its head lies between `start` and `body`, and its closing fence from `tail` to `end`."""

    start: int
    body: int
    tail: int
    end: int
    opening: str
    closing: str = ""
    margin: str = ""


def _blocks(text: str) -> Iterator[_Block]:
    end = 0
    while head := _OPENER.search(text, end):
        fence = head["fence"]
        if fence:
            margin = " " * len(head["margin"].expandtabs(4))
            closer = re.compile(rf"^[ \t]{{0,{len(margin) + 3}}}{fence}{fence[0]}*[ \t\r]*$", re.MULTILINE)
            # A fence that is never closed reaches past the end, so that the last piece closes it too.
            match = closer.search(text, head.end())
            tail = match.start() if match else len(text) + 1
            end = match.end() if match else tail
            opening = f"{margin}{fence}{head['info']}\n"
            yield _Block(
                start=head.start(),
                body=head.end(),
                tail=tail,
                end=end,
                opening=opening,
                closing=f"\n{margin}{fence}",
                margin=margin,
            )
            if not match:
                return
        elif rows := _ROWS.match(text, head.end()):
            end = rows.end()
            yield _Block(start=head.start(), body=head.end(), tail=end, end=end, opening=head[0])


class _Cutter:
    """Only `fits` knows the limit, so each cut is found by trying, in a window not much larger than a piece."""

    def __init__(self, text: str, fits: Fits) -> None:
        self._text = text
        self._fits = fits
        self._start = 0
        self._unread = _blocks(text)
        self._near: list[_Block] = []

    def pieces(self) -> Iterator[str]:
        text = self._text
        window = _FIRST_WINDOW
        if len(text) <= 4 * window and text.strip() and self._fits(text):
            yield text
            return
        while self._start < len(text):
            blank = None if self._inside(self._start) else _BLANK_LINES.match(text, self._start)
            if blank:
                self._start = blank.end()
            reach = self._reach(window)
            cut = reach if reach == len(text) else self._cut(reach)
            if text[self._start : cut].strip():
                yield self._piece(cut)
            window = max(16, (reach - self._start) * 5 // 4)
            self._start = cut
            self._near = [block for block in self._near if block.end > cut]

    def _block(self, at: int) -> _Block | None:
        while not self._near or self._near[-1].end <= at:
            block = next(self._unread, None)
            if not block:
                break
            self._near.append(block)
        return next((block for block in self._near if block.start < at < block.end), None)

    def _inside(self, at: int) -> _Block | None:
        """The block that a cut here has to close and reopen. A head that would crowd out the body is not repeated."""
        block = self._block(at)
        if block and block.body < at < block.tail and self._fits(block.opening * 2 + block.closing):
            return block
        return None

    def _piece(self, cut: int) -> str:
        piece = self._text[self._start : cut]
        block = self._inside(self._start)
        if block:
            piece = block.opening + ("" if self._text[self._start - 1] == "\n" else block.margin) + piece
        block = self._inside(cut)
        return _outdent(piece.removesuffix("\n") + block.closing if block and block.closing else piece.rstrip())

    def _reach(self, window: int) -> int:
        """Nearly the furthest cut that fits, and at least one character on."""
        size = len(self._text)
        low = min(self._start + 1, size)
        high = min(self._start + window, size)
        while self._fits(self._piece(high)):
            if high == size:
                return size
            low = high
            high = min(2 * high - self._start, size)
        while high - low > max(1, (low - self._start) // 64):
            middle = (low + high) // 2
            if self._fits(self._piece(middle)):
                low = middle
            else:
                high = middle
        return low

    def _cut(self, reach: int) -> int:
        # Shorter text can render longer, as when a cut breaks up markup, so each place is tried.
        for cut in islice(self._candidates(reach), 32):
            if self._fits(self._piece(cut)):
                return cut
        return reach

    def _candidates(self, reach: int) -> Iterator[int]:
        """Places to cut, best first."""
        text = self._text
        start = self._start
        stop = reach + (reach - start)  # far enough to see the end of any link that could fit in a piece
        atoms = {at for atom in _ATOM.finditer(text, start, stop) for at in range(atom.start() + 1, atom.end())}
        # A good cut is not worth a nearly empty post, but a whole row, line of code or word is.
        well_on = start + (reach - start) // 3
        for pattern, least in (
            (_PARAGRAPH, well_on),
            (_LINE, start if self._block(reach) else well_on),
            (SENTENCE_END, well_on),
            (_WORD, start if text[reach].isascii() else well_on),
            (_CHARACTER, start),
        ):
            cuts = [match.end() for match in pattern.finditer(text, least, reach + 8)]
            clean = (cut for cut in reversed(cuts) if start < cut <= reach and cut not in atoms and self._is_clean(cut))
            yield from islice(clean, 4)
        yield from (cut for cut in range(reach, start, -1) if self._is_clean(cut))

    def _is_clean(self, cut: int) -> bool:
        """Whether a cut parts no grapheme, and leaves no heading, table head or fence without its body."""
        text = self._text
        if text[cut - 1] == "\u200d" or _JOINS.match(text, cut) or unicodedata.category(text[cut]).startswith("M"):
            return False
        block = self._block(cut)
        if block:
            return block.body < cut < block.tail - 1
        return not (text[cut - 1] == "\n" and _HEADING.match(text[self._start : cut].rstrip().rpartition("\n")[2]))


def _outdent(piece: str) -> str:
    """Cut off from its parent item, a nested list or fence would be read as indented code."""
    nested = _NESTED.match(piece)
    if not nested:
        return piece
    rows = piece.split("\n")
    for index, row in enumerate(rows):
        if row.strip() and not row.startswith(nested[1]):
            break
        rows[index] = row.removeprefix(nested[1])
    return "\n".join(rows)
