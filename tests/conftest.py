import pytest

from tests.team import team_on


@pytest.fixture(params=["slack", "discord"])
async def team(request, tmp_path):
    async with team_on(request.param, tmp_path / "home") as made:
        yield made


@pytest.fixture
async def slack(tmp_path):
    """For what the core does the same on any platform, and for what only Slack does."""
    async with team_on("slack", tmp_path / "home") as made:
        yield made
