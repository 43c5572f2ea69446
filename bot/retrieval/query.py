"""What someone searches for, and the filters that they type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.errors import UsageError
from bot.retrieval.dates import bound
from bot.text.strings import plain, shorten
from storage.database import Database
from storage.index.scope import ALWAYS, AuthorFilter, Period, SearchScope
from storage.index.terms import fold, words
from storage.places import Channel

_FILTER = re.compile(r"""(?<!\S)(in|from|after|before):(?:["“]([^"”]*)["”]|\ ?(<[^<>]*>|[@#]\S+)|(\S+))""", re.I)
_FIELDS = {"in": "channel", "from": "author", "after": "after", "before": "before"}
_REFERENCE = re.compile(r"<[#@]!?(\w+)(?:\|[^>]*)?>")


@dataclass(frozen=True, slots=True)
class Query:
    """A search's words and filters."""

    text: str
    channel: str = ""  # a name, #name or id
    author: str = ""  # a name, part of one, or an id
    after: str = ""  # from the start of this date
    before: str = ""  # until the start of this date


def typed_query(line: str) -> Query:
    """A line such as `rollback in:#ops from:ana after:2025-03`."""
    filters = {_FIELDS[match[1].lower()]: match[2] or match[3] or match[4] or "" for match in _FILTER.finditer(line)}
    return Query(" ".join(_FILTER.sub(" ", line).split()), **filters)


async def scope_of(
    db: Database, query: Query, workspace: str, readable: Sequence[Channel], now: datetime
) -> SearchScope:
    """The part of the readable channels that the query's filters leave."""
    if query.channel and not (readable := channels_called(query.channel, readable)):
        name = plain(shorten(_bare(query.channel), 80))  # the same words whether it is private or does not exist
        raise UsageError(f"No channel called “{name}” can be searched from here.")
    period = period_of(query.after, query.before, now)
    scope = SearchScope(workspace, frozenset(one.id for one in readable), period=period)
    if not query.author:
        return scope
    wanted = _bare(query.author)
    author = AuthorFilter(frozenset([wanted]), frozenset(words(wanted)))
    # Someone who has changed their name is found under the present one too.
    ids = [person.id for person in await db.read.people.of(workspace) if author.is_(person.id, person.name)]
    return replace(scope, author=replace(author, ids=author.ids.union(ids)))


def channels_called(name: str, channels: Sequence[Channel]) -> list[Channel]:
    wanted = _bare(name)
    return [one for one in channels if one.id == wanted or (wanted and fold(one.name).lstrip("#") == fold(wanted))]


def period_of(after: str, before: str, now: datetime) -> Period:
    period = Period(bound(after, now) if after else ALWAYS.start, bound(before, now) if before else ALWAYS.end)
    if period.start >= period.end:
        raise UsageError("The “after” date must be earlier than the “before” date, which is itself left out.")
    return period


def _bare(name: str) -> str:
    match = _REFERENCE.fullmatch(name.strip())
    return match[1] if match else name.strip().lstrip("#@")
