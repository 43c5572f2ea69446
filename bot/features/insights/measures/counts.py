"""What is kept of each session for the error measures: a few numbers for each tool call and each answer."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.features.insights.corrections import Correction
from bot.features.insights.session import Role, Session

BANDS = ("1-10", "11-50", "51+")
STARTS = (11, 51)  # of the bands after the first


class Rows:
    """A growing table of whole numbers, in a fraction of the memory that lists would take."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._cells = array("i")
        self.add = self._cells.extend

    def add_table(self, table: NDArray[Any]) -> None:
        self._cells.frombytes(table.astype(np.intc).tobytes())

    def table(self) -> NDArray[Any]:
        return np.array(self._cells).reshape(-1, self._width)


class ErrorCounts:
    """One kind of error. Each table has a row for each session, with errors and trials in turn for each part."""

    def __init__(self, subject: str, trials: str, lengths: NDArray[Any], rows: NDArray[Any]) -> None:
        """A row is one trial: its session's index, its position, and whether it went wrong."""
        self.subject = subject
        self.trials = trials
        self.lengths = lengths
        self._session, position, self._failed = rows.T[:3]
        self._half = position > lengths[self._session] // 2
        self.bands = self._summed(self._session, len(lengths), np.digitize(position, STARTS), len(BANDS))
        self.halves = self._summed(self._session, len(lengths), self._half, 2)
        self.first_errors = np.zeros_like(lengths)  # a position, or 0
        troubled, first = np.unique(self._session[self._failed > 0], return_index=True)
        self.first_errors[troubled] = position[self._failed > 0][first]

    def _summed(self, row: NDArray[Any], rows: int, part: NDArray[Any], parts: int) -> NDArray[Any]:
        cell = row * parts + part
        table = np.empty((rows * parts, 2), np.intc)
        table[:, 0] = np.bincount(cell[self._failed > 0], minlength=len(table))
        table[:, 1] = np.bincount(cell, minlength=len(table))
        return table.reshape(rows, 2 * parts)


class ToolCounts(ErrorCounts):
    """Tool calls and errors, by tool and by position."""

    def __init__(self, names: list[str], lengths: NDArray[Any], rows: NDArray[Any]) -> None:
        """A row also holds its tool, as an index into `names`."""
        super().__init__("tool errors", "tool calls", lengths, rows)
        self.names = names
        pairs, pair = np.unique(self._session.astype(np.int64) * len(names) + rows[:, 3], return_inverse=True)
        # For each tool in each session that used it: the session, the tool, and its halves.
        self.by_tool = (*np.array(np.divmod(pairs, len(names)), np.intc), self._summed(pair, len(pairs), self._half, 2))


class Trials:
    """Tool calls and answers, only noted as they come, since NumPy sums them far quicker at the end."""

    def __init__(self) -> None:
        self._lengths = array("i")
        self._calls = Rows(4)
        self._answers = Rows(4)
        self._tools: dict[str, int] = {}

    def add(self, session: Session, corrections: Sequence[Correction | None]) -> None:
        """Count one session.

        An answer is all that the assistant does between people's messages, and stands where that ends.
        """
        number = len(self._lengths)
        tools = self._tools
        person = Role.PERSON
        self._lengths.append(len(session.moments))
        end = 0
        corrected = False
        replied = False
        for position, (moment, correction) in enumerate(zip(session.moments, corrections, strict=True), 1):
            if moment.role is person:
                replied = end > 0
            else:
                if replied:
                    self._answers.add((number, end, corrected, True))
                    corrected = replied = False
                end = position
            if correction and end:
                corrected = True
            for name, failed in moment.results:
                self._calls.add((number, position, failed, tools.setdefault(name, len(tools))))
        if end:
            self._answers.add((number, end, corrected, replied))

    def merge(self, other: "Trials") -> None:
        calls = other._calls.table()
        answers = other._answers.table()
        calls[:, 3] = np.array([self._tools.setdefault(name, len(self._tools)) for name in other._tools])[calls[:, 3]]
        for rows, table in (self._calls, calls), (self._answers, answers):
            table[:, 0] += len(self._lengths)
            rows.add_table(table)
        self._lengths += other._lengths

    def tool_errors(self) -> ToolCounts:
        return ToolCounts(list(self._tools), np.array(self._lengths), self._calls.table())

    def corrections(self, last_too: bool) -> ErrorCounts:
        """The counts of corrected answers. `last_too` takes in the answers that nobody wrote after."""
        rows = self._answers.table()
        return ErrorCounts(
            "corrections", "answers", np.array(self._lengths), rows if last_too else rows[rows[:, 3] > 0]
        )
