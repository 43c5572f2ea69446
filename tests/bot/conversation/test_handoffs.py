"""Handoffs and results that a colleague could work from."""

import random
import re
from dataclasses import replace

import pytest

from bot.conversation.closing import LedgerLine
from bot.events import Deletion, File
from bot.prompt.summaries.extracts import HandoffPoints, SourcedPoint
from bot.prompt.summaries.findings import ProposedFinding, supported
from bot.prompt.summaries.pastes import Paste
from bot.transcript.exchanges import Exchange
from storage.conversation.messages import StoredMessage
from storage.conversation.turns import Turn
from storage.places import Channel, Person, Visibility


def logs(batch, lines=25):
    return "\n".join(
        f"2027-01-06T14:{batch:02}:{n:02}Z POST /v2/pay 502 req=ab{batch:02}{n:02}cd27" for n in range(lines)
    )


async def overruled(chat, channel="general"):
    chat.model.script = ["Use port 9100."]
    root = await chat.ask("which port should the exporter use?", channel=channel)
    return root, await chat.say("no, 9100 is taken. Decision: we use port 9187", root, by="bob")


async def result_of(chat, root):
    return (await chat.baton.db.read.threads.at(root.place)).result


async def test_a_decision_after_the_last_answer_carries_its_author_and_a_link(chat):
    root, late = await overruled(chat)

    def points(request):
        assert "9187" in request.steps[0].text
        decided = [SourcedPoint(text="The exporter uses port 9187", source=99)]  # a wrong source is put right
        asked = [SourcedPoint(text="Who tells finance?", source=1)]  # and one that nobody said has no author
        return HandoffPoints(goal="A port", findings="", decisions=decided, open_questions=asked, next_step="")

    chat.model.side = {HandoffPoints: points}
    await chat.say("!handoff", root)
    assert f"The exporter uses port 9187 ([bob](https://chat.invalid/general/{late.id}))" in chat.last.text
    assert "finance? (" not in chat.last.text
    chat.model.side = {}
    await chat.say("!handoff", root)
    assert "we use port 9187” (bob)" in chat.last.text


async def test_a_handoff_that_is_built_again_keeps_the_late_decision_unless_that_was_deleted(chat):
    root, late = await overruled(chat)
    aside = await chat.say("the zebra rack is loud", root, by="carol")
    await chat.say("!handoff", root)
    for deleted, is_kept in ((aside, True), (late, False)):
        await chat.deliver(Deletion(deleted.place, deleted.id))
        await chat.ask("see @handoff:1", channel="ops")
        assert ("9187" in chat.model.shown) == is_kept and "zebra" not in chat.model.shown


@pytest.mark.parametrize("closing", ["done", "idle"])
async def test_a_result_has_the_last_word(chat, closing):
    root, _ = await overruled(chat)
    await chat.say("thanks", root, by="carol")
    await (chat.say("!done", root) if closing == "done" else chat.tick(days=1.01))
    assert (await result_of(chat, root)).startswith("Last, bob wrote: “no, 9100 is taken. Decision: we use port 9187")


async def test_a_thread_is_not_idle_while_people_talk_in_it(chat):
    root = await chat.ask("which port?")
    chat.clock.ahead += 80_000
    said = chat.platform.write("we decided on port 9187 after all", "bob", "general", root.id)
    await chat.deliver(replace(said, time=chat.clock.now()))
    await chat.tick(days=0.2)
    assert not await result_of(chat, root)
    await chat.tick(days=1)
    assert "9187" in await result_of(chat, root)


async def test_trivia_stays_out_of_the_ledger(chat):
    alone = await chat.ask("what is the capital of Peru?")
    await chat.tick(days=1.01)
    chat.model.side[LedgerLine] = lambda _: LedgerLine(title="A joke", result="Told one.", is_trivia=True)
    judged, closed = await chat.ask("tell a joke"), await chat.ask("tell another")
    await chat.say("!done", closed)
    await chat.tick(days=1.01)
    assert [await result_of(chat, root) for root in (alone, judged, closed)] == ["", "", "Told one."]


async def test_pastes_become_references_and_the_lines_that_were_discussed(chat):
    root = await chat.ask(f"why does INC-48213 happen?\n{logs(0)}")
    for batch in range(1, 6):
        await chat.say(logs(batch) + "\n2027-01-06T14:09:00Z FATAL pool exhausted" * (batch == 2), root)
    for text in ("ab0307cd27 is the first one from a paying customer", "ok", "go on"):
        await chat.say(text, root)
    read = []
    chat.model.side[HandoffPoints] = lambda request: (
        read.append(request.steps[0].text) or LedgerLine(title="", result="")
    )
    await chat.say("!handoff", root)
    await chat.say("and now?", root)
    assert "FATAL pool exhausted" in read[0] and len(re.findall("req=", read[0])) < 10
    summary = chat.model.requests[-1].steps[0].text
    assert re.findall(r"req=(\w+)", summary) == ["ab0307cd27"] and "INC-48213" in summary
    assert len(set(re.findall(r"ref m\d+", summary))) == 6


async def test_a_files_reference_outlasts_a_compression_and_a_handoff(chat):
    chat.platform.files["rota.txt"] = b"Marta is on call."
    root = chat.platform.write("here is the rota", "alice", "general", to_baton=True)
    await chat.deliver(replace(root, files=(File("1", "rota.txt", "text/plain", 17, ""),)))
    for command in ("!compress", "!handoff"):
        for text in ("one", "two", "three", command, "go on"):
            await chat.say(text, root)
        assert "rota.txt (ref f1)" in chat.model.shown and "Marta" not in chat.model.shown


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("look:\n" + logs(0) + "\nany idea?", "look:\nany idea?"),
        ("it says ```" + "no such thing\n" * 9 + "```", "it says "),
        ("Traceback:\n" + '  File "a.py", line 3, in run\n    go()\n' * 5 + "KeyError: x", "Traceback:\nKeyError: x"),
        ("see\n" + '{"id":12,"ok":true},' * 50, "see"),
        ("look:\n" + logs(0, 3), None),
        ("\n".join(f"- db{n}: 10.0.0.{n}" for n in range(12)), None),
        ("We agreed to wait for version 2 of the plan.\n" * 12, None),
        ("決済サービスの応答が2倍遅くなっています。" * 60, None),
    ],
)
def test_what_counts_as_pasted(text, words):
    assert Paste.in_text(text).words == (words or text)


def test_no_line_is_lost_between_words_and_paste():
    rng = random.Random(1)
    for _ in range(200):
        rows = [rng.choice(["we talked", logs(1, 1), "```", "  at x.y(z)", "", "- item 1"]) for _ in range(30)]
        paste = Paste.in_text("\n".join(rows))
        kept = [row.strip() for row in [*paste.words.split("\n"), *paste.lines] if row.strip("` ")]
        assert sorted(kept) == sorted(row.strip() for row in rows if row.strip("` "))


@pytest.mark.parametrize(
    ("finding", "is_kept"),
    [
        ("Checkout has a 25-connection pool", True),
        ("The pool waits 1200 ms", True),
        ("Checkout has a 50-connection pool", False),
        ("The pool is in INC-25", False),
    ],
)
def test_a_finding_may_reword_a_number_but_not_change_it(finding, is_kept):
    said = StoredMessage("W", "C", "T", "1", "a", "a", "the pool has 25 connections, and waits 1,200ms", 0, id=1)
    exchange = Exchange(Turn(1, 1, "", [], [1], [1], 0), [said])
    assert bool(supported([ProposedFinding(text=finding, source=1)], [exchange])) == is_kept


async def test_a_colleague_is_notified_and_then_answered_as_the_owner(chat):
    root, _ = await overruled(chat)
    await chat.say("!handoff <@carol>", root)
    here, direct = sorted(list(chat.platform.posts.values())[-2:], key=lambda post: post.place != root.place)
    assert here.pings == ("carol",) and direct.place.channel == "dm-carol"
    assert direct.text.count("\n- **") == 5 and f"(https://chat.invalid/general/{root.id})" in direct.text
    await chat.say("where do I start?", root, by="carol")
    assert "where do I start?" in chat.model.shown and "to carol, who owns it now" in chat.model.shown


async def test_a_handoff_reaches_nobody_who_may_not_read_the_thread(chat):
    chat.platform.channels["leads"] = Channel("memory", "leads", "leads", Visibility.PRIVATE)
    chat.platform.members["leads"] = {"alice", "bob"}
    chat.platform.people["gus"] = Person("memory", "gus", "gus", is_outsider=True)
    root, _ = await overruled(chat, "leads")
    for who, answer in (
        ("<@gus>", "can't read"),
        ("@nobody", "Mention one"),
        ("<@dan>", "can't read"),
        ("<@bob>", "to bob"),
    ):
        await chat.say(f"!handoff {who}", root)
        assert answer in chat.last.text
    assert {post.place.channel for post in chat.platform.posts.values()} == {"leads"}
