"""What is kept of each session for the error measures: a few counts."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.insights.corrections.detection import Correction
from bot.insights.session import Role, Session

BANDS = ("1-10", "11-50", "51+")
Trial = tuple[int, bool]  # a position, and whether things went wrong there


def band(position: int) -> int:
    return 0 if position <= 10 else 1 if position <= 50 else 2


class Rows:
    """A growing table of whole numbers, in a fraction of the memory that lists would take."""

    def __init__(self, width: int) -> None:
        self._width, self._cells = width, array("i")
        self.add = self._cells.extend

    def table(self) -> NDArray[Any]:
        return np.array(self._cells).reshape(-1, self._width)


class ErrorCounts:
    """One kind of error. Each table has a row for each session, with errors and trials in turn for each part."""

    def __init__(self, subject: str, trials: str) -> None:
        self.subject, self.trials = subject, trials
        self.bands, self.halves = Rows(2 * len(BANDS)), Rows(4)
        self.spans = Rows(2)  # its length, and the position of its first error or 0

    def add(self, length: int, trials: Iterable[Trial]) -> None:
        bands, halves, middle, first = [0] * 6, [0] * 4, length // 2, 0
        for position, failed in trials:
            part, half = 2 * band(position), 0 if position <= middle else 2
            bands[part + 1] += 1
            halves[half + 1] += 1
            if failed:
                bands[part] += 1
                halves[half] += 1
                first = first or position
        self.bands.add(bands)
        self.halves.add(halves)
        self.spans.add((length, first))


class ToolCounts(ErrorCounts):
    def __init__(self) -> None:
        super().__init__("tool errors", "tool calls")
        self.names: dict[str, int] = {}
        self.by_tool = Rows(6)  # a session, a tool, and its halves
        self._sessions = 0

    def add_session(self, session: Session) -> None:
        trials: list[Trial] = []
        tools: dict[str, list[int]] = {}
        middle = len(session.moments) // 2
        for position, moment in enumerate(session.moments, 1):
            for name, failed in moment.results:
                trials.append((position, failed))
                if not (row := tools.get(name)):
                    row = tools[name] = [self._sessions, self.names.setdefault(name, len(self.names)), 0, 0, 0, 0]
                half = 2 if position <= middle else 4
                row[half] += failed
                row[half + 1] += 1
        self.add(len(session.moments), trials)
        for row in tools.values():
            self.by_tool.add(row)
        self._sessions += 1


def answers(session: Session, corrections: Sequence[Correction | None]) -> Iterator[tuple[int, bool, bool]]:
    """Each answer's position, whether it was corrected, and whether anyone wrote after it.

    An answer is all that the assistant does between people's messages, and stands where that ends.
    """
    position, corrected, replied, person = 0, False, False, Role.PERSON
    for index, moment in enumerate(session.moments):
        if moment.role is person:
            replied = bool(position)
        else:
            if replied:
                yield position, corrected, True
                corrected = replied = False
            position = index + 1
        if position and corrections[index]:
            corrected = True
    if position:
        yield position, corrected, replied
