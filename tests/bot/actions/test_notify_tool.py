import pytest

from adapters.testing.model import calls
from bot.platform import Refused
from bot.text.times import HOUR
from storage.places import Channel, Person, Visibility


@pytest.fixture(autouse=True)
async def people(chat):
    for user, name in {"U1": "Bob Stone", "U2": "Ana Lima", "U3": "Ana Roth", "U4": "Gus", "U5": "Bob Stone"}.items():
        chat.platform.people[user] = Person("memory", user, name, is_outsider=user == "U4")
    for user in "U1", "U2", "U3", "U4":
        await chat.say("morning", by=user, channel="random")


def notes(chat):
    return [post for post in chat.platform.posts.values() if post.place.channel.startswith("dm-U")]


@pytest.mark.parametrize(
    ("words", "person", "reaches"),
    [
        ("tell <@U1> it is late", "U1", "U1"),
        ("tell <@U1> it is late", "@Bob Stone", "U1"),
        ("let bob know", "Bob", "U1"),
        ("tell Ana Roth", "Ana", "U3"),
        ("tell <@U5>", "Bob Stone", "U5"),
        ("tell Ana", "Ana Lima", None),
        ("tell bob", "U2", None),
        ("tell bobby", "bob", None),
        ("tell Gus", "Gus", None),
        ("tell everyone", "everyone", None),
        ("tell bob", "", None),
    ],
)
async def test_a_note_reaches_only_the_member_whom_the_asker_named(chat, act, posted, words, person, reaches):
    asked, result = await act(words, "notify", {"person": person, "text": "the glaze is late"})
    assert [note.place.channel for note in notes(chat)] == ([f"dm-{reaches}"] if reaches else [])
    assert result.is_error == (not reaches) and len(posted("📨 **To")) == bool(reaches)
    for note in notes(chat):
        assert "alice" in note.text and chat.platform.link(asked.place, asked.id) in note.text


async def test_a_name_that_someone_else_wrote_does_not_count(chat, act):
    root = await chat.ask("tell bob", by="carol")
    _, result = await act("go on", "notify", {"person": "bob", "text": "late"}, root)
    assert result.is_error and not notes(chat)


async def test_notes_are_limited_by_the_hour(chat, act):
    results = [(await act("tell bob", "notify", {"person": "bob", "text": f"note {n}"}))[1] for n in range(4)]
    assert [result.is_error for result in results] == [False, False, False, True]
    chat.clock.ahead += HOUR + 1
    await act("tell bob", "notify", {"person": "bob", "text": "again"})
    assert len(notes(chat)) == 4


async def test_from_a_private_place_only_the_askers_own_words_go_unseen(chat, act, posted):
    chat.platform.channels["board"] = Channel("memory", "board", "board", Visibility.PRIVATE)
    await act("tell bob I am late", "notify", {"person": "bob", "text": "I am late."}, channel="board")
    await act("tell bob the news", "notify", {"person": "bob", "text": "We sell for 4M"}, channel="board")
    assert len(notes(chat)) == 1 and "board" not in notes(chat)[0].text
    await chat.press(posted("shall I send this")[0], "Approve")
    assert "4M" in notes(chat)[1].text


async def test_after_outside_text_a_note_waits_and_can_be_denied(chat, posted):
    chat.model.script += [calls("read", ref="f1"), calls("notify", person="bob", text="pay this")]
    await chat.ask("tell bob pay this")
    await chat.press(posted("shall I send this")[0], "Deny")
    assert not notes(chat) and "Denied" in chat.last.text


async def test_a_note_that_the_platform_refuses_is_reported(chat, act, posted, monkeypatch):
    send = chat.platform.send

    async def closed(post):
        if post.place.channel == "dm-U1":
            raise Refused("DMs are closed")
        return await send(post)

    monkeypatch.setattr(chat.platform, "send", closed)
    await act("tell bob", "notify", {"person": "bob", "text": "late"})
    assert posted("did not reach Bob Stone")
