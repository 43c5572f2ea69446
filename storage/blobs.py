from storage.sql import Sql


class Blobs:
    def __init__(self, sql: Sql) -> None:
        pass
