"""When messages are read, what code checks, and what a failure or a second reader does."""

import random
import time
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider
from bot.events import ChannelChange
from bot.features.tracking.dates import WEEKDAYS, due_day
from bot.features.tracking.reading import BatchReading
from bot.features.tracking.small_steps import Deadline, MessageKind, YesOrNo
from bot.features.tracking.tracker import BATCH
from bot.model.provider import Model, Models
from bot.settings import Settings
from bot.text.prompts import prompt
from bot.text.strings import tokens
from storage.conversation.messages import StoredMessage
from storage.places import Channel, Person, Place, Visibility
from storage.tracking import TrackedChannel
from tests.team import with_database

MINUTE = 1 / 1_440  # in days


async def items(chat):
    return await chat.baton.db.read.items.listed("memory", ["general", "ops", "vendor"])


async def test_a_batch_is_read_once_after_a_pause_or_when_it_is_full(chat, helper):
    helper.notes("we fire on Monday", "decision")
    await chat.say("we fire on Monday")
    await chat.tick(MINUTE)
    assert not helper.requests
    await chat.tick(2 * MINUTE)
    await chat.tick(MINUTE)
    assert len(helper.requests) == 1 and [item.text for item in await items(chat)] == ["we fire on Monday"]
    chat.clock.ahead = 0
    for number in range(BATCH):
        await chat.say(f"pot {number}")
    await chat.tick()
    assert len(helper.requests) == 2 and not chat.platform.posts


async def test_dms_bots_imports_and_channels_that_are_off_are_not_read(chat, helper):
    await chat.ask("!track off", channel="ops")
    await chat.say("off the record", channel="ops")
    await chat.ask("between us", channel="dm-alice")
    chat.platform.channels["trio"] = Channel("memory", "trio", "trio", is_group_dm=True)
    await chat.say("among the three of us", channel="trio")
    await chat.deliver(replace(chat.platform.write("disk is full", "alerts", "general"), from_bot=True))
    async with chat.baton.db.write() as tx:
        await tx.messages.add_many(
            [StoredMessage("memory", "general", "x", "x", "bob", "bob", "imported", time.time())]
        )
    await chat.tick(5 * MINUTE)
    await chat.ask("!open", channel="dm-alice")
    assert not helper.requests and "Tracking is off in #ops" in chat.last.text


async def test_a_channel_with_outsiders_waits_for_an_admin(chat, helper):
    chat.platform.channels["vendor"] = Channel("memory", "vendor", "vendor", Visibility.EXTERNAL)
    chat.platform.people["root"] = Person("memory", "root", "root", is_admin=True)
    await chat.say("said before", channel="vendor")
    await chat.ask("!track on", channel="vendor", by="bob")
    assert "only an admin" in chat.last.text
    await chat.tick(5 * MINUTE)
    await chat.ask("!track on", channel="vendor", by="root")
    await chat.say("said after", channel="vendor")
    await chat.tick(5 * MINUTE)
    [request] = helper.requests
    assert "said after" in request and "said before" not in request.partition("New messages")[2]


async def test_a_channel_is_told_on_joining_or_with_the_first_answer_after_an_upgrade(chat):
    await chat.deliver(ChannelChange(Place("memory", "ops"), "joined", joined=True))
    assert "!track off" in chat.last.text
    async with chat.baton.db.write() as tx:
        await tx.tracked_channels.put(TrackedChannel(workspace="memory", channel="general", owes_notice=True))
    for _ in range(2):
        await chat.ask("hello")
    told = [post.place.channel for post in chat.platform.posts.values() if "!track off" in post.text]
    assert told == ["ops", "general"]


async def test_a_failed_helper_loses_nothing_and_mentions_stand_in_meanwhile(chat, helper):
    working = chat.model.side.pop(BatchReading)
    helper.notes("sign the lease", "question", owner="alice")
    await chat.say("hello")
    await chat.say("<@alice> can you sign the lease?", by="bob")
    await chat.ask("!open")
    assert "bob: “@alice can you sign" in chat.last.full_text
    assert "2 messages have not been read yet." in chat.last.text
    chat.model.side[BatchReading] = working
    await chat.tick(5 * MINUTE)
    await chat.ask("!open")
    assert chat.last.full_text.count("sign the lease") == 1 and "Done 1" in str(chat.last.items)


async def test_one_message_that_always_fails_holds_up_no_other(chat, helper):
    def refuse_poison(request):
        text = request.steps[0].text
        return (
            helper.read(text) if "poison" not in text.partition("New messages")[2] else Deadline(words="", day="none")
        )

    chat.model.side[BatchReading] = refuse_poison
    helper.notes("we fire on Monday", "decision")
    await chat.say("poison")
    await chat.say("we fire on Monday")
    for _ in range(9):
        await chat.tick(0.1)
    assert len(await items(chat)) == 1


async def test_a_batch_that_another_process_read_meanwhile_is_not_stored_again(chat, helper, monkeypatch):
    helper.notes("we fire on Monday", "decision")
    await chat.say("we fire on Monday")
    complete = chat.model.complete

    async def overtaken(*arguments):
        async with chat.baton.db.write() as tx:
            await tx.tracked_messages.mark_read(1)
        return await complete(*arguments)

    monkeypatch.setattr(chat.model, "complete", overtaken)
    await chat.tick(5 * MINUTE)
    assert helper.requests and not await items(chat)


async def test_references_people_dates_and_numbers_are_checked(chat, helper):
    chat.platform.people["zed"] = Person("memory", "zed", "zed")
    await chat.say("hello", by="zed", channel="dm-zed")
    helper.notes("the invoice", "promise", "Pay 9700 euros", owner="zed", due="1999-01-01")
    helper.notes("the invoice", "decision", "From nowhere", ref="m999")
    helper.notes("the invoice", "none")
    helper.changes("the invoice", "Pay 9700", "done")
    await chat.say("I'll pay the invoice of 4200 euros", by="bob")
    await chat.tick(5 * MINUTE)
    [item] = await items(chat)
    assert (item.text, item.owner, item.due, item.status) == ("I'll pay the invoice of 4200 euros", "bob", "", "open")


async def test_a_weekday_counts_from_the_day_in_the_authors_zone(chat, helper):
    chat.platform.people["kiri"] = Person("memory", "kiri", "kiri", timezone="Pacific/Auckland")
    helper.notes("glaze", "promise", due="tomorrow")
    helper.notes("bricks", "promise", due="Thursday")
    late_on_monday = datetime(2026, 10, 5, 22, tzinfo=UTC).timestamp()  # Tuesday in Auckland
    await chat.deliver(replace(chat.platform.write("glaze and bricks", "kiri", "general"), time=late_on_monday))
    await chat.ask("!open")
    assert [item.due for item in await items(chat)] == ["2026-10-07", "2026-10-08"]


def test_a_due_day_is_never_past_and_a_weekday_is_within_a_week():
    chance = random.Random(27)
    for _ in range(300):
        written = date(2026, 1, 1) + timedelta(chance.randrange(1_000))
        weekday = chance.randrange(7)
        day = due_day(WEEKDAYS[weekday], written)
        assert day.weekday() == weekday and 1 <= (day - written).days <= 7
        named = written + timedelta(chance.randrange(-300, 300))
        assert due_day(named.isoformat(), written) == (named if named >= written else None)
        assert due_day(f"{named:%d %B}", written) in (None, named) or named < written
    assert due_day("soon", written) is due_day("2027-02-30", written) is None


async def test_a_trickle_takes_under_300_tokens_a_message_however_many_items_there_are(chat, helper):
    helper.notes("we settle", "decision", "We settle a matter of some length about the kiln and its shelves")
    for number in range(150):
        await chat.say(f"we settle matter {number} about the kiln and its shelves")
        if number % 4 == 0:
            await chat.tick(5 * MINUTE)
    fixed = tokens(prompt("bot.features.tracking", "reading") + str(BatchReading.model_json_schema()))
    assert len(await items(chat)) > 100
    assert sum(fixed + tokens(request) for request in helper.requests) < 300 * 150


def small_chat(home, labels, deadline=None):
    """A small helper that labels a message by a cue in it, and says yes to every question about two messages."""

    def kind(request):
        return MessageKind(
            type=next((label for cue, label in labels.items() if cue in request.steps[0].text), "opinion")
        )

    sides = {MessageKind: kind, YesOrNo: lambda _: YesOrNo(answer="yes"), Deadline: lambda _: deadline}
    model = Model(ScriptedProvider(side=sides), "small", 8_192, provider_name="local", is_local=True, size=3)
    return open_chat(with_database(Settings(home=home, semantic=False)), Models(model, model))


async def test_a_small_model_gets_one_short_question_at_a_time(tmp_path):
    unsaid = Deadline(words="by the weekend", day="saturday")
    async with small_chat(tmp_path, {"I'll": "promise", "lunch": "social"}, unsaid) as chat:
        await chat.say("I'll order bricks")
        root = await chat.say("<@alice> which kiln?", by="bob")
        await chat.say("the Norvale", root)
        await chat.say("anyone for lunch outside?")
        await chat.say("who pays the carrier?", by="bob")
        await chat.say("finance does")
        await chat.ask("!open")
        noted = [(item.text, item.owner, item.status, item.due) for item in await items(chat)]
    assert noted == [
        ("I'll order bricks", "alice", "open", ""),
        ("@alice which kiln?", "alice", "done", ""),
        ("who pays the carrier?", "", "done", ""),
    ]


async def test_a_small_model_gives_no_weekday_to_a_day_of_the_month(tmp_path):
    async with small_chat(tmp_path, {"I'll": "promise"}, Deadline(words="by the 23rd", day="sunday")) as chat:
        await chat.say("I'll order bricks by the 23rd")
        await chat.ask("!open")
        assert [item.due for item in await items(chat)] == [""]


async def test_a_small_model_compares_only_decisions_that_are_much_alike(tmp_path):
    async with small_chat(tmp_path, {"Decided": "decision"}) as chat:
        await chat.say("Decided: the kiln is fired on Monday mornings, with Norvale bricks and a slow ramp")
        await chat.say("Decided: Monday lunch moves from noon to one, upstairs beside the new library")
        await chat.say("Decided: the kiln is fired on Friday")
        await chat.ask("!decisions")
        assert [item.status for item in await items(chat)] == ["replaced", "current", "current"]
