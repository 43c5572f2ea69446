import pytest

from tests.team import team_on


@pytest.fixture
async def discord(tmp_path, database_url):
    """For what only Discord does."""
    async with team_on("discord", tmp_path / "home", database_url=database_url) as made:
        yield made
