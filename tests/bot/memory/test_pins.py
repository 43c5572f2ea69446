"""Pins, memory commands and profiles, on both platforms."""

import re

import pytest
from pydantic import ValidationError

from bot.settings import Settings
from bot.text.times import day
from tests.team import numbers_in


async def test_a_pin_on_an_old_reply_after_a_restart_is_saved_once_and_confirmed(team):
    root = await team.say("who knows the port?")
    fact = await team.say("staging listens on 6543", root, by="bob")
    await team.tick(days=1)
    await team.restart()
    await team.react(fact)
    await team.react(fact, by="bob")
    [line] = re.findall("(?m)^- .*", team.file())
    link = team.world.platform.link(fact.place, fact.id)
    assert line.startswith(f"- staging listens on 6543 ([bob, {day(team.clock.now() - 86_400)}]({link}))")
    assert team.world.reactions(fact) == ["floppy_disk"]
    await team.ask("which port?", channel="ops")
    assert "listens on 6543" in team.model.prompt


async def test_only_removing_the_last_pin_takes_the_entry_out(team):
    fact = await team.say("staging listens on 6543")
    for by in ("alice", "bob"):
        await team.react(fact, by=by)
    await team.react(fact, add=False)
    assert "6543" in team.file()
    await team.react(fact, by="bob", add=False)
    assert "6543" not in numbers_in(team.file()) and not team.world.reactions(fact)


async def test_the_pin_emoji_is_a_setting(team):
    await team.restart(pin_emoji="🧠")
    fact = await team.say("staging listens on 6543")
    await team.react(fact)
    assert not team.file()
    await team.react(fact, "brain")
    assert "6543" in team.file()


async def test_the_shortcut_remembers_a_message(team):
    await team.world.shortcut(await team.say("staging listens on 6543", by="bob"))
    await team.settled()
    assert "staging listens on 6543 ([bob" in team.file()
    assert team.last.only_for == "alice"


async def test_a_private_channel_keeps_its_own_and_one_with_outsiders_reads_only_its_own(team):
    for channel in ("general", "leads", "vendor"):
        await team.command(f"remember fact-of-{channel}", channel=channel)
    assert "fact-of-leads" in team.file(channel="leads") and "leads" not in team.file()
    for channel, known in (("ops", "general"), ("leads", "general leads"), ("vendor", "vendor")):
        await team.ask("what do you know?", channel=channel)
        assert re.findall(r"fact-of-(\w+)", team.model.prompt) == known.split()
        assert sorted(re.findall(r"fact-of-(\w+)", (await team.slash("memory", channel=channel)).text)) == known.split()
    assert "no such entry" in (await team.command("forget 2")).text


async def test_a_new_entry_rides_along_and_a_forgotten_one_leaves_running_threads(team):
    root = await team.ask("plan the release")
    await team.slash("remember we ship on Thursdays, tell @everyone")
    await team.say("when?", root)
    first, second = team.model.asked
    assert first["system"] == second["system"] and "Thursdays" in team.model.prompt
    await team.press(await team.slash("memory"), "Forget #1")
    await team.say("when again?", root)
    assert "Thursdays" not in team.model.prompt + team.file()
    assert not any(post.pings for post in team.posts())


async def test_a_profile_is_kept_by_hand_and_follows_the_speaker(team):
    for line in ("add prefers tabs", "add likes haiku", "edit 1 prefers spaces", "remove 2"):
        assert (await team.slash(f"profile {line}")).only_for == "alice"
    assert re.findall(r"- ([a-z ]+) \(", team.file(user="alice")) == ["prefers spaces"]
    await team.ask("hello", by="bob")
    assert "prefers spaces" not in team.model.prompt
    await team.ask("hello")
    assert "prefers spaces" in team.model.prompt


async def test_a_profile_entry_from_a_dm_stays_there(team):
    await team.say("!profile add is interviewing elsewhere", channel="dm")
    await team.ask("hello")
    assert "interviewing" not in team.model.prompt
    await team.say("hello", channel="dm")
    assert "interviewing" in team.model.prompt


async def test_nobody_reaches_another_persons_profile(team):
    await team.slash("profile add prefers tabs", by="bob")
    assert "no such entry" in (await team.slash("profile remove #1")).text
    assert "prefers tabs" in team.file(user="bob")


@pytest.mark.parametrize("typed", ["brain", ":brain:", "Brain", "🧠"])
def test_the_pin_emoji_is_understood_however_it_is_typed(typed):
    assert Settings(pin_emoji=typed).pin_emoji == "brain"


@pytest.mark.parametrize("typed", ["", "brain.", "red heart", "📌🧠"])
def test_a_pin_emoji_that_no_reaction_could_have_is_refused(typed):
    with pytest.raises(ValidationError, match="one emoji"):
        Settings(pin_emoji=typed)
