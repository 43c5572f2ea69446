"""What each kind of place may read: DMs, channels that Baton has lost, local models, and Discord's odd channels."""

import sqlite3
from contextlib import closing

import discord as sdk
import pytest

from storage.database import open_database
from storage.places import Channel, Place, Visibility
from tests.standins.scripted import Calls
from tests.storage.dumps import DUMPS, load
from tests.worlds.discord import VIEW

HISTORY = sdk.Permissions(read_message_history=True).value
CONNECT = sdk.Permissions(connect=True).value
SEARCH = Calls("search_history", {"query": "lease"})
ONE_MESSAGE = """
INSERT INTO messages
(workspace, channel, thread, message, author, author_name, text, voice, withheld, files, time)
VALUES ('W', ?, '', '1', 'U1', 'Ann', 'hello', 'person', '', '[]', 1)
"""
OPEN_BY_IMPORT = "INSERT INTO marks VALUES ('imported open W exported', '1')"


def directory_of(team):
    return team.baton.commands.access.directory


async def prompt_for(team, *script, **where):
    team.model.script = list(script)
    await team.ask("when is notice on the lease due?", **where)
    return team.model.prompt


async def slack_event(slack, **event):
    await slack.world.deliver([slack.world.slack.wrap(event)])
    await slack.settled()


async def leave_leads(team):
    if team.world.platform.name == "slack":
        team.world.slack.members["CPRIV"] = ["UBOT"]
        await slack_event(team, type="member_left_channel", user="UALICE", channel="CPRIV")
    else:
        team.world.overwrite("leads", team.world.actor("alice").id, deny=VIEW)
        await team.world.env.settle()
        await team.settled()


async def test_a_dm_reads_its_persons_private_channels_until_they_leave(team):
    await team.say("notice on the lease is due on the 29th", channel="leads")
    await team.command("remember the landlord is Harrowby", channel="leads")
    for place in ({"by": "bob", "channel": "dm"}, {"channel": "general"}):
        prompt = await prompt_for(team, SEARCH, **place)
        assert "29th" not in prompt and "Harrowby" not in prompt and "#leads" not in prompt
    prompt = await prompt_for(team, SEARCH, "On the 29th.", channel="dm")
    assert "29th" in prompt and "Harrowby" in prompt
    await team.command("remember the lease ends in Thermidor", channel="dm")
    await leave_leads(team)
    prompt = await prompt_for(team, channel="dm")
    assert "29th" not in prompt and "Harrowby" not in prompt and "#leads" not in prompt
    assert "Thermidor" in prompt and "Thermidor" not in await prompt_for(team, SEARCH, by="bob")


async def test_a_dm_cannot_change_a_private_channels_memory(slack):
    await slack.command("remember the landlord is Harrowby", channel="leads")
    await slack.command("memory edit 1 the landlord is suing us", channel="dm")
    assert "Harrowby" in slack.file(channel="leads")


async def test_a_group_dm_reads_nobodys_private_channels(slack):
    standin = slack.world.slack
    standin.channels["GPAIR"] = {"name": "mpdm-pair", "is_mpim": True, "is_private": True}
    standin.members["GPAIR"] = ["UALICE", "UBOT"]
    await slack.say("notice on the lease is due on the 29th", channel="leads")
    slack.model.script = [SEARCH]
    await slack.world.deliver(standin.write("when is notice on the lease due?", channel="GPAIR"))
    await slack.settled()
    assert slack.model.asked and "29th" not in slack.model.prompt


@pytest.mark.parametrize("fault", [[], [503] * 100])
async def test_whoever_left_or_joined_during_a_gap_is_noticed(slack, fault):
    standin = slack.world.slack
    await slack.say("notice on the lease is due on the 29th", channel="leads")
    assert "29th" in await prompt_for(slack, channel="dm")
    await slack.stop()
    standin.members["CPRIV"] = ["UBOB", "UBOT"]
    standin.faults["conversations.members"] = list(fault)
    await slack.restart()
    assert "29th" not in await prompt_for(slack, SEARCH, channel="dm")
    assert ("29th" in await prompt_for(slack, SEARCH, by="bob", channel="dm")) == (not fault)


async def test_a_dm_reads_a_private_thread_only_while_its_person_is_in_it(discord):
    world = discord.world
    thread = world.backend.create_thread(int(world.channel("general")), "side", world.backend.bot_user.id, type=12)
    thread.thread_members[world.actor("alice").id] = world.backend.now_iso()
    place = Place(world.workspace, str(thread.id), str(thread.id))
    await world.say("notice on the lease is due on the 29th", thread=place)
    await discord.settled()
    assert "29th" in await prompt_for(discord, SEARCH, channel="dm")
    assert "29th" not in await prompt_for(discord, SEARCH, by="bob", channel="dm")
    del thread.thread_members[world.actor("alice").id]
    assert "29th" not in await prompt_for(discord, SEARCH, channel="dm")


async def test_a_channel_that_baton_was_removed_from_shares_nothing_until_it_is_back(slack):
    standin = slack.world.slack
    await slack.say("notice on the lease is due on the 29th", channel="ops")
    await slack.command("remember the landlord is Harrowby", channel="ops")
    standin.channels["C2"]["is_member"] = False
    await slack_event(slack, type="member_left_channel", user="UBOT", channel="C2")
    await slack.restart()
    for place in ("general", "dm"):
        prompt = await prompt_for(slack, SEARCH, channel=place)
        assert "29th" not in prompt and "Harrowby" not in prompt
    standin.channels["C2"]["is_member"] = True
    await slack_event(slack, type="member_joined_channel", user="UBOT", channel="C2")
    prompt = await prompt_for(slack, SEARCH)
    assert "29th" in prompt and "Harrowby" in prompt


async def test_an_imported_channel_that_baton_never_joined_stays_readable(slack):
    slack.world.slack.channels["COLD"] = {"name": "old", "is_channel": True, "is_member": False}
    async with slack.db.write() as tx:
        await tx.channels.put(Channel("T1", "COLD", "old", Visibility.OPEN))
    await slack.restart()
    [old] = [channel for channel in await directory_of(slack).channels("T1") if channel.id == "COLD"]
    assert not old.is_heard and not old.is_lost and old.visibility is Visibility.OPEN


async def test_where_members_may_not_read_the_history_only_the_current_thread_is_used(discord):
    world = discord.world
    world.overwrite("ops", world.guild.id, deny=HISTORY)
    world.overwrite("ops", world.backend.bot_user.id, allow=HISTORY)
    await world.env.settle()
    await discord.say("notice on the lease is due on the 29th", channel="ops")
    root = await discord.ask("the lease is with Harrowby", channel="ops")
    await discord.command("done we pay Harrowby", to=root)
    prompt = await prompt_for(discord, Calls(*SEARCH.calls[0], ("read", {"ref": "m1"})), by="bob", channel="ops")
    assert "29th" not in prompt and "Harrowby" not in prompt
    for line in ("search lease", "threads", "catchup"):
        reply = await discord.command(line, by="bob", channel="ops")
        assert "29th" not in reply.text and "Harrowby" not in reply.text
    assert "29th" not in await prompt_for(discord, SEARCH, by="bob", channel="dm")
    assert "the lease is with Harrowby" in await prompt_for(discord, to=root)


@pytest.mark.parametrize("kind", ["open voice", "locked voice", "age-restricted"])
async def test_a_channel_that_all_can_see_and_not_all_can_enter_is_private(discord, kind):
    world = discord.world
    if kind == "age-restricted":
        channel = world.guild.create_text_channel("room")
        await world.env.settle()
        world.platform.client.get_channel(channel.id).nsfw = True  # simcord has no such flag
    else:
        channel = world.guild.create_voice_channel("room")
        world.overwrite("room", world.guild.id, **{"deny" if kind == "locked voice" else "allow": CONNECT})
    await world.env.settle()
    judged = await world.platform.channel(world.workspace, str(channel.id))
    assert (judged.visibility is Visibility.OPEN) == judged.is_public == (kind == "open voice")
    readable = await world.platform.readable_by(world.workspace, world.user("bob"), [judged])
    assert bool(readable) == (kind == "open voice")


async def test_people_can_be_asked_about_reading_and_posting(team):
    world = team.world
    directory = directory_of(team)
    leads, ops = Place(world.workspace, world.channel("leads")), Place(world.workspace, world.channel("ops"))
    alice, bob = world.user("alice"), world.user("bob")
    assert await directory.can_post(leads, alice) and await directory.can_post(ops, bob)
    assert not await directory.can_read(leads.workspace, leads.channel, bob) and not await directory.can_post(
        leads, bob
    )
    if world.platform.name == "slack":
        world.slack.channels["C2"]["properties"] = {"posting_restricted_to": {"type": ["admin"]}}
    else:
        world.overwrite("ops", world.actor("bob").id, deny=sdk.Permissions(send_messages=True).value)
        await world.env.settle()
    assert await directory.can_post(ops, alice) and not await directory.can_post(ops, bob)
    assert await directory.can_read(ops.workspace, ops.channel, bob)


@pytest.mark.parametrize("change", ["is_restricted", "deleted"])
@pytest.mark.parametrize("is_heard", [True, False])
async def test_features_are_told_when_someone_is_no_longer_a_member(slack, change, is_heard):
    told = []

    async def listener(tx, workspace, user_id, now):
        told.append(user_id)

    await slack.ask("hello", by="bob", channel="dm")
    directory = directory_of(slack)
    await directory.settled()
    directory.on_no_longer_member.append(listener)
    slack.world.slack.users["UBOB"][change] = True
    if is_heard:
        await slack_event(slack, type="user_change", user=slack.world.slack.user("UBOB"))
    else:
        directory.fell_behind("T1")
        await directory.settled()
    assert told == ["UBOB"]
    assert (await directory.reader("T1", "UBOB")).visibility is Visibility.EXTERNAL


async def test_a_channels_tools_off_adds_to_the_general_list(slack):
    await slack.restart(tools_off=["schedule"], channels={"C2": {"tools_off": ["files"]}})
    assert "switched off" in (await slack.command("schedule in 1 hour: tea", channel="ops")).text


async def test_after_a_gap_a_dm_waits_only_for_its_own_among_many_private_channels(slack):
    standin = slack.world.slack
    for n in range(30):
        standin.channels[f"CP{n}"] = {"name": f"secret{n}", "is_channel": True, "is_private": True}
        standin.members[f"CP{n}"] = ["UBOB", "UBOT"]
    await slack.say("notice on the lease is due on the 29th", channel="leads")
    await slack.restart()
    await directory_of(slack).settled()
    await slack.ask("hello", channel="dm")
    directory_of(slack)._members.distrust("T1")
    standin.calls.clear()
    assert "29th" in await prompt_for(slack, channel="dm")
    assert [call["channel"] for call in standin.called("conversations.members")] == ["CPRIV"]


async def test_an_upgrade_tells_the_channels_that_were_heard_from_those_that_were_imported(tmp_path):
    [dump] = [dump for dump in DUMPS if dump.stem == "0003"]
    database = load(dump, tmp_path)
    with closing(sqlite3.connect(database)) as old, old:
        for name in ("heard", "exported", "import-1", "silent"):
            old.execute("INSERT INTO channels VALUES ('W', ?, ?, '', 'open', '')", [name, name])
            if name != "silent":
                old.execute(ONE_MESSAGE, [name])
        old.execute(OPEN_BY_IMPORT)
    async with open_database(database) as db:
        assert [channel.id for channel in await db.read.channels.of("W") if channel.was_heard] == ["heard"]
