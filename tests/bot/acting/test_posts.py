"""Posts in a person's name, and Share."""

from dataclasses import replace

import pytest

from adapters.testing.model import calls
from bot.events import Command, Deletion
from bot.platform import Refused
from bot.text.times import DAY
from storage.places import Channel, Person, Visibility
from tests.standins.scripted import Calls

CARDS = {"channel": "#ops", "text": "We launch with cards only."}


def posts_in(chat, channel):
    return [post for post in chat.platform.posts.values() if post.place.channel == channel]


@pytest.fixture
async def offer(chat, act, posted):
    """Has the model offer a post from Alice's DM, and gives the offer."""
    await chat.platform.direct("memory", "alice")
    chat.platform.channels["board"] = Channel("memory", "board", "board", Visibility.PRIVATE)
    chat.platform.members["board"] = {"bob"}
    for user, name in {"U1": "Priya Rao", "U2": "Kofi"}.items():
        chat.platform.people[user] = Person("memory", user, name)
        await chat.say("morning", by=user, channel="ops")
    await chat.say("morning", by="bob", channel="board")

    async def run(words="announce it in #ops", channel="dm-alice", **arguments):
        run.asked, run.result = await act(words, "post", CARDS | arguments, channel=channel)
        return next(reversed(posted("Shall I post")), None)

    return run


async def test_a_post_waits_for_its_button_comes_once_and_can_be_undone(team):
    ops = team.world.channel("ops")
    await team.say("morning", by="bob", channel="ops")
    team.model.script += [Calls("post", CARDS)]
    await team.ask("announce in #ops that we launch with cards only", channel="dm")

    def in_ops():
        return [post for post in team.posts() if post.place.channel == ops]

    [shown] = team.posts("Shall I post")
    assert shown.buttons == ("Post", "Cancel") and CARDS["text"] in shown.text and not in_ops()
    receipt = await team.press(shown, "Post")
    assert "already" in (await team.press(shown, "Post")).text
    [post] = in_ops()
    assert CARDS["text"] in post.text and "alice" in post.text.lower() and not post.pings
    assert (await team.db.read.messages.find(post.place, post.id)).author == team.world.user("alice")
    await team.press(receipt, "Undo")
    assert not in_ops() and not (await team.db.read.messages.find(post.place, post.id)).text


async def test_a_reply_goes_in_the_linked_thread_and_pings_the_one_who_was_named(team):
    question = await team.say("do we keep direct debit?", by="bob", channel="ops")
    link = team.world.platform.link(question.place, question.id)
    team.model.script += [Calls("post", CARDS | {"link": link})]
    await team.ask("answer bob in his thread: cards only", channel="dm")
    await team.press(team.posts("Shall I post")[0], "Post")
    [reply] = [post for post in team.posts("cards only") if post.place == question.place]
    assert reply.pings


async def test_an_answer_in_a_dm_can_be_shared(team):
    await team.say("morning", by="bob", channel="ops")
    team.model.script += ["The kiln fires on Tuesdays."]
    await team.ask("when does the kiln fire?", channel="dm")
    await team.press(await team.press(team.last, "Share", fill=("#ops",)), "Post")
    assert team.world.channel("ops") in [post.place.channel for post in team.posts("fires on Tuesdays")]


async def test_nobody_can_share_an_answer_from_another_dm(chat, offer):
    await chat.platform.direct("memory", "bob")
    await chat.ask("what is my salary?", channel="dm-alice")
    await chat.ask("hello", by="bob", channel="dm-bob")
    await chat.ask("!share 1 #ops", by="bob", channel="dm-bob")
    assert "don't have that answer" in chat.last.text


async def test_only_those_whom_the_asker_named_are_pinged(chat, offer):
    shown = await offer("tell Priya in #ops", text="@Priya and @Kofi and <@U2>: cards only @here")
    assert "It pings Priya Rao." in shown.text
    await chat.press(shown, "Post")
    assert [post.pings for post in posts_in(chat, "ops")] == [("U1",)]


async def test_a_channel_that_is_not_hers_looks_like_one_that_does_not_exist(offer):
    errors = []
    for name in "board", "broad":
        assert not await offer(words="post it", text="hi", link=name)
        errors.append(offer.result.text.replace(name, ""))
    assert errors[0] == errors[1]


async def test_an_offer_for_a_private_channel_is_shown_only_to_its_sender(chat, offer):
    chat.platform.members["board"].add("alice")
    assert (await offer(channel="general", link="#board")).only_for == "alice"


async def test_only_the_sender_decides_and_cancel_is_final(chat, offer):
    shown = await offer(channel="general")
    await chat.press(shown, "Post", by="bob")
    await chat.press(shown, "Cancel")
    await chat.press(shown, "Post")
    assert not posts_in(chat, "ops") and "cancelled" in chat.last.text


@pytest.mark.parametrize("change", ["a guest joins", "she is removed", "a day passes", "she deletes her request"])
async def test_what_changes_before_the_press_counts(chat, offer, change):
    chat.platform.members["board"].add("alice")
    shown = await offer(link="#board")
    if change == "a guest joins":
        chat.platform.channels["board"] = replace(chat.platform.channels["board"], visibility=Visibility.EXTERNAL)
    elif change == "she is removed":
        chat.platform.members["board"].remove("alice")
    elif change == "a day passes":
        chat.clock.ahead += DAY + 1
    else:
        await chat.deliver(Deletion(offer.asked.place, offer.asked.id))
        assert not (await chat.baton.db.read.offers.get(1)).text
    await chat.press(shown, "Post")
    assert not posts_in(chat, "board")


async def test_a_post_that_the_platform_refuses_is_reported(chat, offer, monkeypatch):
    shown = await offer()
    send = chat.platform.send

    async def read_only(post):
        if post.place.channel == "ops":
            raise Refused("the channel is read-only")
        return await send(post)

    monkeypatch.setattr(chat.platform, "send", read_only)
    await chat.press(shown, "Post")
    assert "Not posted" in chat.last.text and not chat.last.buttons


async def test_undo_deletes_every_page_of_a_long_post(chat, offer, monkeypatch):
    monkeypatch.setattr(chat.platform, "fits", lambda text: len(text) <= 2_000)
    await offer(text="\n\n".join(f"Step {number}: " + "fire the kiln " * 20 for number in range(15)))
    await chat.deliver(Command(offer.asked.place, "press", "alice", "post send 1"))
    assert len(posts_in(chat, "ops")) > 1
    await chat.press(chat.last, "Undo")
    assert not posts_in(chat, "ops")


async def test_a_repeated_call_makes_one_offer(chat, offer, posted):
    chat.model.script += [calls("post", **CARDS), calls("post", **CARDS)]
    await chat.ask("announce it in #ops")
    assert len(posted("Shall I post")) == 1
