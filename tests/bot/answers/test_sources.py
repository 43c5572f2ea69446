"""A link vouches for its sentence."""

import asyncio

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.model.provider import Model, ModelFailure, Models
from bot.prompt.checks import deadline
from bot.prompt.checks.sources import Verdicts
from bot.settings import Settings
from tests.bot.answers.conftest import Helper

LINK = "([bob](https://chat.invalid/ops/1))"
QUOTED = f"“the offsite budget is 4,200 euros” {LINK}"
QUESTION = "what is the offsite budget?"


@pytest.fixture(autouse=True)
async def budget(chat):
    await chat.say("the offsite budget is 4,200 euros", by="bob", channel="ops")


async def test_a_true_sentence_gets_its_link_in_one_request(chat, helper):
    chat.model.script = [helper.citing("It is €4200 [{}].", "4,200")]
    await chat.ask(QUESTION)
    assert (chat.last.text, len(chat.model.requests)) == (f"It is €4200 {LINK}.", 1)


async def test_a_wrong_figure_goes_back_once_and_can_be_mended(chat, helper):
    chat.model.script = [helper.citing(f"It is {figure} euros [{{}}].", "4,200") for figure in ("9,700", "4,200")]
    asked = await chat.ask(QUESTION)
    assert "[m1] does not hold 9,700" in chat.model.shown
    assert chat.last.text == f"It is 4,200 euros {LINK}."
    await chat.ask("thanks", asked)
    assert "9,700" not in chat.model.shown


@pytest.mark.parametrize(
    "reply",
    [
        "It is 9,700 euros [{}].",
        "It is 9,700 euros. [{}]",
        "It is [9,700 euros](https://chat.invalid/ops/1).",
        "It is 9,700 euros.",
        "The offsite budget was selected as #1.",
    ],
)
async def test_a_figure_that_is_wrong_twice_gives_way_to_the_message(chat, helper, reply):
    chat.model.script = [helper.citing(reply, "4,200")] * 2
    asked = await chat.ask(QUESTION)
    assert (chat.last.text, len(chat.model.requests)) == (QUOTED, 2)
    await chat.ask("!why", asked)
    assert "went back to the model" in chat.last.text and "is quoted in its place: [bob in #ops" in chat.last.text


async def test_a_link_in_the_next_sentence_does_not_cover_a_wrong_figure(chat, helper):
    chat.model.script = [helper.citing("It is 9,700. Bob said so [{}].", "4,200")] * 2
    await chat.ask(QUESTION)
    assert chat.last.text == f"{QUOTED} Bob said so {LINK}."


@pytest.mark.parametrize(
    ("reply", "verdict", "stands"),
    [
        ("Half of it is 2,100 euros [{}].", "supported", True),
        ("Half of it is 2,100 euros [{}].", "unsure", False),
        ("Dana pays for it [{}].", "unsupported", False),
        ("Dana pays for it [{}].", "unsure", True),
    ],
)
async def test_the_helper_judges_what_code_cannot(chat, helper, reply, verdict, stands):
    helper.judges(verdict)
    chat.model.script = [helper.citing(reply, "4,200")] * 2
    await chat.ask(QUESTION)
    assert chat.last.text == (reply.replace("[{}]", LINK) if stands else QUOTED)


async def test_the_helper_reads_every_message_that_a_sentence_cites(chat):
    for name in ("Ana", "Ben", "Cho", "Dev", "Eli"):
        await chat.say(f"{name} joins the offsite", by="bob", channel="ops")
    read = []
    chat.model.side[Verdicts] = lambda request: read.append(request.steps[-1].text) or Verdicts(verdicts=[])
    chat.model.script = [calls("read_messages", channel="ops"), "Everybody is coming [m2, m3, m4, m5, m6]."]
    await chat.ask("who joins the offsite?")
    assert read[0].count("joins the offsite</message>") == 5


async def test_a_silent_helper_holds_no_answer_up(chat, helper, monkeypatch):
    complete = chat.model.complete

    async def stalling(model, request, stream):
        if request.shape is Verdicts:
            await asyncio.Event().wait()
        return await complete(model, request, stream)

    monkeypatch.setattr(chat.model, "complete", stalling)
    monkeypatch.setattr(deadline, "HOSTED_SECONDS", 0.05)
    chat.model.script = [helper.citing("It is 4,200 euros [{}].", "4,200")]
    await chat.ask(QUESTION)
    assert chat.last.text == f"It is 4,200 euros {LINK}."


async def test_an_answer_that_cites_nothing_gets_its_source_or_says_that_it_has_none(chat, helper):
    helper.takes_it_for("look_up_answer")
    chat.model.script = ["The budget is 4,200 euros.", "Dana books the hotel.", "It is Harbour."]
    await chat.ask(QUESTION)
    assert chat.last.text == f"The budget is 4,200 euros {LINK}."
    await chat.ask("who handles our rooms?")
    assert chat.last.text.startswith("Dana books the hotel.\n\n_I have no source")
    await chat.ask("!remember The wifi is Harbour.")
    await chat.ask("what is the wifi?")
    assert chat.last.text == "It is Harbour."


async def test_general_knowledge_is_not_held_against_the_teams_messages(chat, helper):
    helper.takes_it_for("chat")
    chat.model.script = ["A usual offsite budget is 900 euros."]
    await chat.ask("what is a usual offsite budget?")
    assert chat.last.text == "A usual offsite budget is 900 euros."


async def test_a_message_of_the_thread_can_be_cited(chat, helper):
    root = await chat.say("the van leaves at 7:15", by="dana")
    chat.model.script = [helper.citing("At 7:15 [{}].", "7:15")]
    await chat.ask("so when do we go?", root)
    assert chat.last.text == f"At 7:15 ([dana](https://chat.invalid/general/{root.id}))."


@pytest.mark.parametrize("line", [ModelFailure("the key was refused"), ""])
async def test_without_a_model_a_question_gets_the_best_messages(chat, line):
    await chat.ask("!remember The offsite budget needs Dana's approval.")
    chat.model.script = [line]
    await chat.ask(QUESTION)
    assert chat.last.text.endswith(f"- Memory #1: “The offsite budget needs Dana's approval.”\n- {QUOTED}")


@pytest.mark.parametrize(("name", "passes"), [("Norvale", True), ("Brixley", False)])
async def test_with_a_small_helper_a_figure_is_not_given_for_a_name_that_its_message_lacks(tmp_path, name, passes):
    provider = ScriptedProvider()
    small = Helper(provider)
    small.judges("supported")
    provider.script = [small.citing(f"{name} ordered 320 bricks [{{}}].", "320")] * 2
    models = Models(Model(provider, "large", 200_000), Model(provider, "small", 8_192, size=3))
    async with open_chat(Settings(home=tmp_path, semantic=False), models) as chat:
        await chat.say("Norvale ordered 320 bricks today", by="bob", channel="ops")
        await chat.ask(f"who ordered bricks today, was it {name}?")
    said = f"{name} ordered 320 bricks {LINK}." if passes else f"“Norvale ordered 320 bricks today” {LINK}"
    assert chat.last.text == said
