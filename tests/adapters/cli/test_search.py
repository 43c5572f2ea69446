import json

import pytest

from bot.retrieval.meaning.model_files import GRAPH, ModelManifest
from storage.conversation.messages import StoredMessage
from storage.database import open_database
from storage.places import Channel
from tests.standins.embeddings import tiny_model
from tests.standins.scripted import scripted_model

KEYWORDS = {"BATON_SEMANTIC": "false"}
TEXTS = ["My puppy chewed the sofa", "The invoice is overdue \x1b[2J", "Postgres ran out of connections"]


@pytest.fixture(autouse=True)
async def history(tmp_path):
    async with open_database(tmp_path / "home" / "baton.db") as db, db.write() as tx:
        await tx.channels.put(Channel("T", "C1", "ops"))
        for n, text in enumerate(TEXTS):
            await tx.messages.add(StoredMessage("T", "C1", f"{n}.0", f"{n}.0", "U1", "Ana", text, n * 200_000))


async def test_every_line_of_input_gets_a_line_of_json(baton):
    lines = "\ufeffpuppy\r\n\r\n" + "x" * 3000 + "\nconnection"
    done = await baton("search", "--json", "--limit", 1, "--channel", "#ops", "-", stdin=lines, **KEYWORDS)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [[hit["id"] for hit in answer["hits"]] for answer in answers] == [["0.0"], [], [], ["2.0"]]
    assert answers[0]["query"] == "puppy"
    assert list(answers[0]["hits"][0]) == ["id", "channel", "author", "time", "text", "score"]
    assert "longer than" in done.stderr


async def test_a_hit_cannot_steer_the_terminal(baton):
    done = await baton("search", "invoices", "--author", "ana", "--after", "1970-01-02", **KEYWORDS)
    assert "#ops Ana: The invoice is overdue" in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(("option", "cause"), [("--channel", "nope"), ("--after", "a date"), ("--chanel", "option")])
async def test_a_bad_option_is_named(baton, option, cause):
    done = await baton("search", "puppy", option, "nope", **KEYWORDS)
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr


async def test_with_a_model_it_waits_for_the_vectors_and_finds_other_words(baton, tmp_path):
    model = {"BATON_SEMANTIC": "true", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    model["BATON_EMBEDDING_MODEL"] = str(tiny_model(tmp_path / "model", [["puppy", "dog"], ["invoice", "bill"]]))
    assert "until" in (await baton("doctor", **model)).stdout.partition("Search ")[2].splitlines()[0]
    done = await baton("search", "--json", "-", stdin="dog\nbill\n", **model)
    assert [json.loads(line)["hits"][0]["id"] for line in done.stdout.splitlines()] == ["0.0", "1.0"]


async def test_a_piped_question_is_recalled_for_by_meaning(baton, tmp_path):
    env = {"BATON_SEMANTIC": "true", "XDG_CACHE_HOME": str(tmp_path / "cache"), "ANTHROPIC_API_KEY": "key"}
    env["BATON_EMBEDDING_MODEL"] = str(tiny_model(tmp_path / "model", [["puppy", "dog"]]))
    async with scripted_model() as model:
        await baton(stdin="My puppy chews\n", ANTHROPIC_BASE_URL=model.url, **env)
        await baton("search", "dog", "--workspace", "terminal", **env)  # waits for the vectors
        await baton(stdin="Whose dog?\n", ANTHROPIC_BASE_URL=model.url, **env)
    assert "My puppy chews" in model.prompt


async def test_a_damaged_model_is_named_and_words_go_on_working(baton, tmp_path):
    folder = tmp_path / "cache" / "baton" / "embeddings" / "made--up"
    folder.mkdir(parents=True)
    (folder / GRAPH).write_bytes(b"cut sho")
    ModelManifest(digests={GRAPH: "0"}, max_tokens=8, pools_first_token=False).write(folder)
    model = {"BATON_SEMANTIC": "true", "XDG_CACHE_HOME": str(tmp_path / "cache"), "BATON_EMBEDDING_MODEL": "made/up"}
    done = await baton("search", "puppy", HF_HUB_OFFLINE="1", **model)
    assert "chewed the sofa" in done.stdout
    assert f"{GRAPH} is damaged, and made/up could not be fetched" in done.stderr and "Traceback" not in done.stderr
    assert f"{GRAPH} is damaged" in (await baton("doctor", **model)).stdout
