"""The `web` and `run_code` tools on the hosted tools of the Responses API."""

import pytest

from tests.bot.model.servers import ResponsesWire, team_served_by
from tests.standins.responses import message


@pytest.fixture
async def served(tmp_path):
    async with team_served_by(
        ResponsesWire(), tmp_path / "home", openai_api_key="k", model="openai/gpt-5-mini"
    ) as team:
        await team.ask("hello")  # the server refuses Chat Completions
        yield team


async def test_the_web_is_searched_cited_and_billed(served):
    model = served.model
    search = {"type": "web_search_call", "status": "completed", "action": {"type": "search", "query": "pg 19"}}
    cited = message("It is out.", [{"type": "url_citation", "url": "https://a.example/news"}])
    model.script = [model.calling("web", {"task": "is pg 19 out?"}), [search, cited]]
    root = await served.ask("parenttrail")
    assert '{"type": "web_search"}' in model.asked[-2] and "parenttrail" not in model.asked[-2]
    assert "It is out. ([a.example](https://a.example/news))" in model.prompt
    assert (await served.db.read.calls.totals(root.place)).dollars == pytest.approx(0.01, abs=0.001)


async def test_code_gets_the_threads_files_and_its_own_are_posted(served):
    model = served.model
    model.files["cfile_1"] = "/mnt/data/sum.csv", b"3\n"
    ran = {"type": "code_interpreter_call", "container_id": "cntr_1", "code": "1+2", "outputs": [{"logs": "3"}]}
    made = {"type": "container_file_citation", "container_id": "cntr_1", "file_id": "cfile_1", "filename": "sum.csv"}
    model.script = [model.calling("run_code", {"task": "add up a.csv"}), [ran, message("The sum is 3.", [made])]]
    await served.ask("add them", files={"a.csv": b"1,2"})
    assert model.uploads == {"a.csv": b"1,2"} and '"file_ids": ["file-1"]' in model.asked[-2]
    assert [upload[1:] for upload in served.world.uploads()] == [("sum.csv", b"3\n")]
    assert "The sum is 3." in model.prompt
