"""Experiments, and the threads assigned to their arms."""

from storage.sql import Sql


class Experiments:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql
