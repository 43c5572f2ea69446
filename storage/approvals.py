from storage.sql import Sql


class Approvals:
    def __init__(self, sql: Sql) -> None:
        pass
