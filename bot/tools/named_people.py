"""Whom the asker named. A note or a ping goes only to such a person, so the model cannot choose whom Baton reaches."""

import re

from bot.errors import UsageError
from bot.runtime.directory import MENTION
from bot.runtime.jobs import JobContext
from bot.text.strings import shorten
from bot.text.words import holds_phrase
from bot.tools.tool import ToolContext
from bot.transcript.exchanges import load_exchanges
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.places import Person, Place

NAMING_TURNS = 3  # "tell him" may follow the name by a turn or two


async def own_messages(ctx: ToolContext) -> list[StoredMessage]:
    """What the asker lately wrote to Baton themselves.

    A scheduled task counts only if they typed it. If the model worded it, their request counts in its place.
    """
    store = ctx.job.db.read
    turns = list({*ctx.thread.context.turns[-NAMING_TURNS:], ctx.turn.id})
    own = []
    for exchange in await load_exchanges(store, turns, ctx.turn):
        asked = [message for message in exchange.messages if message.id in exchange.turn.asked]
        own += [message for message in asked if message.author_kind == AuthorKind.PERSON]
        schedule = await store.schedules.get(exchange.turn.notes.schedule)
        if schedule and schedule.is_typed:
            own += [message for message in asked if message.author_kind == AuthorKind.RELAYED]
        elif schedule:
            request = await store.messages.find(Place(schedule.workspace, schedule.channel), schedule.message)
            if request and request.author_kind == AuthorKind.PERSON:
                own.append(request)
    return [message for message in own if message.author == ctx.asker.id]


async def named_among(job: JobContext, own: list[StoredMessage], given: str) -> Person:
    """The person whom the model calls `given`, if the asker named them in these messages.

    Someone unknown gets the same refusal as someone unnamed, so that it tells nobody who is here.
    """
    workspace = job.lane.place.workspace
    people = await job.directory.people(workspace)
    text = "\n".join(message.text for message in own)
    meant = [person for person in people if is_called(person, given)]
    named = [person for person in meant if holds_phrase(text, person.name) or holds_phrase(text, person.id)]
    named = named or [person for person in meant if holds_phrase(text, _first_name(person))]
    # The model must not choose among those whom the asker's word fits equally.
    alike = [person for person in people if any(_is_alike(person, other, text) for other in named)]
    if len(alike) > 1:  # only the message itself still has the id of a mention
        written = [await job.fetch(message.place, message.platform_id) for message in own]
        ids = {user for message in written if message for user in MENTION.findall(message.text)}
        named = [person for person in named if person.id in ids]
        if len(named) != 1:
            raise UsageError("Not sent: several people have that name. An @mention tells which one.")
    if not named:
        raise UsageError(f"Not sent: the request names nobody known as “{shorten(given, 40)}”. It needs an @mention.")
    return await job.directory.person(workspace, named[0].id)


def is_called(person: Person, given: str) -> bool:
    """Whether a word is their id, their name or their first name."""
    return given.strip("<@!> ").casefold() in (person.id.casefold(), person.name.casefold(), _first_name(person))


def _first_name(person: Person) -> str:
    return re.split(r"[\s._]", person.name.casefold())[0]


def _is_alike(person: Person, named: Person, text: str) -> bool:
    if holds_phrase(text, named.name):
        return person.name.casefold() == named.name.casefold()
    return _first_name(person) == _first_name(named)
