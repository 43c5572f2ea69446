"""Keeps the search index in step with what is stored."""

from storage.sql import Sql


class Index:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def entry(self, number: int, workspace: str, owner: str, text: str) -> None:
        """A MEMORY.md entry as it now stands. `owner` is its shelf's. With no text, it leaves the index."""

    async def result(self, thread_id: int, workspace: str, channel: str, text: str) -> None:
        """A thread's title and result. With no text, they leave the index."""
