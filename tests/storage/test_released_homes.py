"""What a released Baton stored opens whole, and its work goes on.

In `released/`, commit 4438262 wrote format 0001: an entry, a thread with two files, a handoff and a checkpoint, a daily
schedule, and a turn that was cut off after its first tool call. Commit 8c7ac5e wrote format 0003: all that
`make_format.populate` makes, a muted channel, a daily schedule and a cancelled one.
"""

import time
import zipfile
from pathlib import Path

import psycopg
import pytest

from bot.events import Deletion
from bot.transcript.exchanges import answer_of
from storage.database import open_database
from tests.standins.scripted import Calls, scripted_model
from tests.team import Team
from tests.worlds.base import Said
from tests.worlds.slack import slack_world

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(params=["sqlite home", "sqlite backup", "postgres home", "postgres backup"])
async def url(request, release, tmp_path, baton, postgres):
    """Fills the home, and gives the database's URL if it is PostgreSQL."""
    url = postgres.new_database() if "postgres" in request.param else None
    archive = RELEASED / f"{release}-backup.zip"
    if "backup" in request.param:
        restored = await baton("restore", archive, **({"BATON_DATABASE_URL": url} if url else {}))
        assert "Restored" in restored.stdout, restored.stderr
    elif url:
        with psycopg.connect(url) as connection:
            connection.execute((RELEASED / f"{release}-postgres.sql").read_text(encoding="utf-8"))
    else:
        with zipfile.ZipFile(archive) as backup:
            backup.extractall(tmp_path / "home")
    return url


@pytest.fixture
async def upgraded(url, tmp_path):
    """Baton on that home, with the old thread's root message in Slack."""
    async with open_database(url or tmp_path / "home" / "baton.db") as db:
        thread = await db.read.threads.get(1)
    async with slack_world() as world, scripted_model() as model:
        world.slack.write("Plan the lighthouse migration", ts=thread.thread)
        team = Team(world, model, tmp_path / "home")
        team.settings, team.root = {"database_url": url}, Said(thread.place, thread.thread)
        team.clock.ahead = thread.active + 60 - time.time()
        await team.start()
        yield team
        await team.stop()


@pytest.mark.parametrize("release", ["0001"])
async def test_a_home_of_the_first_release_goes_on_working(upgraded):
    team = upgraded
    await team.settled()
    assert all(text in team.model.prompt for text in ("Who climbs", "tool_result", "6543", "24 prisms", "purple"))
    assert [post.place for post in team.posts("Answer 1.")] == [team.root.place] and not team.model.refused

    await team.command("rollback before-paint", team.root)
    team.model.script = [Calls("read", {"ref": "f1"})]
    await team.ask("What does the lamp weigh?", team.root)
    assert "412 kg" in team.model.prompt and "Next step" in team.model.prompt
    assert "Paint it purple" not in team.model.prompt

    assert "inspect the foghorn" in (await team.slash("schedule")).text
    assert "the staging port is 6543" in team.file()


@pytest.mark.parametrize("release", ["0001"])
async def test_an_answer_of_the_first_release_is_linked_to_its_turn(url, tmp_path):
    async with open_database(url or tmp_path / "home" / "baton.db") as db:
        posts = [message async for message in db.read.dump.records(db.read.messages) if message.author_kind == "baton"]
        turns = await db.read.turns.many([post.from_turn for post in posts])
    answers = [post for post in posts if "Next step" not in post.text]
    assert answers and all(post.text in answer_of(turns[post.from_turn]) for post in answers)


@pytest.mark.parametrize("release", ["0003"])
async def test_a_home_of_the_second_release_goes_on_working(upgraded):
    team = upgraded
    await team.settled()
    assert "the staging port is 6543" in team.file() and "I live in Lisbon" in team.file(user="bob")
    listed = (await team.slash("schedule")).text
    assert "inspect the foghorn" in listed and "paint the tower" not in listed
    assert "paint the tower" in (await team.slash("schedule undo 3")).text

    await team.ask("Which database was it?", team.root)
    await team.say("And which version?", team.root)  # the channel is still muted
    assert "Which database was it?" in team.model.prompt and "And which version?" not in team.model.prompt

    pinned = await team.db.read.entries.get(4)
    assert pinned.origin == "pin" and pinned.author_name == "bob"
    await team.baton.intake.accept(Deletion(pinned.place, pinned.message))
    await team.settled()
    assert "zqpinned" not in team.file()

    team.model.side_calls.clear()
    await team.tick(days=0.1)  # a job that waited for the helper since before the upgrade
    assert team.model.side_calls_for("Observations") and not team.model.refused
