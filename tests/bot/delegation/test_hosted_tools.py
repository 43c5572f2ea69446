"""The provider's web and code tools, PDFs, and what calls cost."""

import base64
import io
import json

import pytest
from aiohttp import web
from pypdf import PdfWriter

from bot.features.delegation import limits
from tests.bot.attachments.samples import zipped
from tests.standins import scripted
from tests.standins.scripted import Calls, Raw, ScriptedModel, flat

FILES = {"small": ("chart.csv", 4), "large": ("dump.csv", limits.FILE_BYTES + 1)}


@pytest.fixture(autouse=True)
def provider(monkeypatch):
    """Teaches the stand-in server tools' blocks, paused replies, sandboxes and the Files API."""
    fault, routes, stream = scripted.fault, ScriptedModel.routes, ScriptedModel._stream

    def allow_paused(body, parts, unbound):
        return None if parts[-1][2].get("type") == "server_tool_use" else fault(body, parts, unbound)

    def whole_blocks(self, message):
        if all(block["type"] in ("thinking", "text", "tool_use") for block in message["content"]):
            return stream(self, message)
        start = {**message, "content": [], "stop_reason": None}
        events = [{"type": "message_start", "message": start}]
        for index, block in enumerate(message["content"]):
            events += [{"type": "content_block_start", "index": index, "content_block": block}]
            events += [{"type": "content_block_stop", "index": index}]
        delta = {
            "stop_reason": message["stop_reason"],
            "container": {"id": "box", "expires_at": "2030-01-01T00:00:00Z"},
        }
        usage = message["usage"] | {"server_tool_use": {"web_search_requests": 3, "web_fetch_requests": 0}}
        events += [{"type": "message_delta", "delta": delta, "usage": usage}, {"type": "message_stop"}]
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return web.Response(text=text, content_type="text/event-stream")

    async def about(request):
        if request.match_info["id"] not in FILES:
            raise web.HTTPNotFound
        name, size = FILES[request.match_info["id"]]
        return web.json_response({"filename": name, "mime_type": "text/csv", "size_bytes": size})

    async def content(request):
        assert request.match_info["id"] == "small"
        return web.Response(body=b"1,2\n")

    async def upload(request):
        form = await request.post()
        if form["file"].filename == "refused.txt":
            raise web.HTTPBadRequest
        assert form["expires_in_seconds"] == "3600"
        uploaded[form["file"].filename] = form["file"].file.read()
        return web.json_response({"id": f"file_{len(uploaded)}"})

    uploaded = {}
    files = [
        web.post("/v1/files", upload),
        web.get("/v1/files/{id}", about),
        web.get("/v1/files/{id}/content", content),
    ]
    monkeypatch.setattr(scripted, "fault", allow_paused)
    monkeypatch.setattr(ScriptedModel, "_stream", whole_blocks)
    monkeypatch.setattr(ScriptedModel, "routes", lambda self: routes(self) + files)
    return uploaded


def use(name):
    return {"type": "server_tool_use", "id": "srv", "name": name, "input": {"query": "pg 19"}}


def outcome(name, content):
    return {"type": f"{name}_tool_result", "tool_use_id": "srv", "content": content}


def text(words, *citations):
    return {"type": "text", "text": words} | ({"citations": list(citations)} if citations else {})


async def test_the_web_subagent_holds_nothing_private_resumes_a_pause_and_cites(slack):
    await slack.restart(prices={name: {"input": 0, "output": 0} for name in ("claude-sonnet-5-6", "claude-haiku-5-5")})
    await slack.slash("profile add prefers tabs")
    await slack.slash("remember the port is 6543")
    (slack.home / "AGENTS.md").write_text("Use metric units.")
    hit = {"type": "web_search_result", "url": "https://a.example/x_(y)", "title": "A", "encrypted_content": "e"}
    page = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "longpage " * 20_000}}
    content = [
        outcome("web_search", [hit]),
        use("web_fetch"),
        outcome("web_fetch", {"type": "web_fetch_tool_result_error", "error_code": "url_not_accessible"}),
        use("web_fetch"),
        outcome("web_fetch", {"type": "web_fetch_result", "url": "https://b.example/notes", "content": page}),
        text("It is out.", {"type": "web_search_result_location", "url": hit["url"], "cited_text": "out"}),
        text(" "),
        text("It is fast.", {"type": "char_location", "document_index": 0, "cited_text": "fast"}),
    ]
    paused = Raw([text("Let me look."), use("web_search")], "pause_turn")
    slack.model.script = [Calls("web", {"task": "is pg 19 out?"}), paused, Raw(content)]
    root = await slack.ask("parenttrail")
    first, second = slack.model.asked[1:3]
    assert not any(word in flat(first) for word in ("tabs", "6543", "metric", "parenttrail", "search_history"))
    assert all(tool["max_uses"] for tool in first["tools"])
    assert second["messages"][-1]["content"][1:] == paused.content
    cited = "It is out. ([a.example](https://a.example/x_%28y%29)) It is fast. ([b.example](https://b.example/notes))"
    assert cited in slack.model.prompt and "web_fetch: url_not_accessible" in slack.model.prompt
    assert "longpage" not in slack.model.prompt and "Let me look" not in slack.model.prompt
    assert (await slack.db.read.calls.totals(root.place)).dollars == pytest.approx(6 * 0.01)  # the searches
    assert "b.example/notes" in (await slack.command("subtask 1", root)).text


async def test_a_reply_that_only_ever_pauses_is_given_up(slack):
    paused = Raw([use("web_search")], "pause_turn")
    slack.model.script = [Calls("web", {"task": "look"}), *[paused] * limits.SERVER_STEPS, "No luck."]
    await slack.ask("go")
    assert "out of steps" in slack.model.prompt and "No luck." in slack.last.text


async def test_files_that_code_makes_are_posted_unless_too_large_or_gone(slack):
    outputs = [{"type": "bash_code_execution_output", "file_id": name} for name in (*FILES, "gone")]
    ran = {"type": "bash_code_execution_result", "stdout": "ok", "stderr": "", "return_code": 0, "content": outputs}
    content = [use("bash_code_execution"), outcome("bash_code_execution", ran), text("The sum is 3.")]
    slack.model.script = [Calls("run_code", {"task": "add 1 and 2"}), Raw(content)]
    await slack.ask("go")
    for told in ("The sum is 3.", "chart.csv was posted", "dump.csv is over 8 MB", "not posted: 1"):
        assert told in slack.model.prompt
    assert [call["method"] for call in slack.world.slack.calls].count("files.completeUploadExternal") == 1


async def test_code_gets_this_threads_attachments_as_they_were_sent(slack, provider, monkeypatch):
    monkeypatch.setattr(limits, "UPLOADS", 3)
    await slack.ask("see", files={"elsewhere.txt": b"no"})
    root = await slack.ask("see", files={"Q3 $(plan).zip": (sent := zipped({"a.csv": "1,2"})), "old.txt": b"no"})
    slack.model.script = [Calls("run_code", {"task": "chart f2"})]
    await slack.ask("chart it", root, files={"a.csv": "é".encode("utf-16"), "refused.txt": b"no"})
    assert provider == {"Q3_plan_.zip": sent, "a.csv": "é".encode()}
    request = slack.model.asked[-2]
    assert [block.get("file_id") for block in request["messages"][0]["content"]][-2:] == ["file_1", "file_2"]
    assert all(told in flat(request) for told in ("$OUTPUT_DIR", "Q3_plan_.zip", "upload failed"))


async def test_a_pdf_is_read_apart_from_the_thread_and_cited_by_page(slack, monkeypatch):
    writer, pdf = PdfWriter(), io.BytesIO()
    for _ in range(30):
        writer.add_blank_page(200, 200)
    writer.write(pdf)
    read = Calls("read_pdf", {"ref": "f1", "question": "what is the fee?"})
    cited = {"type": "page_location", "document_index": 0, "start_page_number": 21, "cited_text": "4%"}
    slack.model.script = [read, Raw([text("It is 4%.", cited)])]
    root = await slack.ask("parenttrail", files={"terms.pdf": pdf.getvalue()})
    child = slack.model.asked[1]
    assert base64.b64decode(child["messages"][0]["content"][0]["source"]["data"]) == pdf.getvalue()
    assert "tools" not in child and "parenttrail" not in flat(child)
    assert "It is 4%. (p. 21)" in slack.model.prompt and '"base64"' not in slack.model.prompt

    monkeypatch.setattr(limits, "PDF_BYTES", 100)
    slack.model.script = [read]
    await slack.ask("again", root)
    assert "terms.pdf is too large" in slack.model.prompt
