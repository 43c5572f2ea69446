import pytest
import structlog

from tests.postgres import MISSING, binaries, postgres_server
from tests.team import team_on

structlog.configure(processors=[structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)])


@pytest.fixture(scope="session")
def postgres():
    if not binaries():
        pytest.skip(MISSING)
    with postgres_server("-c fsync=off") as server:
        yield server


@pytest.fixture
def database_url(request):
    """None for SQLite. A test that sets it to "postgres" gets an empty database there."""
    engine = getattr(request, "param", None) or request.config.getoption("engine")
    return request.getfixturevalue("postgres").new_database() if engine == "postgres" else None


def pytest_addoption(parser):
    parser.addoption("--engine", choices=["sqlite", "postgres"], default="sqlite", help="for tests that name none")


def pytest_generate_tests(metafunc):
    """The runner's contract holds on both platforms with SQLite, and on Slack with PostgreSQL too."""
    if "team" not in metafunc.fixturenames:
        return
    cases = {"slack": ("slack", None), "discord": ("discord", None)}
    if metafunc.definition.path.name == "test_threads.py" or metafunc.definition.get_closest_marker("both_databases"):
        cases["slack-postgres"] = "slack", "postgres"
    metafunc.parametrize(("team", "database_url"), cases.values(), ids=list(cases), indirect=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: a `team` test that also runs on PostgreSQL")


def pytest_terminal_summary(terminalreporter):
    if not binaries():
        terminalreporter.write_line(MISSING)


@pytest.fixture
async def team(request, tmp_path, database_url):
    async with team_on(request.param, tmp_path / "home", database_url=database_url) as made:
        yield made


@pytest.fixture
async def slack(tmp_path, database_url):
    """For what the core does the same on any platform, and for what only Slack does."""
    async with team_on("slack", tmp_path / "home", database_url=database_url) as made:
        yield made
