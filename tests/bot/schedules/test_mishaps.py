"""A task is done or reported, whatever happens to its place, its owner, the model or the clock."""

import asyncio

import pytest

from adapters.testing.model import calls
from bot.events import ChannelDeletion, Command, Deletion
from bot.platform import Refused
from bot.text.times import DAY
from storage.places import Channel, Person, Place, Visibility
from tests.standins.scripted import Calls
from tests.worlds.base import until


def dms(chat, person="alice"):
    return [post for post in chat.platform.posts.values() if post.place.channel == f"dm-{person}"]


def archive(chat, monkeypatch, channel="general"):
    send = chat.platform.send

    async def refusing(post):
        if post.place.channel == channel:
            raise Refused("is_archived")
        return await send(post)

    monkeypatch.setattr(chat.platform, "send", refusing)


async def known(chat, *names):
    for name in names:
        chat.platform.people[name.split()[0].lower()] = Person("memory", name.split()[0].lower(), name, "UTC")
        await chat.say("hello", by=name.split()[0].lower())


async def test_a_reminder_whose_channel_is_archived_comes_by_dm(chat, monkeypatch):
    await chat.ask("!schedule in 2 hours: renew the permit")
    archive(chat, monkeypatch)
    await chat.tick(days=1)
    [notice] = dms(chat)
    assert "renew the permit" in notice.text and (await chat.baton.db.read.schedules.get(1)).task == ""


async def test_a_task_that_nobody_can_see_pauses_until_its_owner_resumes_it(chat, monkeypatch):
    await chat.ask("!schedule every day at 9: post the report")
    with monkeypatch.context() as patch:
        archive(chat, patch)
        for _ in range(3):
            await chat.tick(days=1)
    [notice] = dms(chat)
    assert "paused" in notice.text and len(chat.model.requests) == 1
    await chat.ask("!schedule", channel="dm-alice")
    assert "paused" in chat.last.full_text
    await chat.press(notice, "Resume")
    await chat.tick(days=1)
    assert chat.last.text == "OK" and chat.last.place.channel == "general"


async def test_an_empty_reply_does_not_swallow_a_reminder(chat):
    await chat.ask("!schedule every day at 9: take the pills")
    chat.model.script = [""]
    await chat.tick(days=1)
    assert "take the pills" in dms(chat)[0].text
    await chat.tick(days=1)
    assert chat.last.text == "OK"


async def test_a_task_ends_when_its_owner_can_no_longer_read_its_place(chat):
    chat.platform.channels["case"] = Channel("memory", "case", "case", Visibility.PRIVATE)
    await chat.ask("!schedule every day at 9: check on this", channel="case")
    chat.platform.members["case"] = {"bob"}
    await chat.tick(days=1)
    await chat.tick(days=1)
    [notice] = dms(chat)
    assert "has ended" in notice.text and not chat.model.requests
    assert not any(post.pings for post in chat.platform.posts.values())


async def test_a_task_that_is_cancelled_while_it_runs_unseen_posts_nothing(chat, monkeypatch):
    await chat.ask("!schedule every day at 9: check the dampers")
    began, go, complete = asyncio.Event(), asyncio.Event(), chat.model.complete

    async def slow(*arguments):
        began.set()
        await go.wait()
        return await complete(*arguments)

    monkeypatch.setattr(chat.model, "complete", slow)
    tick = asyncio.create_task(chat.tick(days=1))
    await began.wait()
    await chat.baton.intake.accept(Command(Place("memory", "general"), "press", "alice", "schedule cancel 1"))
    await until(lambda: "Cancelled" in chat.last.text)
    go.set()
    await tick
    assert "Cancelled" in chat.last.text


async def test_a_reminder_that_was_set_by_a_fast_clock_keeps_its_distance(chat):
    await chat.tick(days=1)
    await chat.ask("!schedule in 10 minutes: stir the glaze")
    await chat.tick(days=-1)
    await chat.tick(days=0.01)
    assert len(chat.model.requests) == 1


@pytest.mark.parametrize(
    ("when", "fast", "days"), [("every 15 minutes", 30, 0.02), ("*/15 * * * *", 0.05, 0.02), ("every day at 9", 30, 1)]
)
async def test_a_clock_that_was_fast_does_not_silence_a_task(chat, when, fast, days):
    await chat.ask(f"!schedule {when}: stir the glaze")
    await chat.tick(days=fast)
    await chat.tick(days=-fast)
    await chat.tick(days=days)
    assert len(chat.model.requests) == 2


async def test_a_clock_that_is_put_back_an_hour_repeats_no_run(chat):
    await chat.ask("!schedule every day at 9: stir the glaze")
    wait = (await chat.baton.db.read.schedules.get(1)).due - chat.clock.now() + 5
    for days in (wait / DAY, -1 / 24, 1 / 24):
        await chat.tick(days=days)
    assert len(chat.model.requests) == 1


async def test_an_unknown_zone_is_asked_for_once_and_kept(chat):
    chat.platform.people["alice"] = Person("memory", "alice", "alice")
    await chat.ask("!schedule in 2 hours: needs no zone")
    assert "Scheduled #1" in chat.last.text
    await chat.ask("!schedule tomorrow at 9: vent the kiln")
    assert "Which time zone" in chat.last.text
    await chat.ask("!schedule tomorrow at 9 Asia/Tokyo: vent the kiln")
    await chat.ask("!schedule every day at 9: stir")
    assert "09:00 (Asia/Tokyo), then " in chat.last.text
    await chat.ask("!timezone new york")
    await chat.ask("!schedule tomorrow at 9: sweep")
    assert "09:00 (America/New_York)" in chat.last.text


async def test_a_zone_in_a_profile_is_not_asked_for(chat):
    chat.platform.people["alice"] = Person("memory", "alice", "alice")
    await chat.ask("!profile add my time zone is Europe/Lisbon")
    await chat.ask("!schedule tomorrow at 9: vent the kiln")
    assert "09:00 (Europe/Lisbon)" in chat.last.text


async def test_a_receipt_shows_three_runs_on_each_platform(team):
    receipt = await team.command("schedule every other sunday at 9 Asia/Tokyo: the rota")
    assert receipt.text.count("<t:" if team.world.platform.name.lower() == "discord" else " 09:00") == 3


async def test_a_reminder_pings_named_colleagues_and_each_can_stop_it(chat):
    await known(chat, "Kofi Mensah", "Lena")
    chat.model.script = [calls("schedule", when="every friday", task="Remind Kofi and Lena to post their status")]
    await chat.ask("Remind Kofi and Lena every Friday to post their status")
    asked = len(chat.model.requests)
    await chat.tick(days=7)
    assert chat.last.pings == ("kofi", "lena") and "post their status" in chat.last.text
    await chat.press(reminder := chat.last, "Stop", by="kofi")
    await chat.tick(days=7)
    assert chat.last.pings == ("lena",) and len(chat.model.requests) == asked
    await chat.press(reminder, "Stop", by="lena")
    await chat.tick(days=7)
    assert "has ended" in dms(chat)[0].text


async def test_a_mention_is_pinged_on_each_platform(team):
    await team.say("hello", by="bob")
    team.model.script = [Calls("schedule", {"when": "in 2 hours", "task": "Remind Bob to vent the kiln"})]
    await team.ask("remind bob to vent the kiln in two hours")
    await team.tick(days=1)
    assert team.posts("Reminder #1")[0].pings


@pytest.mark.parametrize(
    ("request_", "task", "channel", "refusal"),
    [
        ("remind them", "Remind Kofi to post", "general", "has not named"),
        ("remind Kofi and Zed", "Remind Kofi and Zed to post", "general", "can't tell who"),
        ("remind Kofi", "Remind Kofi to post", "board", "cannot read this place"),
        ("remind Kofi of his review", "Remind Kofi that his raise is capped", "dm-alice", "own words"),
    ],
)
async def test_a_reminder_reaches_nobody_whom_the_asker_did_not_choose(chat, request_, task, channel, refusal):
    await known(chat, "Kofi")
    await chat.platform.direct("memory", "alice")
    chat.platform.members["board"] = {"alice"}
    chat.model.script = [calls("schedule", when="in 2 hours", task=task)]
    await chat.ask(request_, channel=channel)
    assert refusal in chat.model.shown and not await chat.baton.db.read.schedules.get(1)


async def test_a_name_inside_a_task_pings_only_its_owner(chat):
    await known(chat, "Kofi")
    await chat.ask("!schedule in 2 hours: remind me to call Kofi")
    await chat.tick(days=1)
    assert {post.pings for post in chat.platform.posts.values()} == {(), ("alice",)}


async def test_reminders_from_a_dm_go_by_dm_within_the_limits_for_notes(chat):
    await known(chat, "Kofi")
    await chat.platform.direct("memory", "alice")
    await chat.ask("!schedule every 15 minutes: <@kofi>, stretch", channel="dm-alice")
    for _ in range(4):
        await chat.tick(days=0.0105)
    assert len(dms(chat, "kofi")) == 3 and "limit for notes" in dms(chat)[-1].text


@pytest.mark.parametrize(("when", "days"), [("in 5 days", 0), ("in 2 hours", 1), ("every day at 9", 1)])
async def test_a_task_loses_the_words_of_a_message_that_is_deleted(chat, when, days):
    fact = "Dana is on leave under case tapirfile until March"
    root = await chat.ask("plan the rota")
    said = await chat.say(f"@alice {fact}", root, by="bob")
    chat.model.script = [calls("schedule", when=when, task=fact)]
    await chat.ask("remind me of that", root)
    await chat.tick(days=days)
    await chat.deliver(Deletion(said.place, said.id))
    store = chat.baton.db.read
    assert "tapirfile" not in repr([await store.schedules.get(1), await store.messages.many(range(20))])
    await chat.tick(days=6)
    assert any("since been deleted" in post.text for post in chat.platform.posts.values()) == (not days)


async def test_a_request_that_nobody_decides_is_reported_when_it_expires(chat):
    chat.model.script = [calls("read", ref="f1"), calls("schedule", when="in 9 days", task="vent the kiln")]
    await chat.ask("read that file, and remind me")
    await chat.tick(days=1.1)
    assert "Request #1" in chat.last.text and "nothing was done" in chat.last.text


async def test_one_closed_dm_is_reported_and_does_not_pause_a_reminder_for_the_others(chat, monkeypatch):
    await known(chat, "Kofi", "Lena")
    await chat.platform.direct("memory", "alice")
    await chat.ask("!schedule every day at 9: remind Kofi and Lena to stretch", channel="dm-alice")
    archive(chat, monkeypatch, "dm-kofi")
    await chat.tick(days=1)
    await chat.tick(days=1)
    assert len(dms(chat, "lena")) == 2 and "did not reach someone" in dms(chat)[-1].text


async def test_a_recipient_who_is_out_of_reach_is_reported_once(chat):
    await known(chat, "Kofi", "Lena")
    chat.platform.channels["case"] = Channel("memory", "case", "case", Visibility.PRIVATE)
    chat.platform.members["case"] = {"alice", "kofi", "lena"}
    await chat.ask("!schedule every day at 9: remind Kofi and Lena to stretch", channel="case")
    chat.platform.members["case"] = {"alice", "lena"}
    await chat.tick(days=1)
    await chat.tick(days=1)
    [notice] = dms(chat)
    assert "no longer reach Kofi" in notice.text
    assert [post.pings for post in chat.platform.posts.values() if post.pings] == [("lena",), ("lena",)]


async def test_a_task_that_ends_with_its_deleted_channel_is_reported_by_dm(chat, monkeypatch):
    fact = "Dana is on leave under case tapirfile until March"
    root = await chat.ask("plan the rota")
    await chat.say(f"@alice {fact}", root, by="bob")
    chat.model.script = [calls("schedule", when="every day at 9", task=fact)]
    await chat.ask("remind me of that", root)
    archive(chat, monkeypatch)
    await chat.deliver(ChannelDeletion(Place("memory", "general"), "gone"))
    [notice] = dms(chat)
    assert "so I ended it" in notice.text and "tapirfile" not in notice.text
