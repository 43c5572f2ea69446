from dataclasses import replace

import pytest

from adapters.testing.model import calls
from bot.events import ChannelChange, Deletion, Edit
from bot.features.watches import checks, commands
from bot.features.watches.matching import Matches, has_words
from bot.platform import Refused
from bot.text.times import DAY
from storage.places import Channel, Person, Place, Visibility

AFTER_THE_QUIET = (checks.QUIET_SECONDS + 1) / DAY


def notices(chat, person="alice"):
    return [post for post in chat.platform.posts.values() if post.place.channel == f"dm-{person}"]


def judging(chat, *numbers):
    asked = []
    chat.model.side[Matches] = lambda request: asked.append(request.steps[0].text) or Matches(numbers=list(numbers))
    return asked


@pytest.mark.parametrize("quoted", ['"disk full"', "“Disk  Full”", "`disk full`"])
async def test_words_bring_one_dm_with_a_link_and_no_model_call(chat, quoted):
    asked = judging(chat)
    await chat.say("disk full, from before", by="bob")
    await chat.ask(f"!watch {quoted}")
    alert = replace(chat.platform.write("ALERT: Disk full on db2", "pager", "general"), from_bot=True)
    await chat.deliver(alert)
    await chat.tick()
    await chat.tick(AFTER_THE_QUIET)
    [notice] = notices(chat)
    assert "db2" in notice.text and chat.platform.link(alert.place, alert.id) in notice.text
    assert "from before" not in notice.text and not asked and not chat.model.requests


async def test_it_never_fires_on_baton_its_owner_a_part_of_a_word_or_another_channel(chat):
    await chat.ask('!watch "disk"')
    chat.model.script = ["The disk is full."]
    await chat.ask("what is wrong?", by="bob")
    await chat.say("my disk")
    await chat.say("a diskette", by="bob")
    await chat.say("disk", by="bob", channel="random")
    await chat.tick()
    assert not notices(chat)


async def test_a_burst_makes_one_notice_and_what_follows_it_is_not_lost(chat):
    await chat.ask('!watch "down"')
    for n in range(12):
        await chat.say(f"host{n} is down", by="bob")
    await chat.tick()
    await chat.say("the last is down", by="bob")
    await chat.tick()
    assert ["And 9 more" in notice.text for notice in notices(chat)] == [True]
    await chat.tick(AFTER_THE_QUIET)
    assert "the last" in notices(chat)[1].text


async def test_a_condition_is_judged_in_one_batch_on_its_owners_budget_and_quiet_costs_nothing(chat):
    asked = judging(chat, 2, 99)
    await chat.ask("!watch a customer reports lost data")
    await chat.tick()
    for text in "lunch?", "Acme says their invoices vanished", "ok":
        await chat.say(text, by="bob")
    await chat.tick()
    await chat.tick(AFTER_THE_QUIET)
    [notice] = notices(chat)
    assert len(asked) == 1 and "Acme" in notice.text and "lunch" not in notice.text
    call = await chat.baton.db.read.calls.get(1)
    assert (call.person, call.purpose) == ("alice", "watch")


async def test_messages_wait_for_a_helper_that_fails_and_the_owner_is_told_once(chat):
    await chat.ask("!watch a customer reports lost data")
    await chat.say("Acme says their invoices vanished", by="bob")
    for _ in range(5):
        await chat.tick(AFTER_THE_QUIET)
    judging(chat, 1)
    await chat.tick(AFTER_THE_QUIET)
    behind, notice = notices(chat)
    assert "is behind" in behind.text and "Acme" in notice.text


@pytest.mark.parametrize("loss", ["leaves", "becomes a guest"])
async def test_a_watch_stops_when_its_owner_can_no_longer_read(chat, loss):
    asked = judging(chat, 1)
    chat.platform.channels["board"] = Channel("memory", "board", "board", Visibility.PRIVATE)
    await chat.ask("!watch a sale comes up", channel="board")
    if loss == "leaves":
        chat.platform.members["board"] = {"bob"}
    else:
        chat.platform.people["alice"] = Person("memory", "alice", "alice", is_outsider=True)
    await chat.say("we sell for 4M", by="bob", channel="board")
    await chat.tick(days=1)
    [notice] = notices(chat)
    assert "has stopped" in notice.text and "4M" not in notice.text and not asked
    assert not await chat.baton.db.read.watches.get(1)


async def test_a_watch_whose_dms_are_refused_ends_aloud(chat, monkeypatch):
    send = chat.platform.send

    async def closed(post):
        if post.place.channel == "dm-alice":
            raise Refused("DMs are closed")
        return await send(post)

    monkeypatch.setattr(chat.platform, "send", closed)
    await chat.ask('!watch "down"')
    await chat.say("it is down", by="bob")
    await chat.tick()
    assert "cannot send you a DM" in chat.last.text and chat.last.pings == ("alice",)


async def test_only_its_owner_lists_and_cancels_it_and_undo_lasts_a_day(chat):
    await chat.ask('!watch "okapi"')
    await chat.ask("!watch", by="bob")
    assert "okapi" not in chat.last.full_text
    await chat.ask("!watch cancel 1", by="bob")
    assert "no single watch" in chat.last.text
    await chat.ask("!watch")
    assert chat.last.only_for == "alice"
    await chat.press(chat.last, "Cancel 1")
    await chat.press(chat.last, "Undo")
    await chat.say("an okapi", by="bob")
    await chat.tick(days=1.1)
    await chat.press(notices(chat)[0], "Stop watching")
    await chat.tick(days=1.1)
    assert not await chat.baton.db.read.watches.get(1)


async def test_the_model_sets_and_cancels_a_watch(chat):
    for line, standing in ('watch "okapi"', 1), ("watch cancel okapi", 0):
        chat.model.script = [calls("command", line=line)]
        await chat.ask("please")
        assert len(await chat.baton.db.read.watches.set_by("memory", "alice")) == standing
        assert list(chat.platform.posts.values())[-2].buttons[0].label == "Undo"


@pytest.mark.parametrize(
    ("lines", "refusal"),
    [
        (['""'], "2 to 200"),
        (["x" * 201], "2 to 200"),
        (['"aa"', '"AA"'], "already"),
        (['"aa"', '"bb"', '"cc"'], "can have 2"),
    ],
)
async def test_limits_are_named(chat, monkeypatch, lines, refusal):
    monkeypatch.setattr(commands, "MAX_WATCHES", 2)
    for line in lines:
        await chat.ask(f"!watch {line}")
    assert refusal in chat.last.text


@pytest.mark.both_databases
async def test_a_notice_reaches_the_dm_on_each_platform(team):
    await team.command('watch "kiln"')
    await team.say("the kiln is too hot", by="bob")
    await team.tick()
    [notice] = team.posts("too hot")
    assert notice.place.channel == team.world.channel("dm")


@pytest.mark.parametrize(
    ("phrase", "text", "matches"),
    [
        ("can't log in", "a customer can’t log in", True),
        ("can’t log in", "I can't log\u00a0in", True),
        ("disk full", "the **disk** _full_ again", True),
        ("disk full", "[disk](https://example.com/d) `full`", True),
        ("disk_full", "disk\\_full fired", True),
        ("follow-up", "a follow‑up, please", True),
        ("example.com/d", "[disk](https://example.com/d)", True),
        ("café", "cafe\u0301 is shut", True),
        ("disk full", "a **diskette** full", False),
        ("**", "nothing here", False),
    ],
)
def test_words_are_matched_as_they_are_read(phrase, text, matches):
    assert has_words(text, phrase) == matches


@pytest.mark.parametrize("topic", ['"outage"', "something breaks"])
async def test_an_edit_fires_a_watch_once(chat, topic):
    chat.model.side[Matches] = lambda request: Matches(numbers=[1] * ("outage" in request.steps[0].text))
    await chat.ask(f"!watch {topic}")
    status = await chat.say("all is well", by="bob")
    for number, text in enumerate(["all is well", "an outage", "an outage in Ghent"]):
        await chat.deliver(Edit(status.place, status.id, text, status.time + number))
        await chat.tick(AFTER_THE_QUIET)
    [notice] = notices(chat)
    assert "an outage" in notice.text and not await chat.baton.db.read.watched_messages.edits()


async def test_a_long_message_is_judged_whole(chat):
    def judged(request):
        pieces = request.steps[0].text.split("<message")[1:]
        return Matches(numbers=[n for n, piece in enumerate(pieces, 1) if "invoices have vanished" in piece])

    chat.model.side[Matches] = judged
    await chat.ask("!watch a customer reports lost data")
    await chat.say(f"{'Some words. ' * 5_000}Our invoices have vanished. {'More words. ' * 500}", by="bob")
    await chat.say("lunch?", by="bob")
    await chat.tick()
    assert len(notices(chat)) == 1


async def test_a_channel_has_one_pass_however_many_watches_it_has(chat):
    for number in range(6):
        await chat.ask(f'!watch "topic{number}"', by=f"person{number % 2}")
    await chat.say("topic3 and topic4", by="bob")
    [due] = await checks.WatchChecker(
        db=chat.baton.db, access=chat.baton.commands.access, model=None, clock=chat.clock
    ).due()
    await chat.tick()
    assert due.is_literal and len(notices(chat, "person0")) == len(notices(chat, "person1")) == 1


async def test_a_clock_that_was_fast_does_not_silence_a_watch(chat):
    await chat.ask('!watch "down"')
    await chat.say("it is down", by="bob")
    await chat.tick(days=1)
    await chat.say("down again", by="bob")
    await chat.tick(days=-1)
    assert len(notices(chat)) == 2


async def test_a_watch_says_so_when_baton_is_taken_out_of_its_channel(chat):
    await chat.ask('!watch "down"')
    chat.platform.channels["general"] = Channel("memory", "general", "general", Visibility.OPEN, is_heard=False)
    await chat.deliver(ChannelChange(Place("memory", "general"), "left"))
    await chat.tick()
    assert "has stopped" in notices(chat)[0].text


async def test_a_watch_that_was_set_by_a_fast_clock_fires(chat):
    await chat.tick(days=1)
    await chat.ask('!watch "down"')
    await chat.say("it is down", by="bob")
    await chat.tick()
    assert notices(chat)


async def test_a_watch_that_the_model_worded_goes_with_the_message_that_it_repeats(chat):
    root = await chat.ask("hello")
    said = await chat.say("@alice the Larch account may cancel its contract", root, by="bob")
    chat.model.script = [calls("command", line="watch the Larch account may cancel its contract")]
    await chat.ask("tell me if that comes up again", root)
    await chat.deliver(Deletion(said.place, said.id))
    assert "now deleted" in notices(chat)[0].text and not await chat.baton.db.read.watches.get(1)


async def test_words_are_found_after_days_of_downtime(chat):
    await chat.ask('!watch "down"')
    await chat.say("it is down", by="bob")
    await chat.tick(days=4)
    [notice] = notices(chat)
    assert "it is down" in notice.text


async def test_messages_that_are_too_old_to_judge_are_reported_once(chat):
    asked = judging(chat, 1)
    await chat.ask("!watch a customer reports lost data")
    await chat.say("Acme says their invoices vanished", by="bob")
    await chat.tick(days=4)
    await chat.tick(AFTER_THE_QUIET)
    [notice] = notices(chat)
    assert "passed over" in notice.text and not asked


async def test_a_match_whose_file_is_stored_while_it_is_judged_is_told(chat, monkeypatch):
    async def judge(model, watch, news):
        async with chat.baton.db.write() as tx:
            await tx.messages.save(replace(news[0], files=[1]))
        return news

    monkeypatch.setattr(checks, "judge", judge)
    await chat.ask("!watch a customer reports lost data")
    await chat.say("Acme says their invoices vanished", by="bob")
    await chat.tick()
    [notice] = notices(chat)
    assert "Acme" in notice.text
