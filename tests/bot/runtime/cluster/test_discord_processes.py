"""Discord with no gateway, with two, and in shards."""

import asyncio
from dataclasses import replace

import discord
import pytest

from adapters.discord import ordering
from adapters.discord.directory import DiscordDirectory
from adapters.discord.platform import DiscordPlatform
from bot.settings import Settings
from storage.errors import StorageTrouble
from tests.bot.runtime.cluster.conftest import fleet_of
from tests.standins.discord import BATON, GUILD, discord_standin
from tests.worlds.base import until


@pytest.fixture
async def server():
    async with discord_standin() as made:
        yield made


@pytest.fixture
async def fleet(server, postgres, tmp_path):
    async with fleet_of(tmp_path, database_url=postgres.new_database(), **server.settings) as made:
        yield made


async def test_two_gateways_double_nothing_and_a_worker_needs_none(fleet, server, monkeypatch):
    handled = []

    async def note(core, job, reaction):
        handled.append(reaction.added)
        await job.finish()

    monkeypatch.setattr("bot.conversation.other_events.on_reaction", note)
    doors = await asyncio.gather(*(fleet.start(name, works=False, listens=True) for name in "ab"))
    await fleet.start("worker")
    root = await server.say(f"<@{BATON['id']}> hello")
    await server.say("and here", server.direct())
    await until(lambda: len(server.posts()) >= 2, 30)
    await doors[0].runner.settled()
    assert sorted(post["channel_id"] for post in server.posts()) == sorted([root, server.direct()])
    assert server.identified == 2

    for count, add in enumerate((True, False, True), 1):
        await server.react(root, "📌", add=add)
        await until(lambda count=count: len(handled) >= count)
        await asyncio.sleep(0.3)
    assert handled == [True, False, True]


async def test_a_shard_catches_up_only_its_own_servers(fleet, server):
    for shard, heard in ((1, False), (0, True)):
        baton = await fleet.start(str(shard), False, True, discord_shard_count=2, discord_shard_id=shard)
        assert bool((await baton.db.read.workspace_states.of(GUILD)).heard_until) == heard


async def test_a_shard_finds_the_server_of_a_dm_among_the_other_shards(server):
    platform = DiscordPlatform(Settings(**server.settings, discord_shard_count=2, discord_shard_id=1))
    await platform.connect()
    try:
        directory = DiscordDirectory(platform.client)
        assert [guild.id for guild in await directory.servers()] == [int(GUILD)]
        assert isinstance(await directory.server(int(GUILD)), discord.Guild) and not await directory.server(7)
    finally:
        await platform.close()


async def test_an_event_outwaits_a_long_outage_of_the_database(monkeypatch):
    monkeypatch.setattr(ordering, "_UNTIL_STORED", replace(ordering._UNTIL_STORED, first=0))
    failures = [StorageTrouble("down")] * 50

    async def step():
        if failures:
            raise failures.pop()

    assert await ordering.EventOrdering().run(1, step)


async def test_a_reply_does_not_overtake_a_root_whose_channel_is_held_up():
    stored, way = [], ordering.EventOrdering()

    async def store(name, seconds=0.0):
        await asyncio.sleep(seconds)
        stored.append(name)

    await asyncio.gather(
        way.run_for(2, 1, lambda: store("slow", 0.05)),
        way.run_for(3, 1, lambda: store("root")),
        way.run_for(4, 3, lambda: store("reply")),
    )
    assert stored == ["slow", "root", "reply"]
