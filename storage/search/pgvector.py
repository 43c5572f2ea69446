"""pgvector's part of search: an index that says which embeddings are nearest to another."""

from array import array
from typing import Any

import sqlalchemy as sa

from storage.sql import Sql

_READY = sa.text(
    "SELECT count(*) FROM pg_attribute WHERE attrelid = to_regclass('vectors_nearest') AND atttypmod = :size"
)
# The column is generated, so an edit, an erasure or a restore keeps it right without knowing of it.
_CREATE = """
DO $$ BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('pgvector', 0));
    CREATE EXTENSION IF NOT EXISTS vector;
    IF (SELECT string_to_array(extversion, '.')::int[] >= '{{0,8}}' FROM pg_extension WHERE extname = 'vector') THEN
        CREATE OR REPLACE FUNCTION signed_bytes(bytea) RETURNS int[] IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql
            AS 'SELECT ARRAY(SELECT (get_byte($1, n) # 128) - 128 FROM generate_series(0, length($1) - 1) AS n)';
        ALTER TABLE vectors DROP COLUMN IF EXISTS embedding;  -- it may have another model's size
        ALTER TABLE vectors ADD COLUMN embedding halfvec({size}) GENERATED ALWAYS
            AS (CASE WHEN length(vector) = {size} THEN signed_bytes(vector)::halfvec({size}) END) STORED;
        CREATE INDEX vectors_nearest ON vectors USING hnsw (embedding halfvec_cosine_ops);
    END IF;
EXCEPTION WHEN feature_not_supported OR undefined_file OR undefined_object OR insufficient_privilege
    OR program_limit_exceeded THEN
    NULL;  -- not installed, not ours to use, or too many dimensions
END $$
"""
# Run before the scan and for this statement alone: the index goes on past neighbours that are out of scope.
_KEEP_LOOKING = sa.text(
    "(SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true)"
    " || set_config('hnsw.ef_search', '200', true)) <> ''"
)
_embedding = sa.literal_column("vectors.embedding", sa.Text)


async def set_up(sql: Sql, size: int) -> bool:
    """Index embeddings of this many bytes, and say whether the server could."""
    if not (await sql.run(_READY, {"size": size})).scalar():
        await sql.run(sa.text(_CREATE.format(size=size)))
    return bool((await sql.run(_READY, {"size": size})).scalar())


async def nearest_rows(sql: Sql, among: sa.Select[Any], vector: bytes, limit: int) -> list[sa.Row[Any]]:
    """The rows of a query on `vectors` that are nearest to a vector."""
    wanted = sa.text("CAST(:vector AS halfvec)").bindparams(vector=str(array("b", vector).tolist()))
    distance = _embedding.op("<=>", return_type=sa.Double)(wanted)
    among = among.where(_embedding.is_not(None)).limit(limit)
    rows = (await sql.run(among.where(_KEEP_LOOKING).order_by(distance))).all()
    if len(rows) < limit:  # the index gives up on a scope that is a sliver of history; "+ 0" passes it over
        rows = (await sql.run(among.order_by(distance + 0))).all()
    return list(rows)
