"""What a session's evidence changes in a profile. The rules change records in memory, and read and store nothing."""

from dataclasses import dataclass, field

from bot.features.profiles.learning.loaded import (
    PHASE_MARK,
    LoadedProfile,
    ProfileEntry,
    is_enough,
    is_one_stretch,
    sessions,
    statements,
    weight,
)
from bot.features.profiles.review.timing import OPEN_FOR
from bot.text.times import DAY
from bot.text.words import keywords
from storage.memory.entries import Entry, EntryKind, EntryOrigin
from storage.memory.traits import Evidence, Trait

MAX_CHANGES = 2
MAX_ENTRIES = 7
RECENT = 180 * DAY  # older requests and habits start no entry
FADES_AFTER = OPEN_FOR  # so a phase that was over when a review went out is gone when that closes, answered or not
SESSIONS_TO_RETURN = 2  # for an entry that faded or was retired
MARGIN = 1.0  # in fresh sessions; without it, two entries of like strength would keep changing places


@dataclass
class ProfileChanges:
    """What a session changed in a profile, and what its owner must be asked."""

    changes: list[tuple[ProfileEntry, str]] = field(default_factory=list)  # each with the action for its history
    questions: list[tuple[ProfileEntry, Evidence]] = field(default_factory=list)  # statements against their own entries


def learn(loaded: LoadedProfile, fresh: list[Evidence], now: float) -> ProfileChanges:
    """What does not fit into this session's changes keeps its evidence, and is taken up after the next."""
    loaded.sightings += fresh
    return _Session(loaded, {evidence.session for evidence in fresh}, now).run()


def fade(loaded: LoadedProfile, now: float) -> ProfileChanges:
    verdict = ProfileChanges()
    for item in loaded.held:
        if item.is_phase and item.trait and item.trait.last_seen < now - FADES_AFTER:
            item.entry.active = False
            item.entry.changed = now
            verdict.changes.append((item, "faded"))
    return verdict


def rest_on(item: ProfileEntry, evidence: list[Evidence], loaded: LoadedProfile) -> None:
    """Word and place an entry by one of its sightings. Anything private behind an inference keeps it private."""
    stated = statements(evidence)
    basis = (stated or [other for other in evidence if not loaded.is_open(other)] or evidence)[-1]
    entry = item.entry
    source = loaded.sources[basis.message_id]
    is_phase = not stated and is_one_stretch(evidence)
    entry.text = basis.text + (PHASE_MARK if is_phase else "")
    entry.origin = EntryOrigin.STATED if stated else EntryOrigin.INFERRED
    entry.active = True
    entry.channel = source.place.channel
    entry.thread = source.place.thread
    entry.message = source.message
    entry.time = basis.time
    entry.link = ""
    entry.author = loaded.person
    item.trait = Trait(
        entry_id=entry.id,
        workspace=loaded.workspace,
        person=loaded.person,
        topic=basis.topic,
        value=basis.value,
        is_phase=is_phase,
        last_seen=evidence[-1].time,
        id=item.trait.id if item.trait else 0,
    )
    item.evidence = evidence


@dataclass
class _Session:
    loaded: LoadedProfile
    names: set[str]
    now: float
    verdict: ProfileChanges = field(default_factory=ProfileChanges)

    def run(self) -> ProfileChanges:
        claims = self.loaded.claims()
        for item in self.loaded.held:
            evidence = [other for claim in claims if item.bearing(claim[-1]) == "same" for other in claim]
            item.evidence = sorted(evidence, key=lambda other: other.time)
            if item.trait and evidence:
                item.trait.last_seen = item.evidence[-1].time
        ripe = [claim for claim in claims if is_enough(claim)]
        for claim in sorted(ripe, key=self._urgency, reverse=True):
            self._consider(claim)
        while self._room and len(self.loaded.held) > MAX_ENTRIES:
            learnt = self._weakest_first()
            if not learnt:
                break
            if len(learnt) == 1 and learnt[0].entry.origin == EntryOrigin.STATED:
                break  # where the owner's own entries fill the profile, their latest statement still counts
            self._retire(learnt[0], "retired")
        return self.verdict

    @property
    def _room(self) -> int:
        return MAX_CHANGES - len(self.verdict.changes)

    def _just_said(self, claim: list[Evidence]) -> list[Evidence]:
        return [evidence for evidence in statements(claim) if evidence.session in self.names]

    def _urgency(self, claim: list[Evidence]) -> tuple[bool, bool, bool, float]:
        """An entry that has become untrue comes before a missing one."""
        corrects = any(item.bearing(claim[-1]) == "contradicts" for item in self.loaded.held)
        return bool(statements(claim)), corrects, bool(self._just_said(claim)), weight(claim, self.now)

    def _consider(self, claim: list[Evidence]) -> None:
        bearings = [(item, item.bearing(claim[-1])) for item in self.loaded.held]
        same = [item for item, bearing in bearings if bearing == "same"]
        against = [item for item, bearing in bearings if bearing == "contradicts"]
        own = [item for item in against if not item.is_learnt]
        if own:
            evidence = self._just_said(claim)
            if evidence and not same and evidence[-1].time > own[0].entry.changed:
                self.verdict.questions.append((own[0], evidence[-1]))
            for item in same:  # the owner has since written otherwise
                if item.is_learnt and self._room:
                    self._retire(item, "retired")
        elif same:
            self._strengthen(same, claim)
        elif against:
            self._replace(against, claim)
        else:
            self._add(claim)

    def _strengthen(self, same: list[ProfileEntry], claim: list[Evidence]) -> None:
        kept = max(same, key=lambda item: (not item.is_learnt, self._is_open(item), item.strength(self.now)))
        for twin in same:
            if twin is not kept and twin.is_learnt and self._room:
                self._retire(twin, "merged")
        if not kept.is_learnt or not self._room or any(item is kept for item, _ in self.verdict.changes):
            return
        evidence = statements(claim)
        in_the_open = [other for other in self._just_said(claim) if self.loaded.is_open(other)]
        if evidence and kept.entry.origin == EntryOrigin.INFERRED:
            self._write(kept, claim, "stated")
        elif in_the_open and not self._is_open(kept):
            self._write(kept, in_the_open, "stated in the open")
        elif kept.is_phase and not is_one_stretch(claim):
            self._write(kept, claim, "lasted")
        else:
            self._sharpen(kept, claim)

    def _sharpen(self, item: ProfileEntry, claim: list[Evidence]) -> None:
        """Take a wording that says the same and more, once it has evidence enough of its own."""
        entry = item.entry
        words = keywords(item.wording)
        usable = [
            evidence
            for evidence in claim
            if self.loaded.is_open(evidence) or self.loaded.sources[evidence.message_id].place.channel == entry.channel
        ]
        for text in dict.fromkeys(evidence.text for evidence in reversed(usable) if evidence.text != item.wording):
            if words < keywords(text) and is_enough([evidence for evidence in usable if evidence.text == text]):
                entry.text = text + (PHASE_MARK if item.is_phase else "")
                return self._record(item, "sharpened")
        return None

    def _replace(self, against: list[ProfileEntry], claim: list[Evidence]) -> None:
        last_seen = max(item.trait.last_seen if item.trait else item.entry.time for item in against)
        newer = claim if self._just_said(claim) else [evidence for evidence in claim if evidence.time > last_seen]
        if len(against) > self._room or not is_enough(newer):
            return
        if not statements(newer) and is_one_stretch(newer) and not all(item.is_phase for item in against):
            return
        self._write(against[0], newer, "replaced")
        for item in against[1:]:
            self._retire(item, "retired")

    def _add(self, claim: list[Evidence]) -> None:
        past = [item for item in self.loaded.items if item.is_learnt and item.bearing(claim[-1]) == "same"]
        since = [
            evidence for evidence in claim if evidence.time > max((item.entry.changed for item in past), default=0.0)
        ]
        if not statements(since):
            claim = [evidence for evidence in claim if evidence.time > self.now - RECENT or statements([evidence])]
            if len(sessions(since)) < SESSIONS_TO_RETURN or not is_enough(claim):
                return
        blank = Entry(
            workspace=self.loaded.workspace,
            channel="",
            thread="",
            kind=EntryKind.PROFILE,
            owner=self.loaded.person,
            text="",
            origin=EntryOrigin.INFERRED,
            time=self.now,
        )
        new = ProfileEntry(blank)
        rest_on(new, claim, self.loaded)
        if new.is_phase and claim[-1].time < self.now - FADES_AFTER:
            return
        is_full = len(self.loaded.held) >= MAX_ENTRIES
        displaced = self._weakest_first()[:1] if is_full else []
        if is_full and not statements(since):
            lasting, stated, mass = new.strength(self.now)
            if not displaced or (lasting, stated, mass - MARGIN) <= displaced[0].strength(self.now):
                return
        if self._room > len(displaced):
            for item in displaced:
                self._retire(item, "retired")
            returning = next((item for item in past if not item.struck), None)
            if not returning:
                self.loaded.items.append(new)
            self._write(returning or new, claim, "learnt")

    def _weakest_first(self) -> list[ProfileEntry]:
        return sorted((item for item in self.loaded.held if item.is_learnt), key=lambda item: item.strength(self.now))

    def _is_open(self, item: ProfileEntry) -> bool:
        channel = item.entry.channel
        return item.entry.origin != EntryOrigin.INFERRED and (not channel or channel in self.loaded.open_channels)

    def _write(self, item: ProfileEntry, evidence: list[Evidence], action: str) -> None:
        rest_on(item, evidence, self.loaded)
        self._record(item, action)

    def _retire(self, item: ProfileEntry, action: str) -> None:
        item.entry.active = False
        self._record(item, action)

    def _record(self, item: ProfileEntry, action: str) -> None:
        item.entry.changed = self.now
        self.verdict.changes.append((item, action))
