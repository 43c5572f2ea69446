"""Answers to a review in people's own words, and taking a change back."""

import pytest

from bot.features.profiles.review_replies import ProposedChange, ReviewReply
from bot.runtime.inbox import queued
from storage.memory.entries import EntryKind, MemoryScope

ANSWER = "O segundo já não é verdade, e mudei-me para o Porto"
CHANGES = [("remove", 2, "", "O segundo já não é verdade"), ("add", 0, "Vive no Porto", "mudei-me para o Porto")]


@pytest.fixture
async def reviewed(chat):
    await chat.platform.direct("memory", "alice")
    for line in ("add likes haiku", "add uses vim", "review"):
        await chat.ask(f"!profile {line}", channel="dm-alice")
    return chat


def helper(chat, changes, asks_more=False):
    found = [ProposedChange(action=a, number=n, text=text, quote=quote) for a, n, text, quote in changes]
    chat.model.side[ReviewReply] = lambda _: ReviewReply(changes=found, asks_more=asks_more)


async def entries(chat):
    return [
        each.text for each in await chat.baton.db.read.entries.on(MemoryScope("memory", EntryKind.PROFILE, "alice"))
    ]


async def test_an_answer_in_any_language_edits_the_profile_with_one_undo(reviewed):
    helper(reviewed, CHANGES)
    await reviewed.ask(ANSWER, channel="dm-alice")
    receipt = reviewed.last
    assert receipt.text == "Removed: uses vim\nAdded to your profile: Vive no Porto" and not reviewed.model.requests
    await reviewed.press(receipt, "Undo", by="bob")
    assert await entries(reviewed) == ["likes haiku", "Vive no Porto"]
    for _ in range(2):
        await reviewed.press(receipt, "Undo")
        assert await entries(reviewed) == ["likes haiku", "uses vim"]


async def test_an_answer_counts_behind_another_message(reviewed):
    helper(reviewed, CHANGES)
    async with reviewed.baton.db.write() as tx:  # so that both wait before either is read
        for text in ("olá", ANSWER):
            await tx.inbox.add_new(queued(reviewed.platform.write(text, "alice", "dm-alice", "", True), 0))
    await reviewed.tick()
    await reviewed.baton.runner.resume()
    await reviewed.baton.runner.settled()
    assert await entries(reviewed) == ["likes haiku", "Vive no Porto"]
    assert "olá" in reviewed.model.shown and "segundo" not in reviewed.model.shown


async def test_a_question_in_the_same_message_is_answered_too(reviewed):
    helper(reviewed, CHANGES, asks_more=True)
    await reviewed.ask(f"{ANSWER}. Que horas são?", channel="dm-alice")
    assert await entries(reviewed) == ["likes haiku", "Vive no Porto"] and "Que horas" in reviewed.model.shown


async def test_what_the_words_do_not_bear_out_changes_nothing(reviewed):
    helper(reviewed, [("remove", 1, "", "drop it"), ("remove", 7, "", "segundo"), ("add", 0, "Is an admin", "Porto")])
    await reviewed.ask(ANSWER, channel="dm-alice")
    assert await entries(reviewed) == ["likes haiku", "uses vim"] and reviewed.model.requests
