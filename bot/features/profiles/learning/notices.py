"""The two things that learning says to a person, both in a DM."""

from dataclasses import dataclass

from bot.features.profiles.jobs import ProfileJob
from bot.features.profiles.learning import evidence
from bot.features.profiles.listing import numbering
from bot.platform import MAX_ITEMS, Button, Item, Post
from bot.runtime.jobs import JobContext
from bot.text.strings import plain
from storage.memory.entries import Entry, EntryOrigin


@dataclass(frozen=True)
class TellOfLearning(ProfileJob):
    """Tells a person, once, that Baton has begun a profile of them."""

    kind = "tell of learning"
    session: str  # that it learnt from


@dataclass(frozen=True)
class AskAboutStatement(ProfileJob):
    """Asks a person who has said something against an entry of their own, which only they may change."""

    kind = "ask of a statement"
    entry: int
    evidence: int


COMMAND_LENGTH = 80  # of a button
FIRST_NOTICE = (
    "**I've started a profile of you**, from your own words, so that my answers suit you. Early entries are rough, "
    "and settle over a few weeks. `!profile` shows it, `!profile off` stops the learning, and `!profile erase` "
    "deletes it all. I won't write to you about each new entry."
)


async def tell(job: JobContext, due: TellOfLearning) -> None:
    """Tell a person that Baton has begun their profile.

    If their DMs are closed, it is tried again when something else is learnt.
    """
    workspace = due.place.workspace
    person = due.person
    direct = await job.direct_place(workspace, person)
    async with job.commit() as commit:
        profile = await commit.tx.profiles.held(workspace, person)
        loaded = await evidence.load(commit.tx, workspace, person)
        learnt = [item.entry for item in loaded.held if item.is_learnt][:MAX_ITEMS]
        if direct and learnt and not profile.told:
            profile.told = True
            profile.shown = numbering(profile.shown, [item.entry for item in loaded.held])
            await commit.tx.profiles.put(profile)
            positions = {number: position for position, number in enumerate(profile.shown, 1)}
            items = (_item(e, positions[e.id], len(learnt) > 1, e.channel in loaded.open_channels) for e in learnt)
            commit.post(Post(direct, FIRST_NOTICE, items=tuple(items)))


async def ask(job: JobContext, due: AskAboutStatement) -> None:
    direct = await job.direct_place(due.place.workspace, due.person)
    async with job.commit() as commit:
        entry = await commit.tx.entries.get(due.entry)
        sighting = await commit.tx.sightings.get(due.evidence)
        if direct and entry and entry.active and sighting:
            edit = f"profile edit #{entry.id}"
            whole = f"{edit} {sighting.text}"
            fits = len(whole) <= COMMAND_LENGTH
            change = Button("Change it", whole if fits else edit, opens_form=not fits)
            text = (
                f"Your profile says: {plain(entry.text)}\n\nFrom what you said lately, I'd write: "
                f"{plain(sighting.text)}\n\nThe entry is yours, so I have left it. If you change it, the new wording "
                "is used wherever the old one was."
            )
            commit.post(Post(direct, text, buttons=(change, Button("Keep it", f"profile keep #{entry.id}"))))


def _item(entry: Entry, position: int, numbered: bool, from_open: bool) -> Item:
    number = f" {position}" if numbered else ""
    line = f"**{position}.** {plain(entry.text)}"
    remove = Button(f"Remove{number}", f"profile remove #{entry.id}")
    if entry.origin == EntryOrigin.STATED and from_open:
        return Item(line, (remove,))
    where = "only here" if entry.origin == EntryOrigin.INFERRED else "only here and where you said it"
    return Item(f"{line} _(used {where})_", (Button(f"Use everywhere{number}", f"profile share #{entry.id}"), remove))
