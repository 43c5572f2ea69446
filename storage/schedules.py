from storage.sql import Sql


class Schedules:
    def __init__(self, sql: Sql) -> None:
        pass
