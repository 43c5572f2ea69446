"""Answers that nobody asked Baton for."""

import re
import time
from dataclasses import replace

import pytest

from bot.features.help_channel.feature import ANSWERS_AN_HOUR
from bot.features.help_channel.lookup import only_cited
from bot.model.provider import ModelFailure
from storage.places import Channel, Person, Visibility

FACT = "The staging database listens on port 5433"
QUESTION = "Which port does the staging database listen on?"
ANSWER = f"{FACT} [m1]."


@pytest.fixture
async def helping(chat):
    chat.platform.people["alice"] = Person("memory", "alice", "alice", is_admin=True)
    chat.platform.people["gus"] = Person("memory", "gus", "gus", is_outsider=True)
    await chat.say(FACT, by="bob", channel="ops")
    await chat.ask("!answer on")
    chat.platform.posts.clear()
    return chat


async def test_a_question_gets_a_checked_answer_in_its_thread(team):
    await team.say(FACT, by="bob", channel="ops")
    await team.say(QUESTION, by="carol")
    assert "Only an admin" in (await team.command("answer on", by="bob")).text
    assert not team.model.asked
    await team.command("answer on")
    team.model.script += [f"Good question! {ANSWER}"]
    question = await team.say(QUESTION, by="carol")
    assert team.last.place == question.place and re.match(rf"{FACT} \(\[", team.last.text)
    call = await team.db.read.calls.get(1)
    assert (call.channel, call.person, call.purpose) == (question.place.channel, "", "help channel")


@pytest.mark.parametrize(
    "reply",
    [
        "NOTHING",
        "It is 5433.",
        "It listens on port 9700 [m1].",
        f"{ANSWER} It has 12 replicas [m1].",
        f"{FACT} [m2].",
        ModelFailure("the key was refused"),
    ],
)
async def test_without_a_checked_answer_it_stays_silent(helping, reply):
    helping.model.script += [reply]
    await helping.say(QUESTION, by="carol")
    assert not helping.model.script and not helping.platform.posts


async def test_it_leaves_alone_what_is_no_new_question_of_a_member(helping):
    await helping.say(QUESTION, by="gus")
    await helping.say(f"<@bob> {QUESTION}", by="carol")
    await helping.say(QUESTION, await helping.say("Zebras", by="carol"), by="carol")
    for changes in {"from_bot": True}, {"time": time.time() - 7_200}:
        message = helping.platform.write(QUESTION, "carol", "general")
        await helping.deliver(replace(message, **changes))
    await helping.ask("!answer off")
    await helping.say(QUESTION, by="carol")
    assert not helping.model.requests


async def test_a_person_who_replies_first_wins(helping):
    def answer_late(request):
        question = list(helping.platform.messages.values())[-1]
        helping.platform.write("5433, I think", "bob", "general", question.id)
        return ANSWER

    helping.model.script += [answer_late]
    await helping.say(QUESTION, by="carol")
    assert helping.model.requests and not helping.platform.posts


async def test_a_channel_with_outsiders_gets_nothing_from_elsewhere(helping):
    helping.platform.channels["vendor"] = Channel("memory", "vendor", "vendor", Visibility.EXTERNAL)
    await helping.ask("!answer on", channel="vendor")
    await helping.say(QUESTION, by="carol", channel="vendor")
    assert not helping.model.requests


async def test_answers_are_limited_by_the_hour(helping):
    helping.model.script += [ANSWER] * (ANSWERS_AN_HOUR + 1)
    for _ in range(ANSWERS_AN_HOUR + 1):
        await helping.say(QUESTION, by="carol")
    assert len(helping.platform.posts) == len(helping.model.requests) == ANSWERS_AN_HOUR


def test_only_cited_sentences_are_kept():
    assert only_cited("Hi! It is 5. [m1] Ask Bob. It moved [m2].") == "It is 5. [m1] It moved [m2]."
