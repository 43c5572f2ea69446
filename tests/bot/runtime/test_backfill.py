"""What was written or pinned while Baton was away."""

import asyncio
from contextlib import asynccontextmanager, nullcontext

import pytest
from structlog.testing import capture_logs

from bot.runtime import backfill
from storage.errors import StorageTrouble
from tests.team import DAY
from tests.worlds.base import until


async def caught_up(team):
    await until(lambda: team.world.platform.is_connected)
    await asyncio.sleep(0.05)  # the Discord world passes calls to the core through a queue
    await team.baton.backfill.settled()
    await team.settled()


@asynccontextmanager
async def away(team, wait=True):
    await caught_up(team)
    await team.stop()
    await team.world.stop()
    yield team.world
    await team.world.restart()
    await team.start()
    if wait:
        await caught_up(team)


async def restart(team):
    async with away(team):
        pass


async def heard(team, said):
    return [each.text for each in sorted(await team.db.read.messages.after(said.place, 0), key=lambda each: each.id)]


async def heard_until(team):
    return (await team.db.read.workspace_states.of(team.world.workspace)).heard_until


def answers(team, said):
    return [post for post in team.posts() if post.place == said.place]


def hold_the_listing(team, monkeypatch):
    """Backfill gets no further than its first call until the returned event is set."""
    kind, release = type(team.world.platform.backlog), asyncio.Event()
    channels = kind.channels

    async def held(*arguments):
        await release.wait()
        return await channels(*arguments)

    monkeypatch.setattr(kind, "channels", held)
    return release


async def test_mentions_follow_ups_and_dms_are_answered_once(team):
    root, direct = await team.ask("first"), await team.say("hello", channel="dm")
    async with away(team) as world:
        mention = await world.say("new question", mention=True, channel="ops")
        chatter = await world.say("lunch?", by="bob")
        await world.say("and then?", thread=root.place)
        await world.say("still there?", channel="dm")
    for _ in range(2):
        assert [len(answers(team, said)) for said in (mention, root, direct, chatter)] == [1, 2, 2, 0]
        await restart(team)


async def test_a_mention_in_a_thread_that_baton_has_not_joined_is_answered(team):
    root = await team.say("the build is red", by="bob")
    async with away(team) as world:
        await world.say("why?", thread=root.place, mention=True)
    assert len(answers(team, root)) == 1


async def test_a_command_is_not_run_again(team):
    await team.command("remember deploys are on Tuesdays")
    before = team.posts()
    await restart(team)
    assert team.posts() == before


async def test_a_first_start_answers_nothing_old_and_nor_does_the_second(team, tmp_path):
    async with away(team) as world:
        await world.react(await world.say("an old question", mention=True), "pushpin")
        await asyncio.sleep(0.01)
        team.home = tmp_path / "new"
    await restart(team)
    assert (team.posts(), team.file()) == ([], "")


async def test_missed_pins_are_saved_and_forgotten_ones_stay_forgotten(team):
    root = await team.ask("first")
    said = [await team.say("Deploys are on Tuesdays"), await team.say("The vault is in Oslo", root, by="bob")]
    gone = await team.say("Lunch is at noon")
    await team.react(gone)
    await team.command("forget Lunch is at noon")
    assert "Lunch" not in team.file()
    async with away(team) as world:
        for each in said:
            await world.react(each, "pushpin")
        await world.react(gone, "pushpin", by="bob")
    assert [word in team.file() for word in ("Tuesdays", "Oslo", "Lunch")] == [True, True, False]


async def test_a_live_reply_goes_behind_missed_ones_without_waiting_for_the_rest(team, monkeypatch):
    root = await team.ask("one")
    release = hold_the_listing(team, monkeypatch)
    async with away(team, wait=False) as world:
        await world.say("two", thread=root.place)
        await world.say("three", thread=root.place)
    await team.say("four", root)
    assert await heard(team, root) == ["one", "two", "three", "four"]
    before = team.posts()
    release.set()
    await caught_up(team)
    assert team.posts() == before


async def test_a_crash_during_catch_up_loses_nothing(team, monkeypatch):
    release = hold_the_listing(team, monkeypatch)
    async with away(team, wait=False) as world:
        missed = await world.say("anyone?", mention=True)
    live = await team.ask("now")
    await team.tick(days=1)
    assert (len(answers(team, live)), len(answers(team, missed))) == (1, 0)
    await team.stop()
    release.set()
    await team.restart()
    await caught_up(team)
    assert (len(answers(team, live)), len(answers(team, missed))) == (1, 1)


async def test_the_time_moves_only_while_connected(team):
    await caught_up(team)
    start = await heard_until(team)
    await team.tick(days=1)
    moved = await heard_until(team)
    await team.world.stop()
    await team.tick(days=1)
    assert start + DAY / 2 < moved == await heard_until(team)


async def test_a_bound_keeps_the_latest_and_is_logged(team, monkeypatch):
    monkeypatch.setattr(backfill, "MAX_MESSAGES", 2)
    with capture_logs() as logs:
        async with away(team) as world:
            said = [await world.say(f"question {number}", mention=True) for number in range(3)]
    assert [len(answers(team, each)) for each in said] == [0, 1, 1]
    assert "messages" in [entry.get("bound") for entry in logs]


async def test_what_is_over_a_week_old_is_left(team):
    async with away(team) as world:
        await world.say("stale", mention=True)
        team.clock.ahead = 8 * DAY
    assert team.posts() == []


async def test_pages_are_followed(slack):
    async with away(slack) as world:
        missed = await world.say("buried", mention=True)
        for number in range(210):
            await world.say(f"chatter {number}", by="bob")
    assert len(answers(slack, missed)) == 1


@pytest.mark.parametrize(("fault", "waits"), [(429, [7]), ("not_in_channel", [])])
async def test_a_rate_limit_is_waited_out_and_a_refusal_skipped(slack, fault, waits):
    async with away(slack) as world:
        missed = await world.say("anyone?", mention=True, channel="ops")
        world.slack.faults["conversations.history"] = [fault]
    assert (len(answers(slack, missed)), slack.clock.waits) == (1, waits)


async def test_a_channel_that_keeps_failing_is_read_at_a_later_tick(slack):
    async with away(slack) as world:
        said = [await world.say("anyone?", mention=True, channel=name) for name in ("general", "ops")]
        world.slack.faults["conversations.history"] = [503] * int(backfill.PATIENCE.attempts)
    assert [len(answers(slack, each)) for each in said] == [0, 1]
    await slack.tick(days=0.1)
    await caught_up(slack)
    assert [len(answers(slack, each)) for each in said] == [1, 1]


async def test_a_follow_up_is_found_though_its_root_shows_no_replies(slack):
    root = await slack.ask("first")
    async with away(slack) as world:
        await world.say("and then?", thread=root.place)
        del world.slack.messages[root.place.channel, root.id]["latest_reply"]
    assert len(answers(slack, root)) == 2


@pytest.mark.both_databases
async def test_edits_and_deletions_of_what_is_stored_are_noticed(team):
    root, other = await team.ask("first"), await team.say("the build is red", by="bob")
    places = (None, root, other)
    edited, deleted, kept = [
        [await team.say(f"{text} {n}", to, by="bob") for n, to in enumerate(places)]
        for text in ("teh", "secret", "kept")
    ]
    await team.react(deleted[0])
    await team.slash("ask what now?")
    async with away(team) as world:
        for said in edited:
            await world.edit(said, "the")
        for said in deleted:
            await world.delete(said)
    stored = await team.db.read.messages.many(range(1, 100))
    texts = {said.platform_id: said.text for said in stored.values()}
    assert [[texts[said.id] for said in each] for each in (edited, deleted, kept)] == [
        ["the"] * 3,
        [""] * 3,
        ["kept 0", "kept 1", "kept 2"],
    ]
    assert list(texts.values()).count("") == 3 and "secret" not in team.file()


@pytest.mark.parametrize("is_away", [False, True])
async def test_a_mention_that_is_edited_in_is_answered_once(team, is_away):
    late, asked = await team.say("when is the firing?"), await team.ask("and the glaze?")
    command = await team.ask("!help")
    mention, before = team.world.mention, len(team.posts())
    async with away(team) if is_away else nullcontext():
        for text in ("when is the firing?", "when is the next firing?"):
            await team.world.edit(late, f"{mention} {text}")
        await team.world.edit(asked, f"{mention} and which glaze?")
        await team.world.edit(command, f"{mention} !status")
    await team.settled()
    await team.edit(late, f"{mention} when is the next firing, please?")
    await restart(team)
    assert [len(answers(team, said)) for said in (late, asked)] == [1, 1] and len(team.posts()) == before + 1


async def test_past_the_bound_the_newest_are_read_and_older_ones_are_not_taken_for_deleted(slack, monkeypatch):
    monkeypatch.setattr(backfill, "MAX_MESSAGES", 5)
    old = await slack.say("old")
    async with away(slack) as world:
        for number in range(210):
            await world.say(f"chatter {number}", by="bob")
        newest = await world.say("which port does staging use?", mention=True)
    assert len(answers(slack, newest)) == 1 and await heard(slack, old) == ["old"]
    assert old.id not in [call["ts"] for call in world.slack.called("conversations.replies")]


async def test_a_routine_refresh_reads_only_the_last_minutes(slack):
    await slack.ask("first")
    await caught_up(slack)
    await slack.tick(days=0.1)
    standin, since = slack.world.slack, await heard_until(slack)
    standin.calls.clear()
    [old] = standin.sockets
    await old.send_json({"type": "disconnect", "reason": "refresh_requested"})
    await until(lambda: standin.called("conversations.history"))
    await caught_up(slack)
    assert all(float(call["oldest"]) == pytest.approx(since, abs=1) for call in standin.called("conversations.history"))
    assert not standin.called("conversations.replies")


async def test_many_channels_are_read_within_slacks_rate(slack):
    async with away(slack) as world:
        world.slack.channels |= {f"CX{number}": {"name": f"x{number}", "is_channel": True} for number in range(50)}
    assert world.clock.skipped > 50


async def test_a_mention_that_the_database_would_not_take_is_found_later(slack, monkeypatch):
    await caught_up(slack)

    async def locked(*arguments):
        monkeypatch.undo()
        raise StorageTrouble("locked")

    monkeypatch.setattr(slack.baton.runner, "submit", locked)
    await slack.world.slack.deliver(slack.world.slack.write("anyone?")[:1])
    await until(slack.posts)


async def test_a_clock_that_was_ahead_hides_nothing(slack):
    await caught_up(slack)
    await slack.tick(days=30)
    slack.world.slack.write("anyone?")  # its event is lost
    await slack.tick(days=-30)
    await caught_up(slack)
    assert len(slack.posts()) == 1 and await heard_until(slack) < slack.clock.now()


@pytest.mark.parametrize("meanwhile", ["nothing", "a question"])
async def test_a_catch_up_that_is_cut_off_goes_on_where_it_was(slack, monkeypatch, meanwhile):
    monkeypatch.setattr(backfill, "MAX_OTHER_THREADS", 0)
    older, newer = [await slack.say(f"the {what} is red", by="bob") for what in ("build", "deploy")]
    kind, reached = type(slack.world.platform.backlog), asyncio.Event()
    read = kind.read

    async def stuck(self, place, *bounds):
        if place == older.place and not reached.is_set():
            reached.set()
            await asyncio.Event().wait()
        return await read(self, place, *bounds)

    monkeypatch.setattr(kind, "read", stuck)
    async with away(slack, wait=False) as world:
        await world.say("why?", thread=older.place, mention=True)
        await world.say("on it", thread=newer.place)
    await reached.wait()
    await slack.settled()
    await slack.stop()
    await world.stop()
    if meanwhile == "a question":
        await world.say("since when?", thread=newer.place, mention=True)
    world.slack.calls.clear()
    await world.restart()
    await slack.start()
    await caught_up(slack)
    was_read = newer.id in [call["ts"] for call in world.slack.called("conversations.replies")]
    assert (was_read, len(answers(slack, newer))) == ((True, 1) if meanwhile == "a question" else (False, 0))
    assert len(answers(slack, older)) == 1
    assert await slack.db.read.backfill_progress.of(world.workspace) == {}


async def test_threads_that_lack_a_reply_are_read_before_those_that_were_heard_live(slack):
    older = await slack.ask("the build is red", channel="ops")
    heard_live = await slack.ask("the deploy is red")
    async with away(slack) as world:
        await world.say("why?", thread=older.place)
        world.slack.calls.clear()
    read = [call["ts"] for call in world.slack.called("conversations.replies")]
    assert list(dict.fromkeys(read)) == [older.id, heard_live.id]
    assert len(answers(slack, older)) == 2
