"""Learning from a session once it has ended, in a lane of its own for each person."""

from dataclasses import dataclass, replace

from bot.audience import may_use, whole_workspace
from bot.clock import Clock
from bot.features.profiles.jobs import ProfileJob
from bot.features.profiles.learning import evidence, rules
from bot.features.profiles.learning.loaded import LoadedProfile, MessageLocation
from bot.features.profiles.learning.notices import AskAboutStatement, TellOfLearning
from bot.features.profiles.learning.observation import Observation
from bot.features.profiles.learning.observer import Observer, by_plain_cues
from bot.model.client import BilledTo
from bot.runtime.directory import Directory
from bot.runtime.jobs import Commit, JobContext
from bot.text.own_words import is_quoted
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.threads import Thread
from storage.database import Database
from storage.memory.entries import Entry, EntryKind, MemoryScope
from storage.memory.traits import Evidence
from storage.places import Channel, Place
from storage.store import Store

MAX_TOPICS = 40
FADED_A_TICK = 200


@dataclass(frozen=True)
class LearnFromSession(ProfileJob):
    """Reads what one person wrote in a session that has ended."""

    kind = "learn"
    thread: int
    session: int
    attempt: int = 0


@dataclass(frozen=True)
class FadePhases(ProfileJob):
    """Takes current work out of a profile, once there has been no sign of it for a while."""

    kind = "fade"
    trait: int
    last_seen: float


async def learn_later(commit: Commit, thread: Thread) -> None:
    turns = await commit.tx.turns.of_session(thread.id, thread.session)
    for person in dict.fromkeys(person for turn in turns for person in turn.askers if person):
        await commit.enqueue(LearnFromSession(Place(thread.workspace, ""), person, thread.id, thread.session))


@dataclass(frozen=True)
class ProfileLearner:
    """Updates a person's profile from a session that has ended."""

    db: Database
    directory: Directory
    observer: Observer
    clock: Clock

    async def learn(self, job: JobContext, due: LearnFromSession) -> None:
        workspace = due.place.workspace
        person = due.person
        session = f"{due.thread}:{due.session}"
        messages = [stored for stored, _ in (await _own_messages(self.db.read, due)).values()]
        if not messages or (await self.directory.person(workspace, person)).is_outsider:
            return await job.finish()
        here = await self.directory.channel(workspace, messages[0].channel)
        known = await evidence.load(self.db.read, workspace, person)
        billed_to = BilledTo(messages[0].place, person, "profile")
        observed = await self.observer.observe(messages, _topics(known, here), _entries(known, here), billed_to)
        seen = by_plain_cues(messages) if observed is None else observed
        async with job.commit() as commit:
            await commit.tx.entries.lock(MemoryScope(workspace, EntryKind.PROFILE, person))
            # While the model was reading, they may have deleted a message, erased their profile or turned it off.
            current = await _own_messages(commit.tx, due)
            if not current:
                return None
            pause = self.observer.model.retry_after(due.attempt, billed_to.place.channel)
            if observed is None and pause:
                await commit.postpone(replace(due, attempt=due.attempt + 1), pause)
            loaded = await evidence.load(commit.tx, workspace, person)
            if may_use(here, whole_workspace(workspace)):
                loaded.open_channels.add(here.id)
            verdict = rules.learn(loaded, _new_evidence(loaded, seen, current, session), commit.now)
            for entry in (item.entry for item, _ in verdict.changes):
                entry.link = entry.link or job.platform.link(entry.place, entry.message)
            await evidence.save(commit, loaded, verdict)
            if verdict.changes and not (await commit.tx.profiles.of(workspace, person)).told:
                await commit.enqueue(TellOfLearning(due.place, person, session))
            for item, sighting in verdict.questions[: rules.MAX_CHANGES]:
                await commit.enqueue(AskAboutStatement(due.place, person, item.entry.id, sighting.id))
        return None

    async def stopped_phases(self) -> list[FadePhases]:
        before = self.clock.now() - rules.FADES_AFTER
        served = await self.directory.served()
        traits = await self.db.read.traits.phases_before(before, served, FADED_A_TICK)
        return [FadePhases(Place(trait.workspace, ""), trait.person, trait.id, trait.last_seen) for trait in traits]

    async def fade(self, job: JobContext, due: FadePhases) -> None:
        async with job.commit() as commit:
            await commit.tx.entries.lock(MemoryScope(due.place.workspace, EntryKind.PROFILE, due.person))
            loaded = await evidence.load(commit.tx, due.place.workspace, due.person)
            await evidence.save(commit, loaded, rules.fade(loaded, commit.now))


def _new_evidence(
    loaded: LoadedProfile,
    seen: list[tuple[StoredMessage, Observation]],
    current: dict[int, tuple[StoredMessage, float]],
    session: str,
) -> list[Evidence]:
    """The observations whose messages still stand as they were read, and which are not recorded yet."""
    fresh = []
    for message, observation in seen:
        if message.id not in current or current[message.id][0].text != message.text:
            continue
        # An earlier attempt may have taken the same words by their cue.
        taken = [old.quote for old in loaded.sightings if old.message_id == message.id]
        if any(is_quoted(old, observation.quote) or is_quoted(observation.quote, old) for old in taken):
            continue
        loaded.sources[message.id] = MessageLocation(message.place, message.platform_id)
        fresh.append(
            Evidence(
                workspace=loaded.workspace,
                person=loaded.person,
                topic=observation.topic,
                value=observation.value,
                text=observation.text,
                kind=observation.sign,
                message_id=message.id,
                session=session,
                time=current[message.id][1],
                quote=observation.quote,
                agrees=observation.agrees,
                contradicts=observation.contradicts,
            )
        )
    return fresh


async def _own_messages(store: Store, due: LearnFromSession) -> dict[int, tuple[StoredMessage, float]]:
    """What the person wrote in the session and lets Baton learn from, each with the time of its turn."""
    profile = await store.profiles.of(due.place.workspace, due.person)
    turns = await store.turns.of_session(due.thread, due.session) if profile.learning else []
    heard = {number: turn for turn in turns if turn.time > profile.erased for number in turn.messages}
    return {
        number: (message, heard[number].time)
        for number, message in sorted((await store.messages.many(heard)).items())
        if (message.author, message.author_kind) == (profile.person, AuthorKind.PERSON)
        and message.text
        and not message.withheld
        and (number in heard[number].asked or message.time > profile.erased)
    }


def _topics(loaded: LoadedProfile, here: Channel) -> list[str]:
    """The topics that the helper model is shown.

    Those from other private places stay out, so that they cannot colour the wording of an entry learnt here.
    """
    usable = [
        f"{other.topic}: {other.value}"
        for other in reversed(loaded.sightings)
        if _may_show(loaded, loaded.sources[other.message_id].place.channel, here)
    ]
    return list(dict.fromkeys(usable))[:MAX_TOPICS]


def _entries(loaded: LoadedProfile, here: Channel) -> list[Entry]:
    """The entries that the helper model is shown: only those that may be used here.

    One that its owner removed is not to be learnt again.
    """
    entries = (item.entry for item in loaded.items if item.entry.active or item.struck)
    return [entry for entry in entries if _may_show(loaded, entry.channel, here)][-MAX_TOPICS:]


def _may_show(loaded: LoadedProfile, channel: str, here: Channel) -> bool:
    """Whether the helper of this place may see what the person said in a channel."""
    if channel == here.id:
        return True
    if loaded.hosting[channel] > here.hosting:
        return False
    return bool(here.partner) or not channel or channel in loaded.open_channels
