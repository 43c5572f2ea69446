"""The rules, over records in memory. Sensitive topics are filtered before them: see test_learning.py."""

import pytest

from benchmarks.profiles import figures, simulate
from bot.features.profiles.learning import rules
from bot.features.profiles.learning.loaded import LoadedProfile, MessageLocation, ProfileEntry
from bot.features.profiles.learning.observation import EvidenceKind
from bot.text.times import DAY
from storage.memory.entries import Entry, EntryKind, EntryOrigin
from storage.memory.fingerprints import fingerprint
from storage.memory.traits import Evidence
from storage.places import Place

TABS, SPACES = ("I use tabs", "indentation", "tabs"), ("I use spaces", "indentation", "spaces")
DIFFS, UNIFIED = ("Prefers diffs", "edits", "diffs"), ("Prefers unified diffs", "edits", "diffs")
PYTHON, RUST = ("Works in Python", "language", "python"), ("Works in Rust", "language", "rust")
HOBBIES = [
    (f"Enjoys {name}", name, "yes") for name in ("chess", "jazz", "tea", "golf", "maps", "film", "opera", "rowing")
]


class Person:
    def __init__(self):
        self.loaded, self.now = LoadedProfile("w", "p", open_channels={"open"}), 0.0

    def shows(self, sign, *things, sessions=1, days_apart=14, channel="open", **links):
        for _ in range(sessions):
            self.now += days_apart * DAY
            fresh = []
            for text, topic, value in things:
                self.loaded.sources[number := len(self.loaded.sources) + 1] = MessageLocation(Place("w", channel), "m")
                fresh.append(Evidence("w", "p", topic, value, text, sign, number, str(self.now), self.now, **links))
            verdict = rules.learn(self.loaded, fresh, self.now)
        return verdict

    def writes(self, text):
        entry = Entry("w", "", "", EntryKind.PROFILE, "p", text, EntryOrigin.COMMAND, self.now, changed=self.now)
        self.loaded.items.append(ProfileEntry(entry))

    @property
    def texts(self):
        return [item.entry.text for item in self.loaded.held]

    @property
    def entry(self):
        [item] = self.loaded.held
        return item.entry


@pytest.fixture
def person():
    return Person()


def test_small_steps_leave_the_rest_for_the_next_session(person):
    assert len(person.shows(EvidenceKind.STATED, *HOBBIES[:3]).changes) == len(person.texts) == 2
    assert len(person.shows(EvidenceKind.STATED).changes) == 1
    assert not person.shows(EvidenceKind.STATED, *HOBBIES[:3]).changes


@pytest.mark.parametrize(
    ("sign", "needed"), [(EvidenceKind.STATED, 1), (EvidenceKind.REQUEST, 3), (EvidenceKind.HABIT, 5)]
)
def test_stated_repeated_and_observed_each_need_their_number_of_sessions(person, sign, needed):
    for _ in range(needed):
        assert not person.texts
        person.shows(sign, *[DIFFS] * 5)
    assert (person.entry.text, person.entry.origin) == (
        "Prefers diffs",
        EntryOrigin.STATED if needed == 1 else EntryOrigin.INFERRED,
    )


def test_a_repeated_request_sharpens_an_entry_and_adds_no_twin(person):
    person.shows(EvidenceKind.STATED, DIFFS)
    person.shows(EvidenceKind.REQUEST, UNIFIED, sessions=2)
    assert person.texts == ["Prefers diffs"]
    person.shows(EvidenceKind.REQUEST, UNIFIED)
    person.shows(EvidenceKind.REQUEST, ("Prefers diffs", "format", "patch"), sessions=3, agrees=fingerprint(UNIFIED[0]))
    assert person.texts == ["Prefers unified diffs"]


def test_entries_that_turn_out_to_be_one_are_merged(person):
    person.shows(EvidenceKind.STATED, ("Likes a hard indent", "keys", "hard"), ("I use tabs", "keyboard", "tab"))
    assert len(person.texts) == 2
    person.shows(EvidenceKind.REQUEST, ("I use tabs", "keys", "hard"), sessions=3)
    assert len(person.texts) == 1


def test_a_contradicted_entry_is_replaced_in_place_and_does_not_come_back(person):
    person.shows(EvidenceKind.STATED, TABS, sessions=4)
    entry = person.entry
    person.shows(EvidenceKind.STATED, SPACES)
    assert not person.shows(EvidenceKind.REQUEST, TABS).changes
    assert person.entry is entry and entry.text == "I use spaces"


def test_a_phase_is_marked_and_fades_unless_it_lasts(person):
    person.shows(EvidenceKind.HABIT, RUST, sessions=6, days_apart=2)
    assert person.texts == ["Works in Rust (current work)"]
    assert not rules.fade(person.loaded, person.now + 7 * DAY).changes
    rules.fade(person.loaded, person.now + 15 * DAY)
    assert not person.texts
    person.shows(EvidenceKind.HABIT, RUST, days_apart=40)
    assert not person.texts
    person.shows(EvidenceKind.HABIT, RUST)
    assert person.texts == ["Works in Rust"]


def test_a_phase_displaces_no_long_standing_entry_but_a_lasting_change_does(person):
    person.shows(EvidenceKind.HABIT, PYTHON, *HOBBIES[:6], sessions=9)
    before = person.texts
    person.shows(EvidenceKind.HABIT, RUST, HOBBIES[6], sessions=12, days_apart=1)
    assert person.texts == before and len(before) == 7
    person.shows(EvidenceKind.HABIT, RUST, sessions=3)
    assert "Works in Rust" in person.texts and "Works in Python" not in person.texts


def test_above_seven_the_weakest_learnt_entry_is_retired(person):
    person.writes("Call me Al")
    person.shows(EvidenceKind.REQUEST, DIFFS, sessions=3)
    for hobby in HOBBIES[:6]:
        person.shows(EvidenceKind.STATED, hobby)
    assert person.texts == ["Call me Al", *(text for text, _, _ in HOBBIES[:6])]


def test_the_owners_entry_gets_no_twin_and_no_rival(person):
    person.writes("I use tabs")
    person.shows(EvidenceKind.STATED, TABS)
    against = fingerprint("I use tabs")
    assert not person.shows(EvidenceKind.HABIT, SPACES, sessions=8, contradicts=against).questions
    assert len(person.shows(EvidenceKind.STATED, SPACES, contradicts=against).questions) == 1
    assert not person.shows(EvidenceKind.STATED).questions and person.texts == ["I use tabs"]


def test_what_the_owner_removed_needs_new_evidence(person):
    person.shows(EvidenceKind.REQUEST, DIFFS, sessions=6)
    [item] = person.loaded.held
    item.entry.active, item.struck = False, person.now
    person.shows(EvidenceKind.REQUEST, DIFFS, sessions=2)
    assert not person.texts
    person.shows(EvidenceKind.REQUEST, DIFFS)
    assert person.texts == ["Prefers diffs"]


def test_private_evidence_never_words_an_entry_that_is_used_in_the_open(person):
    person.shows(EvidenceKind.STATED, DIFFS)
    person.shows(EvidenceKind.STATED, UNIFIED, sessions=3, channel="dm")
    assert (person.entry.text, person.entry.channel) == ("Prefers diffs", "open")
    person.shows(EvidenceKind.STATED, ("Prefers whole files", "edits", "files"), channel="dm")
    assert (person.entry.text, person.entry.channel) == ("Prefers whole files", "dm")


def test_simulated_profiles_converge():
    found = figures(simulate(people=20, sessions=60, seed=3))
    assert found["people who end at 5-7 entries"] >= 0.9 and found["entries that are true"] >= 0.9
    assert found["people who ever hold a contradiction"] == found["phases that outlive a review"] == 0
    assert found["phases over but not yet faded at a review"] > found["of those, not marked as a phase in it"] == 0
    assert found["phases learnt"] and found["sessions with no change"] > 0.5 and found["most changes in a session"] == 2
