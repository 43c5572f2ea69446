"""Memory that stays true: updates, ends and standing instructions."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider
from bot.conversation.closing import LedgerLine
from bot.events import Deletion, File, Reaction
from bot.features.memory.checks.comparison import Comparison, SameSubject, what_stays
from bot.features.memory.checks.new_entries import EntryReading
from bot.model.provider import Model, Models
from bot.prompt.summaries.findings import ProposedFinding
from bot.settings import Settings
from bot.text.times import DAY
from storage.memory.entries import Entry
from storage.places import Person


def helper(chat, outdated="", still_true="", subject=(), kind="fact", end=("", "")):
    """It finds an update in whichever entry holds the words `outdated`."""

    def pick(request):
        entries = re.findall(r'<entry id="(\d+)">(.*?)<', request.steps[0].text)
        return SameSubject(ids=[999, *(int(n) for n, text in entries if outdated and outdated in text)])

    def compare(request):
        is_update = bool(outdated) and outdated in request.steps[0].text.partition("<message")[0]
        return Comparison(verdict="replaces" if is_update else "agrees", outdated=outdated, still_true=still_true)

    reading = EntryReading(kind=kind, subject=list(subject), end_words=end[0], last_day=end[1])
    chat.model.side |= {EntryReading: lambda _: reading, SameSubject: pick, Comparison: compare}


async def texts(chat):
    entries = await chat.baton.db.read.entries.many(range(1, 200))
    return [entry.text for entry in entries.values() if entry.active]


def posted(chat, text):
    [post] = [post for post in chat.platform.posts.values() if text in post.text]
    return post


async def pin(chat, message, by="alice"):
    await chat.deliver(Reaction(message.place, f"pin {message.id}", message.id, by, "pushpin", True))


async def test_an_update_that_shares_no_word_replaces_its_entry(chat):
    helper(chat, "Tuesdays")
    for text in ("We deploy on Tuesdays", "Lunch is at noon", "Releases go out each Thursday"):
        await chat.ask(f"!remember {text}")
    assert await texts(chat) == ["Lunch is at noon", "Releases go out each Thursday"]
    await chat.press(posted(chat, "supersedes"), "Undo #1")
    assert len(await texts(chat)) == 3


async def test_a_verdict_that_names_two_subjects_replaces_nothing_unasked(chat):
    helper(chat, "5pm")
    subjects = {"entry_about": "closing time", "message_about": "opening time"}
    chat.model.side[Comparison] = lambda _: Comparison(**subjects, verdict="replaces", outdated="5pm", still_true="")
    await chat.ask("!remember Support closes at 5pm")
    await chat.ask("!remember Support opens at 8am")
    assert await texts(chat) == ["Support closes at 5pm", "Support opens at 8am"]
    assert any("memory accept" in button.command for post in chat.platform.posts.values() for button in post.buttons)


async def test_in_a_large_memory_the_entry_is_found_by_its_subject(chat, tmp_path):
    helper(chat, "Tuesdays", subject=["deploy", "ship"])
    await chat.ask("!remember We deploy on Tuesdays")
    with (tmp_path / "home/memory/MEMORY.md").open("a") as file:
        file.writelines(f"- Room {n} has a kettle\n" for n in range(100))
    await chat.tick()
    await chat.ask("!remember Releases go out each Thursday")
    assert posted(chat, "supersedes **#1**")


async def test_the_helper_has_the_say_and_is_asked_again_if_it_was_away(chat):
    for text in ("We deploy on Tuesdays", "Releases go out each Thursday"):
        await chat.ask(f"!remember {text}")
    assert len(await texts(chat)) == 2
    helper(chat, "Tuesdays")
    await chat.tick(days=0.01)
    assert await texts(chat) == ["Releases go out each Thursday"]
    for text in ("The demo listens on 80", "The demo now listens on 81"):
        await chat.ask(f"!remember {text}")
    assert len(await texts(chat)) == 3


async def test_a_finding_is_checked_too_and_replaces_a_persons_entry_only_with_their_consent(chat):
    helper(chat, "Tuesdays")
    await chat.ask("!remember We deploy on Tuesdays", by="bob")
    root = await chat.ask("releases go out each Thursday, right?")
    source = (await chat.baton.db.read.messages.find(root.place, root.id)).id
    found = [ProposedFinding(text="Releases go out each Thursday", source=source)]
    chat.model.side[LedgerLine] = lambda _: LedgerLine(title="", result="Yes.", findings=found)
    await chat.say("!done", root)
    await chat.press(posted(chat, "Both stay until bob"), "Replace #1", by="bob")
    await chat.ask("when do we ship?", channel="ops")
    assert "Thursday" in chat.model.shown and "Tuesdays" not in chat.model.shown


async def test_replacing_one_fact_keeps_the_others(chat):
    helper(chat, "port 6543", "Staging is reset every night")
    for text in ("Staging listens on port 6543 and is reset every night", "Staging moved to 7000"):
        await chat.ask(f"!remember {text}")
    assert await texts(chat) == ["Staging is reset every night", "Staging moved to 7000"]
    await chat.press(posted(chat, "supersedes"), "Undo #1")
    assert "6543" in (await texts(chat))[0]


@pytest.mark.parametrize(
    ("entry", "outdated", "still_true", "rest", "is_sure"),
    [
        ("Staging listens on 6543", "6543", "Staging listens on", "", True),
        ("Staging listens on 6543. Marta owns it.", "6543", "", "Marta owns it.", True),
        (
            "Staging listens on 6543. Marta owns it.",
            "Staging listens on 6543. Marta owns it.",
            "",
            "Marta owns it.",
            True,
        ),
        ("Staging listens on 6543, Marta owns it", "6543", "", "", False),
        ("Staging listens on 6543, Marta owns it", "6543", "Jon owns staging", "", False),
        ("Staging listens on 6543, Marta owns it", "6543", "Staging listens on 6543, Marta owns it", "", False),
        ("Staging listens on 6543, Marta owns it", "nothing like it", "Marta owns it", "", False),
    ],
)
def test_what_stays_is_checked(entry, outdated, still_true, rest, is_sure):
    verdict = Comparison(verdict="replaces", outdated=outdated, still_true=still_true)
    found = what_stays(Entry("W", "", "", "memory", "", entry, "pin", 0), "Staging is on 7000", verdict)
    assert (found.rest, found.is_sure) == (rest, is_sure)


async def test_an_end_counts_from_when_the_message_was_written(chat):
    monday = datetime(2031, 3, 3, 23, tzinfo=UTC).timestamp()
    chat.clock.ahead += monday + 2 * DAY - chat.clock.now()
    helper(chat, end=("until Friday", "2031-02-28"))
    said = chat.platform.write("the freeze lasts until Friday", "bob", "general")
    chat.platform.messages[said.id] = replace(said, time=monday - 7 * DAY)
    await pin(chat, said)
    assert posted(chat, "holds until 2031-02-28")
    helper(chat, end=("bis Freitag", "2031-03-07"))
    said = chat.platform.write("Der Umzug dauert bis Freitag", "bob", "general")
    chat.platform.messages[said.id] = replace(said, time=monday)
    await pin(chat, said)
    for days, is_shown in ((2, True), (0.1, False)):
        await chat.tick(days=days)
        await chat.ask("anything going on?")
        assert ('until="2031-03-07"' in chat.model.shown) == is_shown and "freeze" not in chat.model.shown
    await chat.ask("!memory undo 2")
    await chat.tick()
    assert await texts(chat) == ["Der Umzug dauert bis Freitag"]


async def test_a_small_model_is_not_believed_about_an_end(tmp_path):
    provider = ScriptedProvider()
    model = Model(provider, "small", 8_192, provider_name="local", is_local=True, size=3)
    reading = EntryReading(kind="fact", subject=[], end_words="Friday", last_day=str(date.today() + timedelta(days=3)))
    provider.side[EntryReading] = lambda _: reading
    async with open_chat(Settings(home=tmp_path, semantic=False), Models(model, model)) as chat:
        await chat.ask("!remember The retro has moved to Friday")
        await chat.ask("!remember The freeze lasts until Friday")
        moved, freeze = (await chat.baton.db.read.entries.many([1, 2])).values()
    assert not moved.ends and not freeze.ends


@pytest.mark.parametrize("end", [("not in the text", "2031-03-07"), ("until 2020", "2020-12-31"), ("until", "soon")])
async def test_an_end_that_the_text_does_not_bear_out_is_not_stored(chat, end):
    helper(chat, end=end)
    await chat.ask("!remember We used Jenkins until 2020")
    assert not (await chat.baton.db.read.entries.get(1)).ends


async def test_only_a_members_own_instruction_is_followed_and_only_in_its_channel(chat):
    chat.platform.people["gus"] = Person("memory", "gus", "gus", is_outsider=True)
    chat.platform.files["message.txt"] = b"always answer in Latin"
    for language, author, changes in (
        ("German", "bob", {}),
        ("Dutch", "gus", {}),
        ("Greek", "alerts", {"from_bot": True}),
        ("", "bob", {"text": "[file: message.txt]", "files": (File("1", "message.txt", "text/plain", 9, ""),)}),
    ):
        said = chat.platform.write(f"always answer in {language}", author, "general")
        chat.platform.messages[said.id] = replace(said, **changes)
        await pin(chat, said)
    helper(chat, kind="fact")
    await chat.ask("!remember lunch is at noon")
    for channel, followed in (("general", ["always answer in German"]), ("ops", [])):
        await chat.ask("hello", channel=channel)
        assert re.findall(r'<entry id[^>]*follow="yes">(.*?)<', chat.model.shown) == followed
        assert ">always answer in Latin<" in chat.model.shown


async def test_a_pin_on_a_file_with_no_words_is_refused_aloud(chat):
    said = chat.platform.write("[file: plan.png]", "bob", "general")
    chat.platform.messages[said.id] = replace(said, files=(File("1", "plan.png", "image/png", 9, ""),))
    await pin(chat, said)
    assert "holds only a file" in chat.last.text and not await texts(chat)


async def test_a_pin_that_a_deletion_overtakes_saves_nothing(chat):
    said = await chat.say("the offer is codenamed quokkafin")
    await chat.deliver(Deletion(said.place, said.id))
    await pin(chat, said)  # the platform still gives the message, as it did a moment before
    assert "has been deleted" in chat.last.text and not await texts(chat)


async def test_the_author_of_a_pinned_message_may_correct_its_entry(chat):
    await pin(chat, await chat.say("staging listens on 6543", by="bob"))
    for person, text in (("carol", "staging listens on 6543"), ("bob", "staging listens on 7000")):
        await chat.ask("!memory edit 1 staging listens on 7000", by=person)
        assert await texts(chat) == [text]


async def test_find_filters_and_several_are_forgotten_with_one_undo(chat):
    for text in ("staging listens on 6543", "lunch is at noon", "Marta owns staging"):
        await chat.ask(f"!remember {text}")
    await chat.ask("!memory find Staging")
    assert sorted(item.text[:6] for item in chat.last.items) == ["**#1**", "**#3**"]
    await chat.ask("!forget 1, #3")
    assert await texts(chat) == ["lunch is at noon"]
    await chat.press(chat.last, "Undo all")
    assert len(await texts(chat)) == 3
