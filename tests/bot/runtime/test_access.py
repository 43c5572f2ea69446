"""Who may use Baton, where, and how much."""

import asyncio

import pytest

from bot.conversation.turn_limiter import TurnLimiter
from tests.standins.scripted import Calls, Stalls
from tests.team import numbers_in
from tests.worlds.base import until

OWNERS = ("workspace", "channel", "person")


async def test_outsiders_and_strangers_dms_are_refused_by_default_and_told_why(slack):
    slack.world.slack.users[slack.world.user("vera")]["is_stranger"] = True
    await slack.ask("what do you know?", by="vera", channel="vendor")
    await slack.say("psst, a walrus", by="vera", channel="dm")
    await slack.slash("remember we owe vera money", by="vera", channel="vendor")
    assert len(slack.posts()) == len(slack.posts("full members")) == 3 and not slack.model.asked
    assert not await slack.db.read.messages.get(2) and not slack.file(channel="vendor")
    await slack.restart(channels={"CEXT": {"allow_outsiders": True}})
    await slack.ask("and now?", by="vera", channel="vendor")
    await slack.say("and here?", by="vera", channel="dm")
    assert len(slack.model.asked) == 1


@pytest.mark.parametrize("setting", ["allow_roles", "allow_people"])
async def test_only_listed_roles_and_people_may_ask_pin_or_press(team, setting):
    await team.restart(**{setting: ["Admins" if setting == "allow_roles" else team.world.user("alice")]})
    root = await team.ask("the port is 6543")
    await team.ask("and me?", to=root, by="bob")
    await team.react(root, by="bob")
    assert len(team.model.asked) == 1 and len(team.posts("not among")) == 1 and "6543" not in numbers_in(team.file())
    await team.react(root)
    await team.press(await team.command("memory"), "Forget #1", by="bob")
    assert "6543" in team.file() and len(team.posts("not among")) == 2


async def test_outside_the_listed_workspaces_and_channels_nothing_is_stored(team):
    await team.restart(allow_channels=[team.world.channel("ops")])
    await team.say("chatter")
    await team.ask("hello?")
    assert not await team.db.read.messages.get(1) and len(team.posts("not switched on")) == 1
    await team.ask("hello", channel="ops")
    await team.say("hello", channel="dm")
    await team.restart(allow_workspaces=["elsewhere"])
    await team.ask("hello", channel="ops")
    assert len(team.model.asked) == 2


async def test_a_muted_thread_or_channel_answers_only_mentions_and_keeps_the_rest(team):
    root = await team.ask("hello", by="bob")
    await team.command("mute", to=root, by="bob")
    await team.say("the mascot is a walrus", to=root, by="bob")
    await team.ask("what is it?", to=root, by="bob")
    assert len(team.model.asked) == 2 and "walrus" in team.model.prompt
    await team.command("mute off", to=root, by="bob")
    assert "Only an admin" in (await team.slash("mute", by="bob")).text
    await team.say("follow-up", to=root, by="bob")
    await team.slash("mute")
    await team.restart()
    await team.say("unheard", to=root, by="bob")
    await team.slash("mute channel off")
    await team.restart(mention_only=True)
    await team.say("unheard", to=root, by="bob")
    assert len(team.model.asked) == 3


@pytest.mark.parametrize("owner", OWNERS)
@pytest.mark.parametrize(("period", "days"), [("daily", 1), ("monthly", 31)])
async def test_a_cap_warns_once_then_stops_every_call_until_its_period_ends(slack, owner, period, days):
    slack.model.otherwise = "ok"
    await slack.restart(prices={"claude-sonnet-5-6": {"input": 0, "output": 1e4}})
    root = await slack.ask("one")
    dollars = sum(call.dollars for call in (await slack.db.read.calls.many(range(9))).values())
    await slack.restart(**{f"{owner}_{period}_cap": 9.5 * dollars})
    for _ in range(11):
        await slack.say("more", to=root)
    assert len(slack.model.asked) == 10 and len(slack.posts("used up")) == 2
    assert [post.id for post in slack.posts("80%")] == [slack.posts()[7].id]
    await slack.command("handoff", to=root)
    assert not slack.model.side_calls_for("HandoffPoints") and slack.posts("Handoff")
    await slack.ask("mine", by="bob", channel="ops")
    assert ("used up" in slack.last.text) == (owner == "workspace")
    await slack.tick(days)
    await slack.say("again", to=root)
    assert slack.last.text == "ok"


async def test_subagents_side_calls_and_cut_streams_all_count(slack):
    slack.model.script = [Stalls("half", cut=True), Calls("delegate_task", {"task": "count"}), "three", "Three."]
    await slack.command("done", to=await slack.ask("how many?"))
    calls = list((await slack.db.read.calls.many(range(20))).values())
    purposes = [call.purpose for call in calls if call.purpose != "check"]
    assert purposes[:5] == ["turn", "turn", "subtask", "turn", "result"]
    await slack.restart(person_daily_cap=sum(call.dollars for call in calls) * 0.999)
    await slack.ask("more")
    assert "your daily spending cap" in slack.last.text


async def test_a_flood_from_one_person_leaves_room_for_another(slack):
    await slack.restart(turns_at_once=4)
    stall = Stalls("thinking")
    slack.model.otherwise = lambda body: "Here you are." if "urgent" in str(body) else stall
    for number in range(20):
        await slack.world.say(f"flood {number}", mention=True)
    await slack.world.say("urgent", by="bob", mention=True)
    await until(lambda: slack.posts("Here you are.") and len(slack.model.asked) == 3)
    stall.go.set()
    await slack.settled()
    assert len(slack.posts("thinking")) == 20


async def test_seats_go_round_and_survive_cancelled_waiters():
    seats, order = TurnLimiter(2), []

    async def sit(person):
        async with seats.taken_by(person):
            order.append(person)
            await asyncio.sleep(0)

    tasks = [asyncio.create_task(sit(person)) for person in "aaaaabbbbc"]
    await asyncio.sleep(0)
    tasks[0].cancel(), tasks[1].cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    assert sorted(order) == list("aaaabbbbc") and "c" in order[:5]


async def test_an_answer_that_cannot_be_posted_is_explained_privately(slack):
    slack.world.slack.faults["chat.postMessage"] = ["is_archived"]
    await slack.ask("hello")
    [notice] = slack.posts()
    assert notice.place.channel == "DALICE" and "archived" in notice.text and "Answer" not in notice.text


async def test_on_joining_a_channel_baton_says_once_what_it_does_and_keeps(slack):
    standin = slack.world.slack
    for user in ("UBOB", "UBOT", "UBOT"):
        await slack.world.deliver([standin.wrap({"type": "member_joined_channel", "user": user, "channel": "CPRIV"})])
        await slack.settled()
        assert len(slack.posts()) == (user == "UBOT")
    assert "I store" in slack.last.text and "Pins here stay here" in slack.last.text
