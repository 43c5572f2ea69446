"""Learning profiles."""

from adapters.cli.wiring.parts import Parts
from bot.profiles import notices
from bot.profiles.learning import FADE, LEARN, Learner
from bot.profiles.observing import Observer


async def wire(parts: Parts) -> None:
    learner = Learner(parts.db, parts.directory, Observer(parts.model), parts.clock)
    parts.due.update({LEARN: learner.learn, FADE: learner.fade, notices.TELL: notices.tell, notices.ASK: notices.ask})
    parts.duties.append(learner.stopped_phases)
