"""Answering a note, notes from tasks, and who has responded."""

import pytest

from adapters.testing.model import calls
from bot.events import Deletion
from storage.places import Channel, Visibility
from tests.standins.scripted import Calls
from tests.team import numbers_in


def notes_to(chat, user):
    return [
        post for post in chat.platform.posts.values() if post.place.channel == f"dm-{user}" and "📨 **" in post.text
    ]


async def test_a_note_is_answered_where_it_arrived(team):
    await team.say("morning", by="bob")
    team.model.script += [Calls("notify", {"person": "bob", "text": "I need the glaze recipe"})]
    await team.ask("tell bob I need the glaze recipe")
    [note] = team.posts("asked me to tell you")
    assert (await team.db.read.messages.find(note.place, note.id)).author == team.world.user("alice")
    team.model.script += [Calls("notify", {"person": "alice", "text": "Wednesday"})]
    await team.ask("Sure, tell her Wednesday", by="bob", channel="dm")
    assert "glaze recipe" in team.model.prompt
    assert "Wednesday" in team.posts("asked me to tell you")[1].text


async def test_a_reply_in_the_thread_of_a_note_sees_it(slack):
    await slack.say("morning", by="bob")
    await slack.command("note @bob I need the glaze recipe")
    [note] = slack.posts("asked me to tell you")
    thread = type(note.place)(note.place.workspace, note.place.channel, note.id)
    await slack.world.say("which one?", by="bob", channel="dm", thread=thread)
    await slack.settled()
    assert "glaze recipe" in slack.model.prompt


async def test_a_stored_note_goes_with_the_request_that_dictated_it(chat, act):
    await chat.say("morning", by="bob")
    asked, _ = await act("tell bob the code is 4471", "notify", {"person": "bob", "text": "the code is 4471"})
    await chat.deliver(Deletion(asked.place, asked.id))
    await chat.ask("what did she say?", by="bob", channel="dm-bob")
    assert "4471" not in numbers_in(chat.model.shown)


@pytest.mark.parametrize(("request_", "is_offered"), [("nudge bob soon", True), ("remind me soon", False)])
async def test_a_task_that_the_model_worded_dictates_nothing_and_names_nobody(chat, act, posted, request_, is_offered):
    chat.platform.channels["board"] = Channel("memory", "board", "board", Visibility.PRIVATE)
    await chat.say("morning", by="bob")
    note = "his raise is capped at 2 percent"
    await act(request_, "schedule", {"when": "in 5 minutes", "task": f"Tell bob {note}"}, channel="board")
    chat.model.script += [calls("notify", person="bob", text=note)]
    await chat.tick(days=0.01)
    assert not chat.model.script and not notes_to(chat, "bob")
    assert bool(posted("shall I send this")) == is_offered


async def test_a_task_that_was_typed_is_its_owners_own_words(chat):
    await chat.say("morning", by="bob")
    await chat.ask("!schedule in 5 minutes: Tell bob the kiln is hot")
    chat.model.script += [calls("notify", person="bob", text="the kiln is hot")]
    await chat.tick(days=0.01)
    assert notes_to(chat, "bob")


async def test_the_model_sees_who_has_ticked_a_message(team):
    people = " ".join(f"<@{team.world.user(name)}>" for name in ("bob", "carol", "dave"))
    for name in "carol", "dave":
        await team.say("morning", by=name)
    root = await team.say(f"{people} please confirm the rota")
    await team.react(root, "white_check_mark", by="bob")
    await team.say("confirmed", root, by="carol")
    team.model.script += [Calls("who_responded", {})]
    await team.ask("who hasn't ticked this?", root)
    shown = team.model.prompt.lower()
    assert "replied: carol\\n" in shown and ":white_check_mark: bob" in shown and 'reacted: dave"' in shown


async def test_responses_in_a_private_channel_are_not_read_out_elsewhere(chat, act):
    chat.platform.channels["board"] = Channel("memory", "board", "board", Visibility.PRIVATE)
    secret = await chat.say("who is for the sale?", channel="board")
    for link in chat.platform.link(secret.place, secret.id), f"https://chat.invalid/general/{secret.id}", "m1":
        _, result = await act("who replied?", "who_responded", {"link": link})
        assert result.is_error and "sale" not in result.text
