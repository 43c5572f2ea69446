"""One person's entries with the evidence for them, as the rules see them."""

from dataclasses import dataclass, field

from bot.features.profiles.learning.observation import EvidenceKind, Observation, plain_statements
from bot.text.times import DAY
from storage.memory.entries import LEARNT, Entry, EntryOrigin
from storage.memory.fingerprints import fingerprint
from storage.memory.traits import Evidence, Trait
from storage.places import Hosting, Place

SESSIONS_NEEDED: dict[str, int] = {EvidenceKind.REQUEST: 3, EvidenceKind.HABIT: 5}
STRETCH = 21 * DAY
HALF_LIFE = 90 * DAY
PHASE_MARK = " (current work)"


@dataclass(frozen=True, slots=True)
class MessageLocation:
    """Where a sighting's message is."""

    place: Place
    message: str


@dataclass(eq=False)
class ProfileEntry:
    """One entry of a profile, with its evidence."""

    entry: Entry
    trait: Trait | None = None  # none behind what the owner wrote
    struck: float = 0.0  # when the owner last removed it
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def is_learnt(self) -> bool:
        return self.entry.origin in LEARNT

    @property
    def is_phase(self) -> bool:
        return bool(self.is_learnt and self.trait and self.trait.is_phase)

    @property
    def wording(self) -> str:
        return self.entry.text.removesuffix(PHASE_MARK)

    def bearing(self, evidence: Evidence) -> str:
        """How evidence bears on this entry: "same", "contradicts" or "unrelated".

        The owner may have reworded their entry, so its words come first.
        """
        if fingerprint(self.entry.text) == evidence.agrees or fingerprint(self.wording) == fingerprint(evidence.text):
            return "same"
        if fingerprint(self.entry.text) == evidence.contradicts:
            return "contradicts"
        by_cues = [] if self.is_learnt else plain_statements(self.wording)
        names: list[Observation | Trait] = [*by_cues, *([self.trait] if self.trait else [])]
        for known in names:
            if known.topic == evidence.topic:
                return "same" if known.value == evidence.value else "contradicts"
        return "unrelated"

    def strength(self, now: float) -> tuple[bool, bool, float]:
        return not self.is_phase, self.entry.origin == EntryOrigin.STATED, weight(self.evidence, now)


@dataclass
class LoadedProfile:
    """A person's whole profile, read from the database."""

    workspace: str
    person: str
    items: list[ProfileEntry] = field(default_factory=list)  # removed ones too
    sightings: list[Evidence] = field(default_factory=list)
    sources: dict[int, MessageLocation] = field(default_factory=dict)  # by message
    open_channels: set[str] = field(default_factory=set)
    hosting: dict[str, Hosting] = field(default_factory=dict)  # of each channel that an entry or evidence comes from

    @property
    def held(self) -> list[ProfileEntry]:
        return [item for item in self.items if item.entry.active]

    def is_open(self, sighting: Evidence) -> bool:
        return self.sources[sighting.message_id].place.channel in self.open_channels

    def claims(self) -> list[list[Evidence]]:
        """The evidence for each thing, oldest first, without what the person has since denied or removed."""
        grouped: dict[tuple[str, str], list[Evidence]] = {}
        for sighting in sorted(self.sightings, key=_order):
            grouped.setdefault(_name(sighting), []).append(sighting)
        last_stated = [stated[-1] for stated in map(statements, grouped.values()) if stated]
        struck = [item for item in self.items if item.struck and not item.entry.active]
        claims = []
        for *earlier, last in grouped.values():
            denied = max((_order(other) for other in last_stated if _conflict(other, last)), default=(0.0, 0))
            removed = max((item.struck for item in struck if item.bearing(last) != "unrelated"), default=0.0)
            claims.append([other for other in (*earlier, last) if _order(other) >= denied and other.time > removed])
        return [claim for claim in claims if claim]


def _name(sighting: Evidence) -> tuple[str, str]:
    return sighting.topic, sighting.value


def _order(sighting: Evidence) -> tuple[float, int]:
    return sighting.time, sighting.message_id


def _conflict(one: Evidence, other: Evidence) -> bool:
    if one.topic == other.topic:
        return one.value != other.value
    return one.contradicts == fingerprint(other.text)


def statements(evidence: list[Evidence]) -> list[Evidence]:
    return [other for other in evidence if other.kind == EvidenceKind.STATED]


def sessions(evidence: list[Evidence]) -> list[float]:
    """The time of each session that shows it."""
    return list({other.session: other.time for other in evidence}.values())


def is_enough(evidence: list[Evidence]) -> bool:
    requests = [other for other in evidence if other.kind == EvidenceKind.REQUEST]
    return (
        bool(statements(evidence))
        or len(sessions(requests)) >= SESSIONS_NEEDED[EvidenceKind.REQUEST]
        or len(sessions(evidence)) >= SESSIONS_NEEDED[EvidenceKind.HABIT]
    )


def is_one_stretch(evidence: list[Evidence]) -> bool:
    """Whether the evidence comes from one short stretch of time.

    One stray session at another time does not turn a burst into a lasting trait.
    """
    times = sessions(evidence)
    burst = max(sum(start <= time <= start + STRETCH for time in times) for start in times)
    return burst == len(times) or (burst == len(times) - 1 and burst >= SESSIONS_NEEDED[EvidenceKind.REQUEST])


def weight(evidence: list[Evidence], now: float) -> float:
    return float(sum(0.5 ** ((now - time) / HALF_LIFE) for time in sessions(evidence)))
