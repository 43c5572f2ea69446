"""Registers `profile`, the learning of profiles, and their quarterly reviews."""

from bot.commands.registry import actions_of
from bot.core import Core
from bot.features.profiles.commands import ProfileCommands
from bot.features.profiles.learning import notices
from bot.features.profiles.learning.evidence import withdraw
from bot.features.profiles.learning.learner import FadePhases, LearnFromSession, ProfileLearner, learn_later
from bot.features.profiles.learning.notices import AskAboutStatement, TellOfLearning
from bot.features.profiles.learning.observer import Observer
from bot.features.profiles.review.delivery import QuarterlyReviews, ReviewDelivered, ReviewRefused, SendReview
from bot.features.profiles.review_replies import ReviewReplies


async def register(core: Core) -> None:
    core.commands.add(*actions_of(ProfileCommands(core.db, core.directory, core.settings.home)))
    learner = ProfileLearner(core.db, core.directory, Observer(core.model), core.clock)
    on = core.handlers.on
    on(LearnFromSession, learner.learn)
    on(FadePhases, learner.fade)
    on(TellOfLearning, notices.tell)
    on(AskAboutStatement, notices.ask)
    core.hooks.on_session_end.append(learn_later)
    core.hooks.on_retraction.append(withdraw)

    reviews = QuarterlyReviews(core.db, core.directory, core.clock, core.settings.timezone, core.settings.admins)
    on(SendReview, reviews.wake)
    on(ReviewDelivered, reviews.delivered)
    on(ReviewRefused, reviews.refused)
    core.hooks.on_message.append(ReviewReplies(core.directory, core.model, core.commands).on_message)
    core.ticks.extend([learner.stopped_phases, reviews.due])
