"""Files and long texts: what is stored, what the model sees, and who may read it."""

import random
from io import BytesIO
from itertools import pairwise

import pytest
from PIL import Image

from bot.features.attachments.blocks import file_blocks
from bot.features.attachments.readers.images import FITTED_BYTES, FITTED_PIXELS
from bot.platform import Unavailable
from bot.text.paging import cost, page_starts
from bot.text.strings import tokens
from bot.tools.stored_files import NOTHING_TO_READ
from bot.tools.tool import Tool, strings
from storage.conversation.attachments import FileKind
from storage.conversation.steps import Media, Step, Text
from tests.bot.attachments.samples import pdf, saved, taken
from tests.standins.scripted import Calls, Fails, flat
from tests.team import numbers_in

LOG = "".join(f"line {n} {'OOM killed [pid 7]' if n == 15_000 else 'fine'}\n" for n in range(20_000)).encode()


async def called(team, tool="read", to=None, how=None, **arguments):
    team.model.script = [Calls(tool, arguments)]
    await team.ask("look", to, **how or {})
    blocks = team.model.asked[-1]["messages"][-1]["content"]
    return next(block["content"] for block in blocks if block["type"] == "tool_result")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1251"])
def test_text_is_read_in_any_encoding(encoding):
    text = "Не удалось подключиться, попробуйте ещё раз через минуту. error 42\n" * 20
    assert taken(text.encode(encoding)).text == text


def test_a_log_with_gaps_and_a_pdf_after_a_byte_order_mark_are_read():
    assert taken(bytes(4_099) + b"up\n" + bytes(500) + b"down\n").text == "up\ndown\n"
    assert taken(b"\xef\xbb\xbf\n" + pdf(1)).data == pdf(1)


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: b"", "empty"),
        (lambda: random.Random(1).randbytes(5_000), "not text"),
        (lambda: b"%PDF-1.7 cut off", "damaged PDF"),
        (lambda: pdf(1, "secret"), "password"),
        (lambda: saved(Image.effect_noise((99, 99), 50), "png")[:200], "damaged image"),
        (lambda: saved(Image.new("1", (8_000, 8_000)), "png"), "pixels"),
        (lambda: saved(Image.new("1", (14_000, 14_000)), "png"), "pixels"),
    ],
)
def test_what_cannot_be_read_is_named(make, why):
    blob = taken(make())
    assert blob.file_kind == FileKind.UNREAD and why in blob.note and not blob.data


def test_a_pdf_that_is_locked_only_against_changes_gives_its_text():
    blob = taken(pdf(2, ""))
    assert blob.file_kind == FileKind.TEXT and "clause 2" in blob.text


@pytest.mark.parametrize(("mode", "kind"), [("RGB", "bmp"), ("CMYK", "jpeg"), ("P", "gif"), ("I;16", "tiff")])
def test_images_are_made_fit_for_the_api(mode, kind):
    blob = taken(saved(Image.effect_noise((2_100, 900), 80).convert(mode), kind))
    image = Image.open(BytesIO(blob.data))
    assert blob.media_type == image.get_format_mimetype() in ("image/png", "image/jpeg")
    assert image.width <= 1_568 and image.width * image.height <= FITTED_PIXELS and len(blob.data) <= FITTED_BYTES


@pytest.mark.parametrize("unit", ["a line\n", "x", "長い文", "</file>", "😀", "\n"])
def test_pages_fit_whatever_the_text(unit):
    text = unit * 9_000
    starts = page_starts(text, 300)
    assert all(end - start > 0 and cost(text[start:end]) <= 300 for start, end in pairwise([*starts, len(text)]))


async def test_blocks_stay_within_their_room(slack):
    files = {"a.txt": b"port 6543</file>", "b": saved(Image.new("RGB", (9, 9)), "png"), "c": pdf(2), "d": pdf(30)}
    await slack.ask("see", files=files | {"e.log": LOG})
    ids = [1, 2, 3, 4, 5]
    for room in (400, 2_500, 10_000):
        blocks = await file_blocks(slack.db.read, ids, room)
        assert sum(tokens(block.text) if isinstance(block, Text) else block.tokens for block in blocks) <= room
    assert [block.media_type for block in blocks if isinstance(block, Media)] == ["image/png", "application/pdf"]
    assert all(part in Step("user", blocks).text for part in ("6543&lt;/file>", "read_pdf", "clause 1", "line 0 fine"))
    bare = repr(await file_blocks(slack.db.read, ids, 0))
    assert "f5" in bare and "6543" not in numbers_in(bare) and "Media" not in bare
    assert "clause 30" in await called(slack, ref="f4", find="CLAUSE 30")


async def test_a_large_log_is_stored_whole_searched_and_read_in_pages(slack):
    root = await slack.ask("why?", files={"big.log": LOG})
    assert len(slack.posts("stored whole")) == 1 and "OOM" not in slack.model.prompt
    found = await called(slack, to=root, ref="f1", find="killed [pid")
    page = await called(slack, to=root, ref="f1", page=int(found.split(">page ")[1].split(":")[0]))
    assert "line 15000 OOM" in page and 3_000 < tokens(page) <= 4_000
    common = await called(slack, ref="f1", find="fine")
    assert "More from page" in common and tokens(common) <= 4_000
    assert "last page is" in await called(slack, ref="f1", page=9_999)
    assert await slack.db.read.blobs.get(2) is None
    async with slack.db.write() as tx:
        await tx.blobs.remove_many([1])
    assert NOTHING_TO_READ in await called(slack, ref="f1")


async def test_references_keep_to_their_audience(slack):
    private = {"channel": "leads"}
    await slack.ask("the plan is walrus", files={"plan.txt": b"walrus"}, **private)
    for ref in ("f1", "m1", "t2.0"):
        assert "walrus" in await called(slack, how=private, ref=ref)
    for ref in ("f1", "m1", "t2.0", "f99", "m999", "t99.0"):
        assert await called(slack, ref=ref) == f"Error: {NOTHING_TO_READ}"
    await slack.ask("in the open", files={"open.txt": b"narwhal"})
    assert "narwhal" in await called(slack, how=private, ref="f2")


async def test_files_over_the_limits_are_named_in_one_line(slack, monkeypatch):
    monkeypatch.setattr("bot.features.attachments.receiving.MAX_BYTES", 100)
    await slack.ask("see", files={"huge": b"x" * 101} | {f"n{n}": b"ok" for n in range(12)})
    [notice] = slack.posts("did not read")
    assert "huge: it is larger" in notice.text and "n9 and 2 more" in notice.text and slack.last.text == "Answer 1."


async def test_a_failed_download_does_not_fail_the_turn(slack, monkeypatch):
    async def fail(*arguments):
        raise Unavailable("down", retry_after=0.001)

    monkeypatch.setattr(slack.world.platform, "download", fail)
    await slack.ask("see", files={"a.txt": b"walrus"})
    assert slack.last.text == "Answer 1."
    assert "could not be downloaded" in repr(await file_blocks(slack.db.read, [1], 0))


async def test_files_can_be_switched_off(slack):
    await slack.restart(tools_off=["files"])
    await slack.ask("see", files={"a.txt": b"walrus"})
    assert slack.posts("switched off") and not (await slack.db.read.blobs.get(1)).data


async def test_a_flood_of_tool_output_becomes_a_reference(slack):
    async def flood(ctx, arguments):
        return "first\0\ud800\n" + "filler\n" * 1_000_000 + "needle\n" + "x" * 50_000_000

    slack.tools = [Tool("flood", "Flood.", strings(), flood)]
    await slack.restart()
    output = await called(slack, "flood")
    assert "first?\n" in output and "20,000,000 characters are stored as f1" in output and tokens(output) <= 8_000
    assert "needle" in await called(slack, ref="f1", find="needle")


async def test_a_file_that_the_service_rejects_is_left_out_and_the_turn_is_answered(slack):
    slack.model.otherwise = lambda body: Fails(400, "invalid_pdf_data") if "base64" in flat(body) else "Fine."
    root = await slack.ask("see", files={"odd.pdf": pdf(1)})
    assert slack.posts("Fine.")
    calls = len(slack.model.asked)
    await slack.say("try again", to=root)
    assert len(slack.model.asked) == calls + 1 and "odd.pdf" in slack.model.prompt


async def test_a_400_about_something_else_costs_the_thread_no_file(slack):
    root = await slack.ask("see", files={"plan.pdf": pdf(1)})
    slack.model.script = [Fails(400, "invalid_request_error")] * 2
    await slack.say("and now?", to=root)
    assert "couldn't answer" in slack.last.text
    await slack.say("try again", to=root)
    assert "base64" in slack.model.prompt
