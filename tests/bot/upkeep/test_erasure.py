"""Erasure and retention, judged by what is left in the home."""

import pytest

from bot.errors import SetupError
from bot.maintenance.erasure import personal_data
from storage.places import Person
from tests.standins.scripted import Stalls
from tests.storage.dumps import holding, tables
from tests.storage.make_format import populate
from tests.worlds.base import until

WORDS = [
    f"zq{word}"
    for word in "chatter paraphrase rule name file checkpoint pinned task context child sum goal argument result "  # noqa: SIM905
    "entry profile schedule direct private imported reply".split()
]


async def test_an_erased_person_is_in_no_table_and_no_byte(team, baton):
    shared = await populate(team)
    assert [word for word in WORDS if not holding(team.home, word)] == []
    assert "Nothing was erased" in (await baton("erase", "Bob", stdin="n\n")).stderr
    done = await baton("erase", "Bob", stdin="y\n")
    assert "Erased bob" in done.stdout, done.stderr
    assert holding(team.home, *WORDS, "Lisbon", "bob", team.world.user("bob")) == set()
    assert "6543" in team.file() and "Deploys" in team.file() and "metric" in team.file(user="alice")
    await team.tick()
    await team.ask("Where were we?", shared)
    assert "lighthouse" in team.model.prompt and not [word for word in WORDS if word in team.model.prompt]
    assert team.last.text.startswith("Answer")


async def test_an_answer_in_progress_does_not_bring_them_back(slack, baton):
    slack.model.script = [stalls := Stalls("About zqgoal", " and more.")]
    await slack.world.say("Explain zqgoal", by="bob", mention=True)
    await until(lambda: slack.model.asked)
    await baton("erase", "bob", "--yes")
    stalls.go.set()
    await slack.settled()
    assert len(slack.model.asked) == 1 and not holding(slack.home, "zqgoal", slack.world.user("bob"))


async def test_a_name_must_be_one_persons(slack):
    async with slack.db.write() as tx:
        for person in (Person("T", "U1", "Sam"), Person("T", "U2", "sam")):
            await tx.people.put(person)
    for wanted, cause in (("@Sam", "U1, U2"), ("", "Nobody"), ("Sa", "Nobody")):
        with pytest.raises(SetupError, match=cause):
            await personal_data(slack.db.read, "T", wanted)


async def test_old_conversations_go_while_memory_and_a_thread_in_use_stay(slack):
    shared = await populate(slack)
    await slack.restart(retention_days=30, mcp={})
    await slack.tick(days=29)
    assert "messages" in holding(slack.home, "zqchatter")
    recent = await slack.ask("Now the harbour", shared)
    async with slack.db.write() as tx:  # the platform's clock was not put forward
        said = await tx.messages.find(recent.place, recent.id)
        said.time = slack.clock.now()
        await tx.messages.save(said)
    await slack.tick(days=2)
    left = tables(slack.home / "baton.db", "message_index")
    kept = {name for name, rows in left.items() if "zq" in str(rows) or "lighthouse" in str(rows)}
    assert kept == {"entries", "entry_changes", "schedules", "watches"}
    assert [len(left[name]) for name in ("threads", "message_index", "vectors", "sightings")] == [1, 2, 0, 0]
    await slack.ask("Go on", shared)
    assert "harbour" in slack.model.prompt and "6543" in slack.model.prompt and "lighthouse" not in slack.model.prompt
    assert slack.last.text.startswith("Answer")
    assert "Lisbon" in (await slack.slash("profile", by="bob")).text


async def test_bookkeeping_is_pruned_with_no_retention_set(slack):
    await slack.restart(person_daily_cap=0.000001)
    await slack.ask("hello")
    await slack.tick(days=39)
    before = tables(slack.home / "baton.db")
    assert before["inbox"] and before["spending"] and before["cap_warnings"]
    for _ in range(5):  # the side calls that the cap put off
        await slack.tick(days=1.1)
    await slack.tick(days=75)  # closing the idle thread was paid for at the last tick
    after = tables(slack.home / "baton.db")
    assert not after["inbox"] and not after["spending"] and not after["cap_warnings"]
    assert after["messages"] == before["messages"]
