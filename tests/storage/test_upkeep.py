"""No table is forgotten when a person is erased, a channel moves or old rows are pruned."""

import pytest

from storage.lapsing import Stop
from storage.places import Channel, Person, Place
from storage.sql import metadata
from storage.upkeep import upkeep_of

TABLES = metadata.sorted_tables
PERSON_COLUMNS = {"person", "author", "added_by", "actor", "approver", "partner", "sender", "recipient"}
# Each says beside its table why its channel stays, or who moves it.
MOVED_OTHERWISE = {"inbox", "outbox", "postponed", "messages", "model_choices", "backfill_progress", "recent_reactions"}
MOVED_OTHERWISE |= {"memberships", "member_lists"}


@pytest.mark.parametrize("table", TABLES, ids=str)
def test_each_table_declares_what_its_columns_call_for(table):
    upkeep, columns = upkeep_of(table), set(table.c.keys())
    erased = " ".join(str(rule.rows(table, Person("W", "P", ""))) for rule in upkeep.erase)
    assert not [name for name in columns & PERSON_COLUMNS if f"{table.name}.{name} =" not in erased]
    assert ("channel" in columns and table.name not in MOVED_OTHERWISE) == bool(upkeep.move)
    assert ("until" in columns) == upkeep.lapses
    parents = {parent.column for parent in upkeep.belongs_to}
    assert columns & {"thread_id", "turn_id"} <= parents or table.name == "assignments"  # an experiment outlasts them


async def test_a_channels_state_moves_with_it_and_goes_with_a_dms_owner(db):
    async with db.write() as tx:
        await tx.channel_states.change(Place("W", "old"), is_muted=True)
        await tx.channel_states.change(Place("W", "old"), was_greeted=True)
        await tx.channel_moves.move_all_but_messages("W", "old", "new")
        await tx.channels.put(Channel("W", "dm", partner="bob"))
        await tx.channel_states.change(Place("W", "dm"), knows_memory_is_full=True)
    async with db.write() as tx:
        await tx.erasure.drop_mentions(await tx.erasure.mentions(Person("W", "bob", "")))
    moved = await db.read.channel_states.of(Place("W", "new"))
    assert moved.is_muted and moved.was_greeted
    assert not (await db.read.channel_states.of(Place("W", "dm"))).knows_memory_is_full


async def test_only_what_has_lapsed_is_pruned(db):
    async with db.write() as tx:
        await tx.stops.put(Stop(1, until=10))
        await tx.stops.put(Stop(2, until=30))
        await tx.expiry.prune_lapsed(20)
    assert await db.read.stops.among([1, 2], now=0) == [2]
