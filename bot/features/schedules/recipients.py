"""Reminders for colleagues: a task that opens with "Remind Kofi and Lena", or with their mentions, pings them."""

import re
from dataclasses import dataclass

from bot.commands.call import CommandCall
from bot.errors import UsageError
from bot.runtime.directory import MENTION
from bot.text.strings import plain, shorten
from bot.text.words import holds_phrase, keywords
from storage.conversation.messages import AuthorKind
from storage.index.scope import ALWAYS
from storage.places import Person

MAX_RECIPIENTS = 10
RECENT_MESSAGES = 6  # "at what time?" may come between the names and the call
_VERB = re.compile(r"(?:remind|ping):? ", re.IGNORECASE)
_BETWEEN = re.compile(r",? (?:and|&) |, ?| (?=<?@)")


@dataclass(frozen=True)
class Addressed:
    """The people whom a task opens with, and the rest of its words."""

    people: list[Person]
    rest: str


async def recipients_of(call: CommandCall, task: str) -> list[Person]:
    """The people whom a task is to ping, or nobody if it is for its owner alone. Refuses those whom it may not."""
    addressed = await _addressed(call, task)
    colleagues = [person for person in addressed.people if person.id != call.person.id]
    if not colleagues:
        return []
    if len(colleagues) > MAX_RECIPIENTS:
        raise UsageError(f"A reminder can ping {MAX_RECIPIENTS} colleagues.")
    if not all(person.is_full_member for person in (call.person, *colleagues)):
        raise UsageError("Reminders pass only between full members of this workspace.")
    if call.by_model:
        await _require_own_words(call, colleagues, addressed.rest)
    directory = call.job.directory
    for person in colleagues:
        if not call.channel.partner and not await directory.can_read(person.workspace, call.channel.id, person.id):
            raise UsageError(f"{plain(person.name)} cannot read this place. Set the reminder where they can.")
    return addressed.people


async def _addressed(call: CommandCall, task: str) -> Addressed:
    verb = _VERB.match(task)
    if not verb and not task.startswith(("@", "<@")):
        return Addressed([], task)
    known = await call.job.directory.people(call.place.workspace)
    rest = task[verb.end() :] if verb else task
    people: dict[str, Person] = {}
    while len(people) <= MAX_RECIPIENTS + 1:
        person, length = await _person_at(call, rest, known)
        if not person:
            if people.keys() - {call.person.id}:
                raise UsageError(f"I can't tell who is meant by “{plain(shorten(rest, 30))}”. @mention each person.")
            break
        people[person.id] = person
        rest = rest[length:]
        between = _BETWEEN.match(rest)
        if not between:
            break
        if between[0].strip() == "," and not (await _person_at(call, rest[between.end() :], known))[0]:
            break  # as in "@Kofi, post your status"
        rest = rest[between.end() :]
    return Addressed(list(people.values()), rest)


async def _person_at(call: CommandCall, text: str, known: list[Person]) -> tuple[Person | None, int]:
    """The person whose mention or name starts a text, and its length."""
    directory = call.job.directory
    mention = MENTION.match(text)
    if mention:
        return await directory.person(call.place.workspace, mention[1]), mention.end()
    lengths = {person.id: max(_length_at(text, person.name), _length_at(text, _first_name(person))) for person in known}
    lengths[call.person.id] = max(lengths.get(call.person.id, 0), _length_at(text, "me"))
    longest = max(lengths.values())
    if not longest:
        return None, 0
    meant = [person for person, length in lengths.items() if length == longest]
    if len(meant) > 1 and call.typed and call.typed.id:  # only the message itself still has the id of a mention
        written = await call.job.fetch(call.place, call.typed.id)
        meant = [person for person in meant if written and person in MENTION.findall(written.text)]
    if len(meant) != 1:
        raise UsageError(f"Several people are called “{plain(text[:longest])}”. @mention the one.")
    return await directory.person(call.place.workspace, meant[0]), longest


def _length_at(text: str, name: str) -> int:
    """How much of a text's start is this name, as a whole word."""
    start = int(text.startswith("@"))
    end = start + len(name)
    if not name or text[start:end].casefold() != name.casefold() or re.match(r"[\w'’]", text[end:]):
        return 0
    return end


def _first_name(person: Person) -> str:
    return re.split(r"[\s._]", person.name)[0]


async def _require_own_words(call: CommandCall, colleagues: list[Person], rest: str) -> None:
    """Refuse people whom only the model named, and words of its own that would leave a DM."""
    recent = await call.job.db.read.history.latest(call.place, ALWAYS, RECENT_MESSAGES)
    own = "\n".join(
        message.text
        for message in recent
        if message.author == call.person.id and message.author_kind == AuthorKind.PERSON
    )
    for person in colleagues:
        if not holds_phrase(own, _first_name(person)):
            raise UsageError(f"The asker has not named {person.name}. Ask them to @mention whom to remind.")
    if call.channel.partner and not keywords(rest) <= keywords(own):
        raise UsageError("This reminder would leave a DM, so word it only with the asker's own words.")
