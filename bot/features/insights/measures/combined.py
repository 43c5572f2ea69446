"""Every measure, fed one session at a time, and put together as a report."""

from collections import Counter

from bot.features.insights.corrections import corrections
from bot.features.insights.measures import errors, interventions, survival
from bot.features.insights.measures.context import ContextUse
from bot.features.insights.measures.counts import Trials
from bot.features.insights.measures.guidance import HabitComparison
from bot.features.insights.measures.sentences import TOO_LITTLE, too_little
from bot.features.insights.measures.statistics import MIN_SESSIONS
from bot.features.insights.report import Report, Section
from bot.features.insights.session import Role, Session

MAX_HEADLINES = 5
TOOL_ERRORS = "Tool results that are errors, by their message's position and by the half of the session."
CORRECTIONS = "Answers that people corrected, of those that anyone wrote after, by position and by half."


class Measures:
    """Collects every measure over many sessions."""

    def __init__(self) -> None:
        self.context = ContextUse()
        self._sessions = 0
        # People's messages after their first, by whether the helper read them.
        self._labelled: Counter[bool] = Counter()
        self._trials = Trials()
        self._interventions = interventions.Interventions()
        self._miner = HabitComparison()

    def add(self, session: Session) -> None:
        found = corrections(session)
        self._sessions += 1
        self._labelled.update(
            [moment.label is not None for moment in session.moments if moment.role is Role.PERSON][1:]
        )
        self._trials.add(session, found)
        self._interventions.add(session, found)
        self._miner.add(session, found)

    def merge(self, other: "Measures") -> None:
        """Take in the sessions that were added to another."""
        self._sessions += other._sessions
        self._labelled += other._labelled
        self._trials.merge(other._trials)
        self._interventions.merge(other._interventions)
        self._miner.merge(other._miner)

    def report(self) -> Report:
        # A last answer cannot have been corrected in words. Counting it would flatter every second half.
        calls = self._trials.tool_errors()
        answers = self._trials.corrections(last_too=False)
        tools = errors.by_position(calls, "tool_errors", TOOL_ERRORS)
        corrected = errors.by_position(answers, "corrections", CORRECTIONS)
        within = errors.by_tool(calls)
        traps = [
            survival.survivorship(calls, "survivorship"),
            survival.survivorship(answers, "survivorship_corrections"),
        ]
        frequency = interventions.frequency(self._trials.corrections(last_too=True))
        success = self._interventions.success()
        *context, cost = self.context.sections()
        # Chat shows the first section's chart, and a team may use no tools.
        rates = [corrected, tools, within] if corrected.chart and not tools.chart else [tools, within, corrected]
        sections = [*rates, *traps, survival.curve(calls, answers), frequency, success]
        sections += [*self._miner.sections(), *context, cost]
        # A change in tool errors is never told without what the same tools show.
        leading = [*(trap for trap in traps if trap.is_warning), tools, within, corrected, frequency, success, cost]
        figures = {
            "sessions": self._sessions,
            "labelled_by": {"helper_model": self._labelled[True], "plain_cues": self._labelled[False]},
            "tool_errors": errors.figures(calls, "calls"),
            "corrections": errors.figures(answers, "answers"),
        }
        return Report(self._sessions, self._headlines(leading), sections, figures, self._labelling())

    def _labelling(self) -> str:
        return (
            f"Corrections are model-labelled in {self._labelled[True]:,} messages. {self._labelled[False]:,} more "
            "have no label, and count as no correction."
        )

    def _headlines(self, leading: list[Section]) -> list[str]:
        findings = [section.finding for section in leading if not section.finding.startswith(TOO_LITTLE)]
        if self._sessions < MIN_SESSIONS or not findings:
            return [too_little("how sessions go", f"with answers, and I found {self._sessions:,} in all")]
        return findings[:MAX_HEADLINES]
