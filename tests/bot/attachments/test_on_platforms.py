"""Files, on each platform."""

from bot.platform import Refused
from bot.tools.tool import Tool, strings
from tests.standins.scripted import Calls


async def export(team):
    async def run(ctx, arguments):
        async with ctx.job.commit(last=False) as commit:
            await commit.post_file(ctx.thread.place, "out.csv", b"a,b\n", "text/csv", "The table")
        return "Posted."

    team.tools = [Tool("export", "Export.", strings(), run)]
    await team.restart()
    root = await team.ask("hello")
    team.model.script = [Calls("export", {})]
    await team.ask("export it", root)


async def test_an_attached_file_reaches_the_model(team):
    await team.ask("what failed?", files={"app.log": b"ERROR disk db-3 is full\n"})
    assert "disk db-3 is full" in team.model.prompt and not team.posts("📎")


async def test_a_file_is_posted_once_and_not_kept(team):
    await export(team)
    await team.restart()
    await team.settled()
    assert [upload[1:] for upload in team.world.uploads()] == [("out.csv", b"a,b\n")]
    assert await team.db.read.blobs.get(1) is None


async def test_a_refused_upload_becomes_a_notice(team, monkeypatch):
    async def refuse(*arguments):
        raise Refused("missing permission")

    monkeypatch.setattr(type(team.world.platform), "upload", refuse)
    await export(team)
    assert len(team.posts("could not upload out.csv")) == 1
