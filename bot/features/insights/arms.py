"""Which arm a thread is in. This is all of an experiment that runs while Baton serves."""

import hashlib
from enum import StrEnum

from bot.runtime.jobs import Commit
from bot.text.times import DAY
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.threads import Enrolment, Thread
from storage.insights.experiments import Assignment, Experiment
from storage.places import Place
from storage.store import Store


class Arm(StrEnum):
    """The treatment that a thread gets in an experiment."""

    UNGUIDED = "unguided"
    GUIDED = "guided"
    REFRESH_OFF = "refresh off"
    REFRESH_ON = "refresh on"


# By kind of experiment: the control, then the treatment.
ARMS = {"guidance": (Arm.UNGUIDED, Arm.GUIDED), "refresh": (Arm.REFRESH_OFF, Arm.REFRESH_ON)}


def arm_for(experiment: Experiment, place: Place) -> Arm:
    """A fair coin that always falls the same way for one thread. Nobody in chat knows the salt."""
    digest = hashlib.sha256("\0".join([experiment.salt, *place.parts]).encode()).digest()
    return ARMS[experiment.kind][digest[0] % 2]


async def enrol(commit: Commit, thread: Thread, asking: StoredMessage) -> None:
    """Assign a thread that this commit has added. The caller saves it."""
    if thread.continues:
        first = await commit.tx.threads.get(thread.continues)
        thread.context.enrolment = first.context.enrolment if first else None
        return
    if asking.author_kind != AuthorKind.PERSON:  # a scheduled task has nobody to guide or to correct it
        return
    experiment = await commit.tx.experiments.enrolling()
    if experiment:
        arm = arm_for(experiment, thread.place)
        thread.context.enrolment = Enrolment(experiment.id, arm, commit.now + experiment.plan.days * DAY)
        experiment.assigned += 1
        if experiment.assigned >= experiment.plan.threads:
            experiment.filled = commit.now
        await commit.tx.experiments.assign(Assignment(thread.id, experiment.id, arm, commit.now))
        await commit.tx.experiments.save(experiment)


async def is_in(arm: Arm, thread: Thread, store: Store, now: float) -> bool:
    """Whether a thread is in this arm of an experiment.

    An arm holds while the thread is followed, unless the experiment is stopped.
    """
    enrolment = thread.context.enrolment
    if not enrolment or enrolment.arm != arm or now > enrolment.until:
        return False
    experiment = await store.experiments.get(enrolment.experiment)
    return experiment is not None and not experiment.stopped
