import asyncio
import time
from dataclasses import replace

import pytest

from adapters.slack.outgoing.markdown_blocks import defuse
from adapters.slack.outgoing.rendering import fits
from bot.platform import Button, Item, Post, Refused, Unavailable
from storage.places import Place
from tests.standins.slack import TEAM
from tests.worlds.base import until
from tests.worlds.slack import slack_world

GENERAL = Place(TEAM, "C1")


async def test_a_post_is_markdown_with_no_previews(world, slack):
    await world.platform.send(Post(GENERAL, "**a** < b"))
    assert slack.called("chat.postMessage") == [
        {"channel": "C1", "markdown_text": "**a** < b", "unfurl_links": False, "unfurl_media": False}
    ]


async def test_a_notification_holds_only_the_start(world, slack):
    await world.platform.send(Post(GENERAL, "**Review** <now>\nKeep these?", items=(Item("1. tabs"),)))
    assert slack.posts()[0]["text"] == "Review &lt;now&gt;"


@pytest.mark.parametrize("text", ["<!channel", "<!subteam^S1|@ops>", "<@U1", "hi @here", "[all](!everyone)"])
def test_mentions_are_broken_invisibly(text):
    assert defuse(text) != text == defuse(text).replace("\u2060", "")


def test_code_that_pings_nobody_is_untouched():
    code = "<!DOCTYPE html> <!-- a && b --> @property me@here.example https://a.example/@channel"
    assert defuse(code) == code


def test_headings_count_against_the_blocks_of_a_message():
    headings = "# step\ntext\n" * 30
    assert not fits(headings) and fits(f"```\n{headings}```")


@pytest.mark.parametrize(("fault", "retry_after"), [(429, 7), (503, None), (200, None), ("internal_error", None)])
async def test_passing_faults(world, slack, fault, retry_after):
    slack.faults["chat.postMessage"] = [fault]
    with pytest.raises(Unavailable) as raised:
        await world.platform.send(Post(GENERAL, "hello"))
    assert raised.value.retry_after == retry_after
    assert len(slack.called("chat.postMessage")) == 1


async def test_a_refusal_says_what_to_do(world, slack):
    slack.channels["C1"]["is_member"] = False
    with pytest.raises(Refused, match="/invite @Baton"):
        await world.platform.send(Post(GENERAL, "hello"))


async def test_a_post_whose_answer_was_lost_is_found_and_not_sent_again(world, slack):
    post, slack.swallow = Post(GENERAL, "hello", key="key-1", time=time.time()), "hello"
    with pytest.raises(Unavailable):
        await world.platform.send(post)
    assert [await world.platform.find(post)] == [seen.id for seen in world.posts()]
    assert float(slack.called("conversations.history")[0]["oldest"]) > post.time - 600


async def test_long_threads_are_paged(world, slack):
    root = await world.say("plan")
    for n in range(450):
        await world.say(str(n), thread=root.place)
    post = Post(root.place, "hello", key="key-1")
    sent = await world.platform.send(post)
    assert await world.platform.find(post) == sent
    assert [each.text for each in await world.platform.earlier(root.place, 2)] == ["plan", "449", "hello"]


async def test_hot_drafts_leave_room_for_the_last_edit(world, slack):
    draft = Post(GENERAL, "a dr", draft=True)
    sent = await world.platform.send(draft)
    with pytest.raises(Unavailable) as raised:
        for _ in range(50):
            await world.platform.edit(draft, sent)
    assert raised.value.retry_after > 0
    await world.platform.edit(Post(GENERAL, "finished"), sent)
    assert [seen.text for seen in world.posts()] == ["finished"]


async def test_an_ephemeral_message_goes_to_a_thread_once_it_can_be_seen_there(world):
    root = await world.say("plan")
    await world.platform.send(Post(root.place, "first", only_for="UBOB"))
    await world.say("a reply", thread=root.place)
    await world.platform.send(Post(root.place, "second", only_for="UBOB"))
    assert [(seen.place, seen.only_for) for seen in world.posts()] == [(GENERAL, "bob"), (root.place, "bob")]


@pytest.mark.parametrize(("channel", "only_for"), [("C1", "UBOB"), ("C1", ""), ("DOTHERS", "UBOB")])
async def test_a_command_is_answered_where_baton_is_not(world, slack, channel, only_for):
    slack.channels["C1"]["is_member"] = False
    token = slack.slash("help", "UBOB", channel)["response_url"]
    assert await world.platform.send(Post(Place(TEAM, channel), "help", only_for=only_for, reply_token=token)) == ""
    assert [(seen.text, seen.only_for) for seen in world.posts()] == [("help", "bob")]


async def test_a_dm_is_the_last_resort(world, slack):
    slack.channels["C1"]["is_member"] = False
    await world.platform.send(Post(GENERAL, "help", only_for="UBOB", reply_token=f"{slack.url}/respond/expired"))
    assert [(seen.place, seen.only_for) for seen in world.posts()] == [(Place(TEAM, "DBOB"), "")]


async def test_a_response_goes_to_no_other_host(world, slack):
    async with slack_world() as other:
        token = other.slack.slash("help", "UBOB")["response_url"]
        await world.platform.send(Post(GENERAL, "help", only_for="UBOB", reply_token=token))
    assert other.posts() == [] and len(slack.called("chat.postEphemeral")) == 1


async def test_in_a_dm_a_private_post_is_an_ordinary_one(world, slack):
    sent = await world.platform.send(Post(Place(TEAM, "DBOB"), "help", only_for="UBOB"))
    assert [message["ts"] for message in slack.posts()] == [sent]


async def test_the_status_line_follows_the_work_and_is_cleared(world, slack, monkeypatch):
    monkeypatch.setattr("adapters.slack.outgoing.working_indicator._CHANGE_SECONDS", 0.02)
    said = await world.say("hello")
    working = asyncio.create_task(world.platform.show_working(said.place, said.id))
    await until(lambda: slack.statuses)
    for number in range(50):
        world.platform.set_status(said.place, f"is reading <!here> {number}…")
    await until(lambda: "49" in slack.statuses["C1", said.id])
    working.cancel()
    await until(lambda: slack.statuses["C1", said.id] == "")
    shown = [call["status"] for call in slack.called("assistant.threads.setStatus")]
    assert shown == ["is thinking…", "is reading &lt;!here&gt; 49…", ""]
    assert slack.called("reactions.add") == []


@pytest.mark.parametrize(("channel", "fault"), [("general", "method_deprecated"), ("general", 429), ("dm", None)])
async def test_without_a_status_line_eyes_show_and_are_cleared(world, slack, channel, fault):
    said = await world.say("hello", channel=channel)
    slack.faults["assistant.threads.setStatus"], slack.faults["reactions.remove"] = [fault], [503] * (not fault)
    working = asyncio.create_task(world.platform.show_working(said.place, said.id))
    await until(lambda: world.reactions(said) == ["eyes"])
    working.cancel()
    await until(lambda: not world.reactions(said))
    assert slack.statuses == {}


TABLE = "| clay | kilos |\n|---|---|\n" + "| stoneware | 4 |\n" * 300


@pytest.mark.parametrize("refused", [{"markdown"}, {"markdown", "section"}])
@pytest.mark.parametrize("way", ["post", "update", "ephemeral", "response"])
async def test_refused_blocks_arrive_in_a_plainer_form(world, slack, way, refused):
    post = Post(GENERAL, "**See** [the plan](https://a.example) <!here>", "key-1", buttons=(Button("Done", "done"),))
    draft = await world.platform.send(Post(GENERAL, "See", draft=True)) if way == "update" else ""
    slack.refused_blocks = refused
    token = slack.slash("help", "UBOB")["response_url"] if way == "response" else ""
    post = replace(post, only_for="UBOB" * (way in ("ephemeral", "response")), reply_token=token)
    await (world.platform.edit(post, draft) if draft else world.platform.send(post))
    [seen] = world.posts("*See* <https://a.example|the plan> &lt;!here&gt;")
    assert seen.buttons == ("Done",) if len(refused) == 1 else "Done: `!done`" in seen.text
    assert (len(world.posts()), seen.pings, bool(seen.only_for)) == (1, False, bool(post.only_for))
    assert bool(slack.called("chat.postEphemeral")) == (way == "ephemeral")


async def test_a_table_with_too_many_rows_arrives_whole(world, slack):
    post = Post(GENERAL, TABLE, "key-1")
    sent = await world.platform.send(post)
    assert world.posts()[0].text.count("| stoneware | 4 |") == 300 and await world.platform.find(post) == sent


async def test_a_draft_that_cannot_become_the_answer_is_removed(world, slack):
    draft = await world.platform.send(Post(GENERAL, "See", draft=True))
    slack.refused_blocks = {"markdown", "section"}
    with pytest.raises(Refused):  # at which the outbox posts it anew
        await world.platform.edit(Post(GENERAL, TABLE), draft)
    await world.platform.send(Post(GENERAL, TABLE))
    assert [seen.text for seen in world.posts()] == [TABLE]


async def test_a_link_to_a_reply_opens_its_thread(world):
    link = world.platform.link(Place(TEAM, "C1", "1.5"), "2.5")
    assert link == "https://example.slack.com/archives/C1/p25?thread_ts=1.5&cid=C1"


@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_post_that_was_dated_by_a_wrong_clock_is_found(world, in_thread):
    post = Post((await world.say("plan")).place if in_thread else GENERAL, "hello", "key-1", time=time.time() + 7200)
    assert await world.platform.send(post) == await world.platform.find(post)
