"""The full-text index over messages."""

import re
from collections.abc import Collection

import sqlalchemy as sa

from storage.messages import Messages, Said
from storage.sql import Repository, metadata

_FORGET = "INSERT INTO message_index(message_index, rowid, text) VALUES ('delete', old.id, old.text);"
_LEARN = "INSERT INTO message_index(rowid, text) VALUES (new.id, new.text);"
SCHEMA = (
    "CREATE VIRTUAL TABLE message_index USING fts5(text, content=messages, content_rowid=id, tokenize=porter)",
    f"CREATE TRIGGER messages_added AFTER INSERT ON messages BEGIN {_LEARN} END",
    f"CREATE TRIGGER messages_changed AFTER UPDATE OF text ON messages BEGIN {_FORGET} {_LEARN} END",
)
for _statement in SCHEMA:
    sa.event.listen(metadata, "after_create", sa.DDL(_statement))  # type: ignore[no-untyped-call]

_index = sa.table("message_index", sa.column("rowid"), sa.column("rank"), sa.column("text"))


class Search(Repository[Said]):
    record = Said
    table = Messages.table

    async def messages(self, query: str, workspace: str, channels: Collection[str], limit: int) -> list[Said]:
        if not (words := re.findall(r"\w+", query)[:32]):
            return []
        c = self.table.c
        matches = _index.c.text.match(" OR ".join(f'"{word}"' for word in words))
        found = self.table.select().join(_index, _index.c.rowid == c.id)
        found = found.where(matches, c.workspace == workspace, c.channel.in_(list(channels)))
        return await self._select(found.order_by(_index.c.rank).limit(limit))
