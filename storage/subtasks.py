from storage.sql import Sql


class Subtasks:
    def __init__(self, sql: Sql) -> None:
        pass
