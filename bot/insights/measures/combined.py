"""Every measure, fed one session at a time, and put together as a report."""

from bot.insights.corrections.detection import corrections
from bot.insights.measures import errors, survival
from bot.insights.measures.context import ContextUse
from bot.insights.measures.counts import ErrorCounts, ToolCounts, answers
from bot.insights.measures.guidance import Miner
from bot.insights.measures.interventions import Interventions
from bot.insights.measures.sentences import TOO_LITTLE, too_little
from bot.insights.measures.statistics import MIN_SESSIONS
from bot.insights.report import Report, Section
from bot.insights.session import Session

MAX_HEADLINES = 5
TOOL_ERRORS = "Tool results that are errors, by their message's position and by the half of the session."
CORRECTIONS = "Answers that people corrected, of those that anyone wrote after, by position and by half."


class Measures:
    def __init__(self) -> None:
        self.context = ContextUse()
        self._sessions = 0
        self._tools = ToolCounts()
        self._corrected = ErrorCounts("corrections", "answers")
        self._interventions = Interventions()
        self._miner = Miner()

    def add(self, session: Session) -> None:
        found = corrections(session)
        given = list(answers(session, found))
        self._sessions += 1
        self._tools.add_session(session)
        # A last answer cannot have been corrected in words. Counting it would flatter every second half.
        self._corrected.add(len(session.moments), [(at, corrected) for at, corrected, replied in given if replied])
        self._interventions.add(session, found, sum([corrected for _, corrected, _ in given]), len(given))
        self._miner.add(session, found)

    def report(self) -> Report:
        tools = errors.by_position(self._tools, "tool_errors", TOOL_ERRORS)
        corrected = errors.by_position(self._corrected, "corrections", CORRECTIONS)
        within = errors.by_tool(self._tools)
        traps = [
            survival.survivorship(self._tools, "survivorship"),
            survival.survivorship(self._corrected, "survivorship_corrections"),
        ]
        frequency, success = self._interventions.frequency(), self._interventions.success()
        *context, cost = self.context.sections()
        # Chat shows the first section's chart, and a team may use no tools.
        rates = [corrected, tools, within] if corrected.chart and not tools.chart else [tools, within, corrected]
        sections = [*rates, *traps, survival.curve(self._tools, self._corrected), frequency, success]
        sections += [*self._miner.sections(), *context, cost]
        # A change in tool errors is never told without what the same tools show.
        leading = [*(trap for trap in traps if trap.is_warning), tools, within, corrected, frequency, success, cost]
        figures = {
            "sessions": self._sessions,
            "tool_errors": errors.figures(self._tools, "calls"),
            "corrections": errors.figures(self._corrected, "answers"),
        }
        return Report(self._sessions, self._headlines(leading), sections, figures)

    def _headlines(self, leading: list[Section]) -> list[str]:
        findings = [section.finding for section in leading if not section.finding.startswith(TOO_LITTLE)]
        if self._sessions < MIN_SESSIONS or not findings:
            return [too_little("how sessions go", f"with answers, and I found {self._sessions:,} in all")]
        return findings[:MAX_HEADLINES]
