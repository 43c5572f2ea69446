"""Pasted logs and dumps, as a summary sees them: a reference, and the few lines that matter."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from bot.text.identifiers import identifiers
from bot.text.strings import shorten

MIN_LINES = 8  # fewer are something that a person picked out
MAX_GAP = 2  # lines that read as prose within one paste, such as an exception's message
LONG_LINE = 600  # characters; a dump with no line breaks
KEPT_LINES = 4
LINE_LENGTH = 200
SCANNED_LINES = 5_000
_LOGGED = re.compile(r"\W{0,2}(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|\w{3} +\d+ \d\d:\d\d|[A-Z]{4,7}\b[]: ])|\s{2}|\t")
_LISTED = re.compile(r"\s{0,8}(?:[-*•]|\d\d?[.)]) ")
_NOT_WORD = re.compile(r"[0-9=_{}<>|/\\\[\]]")
_VARIABLE = re.compile(r"\d\w*")


@dataclass(frozen=True, slots=True)
class Paste:
    """A message, split into what its author wrote and the lines that they pasted."""

    words: str
    lines: list[str]

    @classmethod
    def in_text(cls, text: str) -> "Paste":
        rows = text.split("\n")
        is_fenced = False
        runs: list[list[int]] = []
        for at, row in enumerate(rows):
            fences = row.count("```")
            if is_fenced or fences % 2 or _is_machine_made(row):
                if not runs or at - runs[-1][-1] > MAX_GAP + 1:
                    runs.append([])
                runs[-1].append(at)
            is_fenced ^= bool(fences % 2)
        pasted = {at for run in runs for at in run if len(run) >= MIN_LINES or len(rows[at]) > LONG_LINE}
        # Slack's code blocks open on the line of the words before them.
        words = [row[: max(0, row.find("```"))] if at in pasted else row for at, row in enumerate(rows)]
        lines = [rows[at].strip(" \t`") for at in sorted(pasted)]
        return cls("\n".join(filter(str.strip, words)) if pasted else text, list(filter(None, lines)))

    def discussed(self, named: Collection[str]) -> list[str]:
        """The lines with an identifier that someone named. One that stands on many lines points at none."""
        lines = self._scanned()
        found = [{name for name in identifiers(line) if name in named} for line in lines] if named else []
        counts = Counter(name for names in found for name in names)
        pointed = (at for at, names in enumerate(found) if any(counts[name] <= KEPT_LINES for name in names))
        return [lines[at] for at in pointed][:KEPT_LINES]

    def unusual(self) -> list[str]:
        """One line of each of the rarest shapes, since the cause is seldom in the line that repeats."""
        shapes: dict[str, list[str]] = {}
        for line in reversed(self._scanned()):
            shapes.setdefault(_VARIABLE.sub("0", line), []).append(line)
        return [alike[-1] for alike in sorted(shapes.values(), key=len)[:KEPT_LINES]][::-1]

    def _scanned(self) -> list[str]:
        ends = self.lines[: SCANNED_LINES // 2] + self.lines[SCANNED_LINES // 2 :][-SCANNED_LINES // 2 :]
        return [shorten(line[: 2 * LINE_LENGTH], LINE_LENGTH) for line in ends]


def _is_machine_made(row: str) -> bool:
    parts = row[: 2 * LONG_LINE].split()
    if not parts or _LISTED.match(row):
        return False
    if _LOGGED.match(row) and len(row) <= LONG_LINE:
        return True
    coded = sum(len(part) for part in parts if part.isascii() and _NOT_WORD.search(part))
    return 2 * coded > sum(map(len, parts))
