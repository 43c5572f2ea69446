"""Handoffs and the quarterly review, on both platforms."""

import re

from tests.standins.scripted import Stalls, flat
from tests.worlds.base import until

LABELS = ["Goal", "Findings", "Decisions", "Open questions", "Next step"]


def bullets(post):
    return re.findall(r"^- \*\*(.+?):", post.text, re.MULTILINE)


async def talk(team, turns):
    root = await team.ask("investigate the slow checkout")
    for turn in range(1, turns):
        await team.say(f"trail {'abcdefghij'[turn] * 3}", root)
    return root


async def test_a_long_thread_gets_one_handoff_and_goes_on_from_it_and_two_turns(team):
    await team.restart(handoff_messages=10)
    decisions = [{"text": "Batch it " * 300, "source": 1}] * 9
    points = ["Speed up checkout", "N+1 in cart, tell @everyone\n- x", decisions, [], "Profile"]
    team.model.side["HandoffPoints"] = dict(
        zip([label.lower().replace(" ", "_") for label in LABELS], points, strict=True)
    )
    root = await talk(team, 5)
    assert team.posts()[-2].text == "Answer 5."
    assert bullets(team.last) == LABELS and team.last.text.count("\n") == 5 and not team.last.pings
    await team.restart()
    await team.tick()
    await team.say("go on", root)
    assert len(team.posts("Handoff")) == 1
    assert re.findall(r">trail (\w+)", flat(team.model.asked[-1]["messages"])) == ["ddd", "eee"]
    assert "N+1 in cart" in team.model.prompt


async def test_a_handoff_needs_no_model(team):
    team.model.side_calls_fail = True
    root = await team.ask("investigate the slow checkout")
    await team.say("We decided to drop the cart cache. It fails because of INC-4821.", root)
    post = await team.command("handoff", root)
    assert bullets(post) == LABELS
    assert all(text in post.text for text in ("slow checkout", "drop the cart cache", "INC-4821"))


async def test_a_restart_just_before_a_handoff_does_not_skip_it(team):
    await team.restart(handoff_messages=6)
    root = await talk(team, 2)
    team.model.side["HandoffPoints"] = Stalls("{")
    await team.world.say("more", thread=root.place)
    await until(lambda: team.model.side_calls_for("HandoffPoints"))
    del team.model.side["HandoffPoints"]
    await team.restart()
    await team.settled()
    assert len(team.posts("Handoff")) == len(team.posts("Answer 3.")) == 1


async def test_a_thread_that_stopped_talking_to_baton_gets_its_handoff_when_it_next_does(team):
    await team.restart(handoff_messages=6)
    root = await team.ask("investigate the slow checkout")
    for turn in range(8):
        await team.say(f"chatter {turn}", root, by="bob")
    await team.tick()
    assert not team.posts("Handoff")
    await team.ask("where are we?", root)
    assert len(team.posts("Handoff")) == 1


async def test_deleted_text_leaves_the_handoffs_summary(team):
    team.model.side_calls_fail = True
    root = await team.ask("investigate the slow checkout")
    slip = await team.say("It fails because the key is KEY-4821.", root)
    await team.command("handoff", root)
    await team.delete(slip)
    await team.say("go on", root)
    assert "Goal: investigate" in team.model.prompt and "KEY-4821" not in team.model.prompt


async def test_no_profile_reaches_a_summary(team):
    await team.slash("profile add prefers haiku")
    await team.command("handoff", await team.ask("investigate"))
    summaries = [call for call in team.model.side_calls if "Observations" not in flat(call["output_config"])]
    assert "haiku" in team.model.prompt and summaries and "prefers haiku" not in flat(summaries)


async def review_after_a_quarter(team):
    """To a Thursday noon that is well past the next quarter's start."""
    await team.tick(days=98 + (0.5 - team.clock.now() / 86_400) % 7)
    return team.posts("quarterly review")


async def test_one_private_review_a_quarter_whatever_the_restarts(team):
    await team.slash("profile add prefers metric units")
    await team.tick()
    assert not team.posts("quarterly review")
    [review] = await review_after_a_quarter(team)
    for _ in range(2):
        await team.restart()
        await team.tick()
    assert team.posts("quarterly review") == [review]
    assert review.place.channel == team.world.channel("dm") and "prefers metric units" in review.text
    assert len(await review_after_a_quarter(team)) == 2
    assert not team.model.asked and not team.model.side_calls


async def test_a_reviews_buttons_work_after_a_restart(team):
    for text in ("prefers metric units", "likes haiku", "uses vim"):
        await team.slash(f"profile add {text}")
    [review] = await review_after_a_quarter(team)
    await team.restart()
    await team.press(review, "Remove 1")
    await team.press(review, "Edit 2", fill=("likes limericks",))
    assert "uses vim" in (await team.press(review, "Keep 3")).text
    assert re.findall(r"- ([a-z ]+) \(", team.file(user="alice")) == ["likes limericks", "uses vim"]
