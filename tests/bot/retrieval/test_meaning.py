"""Search by meaning in a running Baton, with a made-up model on a loopback server."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider
from bot.errors import SetupError
from bot.model.provider import Model, Models
from bot.retrieval.meaning.embedders import embedder_of
from bot.retrieval.meaning.indexing import BATCH
from bot.retrieval.meaning.service import Meaning
from bot.retrieval.retriever import ONLY_WEAK_HITS
from bot.settings import Settings
from storage.conversation.messages import StoredMessage
from tests.standins.embeddings import embedding_server
from tests.standins.scripted import Calls
from tests.team import numbers_in

GROUPS = [["refunds", "reembolsos"], ["rent", "loyer"], ["thanks", "gracias", "thank"], ["pager", "bleeper"]]
SPANISH = "los reembolsos fallan, incidencia 4471"


@pytest.fixture
async def server():
    async with embedding_server(GROUPS) as running:
        yield running


def settings_for(server, model="small", **provider):
    return {"semantic": True, "embedding_model": f"box/{model}", "providers": {"box": {"url": server.url, **provider}}}


async def embedded(db):
    async with asyncio.timeout(20):
        while await db.read.index_queue.without_vectors():  # noqa: ASYNC110 (the work tells nobody when it is done)
            await asyncio.sleep(0.02)
    await asyncio.sleep(0.05)  # the index reads what was just committed


async def is_never_local(place):
    return False


@asynccontextmanager
async def loaded(db, server, model="small"):
    meaning = Meaning(db, embedder_of(Settings(**settings_for(server, model))), is_never_local)
    await meaning.load(print)
    server.texts.clear()
    yield meaning


async def test_another_language_is_recalled_within_its_audience_and_not_after_its_deletion(slack, server):
    await slack.restart(**settings_for(server))
    fact = await slack.say(SPANISH, channel="ops")
    await slack.say("reembolsos 9931", channel="leads")
    await slack.say("the ramen place has reopened", by="bob", channel="ops")
    await slack.say("muchas gracias, 7755", channel="ops")
    await embedded(slack.db)
    await slack.ask("any problem with refunds?")
    assert (
        "4471" in slack.model.prompt
        and "9931" not in numbers_in(slack.model.prompt)
        and "ramen" not in slack.model.prompt
    )
    await slack.ask("thanks very much indeed")
    assert "7755" not in numbers_in(slack.model.prompt)
    await slack.delete(fact)
    assert "4471" not in numbers_in((await slack.command("search refunds")).text)


async def test_search_says_so_when_no_hit_has_the_words_or_is_close(slack, server):
    await slack.restart(**settings_for(server))
    await slack.say("reembolsos loyer bleeper gracias, 4471", channel="ops")
    await embedded(slack.db)
    for query, is_weak in ("refunds", True), ("refunds rent pager", False), ("4471", False):
        text = (await slack.command(f"search {query}")).text
        assert "loyer" in text and text.startswith(ONLY_WEAK_HITS) == is_weak


async def test_entries_results_and_files_are_found_by_meaning(slack, server):
    await slack.restart(**settings_for(server))
    await slack.command("remember Ingrid has the bleeper")
    thread = await slack.ask("why?")
    await slack.command("done reembolsos 5120", thread)
    await slack.say("notes", files={"notes.txt": ("filler words\n" * 100 + "\n" * 300 + "loyer 7300").encode()})
    await embedded(slack.db)
    assert "Memory" in (await slack.command("search pager")).text
    assert "Result" in (await slack.command("search refunds")).text
    assert "loyer 7300" in (await slack.command("search rent")).text


async def test_while_the_model_cannot_be_used_words_serve_and_status_says_so(slack, server):
    server.status = 503
    await slack.restart(**settings_for(server))
    await slack.say(SPANISH, channel="ops")
    async with asyncio.timeout(20):
        while "cannot be used" not in (await slack.command("status")).text:
            pass
    assert "4471" in (await slack.command("search reembolsos")).text
    server.status = 200
    await slack.restart()
    await slack.tick()
    await embedded(slack.db)
    assert "Search: by words and meaning" in (await slack.command("status")).text
    server.status = 503
    slack.model.script = [Calls("search_history", {"query": "reembolsos"})]
    await slack.ask("look it up")
    assert "4471" in slack.model.prompt


async def test_a_hosted_model_gets_neither_messages_nor_questions_of_a_local_channel(tmp_path, server):
    provider = ScriptedProvider()
    hosted = Models(Model(provider, "big"), Model(provider, "big"))
    own = Model(provider, "own", is_local=True)
    models = Models(hosted.main, hosted.helper, channels={("box/own", None, None): Models(own, own)})
    channels = {"vault": {"model": "box/own"}}
    settings = Settings(home=tmp_path, channels=channels, **settings_for(server, local=False))
    async with open_chat(settings, models) as chat:
        await chat.say("the public loyer")
        await chat.say("the zebra loyer", channel="vault")
        await chat.ask("!remember the zebra is striped", channel="vault")
        await embedded(chat.baton.db)
        await chat.ask("what is the zebra rent?", channel="vault")
        await chat.ask("!search zebra", channel="vault")
        assert "zebra loyer" in chat.last.text
        await embedded(chat.baton.db)
    assert "the public loyer" in server.texts and "zebra" not in " ".join(server.texts)


@pytest.mark.parametrize("status", [200, 500])
async def test_the_wait_for_a_model_ends_once_it_serves_or_fails(db, server, status):
    server.status = status
    meaning = Meaning(db, embedder_of(Settings(**settings_for(server))), is_never_local)
    await meaning.until_loaded()
    vector = await meaning.of("rent")
    await meaning.close()
    assert bool(vector) == (status == 200)


async def test_the_newest_come_first_work_resumes_and_another_model_starts_anew(db, server):
    times = [*range(BATCH, 2 * BATCH), *range(BATCH)]  # older ones are stored later, as by an import
    async with db.write() as tx:
        await tx.messages.add_many([StoredMessage("T", "C", "", str(n), "U", "Ana", str(n), n) for n in times])

    def stop(count):
        raise InterruptedError

    async with loaded(db, server) as meaning:
        with pytest.raises(InterruptedError):
            await meaning.embed_waiting(stop)
        assert sorted(map(int, server.texts)) == times[:BATCH]
    async with loaded(db, server) as meaning:
        await meaning.embed_waiting()
        assert sorted(map(int, server.texts)) == times[BATCH:]
    async with loaded(db, server, "larger") as meaning:
        await meaning.embed_waiting()
        assert sorted(map(int, server.texts)) == sorted(times)
    assert len([piece async for piece in db.read.dump.records(db.read.vectors)]) == len(times)


@pytest.mark.parametrize(
    ("name", "cause"), [("minilm", "owner/name"), ("anthropic/x", "no embeddings"), ("openai/x", "OPENAI_API_KEY")]
)
def test_a_model_that_cannot_serve_is_refused_with_the_cause(name, cause):
    with pytest.raises(SetupError, match=cause):
        embedder_of(Settings(embedding_model=name))
