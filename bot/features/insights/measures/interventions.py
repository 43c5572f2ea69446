"""How often people correct the assistant, and how often that works."""

from collections import defaultdict
from functools import partial

from bot.features.insights.corrections import Correction, worked
from bot.features.insights.measures.counts import ErrorCounts, Rows
from bot.features.insights.measures.sentences import spoken, too_little
from bot.features.insights.measures.statistics import share
from bot.features.insights.report import Cell, Chart, Estimate, Section
from bot.features.insights.session import Session
from storage.conversation.signals import SignalKind

ANY = "any"
IN_WORDS = "in words"
_SIGNS = frozenset(sign.value for sign in SignalKind)


def frequency(counts: ErrorCounts) -> Section:
    corrected = counts.halves[:, ::2].sum(axis=1)
    answers = counts.halves[:, 1::2].sum(axis=1)
    rate = share(corrected, answers)
    touched = share(corrected > 0, answers > 0)
    rows: list[list[Cell]] = [
        ["Answers", int(corrected.sum()), int(answers.sum()), rate],
        ["Sessions", int((corrected > 0).sum()), int((answers > 0).sum()), touched],
    ]
    finding = f"People corrected {corrected.sum():,} of {answers.sum():,} answers: {spoken(rate)}."
    return Section(
        key="interventions",
        title="How often people correct",
        definition="Answers, and sessions, that drew a correction in words, a thumbs down, a stop or a rollback.",
        columns=["Of", "Corrected", "All", "Rate"],
        rows=rows,
        finding=too_little("corrections", "with an answer") if rate.low is None else finding,
    )


class Interventions:
    """Counts corrections, and how many of them worked."""

    def __init__(self) -> None:
        # By kind, for each session that has one: how many, those whose effect is known, and those that worked.
        self._kinds: defaultdict[str, Rows] = defaultdict(partial(Rows, 3))

    def add(self, session: Session, corrections: list[Correction | None]) -> None:
        if not any(corrections):
            return
        kinds: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for index, correction in enumerate(corrections):
            if correction:
                outcome = worked(session, corrections, index)
                in_words = () if _SIGNS.issuperset(correction.kinds) and correction.kinds else (IN_WORDS,)
                for kind in {ANY, *in_words, *correction.kinds}:
                    counts = kinds[kind]
                    counts[0] += 1
                    counts[1] += outcome is not None
                    counts[2] += bool(outcome)
        for kind, counts in kinds.items():
            self._kinds[kind].add(counts)

    def merge(self, other: "Interventions") -> None:
        for kind, rows in other._kinds.items():
            self._kinds[kind].add_table(rows.table())

    def success(self) -> Section:
        tables = {kind: rows.table() for kind, rows in self._kinds.items()}
        rates = {kind: share(table[:, 2], table[:, 1]) for kind, table in tables.items()}
        order = sorted(rates, key=lambda kind: (kind != ANY, kind != IN_WORDS, -(rates[kind].low or 0), kind))
        rows: list[list[Cell]] = [
            [kind, len(tables[kind]), *tables[kind].sum(axis=0).tolist(), rates[kind]] for kind in order
        ]
        ranked = [kind for kind in order if kind not in (ANY, IN_WORDS) and rates[kind].low is not None]
        chart = Chart("bars", "Kind of correction", "Share", ranked, {"Worked": [rates[kind] for kind in ranked]})
        return Section(
            key="correction_success",
            title="Which corrections work",
            definition="Corrections after which the trouble stopped, of those whose effect can be seen.",
            columns=["Kind", "Sessions", "Corrections", "Effect seen", "Worked", "Rate"],
            rows=rows,
            finding=_finding(rates, ranked),
            chart=chart if ranked else None,
        )


def _finding(rates: dict[str, Estimate], ranked: list[str]) -> str:
    if ANY not in rates or rates[ANY].low is None:
        return too_little("whether corrections work", "with a correction whose effect can be seen")
    finding = f"Of corrections whose effect can be seen, {spoken(rates[ANY])} worked."
    if len(ranked) < 2:
        return f"{finding} There are too few to compare kinds."
    # The best and the worst are picked after the fact, so their intervals must not even touch.
    best = ranked[0]
    worst = min(ranked, key=lambda kind: rates[kind].high or 0)
    if (rates[best].low or 0) <= (rates[worst].high or 0):
        return f"{finding} No kind clearly works better than another."
    contrast = f"“{best}” works more often than “{worst}”, {rates[best].value:.0%} against {rates[worst].value:.0%}"
    return f"{finding} {contrast}: an association, not a proven cause."
