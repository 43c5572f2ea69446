"""How people open and correct in sessions that end well, against those that don't."""

from collections import Counter
from dataclasses import dataclass
from statistics import NormalDist

from bot.features.insights.corrections import Correction, ended_well
from bot.features.insights.openings import OPENINGS, habits_in
from bot.features.insights.report import Cell, Estimate, Section
from bot.features.insights.session import Role, Session
from storage.insights.corrections import CorrectionKind

CORRECTING = tuple(kind.value for kind in CorrectionKind)
ENOUGH = 20  # sessions with a habit, and as many without
COLUMNS = ["Habit", "Sessions with", "Ended well", "Sessions without", "Ended well without", "Difference"]


@dataclass(frozen=True, slots=True)
class HabitRecord:
    """How often sessions end well with one habit, and without it."""

    habit: str
    sessions: int
    well: int
    others: int
    others_well: int

    @property
    def is_enough(self) -> bool:
        return min(self.sessions, self.others) >= ENOUGH

    @property
    def difference(self) -> float:
        return self.well / self.sessions - self.others_well / self.others

    def effect(self, comparisons: int = 1) -> Estimate:
        """The difference in ending well, with Newcombe's interval, widened if it is one of several looked at."""
        if not self.is_enough:
            return Estimate(None, is_difference=True)
        from bot.features.insights.measures.statistics import difference

        without = _share(self.others_well, self.others, comparisons)
        return difference(without, _share(self.well, self.sessions, comparisons))

    def is_clear(self, comparisons: int) -> bool:
        effect = self.effect(comparisons)
        return (effect.low or 0) * (effect.high or 0) > 0


class _Tally:
    def __init__(self, habits: tuple[str, ...]) -> None:
        self._habits = habits
        self.sessions: Counter[tuple[tuple[str, ...], bool]] = Counter()  # by their habits, and whether they ended well

    def evidence(self) -> list[HabitRecord]:
        records = []
        for habit in self._habits:
            cells: Counter[tuple[bool, bool]] = Counter()
            for (habits, is_well), count in self.sessions.items():
                cells[habit in habits, is_well] += count
            with_it, without = (cells[has, True] + cells[has, False] for has in (True, False))
            records.append(HabitRecord(habit, with_it, cells[True, True], without, cells[False, True]))
        return records


class HabitComparison:
    """A session counts once in each comparison, so the intervals need no allowance for clustering."""

    def __init__(self) -> None:
        self._openings = _Tally(tuple(OPENINGS))
        self._corrections = _Tally(CORRECTING)

    def add(self, session: Session, corrections: list[Correction | None]) -> None:
        opening: list[str] = []
        for moment in session.moments:
            if moment.role is Role.ASSISTANT and opening:
                break
            if moment.role is Role.PERSON:
                opening.append(moment.text)
        else:
            return  # nobody asked, or nothing was answered
        well = ended_well(session, corrections)
        self._openings.sessions[tuple(habits_in("\n".join(opening))), well] += 1
        # Only the first: a session with many corrections would show every habit, and tends to end badly.
        first = next(
            (correction for correction in corrections if correction and correction.kinds[0] in CORRECTING), None
        )
        if first:
            self._corrections.sessions[first.kinds, well] += 1

    def merge(self, other: "HabitComparison") -> None:
        self._openings.sessions += other._openings.sessions
        self._corrections.sessions += other._corrections.sessions

    def evidence(self) -> list[HabitRecord]:
        return [*self._openings.evidence(), *self._corrections.evidence()]

    def sections(self) -> list[Section]:
        opened = "Share of answered sessions that ended well, by what was said before the first answer."
        corrected = "Share of sessions with a correction in words that ended well, by the wording of the first one."
        return [
            _section("openings", "How people open", opened, self._openings),
            _section("correcting", "How people correct", corrected, self._corrections),
        ]


def _section(key: str, title: str, definition: str, tally: _Tally) -> Section:
    evidence = tally.evidence()
    rows: list[list[Cell]] = [
        [e.habit, e.sessions, _share(e.well, e.sessions), e.others, _share(e.others_well, e.others), e.effect()]
        for e in evidence
    ]
    return Section(
        key=key,
        title=title,
        definition=definition,
        columns=COLUMNS,
        rows=rows if tally.sessions else [],
        finding=_finding(evidence),
    )


def _share(well: int, sessions: int, comparisons: int = 1) -> Estimate:
    if sessions < ENOUGH:
        return Estimate(well / sessions if sessions else None)
    from bot.features.insights.measures.statistics import wilson

    return wilson(well / sessions, sessions, NormalDist().inv_cdf(1 - 0.025 / comparisons))


def _finding(evidence: list[HabitRecord]) -> str:
    compared = [other for other in evidence if other.is_enough]
    if not compared:
        return f"Too little data: a comparison needs {ENOUGH} sessions with a habit and {ENOUGH} without."
    clear = []
    for record in compared:
        if record.is_clear(len(compared)):
            way = "more" if record.difference > 0 else "less"
            clear.append(f"{abs(record.difference) * 100:.0f} points {way} often with “{record.habit}”")
    if not clear:
        return "No habit with enough data has a clear association with ending well."
    return f"Sessions ended well {', and '.join(clear)}. This is association, not cause."
