"""Whatever goes wrong, a message that Baton accepted gets one answer, or one notice of why not."""

import asyncio
import itertools
import sqlite3
from contextlib import asynccontextmanager, closing, suppress

import pytest
import sqlalchemy as sa

from bot.conversation import listener
from bot.conversation.closing import IDLED_A_TICK
from bot.events import Message
from bot.model.client import ModelClient
from bot.platform import Refused
from storage.conversation.threads import Thread, ThreadState
from storage.errors import StorageTrouble
from storage.places import Channel, Place
from tests.standins.scripted import Calls, Fails, Raw, Stalls, flat
from tests.worlds.base import until

LONG = "\n\n".join(f"Paragraph {n} " + "word " * 300 for n in range(10))


def die_at(db, step):
    """From this step on nothing more is written, as after a kill. There is one before each commit, and one after."""
    write, steps, dead = db.write, itertools.count(), asyncio.Event()

    async def maybe_die():
        if dead.is_set() or next(steps) == step:
            dead.set()
            await asyncio.Event().wait()

    @asynccontextmanager
    async def mortal():
        await maybe_die()
        async with write() as tx:
            yield tx
        await maybe_die()

    db.write = mortal
    return dead


@pytest.mark.both_databases
async def test_a_kill_at_every_step_leaves_one_whole_answer_and_one_side_effect(team):
    for step in itertools.count():
        fact, before = f"fact{step} holds", len(team.posts())

        def reply(body, fact=fact):
            return LONG if "tool_result" in flat(body["messages"]) else Calls("remember", {"text": fact})

        team.model.otherwise = reply
        accept, accepted = team.baton.runner.submit, []

        async def then_arm(work, first, accept=accept, accepted=accepted, step=step):
            await accept(work, first)
            accepted += [] if accepted else [die_at(team.db, step)]

        team.baton.runner.submit = then_arm
        await team.world.say("go", mention=True)
        [dead] = await until(lambda accepted=accepted: accepted)
        waits = [asyncio.create_task(dead.wait()), asyncio.create_task(team.settled())]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        await team.restart()
        await team.settled()
        shown = " ".join(post.text for post in team.posts()[before:])
        assert [shown.count(f"Paragraph {n} ") for n in range(10)] == [1] * 10, step
        assert shown.count(fact) == team.file(channel="general").count(fact) == 1, step
        if not dead.is_set():
            break
    assert step > 12


async def test_a_busy_model_is_mentioned_once_and_the_answer_takes_that_place(slack):
    stall = Stalls("", "Here it is.")
    slack.model.script = [Fails(529, "overloaded_error")] * 4 + [Fails(429, "rate_limit_error", {"retry-after": "40"})]
    sleep = slack.clock.sleep

    async def until_told(seconds):
        await (until(lambda: slack.posts("busy")) if seconds == 40 else asyncio.sleep(0))
        await sleep(seconds)

    slack.clock.sleep, slack.model.otherwise = until_told, stall
    stall.go.set()
    await slack.ask("hello")
    assert [post.text for post in slack.posts()] == ["Here it is."] and 40 in slack.clock.waits


@pytest.mark.parametrize(
    ("reason", "shown"),
    [
        ("end_turn", "Partly."),
        ("stop_sequence", "Partly."),
        ("max_tokens", "ran out of room"),
        ("model_context_window_exceeded", "ran out of room"),
        ("pause_turn", "to continue"),
        ("refusal", "declined"),
        ("schema_enforcement_failed", "no answer"),
        ("tool_use", "to continue"),
        ("a_reason_from_next_year", "Partly."),
    ],
)
async def test_every_stop_reason_ends_in_one_post_and_a_thread_that_goes_on(slack, reason, shown):
    slack.model.script = [Raw([{"type": "text", "text": "Partly."}], reason)]
    root = await slack.ask("hello")
    [post] = slack.posts()
    assert shown in post.text
    await slack.say("go on", to=root)
    assert slack.last.text.startswith("Answer")


async def test_a_message_that_always_fails_is_set_aside_and_blocks_nothing(slack, monkeypatch):
    said_of = listener.as_stored

    async def choking(message, directory):
        return await said_of(None if "poison" in message.text else message, directory)

    monkeypatch.setattr(listener, "as_stored", choking)
    slack.model.script = [stall := Stalls("One", ".")]
    root = await slack.world.say("first", mention=True)
    await until(lambda: slack.model.asked)
    for text in ("before", "poison", "after"):
        await slack.world.say(text, thread=root.place)
    stall.go.set()
    await slack.settled()
    assert len(slack.posts("set that aside")) == 1 and len(slack.posts("Answer")) == 2
    assert "before" in slack.model.prompt and "after" in slack.model.prompt


async def test_a_post_that_always_fails_is_set_aside_too(slack, monkeypatch):
    send = slack.world.platform.send
    monkeypatch.setattr(slack.world.platform, "send", lambda post: send(None if post.text == "Answer 1." else post))
    await slack.say("again", to=await slack.ask("hello"))
    assert [post.text for post in slack.posts()] == ["Answer 2."]


async def test_a_locked_database_refuses_events_and_a_turn_in_progress_waits_it_out(slack):
    slack.model.script = [stall := Stalls("Half", " and whole.")]
    await slack.world.say("hello", mention=True)
    await until(lambda: slack.model.asked)
    slack.model.otherwise = "Half and whole."
    with closing(sqlite3.connect(slack.home / "baton.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StorageTrouble, match="locked"):
            await slack.baton.intake.accept(Message(Place("T1", "C1", "1.5"), "1.5", "UBOB", "lost?", 1.5))
        stall.go.set()
        await until(lambda: slack.clock.waits)
    await slack.settled()
    assert [post.text for post in slack.posts()] == ["Half and whole."]


async def test_a_full_disk_leaves_the_event_unacknowledged_and_its_redelivery_is_answered(slack):
    async def limit(pages):
        async with slack.db.write() as tx:
            await tx.marks._sql.run(sa.text(f"PRAGMA max_page_count = {pages}"))

    await limit(1)
    standin = slack.world.slack
    payloads = standin.write("long " * 7_000, "UALICE", "C1", None, True)
    envelopes = await standin.deliver(payloads)
    await slack.world.deliver([standin.wrap({"type": "team_join", "user": standin.user("UBOB")})])
    with pytest.raises(StorageTrouble, match="full"):
        await slack.baton.intake.accept(Message(Place("T1", "C1", "1.5"), "1.5", "UBOB", "long " * 7_000, 1.5))
    assert not set(envelopes) & set(standin.acks)
    await limit(1_000_000)
    await slack.world.deliver(payloads, retry=1)
    await slack.settled()
    assert len(slack.posts("Answer")) == 1


@pytest.mark.both_databases
async def test_a_thread_that_is_deleted_during_its_answer_blocks_nothing(team):
    team.model.script = [stall := Stalls("Half", ".")]
    root = await team.world.say("hello", mention=True)
    await until(lambda: team.model.asked)
    await team.world.delete(root)
    stall.go.set()
    await team.settled()
    await team.ask("another")
    assert team.last.text == "Answer 2." and not await team.db.read.outbox.lanes()


async def test_thirty_idle_days_make_no_model_call_once_threads_have_closed(slack):
    await slack.ask("I live in Lisbon. Always give me diffs.")
    await slack.command("done", to=await slack.ask("size the cluster", by="bob"), by="bob")
    await slack.tick(days=1.1)
    calls = len(slack.model.requests)
    for _ in range(30):
        await slack.tick(days=1)
    assert len(slack.model.requests) == calls


async def test_a_message_past_the_limit_is_refused_and_not_stored(slack):
    huge = Message(Place("T1", "DALICE"), "1.5", "UALICE", "x" * (listener.MAX_MESSAGE + 1), 1.5, to_baton=True)
    await slack.baton.intake.accept(huge)
    await slack.settled()
    assert "Attach it as a file" in slack.last.text and not await slack.db.read.messages.get(1)


async def test_shutdown_ends_a_turn_whose_clean_up_waits_for_a_database_that_never_answers(slack):
    slack.model.script = [stall := Stalls("Half", " and whole.")]
    await slack.world.say("hello", mention=True)
    await until(lambda: slack.posts("Half"))
    die_at(slack.db, 0)  # a stream that is cut off records its bill on the way out
    slack.model.otherwise = "Half and whole."
    await slack.restart()
    stall.go.set()
    await slack.settled()
    assert [post.text for post in slack.posts()] == ["Half and whole."]


@pytest.mark.parametrize("ending", ["shutdown", "stop"])
async def test_a_turn_ends_though_a_library_swallows_its_cancellation(slack, monkeypatch, ending):
    swallowed = []

    async def deaf(*_, **__):
        with suppress(asyncio.CancelledError):
            swallowed.append(False)
            await asyncio.Event().wait()
        swallowed.append(True)
        await asyncio.Event().wait()

    monkeypatch.setattr(ModelClient, "answer", deaf)
    root = await slack.world.say("hello", mention=True)
    await until(lambda: swallowed)
    monkeypatch.undo()
    await (slack.restart() if ending == "shutdown" else slack.command("stop", to=root))
    await slack.settled()
    assert swallowed == [False, True]
    assert [post.text for post in slack.posts()] == ["Answer 1." if ending == "shutdown" else "_Stopped._"]


async def test_quiet_threads_of_a_platform_that_is_not_served_hold_up_no_others(slack):
    async with slack.db.write() as tx:
        await tx.channels.put(Channel("terminal", "chat"))
        for n in range(IDLED_A_TICK):
            await tx.threads.add(Thread("terminal", "chat", str(n), "title", "goal", 0, active=n))
    root = await slack.ask("size the cluster")
    await slack.tick(days=1.1)
    assert (await slack.db.read.threads.at(root.place)).state == ThreadState.IDLE


async def test_a_delegated_question_is_answered_though_the_pointer_to_its_thread_is_refused(slack, monkeypatch):
    send = slack.world.platform.send

    async def refusing(post):
        if post.text.startswith("Opened"):
            raise Refused("the thread is locked")
        return await send(post)

    monkeypatch.setattr(slack.world.platform, "send", refusing)
    await slack.command("delegate count the replicas", to=await slack.ask("size the cluster"))
    assert slack.last.text == "Answer 2." and "count the replicas" in slack.model.prompt


async def test_a_busy_model_is_mentioned_even_when_slack_has_no_room_for_drafts(slack):
    slack.world.platform._posting._drafts.back_off(3_600)
    slack.model.script, sleep = [Fails(429, "rate_limit_error", {"retry-after": "40"})], slack.clock.sleep

    async def until_told(seconds):
        await until(lambda: slack.posts("busy"))
        await sleep(seconds)

    slack.clock.sleep = until_told
    await slack.ask("hello")
    assert [post.text for post in slack.posts()] == ["Answer 2."] and slack.clock.waits == [40]
