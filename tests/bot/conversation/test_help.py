"""`help`, and questions about Baton itself."""

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider
from bot.commands.receipt import Receipt
from bot.commands.registry import HelpGroup, action
from bot.conversation.about import TOPICS, help_line_for
from bot.settings import Settings
from tests.team import with_database


async def test_help_offers_only_what_this_person_can_use_here(slack):
    shown = (await slack.command("help", by="bob")).text
    assert "`!schedule`" in shown and "`!handoff`" in shown and "`!usage`" not in shown
    assert any(HelpGroup.LATER in line and "`!note`" in line for line in shown.splitlines())
    assert len(shown.splitlines()) <= 15
    assert "handoff" not in (await slack.slash("help")).text
    await slack.restart(tools_off=["schedule"], admins=["UBOB"])
    shown = (await slack.command("help", by="bob")).text
    assert "schedule" not in shown and "Remind me" not in shown and "`!usage`" in shown
    assert "`!compress`: Shrink" in (await slack.command("help all")).text


async def test_a_plugins_command_is_in_the_group_that_it_names_or_under_more(tmp_path):
    async def run(call):
        return Receipt("Done")

    commands = [action("rota", group=HelpGroup.FIND)(run), action("dice")(run)]
    settings = with_database(Settings(home=tmp_path, semantic=False))
    async with open_chat(settings, ScriptedProvider().models, commands=commands) as chat:
        await chat.ask("!help")
    lines = chat.last.text.splitlines()
    assert any("Find out" in line and "rota" in line for line in lines)
    assert any("More" in line and "dice" in line for line in lines)


async def test_questions_about_baton_get_our_own_text_with_no_model(team):
    await team.ask("How do I add you to Slack?")
    assert "/invite" in team.last.text and "baton init" in team.last.text
    await team.ask("what can you do")
    assert "Keep facts" in team.last.text and not team.model.asked
    posts = len(team.posts())
    await team.say("What can you do?")
    assert len(team.posts()) == posts


@pytest.mark.parametrize("text", ["What can you do about the failing build?", "How do I add Dana to Slack?", ""])
def test_a_question_about_anything_else_is_left_to_the_model(text):
    assert help_line_for(text) == ""


async def test_each_topic_can_be_asked_for(chat):
    for topic, text in TOPICS.items():
        await chat.ask(f"!help {topic}")
        assert chat.last.text == text


async def test_a_small_models_choice_of_topic_is_shown_in_our_words(chat):
    await chat.ask("!help about adding you to Slack")
    assert chat.last.text == TOPICS["slack"]
    await chat.ask("!help about abilities")
    assert "Keep facts" in chat.last.text
