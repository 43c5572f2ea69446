"""Finds one person in every table, and moves a channel in every table, by what each table's `Upkeep` declares."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from storage.conversation.messages import Messages
from storage.conversation.threads import Threads
from storage.directory import People
from storage.insights.transcripts import Transcripts
from storage.memory.entries import Entries, Entry, EntryKind
from storage.memory.profiles import Profiles
from storage.places import Person, Place
from storage.sql import Repository, Sql, at, metadata
from storage.upkeep import Condition, Erase, Move, Stage, is_person, is_their_dm, upkeep_of


@dataclass(frozen=True, slots=True)
class Mention:
    """A row that bears a person's id."""

    table: sa.Table
    rule: Erase
    key: tuple[Any, ...]  # its primary key


def _rules(stage: Stage) -> list[tuple[sa.Table, Erase]]:
    return [(table, rule) for table in metadata.sorted_tables for rule in upkeep_of(table).erase if rule.stage == stage]


class Erasure(Repository[Entry]):
    """Finds and removes one person's rows."""

    record = Entry
    table = Entries.table

    async def everyone(self, workspace: str) -> list[Person]:
        """Everyone stored, under each name that they have had. An import may bring authors who are in no list."""
        c = Messages.table.c
        authors = sa.select(c.author, c.author_name).where(c.workspace == workspace, c.author != "").distinct()
        known = await People(self._sql).of(workspace)
        known += [Person(workspace, row.author, row.author_name) for row in await self._sql.run(authors)]
        return known + [Person(workspace, owner, "") for owner in await Profiles(self._sql).sizes(workspace)]

    async def messages(self, person: Person) -> dict[int, Place]:
        """Their own messages, and both sides of their DMs and of their imported sessions with other assistants."""
        table = Messages.table
        theirs = is_person(table, "author", person) | is_their_dm(table, "channel", person)
        query = sa.select(table.c.id, table.c.workspace, table.c.channel, table.c.thread).where(theirs)
        places = {row.id: Place(row.workspace, row.channel, row.thread) for row in await self._sql.run(query)}
        sessions = Transcripts.table
        imported = sa.select(sessions.c.workspace, sessions.c.channel, sessions.c.thread)
        for place in {Place(**row) for row in (await self._sql.run(imported)).mappings()} & set(places.values()):
            numbers = await self._sql.run(sa.select(table.c.id).where(at(table, place)))
            places |= dict.fromkeys(numbers.scalars(), place)
        return places

    async def entries(self, person: Person) -> list[Entry]:
        """The entries of MEMORY.md that are their words. What they only pinned is someone else's."""
        table = self.table
        unsourced = is_person(table, "added_by", person) & (table.c.author == "")
        theirs = is_person(table, "author", person) | unsourced | is_their_dm(table, "owner", person)
        return await self._where(table.c.kind == EntryKind.MEMORY, theirs)

    async def results_by(self, person: Person) -> list[int]:
        """The threads whose result they wrote."""
        query = sa.select(Threads.table.c.id).where(is_person(Threads.table, "result_by", person))
        return list((await self._sql.run(query)).scalars())

    async def threads_in_direct(self, person: Person) -> list[int]:
        query = sa.select(Threads.table.c.id).where(is_their_dm(Threads.table, "channel", person))
        return list((await self._sql.run(query)).scalars())

    async def run_stage(self, person: Person, stage: Stage) -> None:
        """Carry out all of a stage's rules at once."""
        for table, rule in _rules(stage):
            await self._apply(table, rule, rule.rows(table, person))

    async def mentions(self, person: Person) -> list[Mention]:
        """The rows of the stages that can be large, which the caller then drops a batch at a time."""
        mentions = []
        for table, rule in [*_rules(Stage.BULK), *_rules(Stage.MESSAGES)]:
            keys = await self._sql.run(sa.select(*table.primary_key).where(rule.rows(table, person)))
            mentions += [Mention(table, rule, tuple(key)) for key in keys]
        return mentions

    async def drop_mentions(self, mentions: Sequence[Mention]) -> None:
        for (table, rule), alike in groupby(mentions, key=lambda mention: (mention.table, mention.rule)):
            keys = [mention.key for mention in alike]
            first, *others = table.primary_key
            # SQLite uses no index for a list of tuples, so the first column narrows by itself.
            rows = first.in_({key[0] for key in keys})
            if others:
                rows &= sa.tuple_(first, *others).in_(keys)
            await self._apply(table, rule, rows)

    async def _apply(self, table: sa.Table, rule: Erase, rows: Condition) -> None:
        if rule.changes:
            await self._sql.run(table.update().where(rows).values(dict(rule.changes)))
        else:
            await self._sql.run(table.delete().where(rows))


class ChannelMoves:
    """Gives every record a channel's new id, apart from messages, which `Messages.move` takes in batches."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def move_all_but_messages(self, workspace: str, former: str, new: str) -> None:
        """Move a channel's rows. It can be repeated."""
        for table in metadata.sorted_tables:
            for move in upkeep_of(table).move:
                rows = [table.c.workspace == workspace, table.c[move.column] == former]
                if move.unique is not None:
                    rows.append(~_is_taken(table, move, workspace, new))
                await self._sql.run(table.update().where(*rows).values({move.column: new}))


def _is_taken(table: sa.Table, move: Move, workspace: str, new: str) -> Condition:
    other = table.alias()
    same = [other.c[name] == table.c[name] for name in move.unique or ()]
    return other.select().where(other.c.workspace == workspace, other.c[move.column] == new, *same).exists()
