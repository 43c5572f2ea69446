"""The quiet way to say that an answer is wrong."""

from bot.events import Command


async def signals(chat, asked):
    store = chat.baton.db.read
    return [signal.person for signal in await store.signals.of([(await store.threads.at(asked.place)).id])]


async def test_wrong_counts_and_privately_offers_to_correct_each_source(chat, helper):
    await chat.ask("!remember The kiln is fired on Tuesdays.")
    await chat.say("the kiln reaches 1240 degrees", by="bob", channel="ops")
    chat.model.script = [helper.citing("It reaches 1240 degrees [{}].\nThe kiln is fired on Tuesdays.", "1240")]
    asked = await chat.ask("how many degrees does the kiln reach?")
    right, wrong = chat.last.feedback
    await chat.deliver(Command(asked.place, "a", "dana", wrong.command))
    offer = chat.last
    assert offer.only_for == "dana" and await signals(chat, asked) == ["dana"]
    entry, message = offer.items
    assert [button.command for button in entry.buttons] == ["memory edit 1", "forget 1"]
    assert message.text.startswith("“the kiln reaches 1240 degrees” ([bob]")
    await chat.deliver(Command(asked.place, "b", "dana", offer.buttons[0].command, ("The kiln reaches 1300 degrees.",)))
    assert "#2" in chat.last.text and "1300" in chat.last.text
    await chat.deliver(Command(asked.place, "c", "dana", right.command))
    assert await signals(chat, asked) == []


async def test_an_answer_of_another_thread_cannot_be_reached(chat):
    first = await chat.ask("hello", channel="ops")
    _, wrong = chat.last.feedback
    other = await chat.ask("hello")
    await chat.deliver(Command(other.place, "a", "dana", wrong.command))
    assert "no such answer" in chat.last.text and await signals(chat, first) == []


async def test_a_thumbs_down_does_the_same(team):
    await team.ask("hello")
    await team.react(team.last, "thumbsdown")
    assert team.posts("that answer was wrong")
