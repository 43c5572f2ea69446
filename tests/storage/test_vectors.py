"""Storing and finding vectors: with several writers, with pgvector, and with the index in memory."""

import asyncio
import math
import random
from array import array
from dataclasses import replace

import pytest
import sqlalchemy as sa

from storage.conversation.messages import StoredMessage
from storage.index.scope import AuthorFilter, Period, SearchScope
from storage.index.vectors import TextKind
from storage.search import sign_index
from storage.search.vectors import PieceVector

on_postgres = pytest.mark.parametrize("database", ["postgres"], indirect=True)
OPS = SearchScope("T", frozenset({"ops"}))
SIZE = 8
MODEL = 7


def said(number, channel="ops", by="ana"):
    return StoredMessage("T", channel, "", str(number), by, by, f"text {number}", number)


def vector(*values):
    return array("b", values).tobytes().ljust(SIZE, b"\0")


async def store(db, *messages):
    async with db.write() as tx:
        return await tx.messages.add_many(list(messages))


async def keep(db, pairs):
    pieces = [PieceVector(kind="message", number=one.id, shape=one.id, model=MODEL, vector=it) for one, it in pairs]
    async with db.write() as tx:
        await tx.vectors.keep(pieces)


async def index(db, size=SIZE):
    async with db.write() as tx:
        return await tx.vectors.set_up_pgvector(size)


async def execute(db, statement):
    async with db.write() as tx:
        return await tx.marks._sql.run(sa.text(statement))


@pytest.fixture
async def pgvector(db):
    if not (await execute(db, "SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'")).scalar():
        pytest.skip("this PostgreSQL server has no pgvector")


async def test_no_vector_outlives_its_text_and_work_on_an_old_wording_is_void(db):
    one, two = await store(db, said(1), said(2))
    handed_out = await db.read.index_queue.latest(TextKind.MESSAGE, 10)
    assert [queued.number for queued in handed_out] == [two.id, one.id]
    async with db.write() as tx:
        await tx.messages.save(replace(one, text="edited"))
        assert await tx.index_queue.finish(handed_out) == {two.id}
    await keep(db, [(two, vector(1))])
    async with db.write() as tx:
        await tx.messages.save(replace(two, text=""))
    assert await db.read.vectors.of(TextKind.MESSAGE, [one.id, two.id], MODEL) == []
    assert [queued.number for queued in await db.read.index_queue.latest(TextKind.MESSAGE, 10)] == [one.id]


async def test_the_index_in_memory_filters_before_it_cuts(db, monkeypatch):
    monkeypatch.setattr(sign_index, "BLOCK", 16)
    messages = await store(db, said(0, by="bo"), *(said(n, "leads" if n % 2 else "ops") for n in range(1, 100)))
    await keep(db, [(one, vector(9, 9, 9) if one.time else vector(-9)) for one in messages])
    signs = sign_index.SignIndex()
    while rows := await db.read.vectors.after(signs.last, MODEL, 10):
        signs.add(rows)

    async def nearest(**changes):
        pieces = await db.read.vectors.many(signs.nearest(replace(OPS, **changes), vector(9, 9, 9), 3))
        return {piece.number for piece in pieces.values()}

    first = {messages[0].id}
    assert len(await nearest()) == 3 and await nearest() <= {one.id for one in messages[2::2]}
    assert await nearest(author=AuthorFilter(frozenset(), frozenset({"bo"}))) == first
    assert await nearest(period=Period(end=1)) == first
    assert await nearest(not_by=frozenset({"ana"})) == first
    assert await nearest(not_shaped=frozenset(one.id for one in messages[1:])) == first
    assert await nearest(workspace="other") == set()


@on_postgres
async def test_batches_that_overlap_claim_each_message_once(db):
    added = await asyncio.gather(*(store(db, *map(said, range(size))) for size in (40, 50, 60)))
    assert sorted(int(one.platform_id) for batch in added for one in batch) == list(range(60))


@on_postgres
async def test_a_role_that_may_not_create_the_extension_goes_on_without(db):
    await execute(db, "CREATE ROLE modest")
    async with db.write() as tx:
        await tx.marks._sql.run(sa.text("GRANT ALL ON marks TO modest; SET LOCAL ROLE modest"))
        assert not await tx.vectors.set_up_pgvector(SIZE)
        assert not await tx.marks.get("the transaction lives")


@on_postgres
async def test_the_nearest_are_in_scope_and_follow_edits(db, pgvector):
    old, other, opposite, bos = await store(db, said(1), said(2, "leads"), said(3), said(4, by="bo"))
    await keep(db, [(old, vector(100, -50)), (other, vector(100, -50))])
    assert await index(db, size=3)  # an earlier model's
    assert await asyncio.gather(index(db), index(db)) == [True, True]
    await keep(db, [(opposite, vector(-100, 50)), (bos, vector(50, 50))])

    async def nearest(scope):
        return [piece.number for piece in await db.read.vectors.nearest(scope, vector(100, -50), MODEL, 5)]

    assert await nearest(OPS) == [old.id, bos.id, opposite.id]
    assert await nearest(replace(OPS, author=AuthorFilter(frozenset({"bo"}), frozenset()))) == [bos.id]
    assert await nearest(replace(OPS, period=Period(3))) == [bos.id, opposite.id]
    assert await nearest(replace(OPS, not_by=frozenset({"bo"}), not_shaped=frozenset({old.id}))) == [opposite.id]
    async with db.write() as tx:
        await tx.messages.save(replace(old, text="edited"))
        await tx.messages.remove(bos.id)
    assert await nearest(OPS) == [opposite.id]


@on_postgres
async def test_the_index_looks_past_a_crowd_that_is_nearer_and_out_of_scope(db, pgvector):
    assert await index(db)
    noise = random.Random(1)
    directions = ([noise.gauss() for _ in range(SIZE)] for _ in range(800))
    ranked = sorted(([round(100 * x / math.hypot(*each)) for x in each] for each in directions), reverse=True)
    messages = await store(db, *(said(n, "leads" if n < 400 else "ops") for n in range(800)))
    await keep(db, noise.sample([(one, vector(*each)) for one, each in zip(messages, ranked, strict=True)], 800))
    async with db.write() as tx:
        await tx.marks._sql.run(sa.text("SET LOCAL enable_sort = off"))  # as with a long history
        found = {piece.number for piece in await tx.vectors.nearest(OPS, vector(100), MODEL, 10)}
        assert len(found) == 10 and found <= {one.id for one in messages[400:440]}
        scans = "SELECT pg_stat_get_xact_numscans('vectors_nearest'::regclass)"
        assert (await tx.marks._sql.run(sa.text(scans))).scalar() == 1
