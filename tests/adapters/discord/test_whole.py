"""What only shows on Discord, with the core behind the adapter."""

import pytest

from tests.standins.scripted import Stalls, flat
from tests.team import team_on
from tests.worlds.base import until
from tests.worlds.discord import VIEW


@pytest.fixture
async def server(tmp_path):
    async with team_on("discord", tmp_path / "home") as made:
        yield made


async def test_a_private_channel_loses_the_servers_memory_once_a_role_lets_a_guest_in(server):
    world = server.world
    await server.command("remember The launch is codenamed Osprey")
    await server.ask("what is the launch called?", channel="leads")
    assert "Osprey" in server.model.prompt
    clients = world.guild.create_role("clients")
    world.guild.add_member(world.env.create_user("guest"), roles=[clients])
    world.overwrite("leads", clients.id, allow=VIEW)
    await world.env.settle()
    await server.settled()
    server.model.requests.clear()
    await server.ask("what is the launch called?", channel="leads")
    assert server.model.requests and "Osprey" not in flat([request["body"] for request in server.model.requests])


async def test_a_thread_that_is_opened_from_another_is_pointed_to_once(server):
    root = await server.ask("plan the launch")
    await server.slash("delegate check the budget", thread=root.place)
    [opener] = server.posts("delegates:")
    assert [(post.place, post.only_for) for post in server.posts(opener.id)] == [(root.place, "")]
    assert server.world.thinking() == 0


async def test_deleting_a_thread_deletes_its_replies_and_what_was_pinned_from_them(server):
    root = await server.ask("plan the offsite")
    await server.react(await server.say("the venue is codenamed Osprey", to=root))
    await server.command("done the venue is booked", to=root)
    server.world.backend.delete_channel(int(root.place.thread))
    await server.world.env.settle()
    await server.settled()
    assert "Osprey" not in server.file()
    found = (await server.command("search codenamed venue offsite")).text
    assert "plan the offsite" in found and "Osprey" not in found and "booked" not in found


async def test_stop_is_acknowledged_with_a_reaction(server):
    server.model.script = [Stalls("Half")]
    root = await server.world.say("hello", mention=True)
    await until(lambda: server.model.asked)
    assert server.world.reactions(await server.ask("!stop", to=root)) == ["octagonal_sign"]
