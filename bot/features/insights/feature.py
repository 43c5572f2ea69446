"""Registers `guide`, `wrong`, the context refresh and experiments, and holds the `insights` command."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from bot.audience import may_use
from bot.commands.call import CommandCall
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import action, actions_of
from bot.core import Core
from bot.features.insights.analyse import analyse
from bot.features.insights.arms import enrol
from bot.features.insights.feedback import Feedback, note_thumbs_down
from bot.features.insights.guides.command import GuideCommand
from bot.features.insights.guides.ranking import HabitHistory
from bot.features.insights.labelling import CorrectionLabeller, LabelSession
from bot.features.insights.output import charts
from bot.features.insights.output.tables import counted, printable
from bot.features.insights.refresh import steer
from bot.runtime.directory import Directory
from bot.text.strings import plain
from storage.places import Channel


async def register(core: Core) -> None:
    guide = GuideCommand(core.settings.home, HabitHistory(core.db, core.clock))
    feedback = Feedback(core.directory, core.sources.memory, core.settings.timezone)
    core.commands.add(*actions_of(guide, InsightsCommand(core.directory), feedback))
    core.sources.note_takers.extend([guide.offer_opening, steer])
    labeller = CorrectionLabeller(core.model)
    core.hooks.on_session_end.append(labeller.label_later)
    core.hooks.on_answer.append(labeller.label_latest)
    core.handlers.on(LabelSession, labeller.label_session)
    core.hooks.on_new_thread.append(enrol)
    core.hooks.on_reaction.insert(0, note_thumbs_down)


@dataclass(frozen=True)
class InsightsCommand:
    """Posts a channel's insights in chat."""

    directory: Directory

    @action("insights")
    async def run(self, call: CommandCall, where: Literal["", "here"] = "") -> Receipt:
        """Show how sessions go: errors, corrections and cost."""
        sources = [call.channel] if where else await self._usable(call)
        report = await analyse(call.job.db.read, [(source.workspace, source.id) for source in sources])
        reach = "in this channel" if where else "in the channels that can be read from here"
        lines = [f"**Insights** from {counted(report.sessions)} {reach}"]
        lines += [f"- {plain(printable(line))}" for line in report.headlines]
        if report.sessions:
            lines.append(f"_{report.labelling}_")
        lead = report.sections[0] if report.sections else None
        if not (lead and lead.chart and charts.has_intervals(lead.chart)):
            return Receipt("\n".join(lines))
        image = await asyncio.to_thread(charts.png, lead.chart)
        caption = f"{plain(lead.title)}, with 95% intervals"
        commit = await call.begin()
        commit.post(call.reply("\n".join(lines)))
        await commit.post_file(
            call.place, "insights.png", image, "image/png", text=caption, reply_token=call.command.reply_token
        )
        return NO_REPLY

    async def _usable(self, call: CommandCall) -> list[Channel]:
        here = call.channel
        stored = await call.job.db.read.channels.of(here.workspace)
        # What is stored about a channel may be old, so each is looked up again.
        others = [source for source in stored if source.id != here.id and may_use(source, here)]
        current = [await self.directory.channel(source.workspace, source.id) for source in others]
        return [here, *(source for source in current if may_use(source, here))]
