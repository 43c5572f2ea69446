"""A forum is where a Discord server asks for help, and it takes no message outside a post."""

import time

import pytest

from bot.events import Message
from bot.platform import Post
from storage.help_channels import HelpChannel
from storage.places import Place
from tests.team import team_on
from tests.worlds.base import until


@pytest.fixture
async def discord(tmp_path):
    async with team_on("discord", tmp_path / "home") as team:
        yield team


async def test_a_new_post_in_a_help_forum_is_answered(discord):
    world = discord.world
    forum = world.guild.create_forum_channel("help")
    await discord.say("The staging database listens on port 5433", by="bob", channel="ops")
    async with discord.db.write() as tx:
        await tx.help_channels.put(HelpChannel(workspace=world.workspace, channel=str(forum.id), since=0))
    discord.model.script += ["The staging database listens on port 5433 [m1]."]
    # The simulator lets nobody else open a post, so Baton opens one, and the member's event is made by hand.
    place = await world.platform.open_thread(Post(Place(world.workspace, str(forum.id)), "Port?"), again=False)
    question = "Which port does the staging database listen on?"
    await discord.baton.intake.accept(Message(place, place.thread, world.user("carol"), question, time.time()))
    await discord.settled()
    assert [post.place for post in discord.posts("5433")] == [place]


async def test_undo_deletes_a_whole_post_with_its_title(discord):
    forum = discord.world.guild.create_forum_channel("ideas")
    await discord.settled()
    await discord.press(await discord.command(f"post <#{forum.id}> Cards only", channel="dm"), "Post")
    [thread] = await until(lambda: forum.threads)
    assert thread.name == "Cards only"
    await discord.press(discord.posts("Posted")[0], "Undo")
    assert not forum.threads
