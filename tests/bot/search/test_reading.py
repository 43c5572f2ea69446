"""`read_messages`, `catchup`, `why`, and what `search_history` gives the model."""

import re
import time

import pytest

from adapters.testing.model import calls
from bot.events import Deletion
from bot.features.catchup.digest import CatchUpPoint, CatchUpPoints
from storage.conversation.messages import StoredMessage
from storage.conversation.steps import ToolResult, blocks_in
from storage.places import Channel, Visibility
from tests.standins.scripted import Calls


async def result(chat, tool, channel_asked="general", **arguments):
    chat.model.script = [calls(tool, **arguments)]
    await chat.ask("have a look", channel=channel_asked)
    return blocks_in(chat.model.requests[-1].steps, ToolResult)[-1].text


async def stored(chat, texts, start=None):
    """Many messages of Bob's in #ops, a second apart."""
    start = start or time.time() - len(texts) - 1
    async with chat.baton.db.write() as tx:
        await tx.channels.put(Channel("memory", "ops", "ops", Visibility.OPEN))
        await tx.messages.add_many(
            [StoredMessage("memory", "ops", f"s{n}", f"s{n}", "bob", "bob", t, start + n) for n, t in enumerate(texts)]
        )


async def test_pages_hold_every_message_once_whole_and_in_order(chat):
    texts = [f"note{n:03} " + "word " * (400 if n % 40 == 0 else 3) + "end" for n in range(120)]
    await stored(chat, texts)
    pages = [await result(chat, "read_messages", channel="#ops", page=page) for page in (3, 2, 1)]
    assert re.findall("<message[^>]*>(.*?)</message>", "".join(pages)) == texts
    assert "no earlier" in pages[0] and "page 2" in pages[2]
    assert "the last page is 3" in await result(chat, "read_messages", channel="ops", page=4)


async def test_dates_bound_what_is_read(chat):
    await stored(chat, ["before", "within"], start=1_740_959_999)  # a second before 3 March 2025
    page = await result(chat, "read_messages", channel="ops", after="2025-03-03", before="2025-03-04")
    assert ">within<" in page and ">before<" not in page
    assert "is not a date" in await result(chat, "read_messages", after="whenever")


async def test_a_forbidden_place_looks_like_an_unknown_one(chat):
    chat.platform.channels["leads"] = Channel("memory", "leads", "leads")
    said = await chat.say("the merger is codenamed bluefinch", channel="leads")
    names = [(await result(chat, "read_messages", channel=name)).replace(name, "") for name in ("leads", "nowhere")]
    links = [f"https://chat.invalid/{path}" for path in (f"leads/{said.id}", f"general/{said.id}", "nowhere/999")]
    threads = {await result(chat, "read_messages", link=link) for link in [*links, "m1", "m999"]}
    assert names[0] == names[1] and len(threads) == 1 and "bluefinch" not in threads.pop()
    assert "bluefinch" in await result(chat, "read_messages", "leads")


async def test_what_was_written_before_baton_came_is_fetched_and_can_be_taken_back(team):
    root = await team.say("the kiln is cracked", channel="ops")
    reply = await team.say("I ordered bricks", to=root)
    await team.ask("!profile add likes marmite", channel="ops")
    async with team.db.write() as tx:
        for said in (root, reply):
            await tx.messages.remove((await tx.messages.find(said.place, said.id)).id)
    link = team.world.platform.link(root.place, root.id)
    team.model.script = [Calls("read_messages", {"channel": "ops"}, ("read_messages", {"link": link}))]
    asked = await team.ask("have a look", by="bob")
    assert "is cracked" in team.model.prompt and "ordered bricks" in team.model.prompt
    assert "marmite" not in team.model.prompt
    await team.delete(reply)
    await team.ask("go on", to=asked)
    assert "bricks" not in team.model.prompt


async def test_search_gives_whole_messages_counts_the_rest_and_leaves_out_the_question(chat):
    long = "glaze recipe " + "feldspar " * 200 + "and tin last"
    await stored(chat, [*(f"glaze batch {n}" for n in range(19)), long])
    assert f">{long}</message>" in await result(chat, "search_history", query="glaze recipe")
    found = await result(chat, "search_history", query="glaze")
    assert found.count('link="https://chat.invalid/ops/') == 8 and "[12 more." in found
    assert "Nothing found" in await result(chat, "search_history", query="have a look")
    assert "Nothing found" in await result(chat, "search_history", query="glaze", author="carol")


async def test_search_names_the_words_that_no_hit_has(chat):
    await stored(chat, ["Globex bought 320 seats"])
    assert "[No hit has these words: Hooli.]" in await result(chat, "search_history", query="the seats of Hooli")
    assert "No hit has" not in await result(chat, "search_history", query="Globex seat")


async def test_read_marks_a_line_that_it_cuts(chat):
    await stored(chat, ["short needle\n" + "hay " * 3_000 + "needle " + "hay " * 9_000])
    assert "last line is cut" in await result(chat, "read", ref="m1")
    assert "first line is cut" in await result(chat, "read", ref="m1", page=2)
    whole, cut = (await result(chat, "read", ref="m1", find="needle")).split("\n")
    assert "[cut]" not in whole and cut.count("[cut]") == 2


def points(request):
    last = re.findall(r'ref="(m\d+)"', request.steps[0].text)[-1]
    backed, invented = CatchUpPoint(text="Ship *Friday*", refs=[last]), CatchUpPoint(text="Invented", refs=["m9999"])
    return CatchUpPoints(decided=[backed, invented], open=[], for_you=[])


async def test_catchup_starts_at_the_askers_last_message_and_links_each_point(chat):
    read = []
    chat.model.side[CatchUpPoints] = lambda request: read.append(request.steps[0].text) or points(request)
    await chat.say("old news", by="bob", channel="ops")
    await chat.say("back later", channel="ops")
    said = await chat.say("we ship on Friday", by="bob", channel="ops")
    await chat.ask("!catchup #ops")
    assert "ship on Friday" in read[0] and "old news" not in read[0] and "Invented" not in chat.last.text
    assert re.search(rf"Decided\*\*\n- Ship \\\*Friday\\\* \(\[bob\]\(.*/ops/{said.id}\)\)", chat.last.text)
    await chat.ask("!catchup since 2 days ago", channel="ops")
    assert "old news" in read[1]
    await chat.say("I'm back", channel="ops")
    await chat.ask("!catchup", channel="ops")
    assert "Nothing was written" in chat.last.text and len(read) == 2


@pytest.mark.parametrize(("line", "reply"), [("nowhere", "No channel called"), ("general soon", "is not a date")])
async def test_catchup_says_what_it_did_not_understand(chat, line, reply):
    await chat.ask(f"!catchup {line}")
    assert reply in chat.last.text


async def test_catchup_without_a_model_lists_what_names_the_asker(chat):
    await stored(chat, ["@alice can you sign the lease?", *(f"chatter {n}" for n in range(30))])
    await chat.ask("!catchup ops")
    assert (
        "**For you**\n- @alice can you sign the lease? ([bob" in chat.last.text and "chatter 3 " not in chat.last.text
    )


async def test_a_long_stretch_that_was_missed_is_read_outside_the_thread(chat):
    chat.model.side[CatchUpPoints] = points
    await stored(chat, [f"chatter {n}" for n in range(200)])
    summary = await result(chat, "read_messages", channel="ops", after="me")
    assert "200 messages in #ops" in summary and "[m200]" in summary and "chatter" not in chat.model.shown


async def test_why_lists_what_was_given_cited_and_done_as_far_as_it_still_stands(chat):
    await chat.ask("!why")
    assert "haven't answered" in chat.last.text
    await chat.say("the kiln fires at 1240 degrees", by="bob", channel="ops")
    said = await chat.say("the kiln door sticks", by="carol", channel="ops")
    chat.model.script = [calls("read", ref="nonsense"), "Very hot [m1] [m77]."]
    root = await chat.ask("what about the kiln?")
    await chat.ask("!why", root)
    cited, rest = chat.last.text.split("**Given**")
    assert "1240" in cited and "door" not in cited and "door sticks" in rest and "read: nonsense (it failed)" in rest
    await chat.deliver(Deletion(said.place, said.id))
    await chat.ask("!why")
    assert "door" not in chat.last.text and "1240" in chat.last.text
