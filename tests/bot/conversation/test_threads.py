"""Talking to Baton, on both platforms."""

import re

import pytest

from tests.standins.scripted import Calls, Stalls, flat
from tests.team import numbers_in
from tests.worlds.base import until


async def test_a_mention_is_answered_once_in_its_thread_and_a_follow_up_needs_none(team):
    root = await team.ask("the mascot is a walrus")
    await team.say("and its name?", root)
    assert [(post.text, post.place) for post in team.posts()] == [("Answer 1.", root.place), ("Answer 2.", root.place)]
    assert "walrus" in team.model.prompt


async def test_threads_share_no_context(team):
    first = await team.ask("plan the offsite")
    await team.say("the mascot is a walrus", first)
    await team.ask("review my patch")
    assert "walrus" not in team.model.prompt


async def test_a_dm_is_one_rolling_thread_answered_inline(team):
    await team.say("my desk is by the window", channel="dm")
    await team.say("where do I sit?", channel="dm")
    assert [post.place.thread for post in team.posts()] == ["", ""]
    assert "by the window" in team.model.prompt


async def test_chatter_outside_its_threads_and_other_bots_commands_get_no_answer(team):
    await team.say("lunch anyone?")
    await team.say("!help")
    assert not team.posts()


async def test_messages_that_wait_during_an_answer_are_answered_in_one_turn(team):
    team.model.script = [slow := Stalls("Thinking", " done.")]
    root = await team.world.say("one", mention=True)
    await until(lambda: team.model.asked)
    for text, by in (("two", "alice"), ("three", "bob"), ("four", "alice")):
        await team.world.say(text, by=by, thread=root.place, mention=True)
    slow.go.set()
    await team.settled()
    waited = re.findall(r'author=\\"(\w+)\\"[^>]*>(\w+)', flat(team.model.asked[-1]["messages"][-1]))
    assert waited == [("alice", "two"), ("bob", "three"), ("alice", "four")]
    assert len(team.model.asked) == len(team.posts()) == 2


async def test_called_into_an_alerts_thread_it_reads_what_came_before(team):
    await team.stop()
    await team.world.restart()
    alert = await team.world.say("disk 97% on db-3", by="alerts")
    await team.world.say("again?", by="bob", thread=alert.place)
    await team.world.say("it is the WAL", thread=alert.place)
    await team.start()
    await team.ask("what now?", alert, by="bob")
    assert re.search("disk 97% on db-3.*again.*it is the WAL.*what now", team.model.prompt)


async def test_an_aside_is_recorded_and_not_answered(team):
    root = await team.ask("plan the offsite")
    await team.say(f"<@{team.world.user('bob')}> can you book the boat?", root)
    assert len(team.posts()) == 1
    await team.ask("what is left?", root)
    assert "@bob can you book the boat?" in team.model.prompt


async def test_with_two_people_only_the_askers_next_message_counts(team):
    root = await team.ask("plan the offsite")
    await team.say("I like boats", root, by="bob")
    await team.say("me too", root)
    assert len(team.posts()) == 1
    await team.ask("which lake?", root, by="bob")
    await team.say("and when?", root, by="bob")
    assert len(team.posts()) == 3


async def test_bots_give_context_and_never_start_a_turn(team):
    root = await team.ask("watch the deploy")
    await team.ask("deploy 41 finished", root, by="alerts")
    assert len(team.posts()) == 1
    await team.say("well?", root)
    assert "deploy 41 finished" in team.model.prompt


async def test_an_edit_updates_the_history_and_a_deletion_removes_the_text(team):
    root = await team.ask("the port is 5432")
    secret = await team.say("the door code is 9912", root)
    await team.edit(root, "the port is 6543")
    await team.delete(secret)
    assert len(team.model.asked) == 2
    await team.say("recap", root)
    assert "6543" in team.model.prompt
    assert "5432" not in numbers_in(team.model.prompt) and "9912" not in numbers_in(team.model.prompt)


async def test_context_survives_three_days_and_a_restart(team):
    root = await team.ask("the mascot is a walrus")
    await team.tick(days=3)
    await team.restart()
    await team.say("still there?", root)
    assert "walrus" in flat(team.model.asked[-1]["messages"])
    assert team.last.place == root.place


async def test_a_long_answer_arrives_whole_and_in_order_with_its_fences_closed(team):
    code = "\n".join(f"print('line{n}')" for n in range(400))
    table = "| a | b |\n|---|---|\n" + "\n".join(f"| line{n} | x |" for n in range(400, 450))
    prose = " ".join(f"Sentence line{n} is here." for n in range(450, 1500))
    team.model.script = [f"```python\n{code}\n```\n\n{table}\n\n{prose}"]
    await team.ask("write it all")
    assert re.findall(r"line(\d+)", "\n".join(post.text for post in team.posts())) == [str(n) for n in range(1500)]
    assert all(post.text.count("```") % 2 == 0 for post in team.posts())


async def test_an_answer_streams_into_one_post_and_pings_nobody(team):
    team.model.script = [slow := Stalls("Tell @everyone and <!chan", "nel> now.")]
    await team.world.say("announce it", mention=True)
    [draft] = await until(lambda: team.posts("Tell"))
    slow.go.set()
    await team.settled()
    assert [(post.id, post.pings or draft.pings) for post in team.posts()] == [(draft.id, False)]
    assert team.last.text.endswith("now.")


async def test_stop_interrupts_an_answer_and_the_thread_goes_on(team):
    team.model.script = [Stalls("First, we")]
    root = await team.world.say("explain", mention=True)
    await until(lambda: team.posts("First, we"))
    await team.say("!stop", root)
    assert [post.text for post in team.posts()] == ["First, we\n\n_Stopped._"]
    await team.say("shorter", root)
    assert "First, we" in team.model.prompt and team.last.text == "Answer 2."


async def test_an_answer_cut_off_by_a_restart_is_finished_in_the_same_post(team):
    team.model.script = [Stalls("Half an")]
    await team.world.say("explain", mention=True)
    [draft] = await until(lambda: team.posts("Half an"))
    await team.restart()
    await team.settled()
    assert [(post.id, post.text) for post in team.posts()] == [(draft.id, "Answer 2.")]


async def test_the_model_can_search_and_gets_the_hits(team):
    await team.say("the launch is codenamed goldcrest", channel="ops")
    await team.say("the merger is codenamed bluefinch", channel="leads")
    team.model.script = [Calls("search_history", {"query": "codenamed"}), "Goldcrest."]
    await team.ask("what is the launch called?")
    assert "goldcrest" in team.model.prompt and "bluefinch" not in team.model.prompt
    [answer] = team.posts()
    assert answer.text.startswith("Goldcrest ([alice](https://")


@pytest.mark.parametrize("name", ["delegate", "ask"])
async def test_a_slash_command_opens_a_thread_and_is_answered_there(team, name):
    await team.slash(f"{name} size the cluster")
    opener, answer = team.posts("size the cluster")[0], team.posts("Answer 1.")[0]
    assert answer.place == opener.place and answer.place.thread == opener.id
    await team.say("and the disks?", answer)
    assert "size the cluster" in team.model.prompt and "and the disks?" in team.model.prompt


async def test_delegating_from_a_thread_leaves_its_trail_behind(team):
    root = await team.ask("plan the offsite")
    await team.say("the mascot is a walrus", root)
    await team.command("delegate book the boat", root)
    assert team.posts("Answer 3.")[0].place != root.place
    assert "walrus" not in team.model.prompt


async def test_a_closed_threads_result_reaches_its_channel_alone_and_a_reply_reopens_it(team):
    team.model.side["LedgerLine"] = {"title": "Cluster size", "result": "Five nodes suffice."}
    root = await team.ask("size the cluster")
    await team.say("a long trail about quorum", root)
    await team.react(root, "white_check_mark")
    assert "Closed" in team.last.text and team.last.place == root.place
    assert re.search(r"Cluster size.*done.*Five nodes suffice", (await team.slash("threads")).text)
    await team.ask("order the hardware")
    assert "Five nodes suffice." in team.model.prompt and "quorum" not in team.model.prompt
    await team.ask("order the hardware", channel="ops")
    assert "Five nodes" not in team.model.prompt
    await team.say("one more thing", root)
    assert "quorum" in team.model.prompt
    assert re.search(r"Cluster size\W+open", (await team.slash("threads")).text)


async def test_an_unknown_command_suggests_the_nearest(team):
    assert "status`?" in (await team.command("stauts")).text
    assert not team.model.asked


async def test_every_command_gets_a_visible_response(team):
    for name, command in team.baton.commands.by_name.items():
        before = [(post.id, post.text) for post in team.posts()]
        await team.slash(name + (" something" if command.usage[:1] not in ("", "[") else ""))
        assert [post for post in team.posts() if post.text and (post.id, post.text) not in before], name
    assert not team.posts("went wrong")


async def test_commands_as_newcomers_type_them(team):
    root = await team.ask("hello")
    await team.say("hi", to=root, by="bob")
    for typed, answer in [("/status", "Context"), ("!unmute", "mute off"), ("!profil", "Did you mean")]:
        await team.say(typed, to=root)
        assert answer in team.last.text
    assert "shows what there is" in (await team.command("xyzzy")).text
    await team.ask("help")
    assert "handoff" in team.last.text and len(team.model.asked) == 1
    assert f"{team.world.platform.channel_prefix}profile add" in (await team.slash("profile")).text


async def test_a_handoff_goes_on_in_one_new_thread_however_often_it_is_pressed(team):
    handoff = await team.command("handoff", to=await team.ask("size the cluster"))
    for _ in range(2):
        await team.press(handoff, "Continue in a new thread")
    assert len(team.model.asked) == 2 and "already goes on" in team.last.text
