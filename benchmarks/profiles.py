"""How profiles settle: scripted people over a year, through the real rules. No text is read and no model is asked.

    python -m benchmarks.profiles [--seed N] [--plot docs/profiles.svg]

Nobody answers a review or edits an entry, so whatever is wrong at the end is what the rules alone left.
"""

import argparse
import random
from dataclasses import dataclass, field
from itertools import count
from statistics import mean, quantiles

from bot.features.profiles.learning import rules
from bot.features.profiles.learning.loaded import LoadedProfile, MessageLocation
from bot.features.profiles.learning.observation import EvidenceKind
from bot.features.profiles.review.post import doubt_about
from bot.features.profiles.review.timing import OPEN_FOR
from bot.text.times import DAY
from storage.memory.traits import Evidence
from storage.places import Place

TOPICS = {
    "location": ("Lives in {}", "Lisbon Tokyo Oslo Nairobi"),
    "indentation": ("Indents with {}", "tabs spaces"),
    "length": ("Prefers {} answers", "short detailed"),
    "units": ("Prefers {} units", "metric imperial"),
    "edits": ("Wants changes as {}", "diffs files"),
    "language": ("Works in {}", "Python Go Java TypeScript"),
    "editor": ("Edits code in {}", "Vim Emacs VSCode"),
    "system": ("Runs {} on the laptop", "Linux macOS Windows"),
    "layout": ("Likes results laid out in {}", "tables bullets prose"),
    "tone": ("Wants a {} tone", "formal casual"),
    "database": ("Keeps data in {}", "PostgreSQL MySQL SQLite"),
    "cloud": ("Deploys to {}", "AWS Azure GCP"),
    "role": ("Is a {} by trade", "designer manager developer"),
    "charts": ("Draws charts with {}", "matplotlib ggplot Excel"),
}
PHASES = ["Rust", "Terraform", "Kafka", "Figma", "Solidity", "Blender"]
YEAR, QUARTER, PHASE = 364 * DAY, 91 * DAY, 14 * DAY
NOISE = 0.3  # of sessions show a request or habit at random
MISHEARD = 0.01  # of sessions hold a statement at random
MARKS = (1, 5, 15, 30, 60)


@dataclass
class Truth:
    value: str
    sign: EvidenceKind  # how it shows when it is not stated
    shows: float  # the chance of that in a session
    states: float


@dataclass
class Life:
    sizes: list[int] = field(default_factory=list)
    changes: list[int] = field(default_factory=list)
    true: int = 0
    contradicted: bool = False  # after any session
    phases_learnt: int = 0
    phases_met: int = 0  # over, and not yet faded, on the day of a review
    phases_unmarked: int = 0  # of those, not put to their owner as a suspected phase
    phases_outliving: int = 0  # of those, still there when the review closes unanswered


def _values(topic):
    return TOPICS[topic][1].split()


def _text(topic, value):
    return TOPICS[topic][0].format(value) if topic in TOPICS else f"Tinkers with {topic}"


def _session(rng, truths, phase):
    for topic, truth in truths.items():
        if rng.random() < truth.states:
            yield topic, truth.value, EvidenceKind.STATED
        elif rng.random() < truth.shows and not (phase and phase[0] == topic):
            yield topic, truth.value, truth.sign
    if phase and rng.random() < 0.9:
        yield *phase, EvidenceKind.HABIT
    for chance, sign in (
        (NOISE, rng.choice([EvidenceKind.REQUEST, EvidenceKind.HABIT])),
        (MISHEARD, EvidenceKind.STATED),
    ):
        if rng.random() < chance:
            topic = rng.choice(list(TOPICS))
            yield topic, rng.choice(_values(topic)), sign


def live(rng, sessions):
    """Five to nine traits, up to two changes of mind (half of them said), and up to two phases of six sessions."""
    truths = {
        topic: Truth(
            rng.choice(_values(topic)),
            rng.choice([EvidenceKind.REQUEST, EvidenceKind.HABIT]),
            rng.uniform(0.15, 0.6),
            rng.choice([0.0, 0.2]),
        )
        for topic in rng.sample(list(TOPICS), rng.randint(5, 9))
    }
    phases = {  # half of them are on a topic where the person may have a lasting trait
        rng.uniform(0, YEAR - PHASE): rng.choice([(name, "yes"), ("language", name)])
        for name in rng.sample(PHASES, rng.randint(0, 2))
    }
    times = [start + rng.uniform(0, PHASE) for start in phases for _ in range(6)]
    times += [rng.uniform(0, YEAR) for _ in range(sessions - len(times))]
    turns = rng.sample(range(10, sessions), rng.randint(0, 2))
    loaded, life, numbers = LoadedProfile("w", "p", open_channels={"open"}), Life(), count(1)
    learnt, over = set(), set()
    about = {_text(topic, value): topic for topic in TOPICS for value in _values(topic)}
    about |= {_text(*phase): phase[0] for phase in phases.values()}
    events = [(time, "session") for time in times]
    events += [(QUARTER * n + late, event) for n in range(1, 5) for late, event in ((0, "review"), (OPEN_FOR, "close"))]
    for now, event in sorted(events):
        rules.fade(loaded, now)
        held = {item.wording: item for item in loaded.held}
        if event == "review":
            over = {_text(*phase) for start, phase in phases.items() if start + PHASE < now} & held.keys()
            doubts = [doubt_about(held[text].entry, held[text].trait, now) for text in over]
            life.phases_met += len(over)
            life.phases_unmarked += sum(not (doubt and doubt.is_phase) for doubt in doubts)
        if event == "close":
            life.phases_outliving += len(over & held.keys())
        if event != "session":
            continue
        said = []
        if len(life.sizes) in turns:
            truth = truths[topic := rng.choice(list(truths))]
            truth.value = rng.choice([value for value in _values(topic) if value != truth.value])
            said = [(topic, truth.value, EvidenceKind.STATED)] * rng.randint(0, 1)
        phase = next((phase for start, phase in phases.items() if start <= now <= start + PHASE), None)
        place, fresh = Place("w", rng.choice(["open", "open", "dm"])), []
        for topic, value, sign in [*said, *_session(rng, truths, phase)]:
            number = next(numbers)
            loaded.sources[number] = MessageLocation(place, str(number))
            fresh.append(Evidence("w", "p", topic, value, _text(topic, value), sign, number, str(now), now))
        life.changes.append(len(rules.learn(loaded, fresh, now).changes))
        # Read from the entries' wording, as a person would, and not from what the rules believe they hold.
        wordings = [item.wording for item in loaded.held]
        topics = [about[text] for text in wordings]
        life.contradicted |= len(set(topics)) < len(topics)
        true = {_text(topic, truth.value) for topic, truth in truths.items()} | {_text(*phase) if phase else ""}
        learnt |= {each for each in phases.values() if _text(*each) in wordings}
        life.sizes.append(len(wordings))
        life.true, life.phases_learnt = len(true & set(wordings)), len(learnt)
    return life


def simulate(people, sessions, seed):
    rng = random.Random(seed)
    return [live(rng, sessions) for _ in range(people)]


def figures(lives):
    return {
        "people who end at 5-7 entries": mean(5 <= life.sizes[-1] <= 7 for life in lives),
        "entries that are true": sum(life.true for life in lives) / sum(life.sizes[-1] for life in lives),
        "people who ever hold a contradiction": sum(life.contradicted for life in lives),
        "phases that outlive a review": sum(life.phases_outliving for life in lives),
        "phases learnt": sum(life.phases_learnt for life in lives),
        "phases over but not yet faded at a review": sum(life.phases_met for life in lives),
        "of those, not marked as a phase in it": sum(life.phases_unmarked for life in lives),
        "sessions with no change": mean(changes == 0 for life in lives for changes in life.changes),
        "most changes in a session": max(max(life.changes) for life in lives),
    }


def plot(lives, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    sizes = list(zip(*(life.sizes for life in lives), strict=True))
    sessions, deciles = range(1, len(sizes) + 1), [quantiles(each, n=10) for each in sizes]
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    low, high = [each[0] for each in deciles], [each[-1] for each in deciles]
    axes.fill_between(sessions, low, high, alpha=0.2, linewidth=0, label="middle 80% of people")
    axes.plot(sessions, [mean(each) for each in sizes], label="mean")
    axes.plot([1, 5, 15], [1, 3, 6], "o", color="black", label="goal")
    axes.hlines([5, 7], 30, len(sizes), color="black", linestyles="dotted", label="goal: 5 to 7")
    axes.set(xlabel="Sessions", ylabel="Entries in USER.md", ylim=(0, 8), xlim=(0, len(sizes)))
    axes.set_title(f"{len(lives)} simulated people, with scripted observations", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "baton"}):
        figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", nargs="*", default=[], metavar="FILE")
    options = parser.parse_args()
    lives = simulate(options.people, MARKS[-1], options.seed)
    for name, value in figures(lives).items():
        print(f"{name}: {value:.1%}" if isinstance(value, float) else f"{name}: {value}")
    for mark in MARKS:
        print(f"mean entries after session {mark}: {mean(life.sizes[mark - 1] for life in lives):.1f}")
    for path in options.plot:
        plot(lives, path)


if __name__ == "__main__":
    main()
