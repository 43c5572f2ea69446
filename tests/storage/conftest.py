import pytest

from storage.database import open_database


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else tmp_path / "baton.db"


@pytest.fixture
async def db(database):
    async with open_database(database) as opened:
        yield opened
