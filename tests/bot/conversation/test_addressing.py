import pytest

from bot.commands.parsing import typed_command
from bot.conversation.addressing import Addressee, addresses_someone_else
from bot.events import Message
from storage.places import Place
from tests.team import team_on

NAMES = ["bob2", "matt|", "|trey|", "hrdwrbob", "alice smith", "will"]


def message(text):
    return Message(Place("W", "C", "T"), "1", "U1", text, 0)


@pytest.mark.parametrize(
    "text",
    [
        "bob2: try this",
        "Matt|, sorry",
        "trey, look",
        "HrdwrBoB:it worked",
        "HrbwrBoB: done",
        "Alice, can you check?",
        "Alice Smith: can you check?",
        "what do you think, alice?",
        "<@U2> can you book it?",
        "any news, <@U2>?",
    ],
)
def test_speaking_to_a_person_by_name(text):
    assert addresses_someone_else(message(text), NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "error: no such file",
        "ok, and then?",
        "Will this work?",
        "is bob2 right?",
        "thanks, Baton",
        "https://a.example",
        "should I loop in <@U2>?",
        "who manages <@U2>?",
        "assign it to <@U2>",
        "<@U2>'s idea?",
    ],
)
def test_other_words_are_not_an_address(text):
    assert not addresses_someone_else(message(text), NAMES)


@pytest.mark.parametrize(
    ("text", "verdict", "answers"),
    [
        ("<@bob> ist weg, wer vertritt ihn?", "assistant", 2),
        ("kannst du das buchen <@bob>?", "colleague", 1),
        ("should I loop in <@bob>?", "unsure", 2),
        ("<@bob> can you book it?", "unsure", 1),
    ],
)
async def test_the_helper_says_whom_a_message_with_a_mention_speaks_to(chat, text, verdict, answers):
    chat.model.side[Addressee] = lambda request: Addressee(speaks_to=verdict)
    await chat.say(text, await chat.ask("plan the rollout"))
    assert len(chat.platform.posts) == answers


async def test_the_helper_also_judges_a_writers_bare_name(chat):
    chat.model.side[Addressee] = lambda request: Addressee(speaks_to="colleague")
    root = await chat.say("The build is red", by="matt")
    await chat.ask("why?", root)
    await chat.say("Danke Matt", root)
    assert len(chat.platform.posts) == 1
    await chat.say("Und jetzt?", root)
    await chat.ask("Und jetzt?", root)
    assert len(chat.platform.posts) == 2


async def test_a_late_writer_can_be_spoken_to(tmp_path):
    async with team_on("slack", tmp_path) as team:
        root = await team.say("The build is red")
        for name in ("bob", "carol", "dave"):
            await team.say("looking", root, by=name)
        await team.ask("why?", root)
        await team.say("dave: try this", root)
        assert len(team.posts()) == 1
        await team.ask("and now?", root)
        await team.say("ok, say more", root)
        assert len(team.posts()) == 3


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("`!status`", "status"),
        (" `!rollback plan` ", "rollback plan"),
        ("`/baton threads`", "threads"),
        ("`!done` closes a thread", None),
        ("`!important`", None),
        ("!remember: deploys are on Fridays", "remember: deploys are on Fridays"),
        ("`/status/health`", None),
    ],
)
def test_commands_as_people_type_and_paste_them(text, line, commands):
    assert typed_command(text, commands) == line
