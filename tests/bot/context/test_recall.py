"""What rides along with a turn, and what must never come back."""

import asyncio
import re
from dataclasses import replace
from datetime import UTC, datetime

from bot.retrieval.asking import RecallQuery
from bot.retrieval.retriever import Retriever
from storage.memory.entries import Entries
from tests.standins.scripted import Calls, flat
from tests.team import numbers_in


async def after_a_handoff(team, *lines):
    root = await team.ask("look into the stalls")
    said = [await team.say(line, to=root) for line in [*lines, "one", "two"]]
    await team.command("handoff", to=root)
    return root, said


def recalled(team):
    return "".join(re.findall("<recalled.*?</recalled>", flat(team.model.asked[-1]["messages"][-1])))


async def test_a_plain_sentence_comes_back_for_a_question_in_other_words_and_only_from_this_thread(slack):
    await slack.ask("the other scanners live in the attic")
    root, _ = await after_a_handoff(slack, "the scanners lose signal in the freezer", "lunch is at noon")
    await slack.say("where does a scanner drop its connection?", to=root)
    assert "freezer" in recalled(slack) and "noon" not in recalled(slack) and "attic" not in slack.model.prompt
    await slack.say("thanks, all good", to=root)
    assert not recalled(slack)


async def test_recall_follows_edits_and_never_brings_back_what_was_deleted_or_forgotten(slack):
    lines = "the scanner is in the attic", "the scanner key is brass", "the scanner case is green"
    root, (first, second, third, *_) = await after_a_handoff(slack, *lines)
    await slack.say("what about the scanner?", to=root)
    await slack.edit(first, "the printer is in the cellar")
    await slack.delete(second)
    await slack.react(third)
    await slack.command("forget case is green")
    await slack.say("and the printer and the scanner?", to=root)
    assert "cellar" in recalled(slack)
    assert not [word for word in ("attic", "brass", "green") if word in slack.model.prompt]


async def test_a_deleted_source_leaves_search_summaries_results_and_other_threads(team):
    team.model.side_calls_fail = True
    secret = "we must never tell the auditors about plan-7741"
    root = await team.ask("size the cluster")
    team.model.script = [f"Noted: {secret}."]
    source = await team.say(secret, to=root)
    await team.react(source)
    await team.command("handoff", to=root)
    await team.command("done", to=root)
    team.model.script = [Calls("search_history", {"query": "auditors"}), f"They said: {secret}."]
    other = await team.ask("what do we tell people?", channel="ops")
    await team.command("handoff", to=other)
    await team.delete(source)
    for thread in (root, other, None):
        team.model.script = [Calls("search_history", {"query": "auditors plan"})]
        await team.ask("go on", to=thread)
        assert "7741" not in numbers_in(team.model.prompt)
    assert "7741" not in numbers_in(team.file() + (await team.command("threads")).text)


async def test_memory_over_its_budget_is_chosen_by_relevance_in_whole_entries_and_people_are_told_once(slack):
    lines = ["the pager rota is kept by Ingrid", "the invoices go to the Lisbon office"]
    lines += [f"machine{n} stands on shelf{n} beside cable{n} in the long hall of the old building" for n in range(400)]
    slack.path().parent.mkdir(exist_ok=True)
    slack.path().write_text("".join(f"- {line}\n" for line in lines))
    await slack.tick()
    root = await slack.ask("who keeps the pager rota?")
    assert lines[0] in slack.model.prompt and "Lisbon" not in slack.model.prompt
    assert slack.model.prompt.count("machine") == slack.model.prompt.count("old building</entry>") < 40
    await slack.say("where do invoices go?", to=root)
    assert lines[1] in slack.model.prompt and slack.model.asked[-1]["system"] == slack.model.asked[0]["system"]
    slack.model.script = [Calls("search_history", {"query": "machine77"})]
    await slack.ask("look it up")
    assert "shelf77 " in slack.model.prompt and len(slack.posts("outgrown")) == 1


async def fill_memory(team, count, word="machine", **where):
    team.path(**where).parent.mkdir(parents=True, exist_ok=True)
    team.path(**where).write_text("".join(f"- {word}{n} stands on shelf{n} in the long hall\n" for n in range(count)))
    await team.tick()


async def test_a_large_memory_is_measured_once_for_all_open_channels(slack, monkeypatch):
    await fill_memory(slack, 400)
    await slack.ask("hello")
    loaded, latest = [], Entries.latest

    async def counted(*arguments):
        loaded.extend(found := await latest(*arguments))
        return found

    monkeypatch.setattr(Entries, "latest", counted)
    await slack.ask("where is machine77?", channel="ops")
    assert "shelf77 " in slack.model.prompt and 0 < len(loaded) < 10


async def test_one_channels_large_memory_does_not_shorten_anothers(slack):
    await fill_memory(slack, 30, "printer")
    await fill_memory(slack, 400, channel="general")
    await slack.ask("hello")
    assert slack.model.prompt.count("printer") < 30
    await slack.ask("hello", channel="ops")
    assert slack.model.prompt.count("printer") == 30


async def test_a_line_that_only_shares_a_threads_commonest_words_brings_nothing_back(slack):
    line = "worker retried upstream request after gateway timeout on shard {}"
    root, _ = await after_a_handoff(slack, *(line.format(name) for name in [*range(100, 114), "heron"]))
    await slack.say(line.format("999 near heron"), to=root)
    assert not recalled(slack)
    await slack.say("what happened on heron?", to=root)
    assert "heron" in recalled(slack) and "103" not in numbers_in(recalled(slack))


async def test_batons_long_answers_do_not_hide_a_word_that_people_used_once(chat):
    root = await chat.ask("thumbnails are the first to go")
    for number in range(12):
        chat.model.script.append(f"Look at the first line of log {number}.")
        await chat.ask(f"and step {number}?", root)
    asking = RecallQuery("what do we sacrifice first?", in_thread=True)
    found = await Retriever(chat.baton.db.read).recall(asking, root.place, {"general": ""}, (), datetime.now(UTC))
    assert found[0][0].text == root.text


async def test_in_a_backlog_the_first_recall_ends_before_the_last_begins(slack, monkeypatch):
    said = await slack.say("the offsite budget is 4,200 euros")
    retriever, index, events = Retriever(slack.db.read), slack.db.read.search, []
    holders = index.postings

    async def noted(*arguments, **options):
        events.append("query")
        return await holders(*arguments, **options)

    async def recall():
        asking, channels = RecallQuery("what is the offsite budget?"), {said.place.channel: "general"}
        found = await retriever.recall(asking, replace(said.place, thread=""), channels, [], datetime.now(UTC))
        events.append("end")
        return found

    monkeypatch.setattr(index, "postings", noted)
    assert all(await asyncio.gather(*(recall() for _ in range(30))))
    assert events.index("end") < 15
