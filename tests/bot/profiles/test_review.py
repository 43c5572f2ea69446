"""The quarterly review: when it comes, what it says, and how it is answered."""

from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.features.profiles.review import timing
from bot.features.profiles.review.answers import ReviewAction, read_answer
from bot.features.profiles.review.delivery import MAX_A_TICK
from bot.platform import Refused
from bot.text.times import DAY
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.memory.entries import Entry, EntryKind, EntryOrigin, MemoryScope
from storage.memory.profiles import Profile
from storage.memory.traits import Trait

REVIEW, REMINDER = "quarterly review", "still waiting"


async def reviewed(team, *texts):
    for text in texts:
        await team.slash(f"profile add {text}")
    await team.tick(days=95)
    return team.posts(REVIEW)[-1]


async def entries(team):
    scope = MemoryScope(team.world.workspace, EntryKind.PROFILE, team.world.user("alice"))
    return [entry.text for entry in await team.db.read.entries.on(scope)]


async def test_down_across_the_quarter_then_two_restarts_give_one_review(team):
    await team.slash("profile add likes haiku")
    team.clock.ahead += 95 * DAY
    for _ in range(3):
        await team.restart()
        await team.tick()
    assert len(team.posts(REVIEW)) == 1


async def test_a_refused_dm_is_retried_for_that_person_alone_and_the_reminder_counts_from_delivery(slack, monkeypatch):
    for name in ("alice", "bob", "carol"):
        await slack.slash(f"profile add is called {name}", by=name)
    send, closed, tries = slack.world.platform.send, slack.world.channel("dm", "bob"), []

    async def refusing(post):
        if post.place.channel == closed:
            tries.append(post)
            raise Refused("cannot_dm")
        return await send(post)

    monkeypatch.setattr(slack.world.platform, "send", refusing)
    await slack.tick(days=95)
    await slack.tick()
    assert len(slack.posts(REVIEW)) == 2 and len(tries) == 1
    monkeypatch.undo()
    await slack.tick(days=8)
    places = [post.place.channel for post in slack.posts(REVIEW)]
    assert sorted(places) == sorted(slack.world.channel("dm", name) for name in ("alice", "bob", "carol"))
    assert len(slack.posts(REMINDER)) == 2
    for _ in range(3):
        await slack.tick(days=8)
    assert len(slack.posts(REMINDER)) == 3


async def test_numbers_in_words_mean_the_positions_that_the_review_showed(team):
    await reviewed(team, "likes haiku", "uses vim", "drinks tea", "rides a bike")
    await team.say("drop number 2", channel="dm")
    assert await entries(team) == ["likes haiku", "drinks tea", "rides a bike"]
    await team.say("remove 1 and 2", channel="dm")
    assert "changed nothing" in team.last.text
    await team.say("change 3 to drinks coffee and drop 4", channel="dm")
    assert await entries(team) == ["likes haiku", "drinks coffee"] and not team.model.asked
    await team.tick(days=8)
    assert not team.posts(REMINDER)


async def test_words_meant_for_something_else_are_ordinary_messages(slack):
    review = await reviewed(slack, "likes haiku", "uses vim")
    await slack.ask("drop number 2")
    await slack.say("how do I drop number 2 from a list?", channel="dm")
    await slack.say("all good", channel="dm")
    async with slack.db.write() as tx:
        await tx.messages.add(
            StoredMessage(*review.place.parts, "1", "", "Baton", "1. a\n2. b", slack.clock.now(), AuthorKind.BATON)
        )
    await slack.say("drop number 2", channel="dm")
    assert len(slack.model.asked) == 4 and len(await entries(slack)) == 2


async def test_changes_are_named_and_a_phase_comes_first_with_a_rewording(team):
    await reviewed(team, "likes haiku", "uses vim")
    await team.say("remove 2 and keep the rest", channel="dm")
    now, who = team.clock.now(), (team.world.workspace, team.world.user("alice"))
    phase = Entry(who[0], "", "", EntryKind.PROFILE, who[1], "Works on Rust (current work)", EntryOrigin.INFERRED, now)
    async with team.db.write() as tx:
        await tx.entries.write(phase, "added", EntryOrigin.MODEL, now)
        await tx.traits.add(Trait(phase.id, *who, "work", "rust", True, now))
    review = await team.slash("profile review")
    assert "1 new, 1 gone (“uses vim”)" in review.text and review.text.index("Rust") < review.text.index("haiku")
    await team.press(review, "Reword 1")
    assert (await entries(team))[1].startswith("Has worked on Rust (around ")


async def test_a_snoozed_review_comes_again(team):
    await team.press(await reviewed(team, "likes haiku"), "Snooze")
    await team.tick(days=6)
    assert len(team.posts(REVIEW)) == 1 and not team.posts(REMINDER)
    await team.tick(days=5)
    assert "first review" in team.posts(REVIEW)[1].text


async def test_a_tick_sends_only_so_many_and_other_platforms_do_not_hold_it_up(slack):
    people = [("elsewhere", f"U{n}") for n in range(40)]
    people += [(slack.world.workspace, slack.world.user(f"person{n}")) for n in range(MAX_A_TICK + 2)]
    written = [
        Entry(workspace, "", "", EntryKind.PROFILE, id_, "uses vim", EntryOrigin.COMMAND, 0)
        for workspace, id_ in people
    ]
    async with slack.db.write() as tx:
        await tx.entries.write_all(written, "added", "", slack.clock.now())
    await slack.tick(days=95)
    assert len(slack.posts(REVIEW)) == MAX_A_TICK
    await slack.tick()
    assert len(slack.posts(REVIEW)) == MAX_A_TICK + 2


def test_five_thousand_reviews_are_spread_over_working_hours():
    zone, start, minutes = ZoneInfo("Asia/Tokyo"), 1_800_000_000, Counter()
    for number in range(5_000):
        profile = Profile("T", f"U{number}")
        due = timing.quarter_after(profile, start)
        at = timing.send_at(profile, due, due, zone)
        local = datetime.fromtimestamp(at, zone)
        assert local.weekday() < 5 and 9 <= local.hour < 17 and 84 <= (at - start) / DAY <= 94
        assert timing.send_at(profile, due, at, zone) == at
        minutes[at // 60] += 1
    assert max(minutes.values()) <= MAX_A_TICK


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (
            "Please remove the second one and keep the rest, thanks!",
            [ReviewAction("remove", (2,)), ReviewAction("keep")],
        ),
        ("delete #1, 3 and 4", [ReviewAction("remove", (1, 3, 4))]),
        ("change 3 to “likes salt and pepper”", [ReviewAction("edit", (3,), "likes salt and pepper")]),
        ("drop 2\nkeep the rest", [ReviewAction("remove", (2,)), ReviewAction("keep")]),
        ("All good 👍", [ReviewAction("keep")]),
        ("Drop #3 please", [ReviewAction("remove", (3,))]),
        ("remove 2-4, keep 1", [ReviewAction("remove", (2, 3, 4)), ReviewAction("keep", (1,))]),
        ("change 1 to 3 spaces", [ReviewAction("edit", (1,), "3 spaces")]),
        ("keep", [ReviewAction("keep")]),
        ("snooze", [ReviewAction("snooze")]),
        ("later", [ReviewAction("snooze")]),
        *((text, []) for text in ("ok", "thanks", "drop one", "drop 2 tables", "drop 2?", "don't drop 2", "2")),
        *((text, []) for text in ("later I need a script", "remove the rest", "remove everything", "")),
    ],
)
def test_reading_answers(text, steps):
    assert read_answer(text) == steps


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(["drop", "keep", "number", "2", "the", "first", "one", "and", ",", "rest", "all"])))
def test_a_word_outside_the_grammar_makes_a_message_ordinary(words):
    assert not read_answer(" ".join([*words, "database"]))
