import pytest
import structlog

from tests.team import team_on

structlog.configure(processors=[structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)])


@pytest.fixture(params=["slack", "discord"])
async def team(request, tmp_path):
    async with team_on(request.param, tmp_path / "home") as made:
        yield made


@pytest.fixture
async def slack(tmp_path):
    """For what the core does the same on any platform, and for what only Slack does."""
    async with team_on("slack", tmp_path / "home") as made:
        yield made
