"""Bulk reads for insights."""

from storage.sql import Sql


class Analysis:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql
