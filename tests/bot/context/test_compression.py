"""Long work: compression, the retention check and handoffs."""

import json
import random
import re

import pytest

from bot.prompt.summaries.fact_check import carry_over
from bot.text.identifiers import identifiers
from storage.conversation.summaries import Fact
from tests.standins.model import prose
from tests.standins.scripted import Calls, Fails, Raw, Stalls, flat
from tests.team import team_on
from tests.worlds.base import until

BUDGET = 8_600
EARLY = ["The ticket is INC-48213.", "Never restart the primary.", "We ruled out sharding, it costs too much."]


@pytest.fixture
async def small(tmp_path):
    async with team_on("slack", tmp_path, context_budget=BUDGET, handoff_messages=1000) as team:
        team.model.otherwise = lambda body: prose(1200, len(team.model.asked))
        yield team


def largest_turn(team):
    return max(sum(r["usage"].values()) for r in team.model.requests if "tools" in r["body"])


async def talk_until(team, root, notice, times=1):
    for turn in range(80):
        if len(team.posts(notice)) >= times:
            return
        await team.say(prose(600, turn), root)
    raise AssertionError(f"no {notice}")


@pytest.mark.parametrize(
    "helper",
    [
        {"summary": "Things were said.", "findings": []},
        {"summary": " ", "findings": []},
        Fails(529),
        Raw([{"type": "text", "text": '{"summary": "Thi'}], "max_tokens"),
    ],
)
async def test_an_id_a_rule_and_a_rejected_option_outlast_three_compressions_and_their_handoff(small, helper):
    small.model.side["SummaryDraft"] = helper
    root = await small.ask("look into the outage")
    for text in EARLY:
        await small.say(text, root)
    await talk_until(small, root, "Compressed", 3)
    assert not small.posts("Handoff")
    for _ in range(2):
        await small.say("go on", root)
        summary = flat(small.model.asked[-1]["messages"][0])
        assert all(text in summary for text in ["<summary", "history only", "look into the outage", *EARLY])
    assert len(small.posts("Handoff")) == 1 and largest_turn(small) <= BUDGET
    assert re.fullmatch(
        r".* from [\d,]+ to about [\d,]+ tokens, keeping 100% of 3 checked facts.", small.posts("Compressed")[0].text
    )


@pytest.mark.parametrize(
    "text",
    [
        "INC-48213",
        "/etc/haproxy/edge.cfg",
        "https://status.example.com/i/77",
        "v2.31.4",
        "10.0.3.7",
        "src/app.py:40",
        "MAX_POOL_SIZE",
        "a3f9c21d",
        "us-east-1",
        "#4411",
        "$1,200",
        "6543",
        "ops@example.com",
        "2026-03-01",
        "99.5%",
        "250ms",
    ],
)
def test_identifiers_are_found_whole(text):
    assert identifiers(f"It is {text}, I think (or {text}).") == {text}


def test_when_room_is_short_peoples_facts_come_first_and_the_share_says_so():
    facts = [Fact((f"ID-{rank}{n}",), f"someone: about ID-{rank}{n}", rank) for rank in (3, 0) for n in range(10)]
    carried, retained = carry_over(facts, "It names ID-00 and ID-011.", 70)
    assert identifiers(carried) == {f"ID-0{n}" for n in range(1, 10)} and retained == 0.5


async def test_a_rule_that_the_helper_labelled_outlasts_a_summary_that_forgets_it(small):
    rule = "Fass die Haupttabelle niemals an."
    small.model.side["SummaryDraft"] = {"summary": "Things were said.", "findings": []}
    small.model.side["Corrections"] = lambda body: {
        "corrections": [],
        "rules": re.findall(rf'<message id="(\d+)">{rule}', body["messages"][0]["content"][0]["text"]),
    }
    root = await small.ask("look into the outage")
    for text in ["ok"] * 5 + [rule]:
        await small.say(text, root)
    await talk_until(small, root, "Compressed", 2)
    await small.say("go on", root)
    assert rule in flat(small.model.asked[-1]["messages"][0]).partition("</summary>")[0]


async def test_nobody_waits_for_a_summary(small):
    small.model.side["SummaryDraft"] = slow = Stalls('{"summary": "Earlier work.",', ' "findings": []}')
    root = await small.ask("look into the outage")
    for turn in range(40):
        await small.world.say(prose(600, turn), thread=root.place)
        await until(lambda turn=turn: len(small.posts()) == turn + 2)
        if small.model.side_calls_for("SummaryDraft"):
            break
    await small.world.say("a quick one", thread=root.place)
    await until(lambda: len(small.posts()) == turn + 3)
    assert not small.posts("Compressed")
    slow.go.set()
    await small.settled()
    await small.say("go on", root)
    assert "Earlier work." in small.model.prompt and "a quick one" in small.model.prompt


async def test_old_tool_output_goes_first_and_can_be_read_again(small):
    for n in range(8):
        await small.say(f"haystack {n} " + prose(550, n), channel="ops")
    root = await small.ask("look around")
    while not small.posts("Compressed"):
        small.model.script = [Calls("search_history", {"query": "haystack"}), "Seen."]
        await small.say("again", root)
    assert not small.model.side_calls_for("SummaryDraft")
    await small.say("go on", root)
    ref = re.search(r"Read ref (t\d+\.0)", small.model.prompt)[1]
    small.model.script = [Calls("read", {"ref": ref}), "Read."]
    await small.say("read the first", root)
    assert "haystack" in flat(small.model.asked[-1]["messages"][-1]) and "look around" in small.model.prompt


async def test_sourced_findings_are_promoted_to_the_channel_until_confirmed(slack):
    root = await slack.ask("why is checkout slow?")
    for text in ("the cart query scans 4M rows", "ok", "fine"):
        await slack.say(text, root)

    def digest(body):
        source = int(re.search(r'n=\\"(\d+)\\"[^>]*>the cart', flat(body))[1])
        claims = [("The cart query scans 4M rows", source), ("The cart is in INC-999", source), ("Unsourced", 999)]
        return {"summary": "Slow cart.", "findings": [{"text": text, "source": n} for text, n in claims]}

    slack.model.side["SummaryDraft"] = digest
    notice = await slack.command("compress the query plan", root)
    assert "the query plan" in flat([call["system"] for call in slack.model.side_calls])
    assert notice.buttons == ("Undo #1", "Confirm #1")
    assert "4M rows ([Baton" in slack.file(channel="general") and not slack.file()
    await slack.press(notice, "Confirm #1")
    assert "4M rows" in slack.file() and "4M" not in slack.file(channel="general")


async def test_closing_promotes_at_most_three_and_never_again_what_was_undone(slack):
    root = await slack.ask("fact one")
    findings = [{"text": f"Fact {word}", "source": 1} for word in "abcd"]
    slack.model.side["LedgerLine"] = {"title": "Facts", "result": "Known.", "findings": findings}
    closed = await slack.command("done", root)
    assert len([label for label in closed.buttons if "#" in label]) == 6
    await slack.press(closed, "Undo #1")
    await slack.say("more", root)
    assert not [label for label in (await slack.command("done", root)).buttons if "#" in label]
    assert "Fact a" not in slack.file(channel="general")


async def test_an_idle_day_writes_the_result_silently_and_then_costs_nothing(slack):
    slack.model.side["LedgerLine"] = {
        "title": "T",
        "result": "Five nodes.",
        "findings": [{"text": "size", "source": 1}],
    }
    root = await slack.ask("size the cluster")
    await slack.tick(days=1.01)
    calls = len(slack.model.side_calls)
    for _ in range(30):
        await slack.tick(days=1.01)
    assert len(slack.model.side_calls) == calls == 4  # two checks, the result, and what the asker's words show
    assert len(slack.posts()) == 1 and not slack.file(channel="general")
    await slack.ask("order hardware")
    assert "Five nodes." in slack.model.prompt
    await slack.say("back again", root)
    assert "size the cluster" in flat(slack.model.asked[-1]["messages"])


async def test_a_paste_larger_than_the_window_is_stored_whole_and_the_person_is_told(small):
    small.model.script = [Calls("read", {"ref": "m1", "find": "needle"}), "Found."]
    await small.ask("\n".join([prose(60, n) for n in range(900)] + ["the needle is 77"] + [prose(60, 1)] * 900))
    assert "needle is 77" not in flat(small.model.asked[0]) and "needle is 77" in small.model.prompt
    assert "stored it whole" in small.last.text and largest_turn(small) <= BUDGET


async def test_when_memory_and_kept_turns_alone_are_too_much_it_hands_off_and_does_not_loop(small):
    (small.home / "AGENTS.md").write_text(prose(4000, 0))
    for n in range(8):
        await small.slash(f"remember {prose(500, n)}")
    small.model.otherwise = lambda body: "Short."
    root = await small.ask("start")
    await small.say("more", root)
    small.model.script = [prose(9000, 1)]
    await small.say(prose(4000, 2), root)
    await small.tick()
    assert len(small.posts("Handoff")) == 1 and not small.posts("Compressed")
    shapes = [call["output_config"]["format"]["schema"]["title"] for call in small.model.side_calls]
    assert shapes.count("HandoffPoints") == 1 and "SummaryDraft" not in shapes


async def test_japanese_stays_within_the_budget_of_a_model_that_counts_each_character(small):
    bill = small.model._bill
    small.model._bill = lambda body, parts: {
        "input_tokens": sum(bill(body, parts).values()) + sum(not c.isascii() for c in flat(body))
    }
    small.model.otherwise = lambda body: "了解しました。" * 60
    root = await small.ask("障害を調べてください")
    for _ in range(25):
        await small.say("決済サービスの応答が遅くなっています。" * 40, root)
    assert small.posts("Compressed") and largest_turn(small) <= BUDGET


async def test_a_chain_of_ten_handoffs_into_new_threads_holds_the_goal_and_the_facts(team):
    here = await team.ask("find why the zeppelin export stalls")
    await team.say("It began with v2.31.4.", here)
    places = set()
    for _ in range(10):
        await team.press(await team.command("handoff", here), "Continue in a new thread")
        here = team.posts("Answer")[-1]
        places.add(here.place)
    assert len(places) == 10
    assert "find why the zeppelin export stalls" in team.model.prompt and "v2.31.4" in team.model.prompt


async def test_references_bring_text_in_where_the_audience_allows(team):
    team.model.side_calls_fail = True
    for channel, word in (("ops", "goldcrest"), ("leads", "bluefinch")):
        await team.command("handoff", await team.ask(f"plan project {word}", channel=channel))
        await team.slash(f"remember entry {word}", channel=channel)
    links = [await team.say(f"linked {word}", channel=c) for c, word in (("ops", "goldcrest"), ("leads", "bluefinch"))]
    links = [team.world.platform.link(said.place, said.id) for said in links]
    for open_one, private in [*((f"@{k}:1", f"@{k}:2") for k in ("handoff", "thread", "memory")), links]:
        await team.ask(f"see {open_one} and {private}")
        assert re.search("<reference [^<]*goldcrest", team.model.prompt) and "bluefinch" not in team.model.prompt


async def test_status_shows_what_is_held_and_the_footer_comes_only_past_half(small):
    root = await small.ask("look into the outage")
    assert "Context" not in small.last.text
    await talk_until(small, root, "% full")
    status = (await small.command("status", root)).text
    assert re.search(r"█+░+ 5\d% of 8,600 tokens", status) and re.search(r"\$0\.0\d\d, [1-9]\d% of input", status)
    assert all(part in status for part in ("turns", "until a handoff", "Compressions: 0", "subtasks: none"))


async def test_a_turn_with_many_tool_calls_is_reminded_once_to_delegate(slack):
    slack.model.script = [Calls("search_history", {"query": "x"})] * 6
    await slack.ask("dig")
    assert [flat(body).count("give the rest to delegate_task") for body in slack.model.asked] == [0] * 4 + [1] * 3


@pytest.mark.parametrize("seed", range(4))
async def test_any_sequence_gives_valid_requests_within_the_budget(small, seed):
    """The stand-in refuses unpaired tool calls, stale thinking blocks and empty text."""
    rng = random.Random(seed)
    root = await small.ask("look into the outage")
    said = [root]
    for step in range(45):
        small.model.side_calls_fail = rng.random() < 0.3
        text = f"step ID-{step} " + prose(rng.choice([20, 400, 3_000, 30_000]), step)
        match rng.choice(["turn"] * 4 + ["tools"] * 3 + ["chatter", "command", "command", "edit", "delete"]):
            case "turn":
                small.model.script = [prose(rng.choice([20, 2_000, 9_000]), step)]
                said.append(await small.ask(text, root))
            case "tools":
                search = ("search_history", {"query": "deploy"})
                note = ("remember", {"text": text[:300]})
                small.model.script = [Calls(*search, *rng.sample([search, note], 2))] * rng.randint(1, 6)
                await small.ask(text, root)
            case "chatter":
                said += [await small.say(text, root, by="alerts") for _ in range(4)]
            case "command":
                await small.command(
                    rng.choice(["compress", "handoff", "checkpoint", "rollback", "rollback undo"]), root
                )
            case "edit":
                await small.edit(rng.choice(said), text)
            case "delete" if len(said) > 1:
                await small.delete(said.pop())
    assert not small.model.refused and not small.posts("went wrong") and not small.posts("couldn't answer")
    assert largest_turn(small) <= BUDGET, json.dumps([r["usage"] for r in small.model.requests])[-500:]
