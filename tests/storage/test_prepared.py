import random

import sqlalchemy as sa

from storage.directory import Mark, Marks
from storage.prepared import Prepared

c = Marks.table.c
NAMES = [f"it's {n}?" for n in range(15)]


async def test_a_prepared_statement_gives_what_sqlalchemy_gives_for_lists_of_any_length(db):
    async with db.write() as tx:
        for name in NAMES:
            await tx.marks.put(Mark(name, name[::-1]))
    query = sa.select(sa.func.aggregate_strings(c.value, " | ").label("values")).where(
        c.name.in_(sa.bindparam("wanted", expanding=True)),
        c.name != sa.bindparam("one"),
        c.name.not_in(sa.bindparam("unwanted", expanding=True)),
        c.name.not_in(NAMES[:2]),
    )
    prepared, sql, rng, answers = Prepared(query), db.read._sql, random.Random(1), set()
    for _ in range(150):
        wanted, unwanted = rng.sample(NAMES, rng.randrange(13)), rng.sample(NAMES, rng.randrange(3))
        values = {"wanted": wanted, "one": rng.choice(NAMES), "unwanted": unwanted}
        [row] = await sql.rows(prepared, values)
        assert row["values"] == (await sql.run(query, values)).scalar()
        answers.add(row["values"])
    assert None in answers
    assert len(answers) > 50
