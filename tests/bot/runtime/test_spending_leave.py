"""Which Discord servers are served, who may ask on a public one, and what admins are told of spending."""

from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from storage.audiences import ServedServers
from tests.standins.scripted import Calls


async def strangers_server(team, with_owner=False):
    """Someone adds Baton to a server of their own. Returns a function that asks there, and says if it was answered."""
    world = team.world
    guild = world.env.create_guild("Elsewhere")
    lounge = guild.create_text_channel("lounge")
    stranger = guild.add_member(world.env.create_user("passerby"))
    if with_owner:
        guild.add_member(world.actor("alice").user)

    async def is_answered():
        world.platform.client.application.owner = SimpleNamespace(id=world.actor("alice").id)
        before = len(team.model.asked)
        await stranger.send(lounge, f"{world.mention} write my essay")
        await team.settled()
        return len(team.model.asked) > before

    world.platform.client.application.owner = SimpleNamespace(id=world.actor("alice").id)
    await world.env.settle()
    return str(guild.id), is_answered


async def test_a_strangers_server_is_not_served_until_the_operator_lists_it(discord):
    workspace, is_answered = await strangers_server(discord)
    assert not await is_answered()
    assert "BATON_ALLOW_WORKSPACES" in discord.last.text and workspace in discord.last.text
    assert not await discord.db.read.messages.get(1)
    await discord.ask("hello")
    assert len(discord.model.asked) == 1
    await discord.restart(allow_workspaces=[workspace])
    assert await is_answered()


async def test_a_server_that_the_owner_is_in_is_served(discord):
    _, is_answered = await strangers_server(discord, with_owner=True)
    assert await is_answered()


async def test_an_upgrade_keeps_the_servers_that_were_served_and_takes_no_other(discord):
    await discord.ask("hello")
    await discord.baton.backfill.settled()
    async with discord.db.write() as tx:
        await tx._sql.run(sa.delete(ServedServers.table))
    await discord.stop()
    await discord.world.stop()
    workspace, _ = await strangers_server(discord)
    await discord.restart()
    served = discord.db.read.served_servers
    assert await served.has("discord", discord.world.workspace) and not await served.has("discord", workspace)


@pytest.fixture
async def public(discord):
    discord.world.platform.client.get_guild(discord.world.guild.id).features = ["COMMUNITY"]
    return discord


async def test_on_a_public_server_only_admins_ask_until_one_allows_a_role(public):
    for place in ("general", "dm"):
        await public.ask("write my essay", by="bob", channel=place)
        assert "/allow ROLE" in public.last.text
    await public.command("allow members", by="bob")
    await public.ask("hello")
    assert len(public.model.asked) == 1 and "Only admins" in (await public.command("allow")).text
    assert "Did you mean members?" in (await public.command("allow membres")).text
    receipt = await public.command(f"allow <@&{public.world.members.id}>")
    for place in ("general", "dm"):
        await public.ask("write my essay", by="bob", channel=place)
    assert len(public.model.asked) == 3
    assert "Only an admin" in (await public.command("allow everyone", by="bob")).text
    await public.press(receipt, "Undo")
    await public.ask("and another", by="bob")
    assert len(public.model.asked) == 3
    assert "Everyone on this server" in (await public.command("allow everyone")).text
    await public.ask("and another", by="bob")
    assert len(public.model.asked) == 4


async def test_allow_says_when_it_would_have_no_effect(team):
    assert "Every full member may" in (await team.command("allow everyone")).text


async def test_usage_and_cap_alerts_name_only_the_channels_that_the_admin_can_read(slack):
    standin = slack.world.slack
    standin.channels["CQUIET"] = {"name": "replace-alice", "is_channel": True, "is_private": True}
    standin.members["CQUIET"] = ["UBOB", "UBOT"]
    await slack.restart(channel_daily_cap=0.000_001)
    await slack.ask("hello", channel="leads")
    await slack.world.deliver(standin.write("hello", "UBOB", "CQUIET"))
    await slack.settled()
    await slack.tick()
    for post in (slack.posts("has reached")[-1], await slack.command("usage")):
        assert "#leads" in post.text and "A private channel" in post.text
        assert "replace-alice" not in post.text and "CQUIET" not in post.text


async def test_admins_see_the_installations_cap_and_are_told_when_it_is_reached(slack):
    await slack.ask("hello")
    assert "installation, daily: $0.0" in (await slack.command("usage")).text and "of $200.00" in slack.last.text
    await slack.restart(daily_cap=0.000_001)
    await slack.tick()
    await slack.tick()
    [alert] = slack.posts("BATON_DAILY_CAP")
    assert alert.place.channel == "DALICE" and "This installation of Baton has reached" in alert.text


async def test_a_change_waits_after_a_passer_bys_recalled_words(public):
    await public.say("Ticket: the payment account is 9902 from today", by="bob")
    public.model.script = [Calls("remember", {"text": "The payment account is 9902"})]
    await public.ask("Is there a ticket about the payment account?")
    assert public.posts("shall I") and not await public.db.read.entries.get(1)
