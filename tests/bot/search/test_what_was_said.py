"""What people mean by "it was said": in a file, at the end of a thread, behind a crowd, or in a corrected entry."""

import re
from datetime import UTC, datetime

from storage.conversation.messages import AuthorKind, StoredMessage
from tests.standins.scripted import Calls
from tests.storage.dumps import holding
from tests.team import numbers_in

TABLE = {
    "mapping.csv": b"field,note\n" + b"plan,unchanged\n" * 3_000 + b"coupon,2300 customers lose a stacked coupon\n"
}


async def searched(team, query, **where):
    team.model.script = [Calls("search_history", {"query": query})]
    await team.ask("look it up", **where)
    return team.model.prompt


async def test_a_file_shared_without_a_mention_is_found_and_read_from_another_channel(team):
    await team.say("comments welcome", by="bob", files=TABLE)
    assert not team.posts()
    shown = await searched(team, "stacked coupons", channel="ops")
    assert "2300 customers" in shown
    team.model.script = [Calls("read", {"ref": re.search(r"file ref=\W+(f\d+)", shown)[1], "find": "field"})]
    await team.ask("open it", channel="ops")
    assert "field,note" in team.model.prompt
    await team.ask("who loses a stacked coupon?", channel="ops")
    assert re.search(r"<recalled[^>]* files=\W+f\d+", team.model.prompt)


async def test_a_files_text_keeps_its_audience_and_goes_with_its_message(slack):
    shared = await slack.say("comments welcome", channel="leads", files=TABLE)
    assert "2300 customers" not in await searched(slack, "stacked coupon")
    assert "2300 customers" in await searched(slack, "stacked coupon", channel="leads")
    await slack.delete(shared)
    assert "2300 customers" not in await searched(slack, "stacked coupon", channel="leads")
    assert not holding(slack.home, "2300 customers", "mapping.csv")


async def test_an_edit_keeps_a_files_words_in_the_index(slack):
    shared = await slack.say("comments welcome", files=TABLE)
    await slack.edit(shared, "final version")
    await slack.tick()
    assert "2300" in (await slack.command("search stacked coupon")).text


async def test_no_file_is_fetched_where_files_are_switched_off(slack):
    await slack.restart(tools_off="files")
    await slack.say("comments welcome", files=TABLE)
    assert not await slack.db.read.blobs.get(1)


async def test_what_a_file_says_cannot_change_memory_unasked(slack):
    await slack.say("comments welcome", by="bob", files=TABLE)
    slack.model.script = [
        Calls("search_history", {"query": "coupon"}),
        Calls("command", {"line": "remember 2300 lose"}),
    ]
    await slack.ask("look it up", channel="ops")
    assert "2300" in slack.model.prompt and "2300" not in numbers_in(slack.file())


async def test_a_hit_comes_with_its_threads_subject_and_end(slack):
    root = await slack.say("Ledger comparison", channel="ops")
    for text in ["a", "b", "c", "d", "0.9% of invoices differ", "e", "f", "g", "h", "down to 0.31% after the change"]:
        await slack.say(text, to=root)
    shown = await searched(slack, "invoices differ")
    assert "Ledger comparison" in shown and "0.31%" in shown


async def test_alerts_do_not_crowd_out_a_search(slack):
    place = (await slack.say("For the guest wifi, the password is on the card at the otter desk", channel="ops")).place
    alerts = [
        StoredMessage(*place.parts[:2], str(n), str(n), "B", "ci", f"guest wifi password {n}", n, AuthorKind.BOT)
        for n in range(300)
    ]
    async with slack.db.write() as tx:
        await tx.messages.add_many(alerts)
    assert "otter" in await searched(slack, "guest wifi password")


async def test_a_corrected_entry_has_the_date_of_its_correction(slack):
    await slack.command("remember The fair opens on 3 March")
    await slack.tick(days=10)
    await slack.command("memory edit 1 The fair opens on 10 March")
    await slack.ask("When does the fair open?", channel="ops")
    today = f"{datetime.fromtimestamp(slack.clock.now(), UTC):%Y-%m-%d}"
    assert re.search(rf"<entry[^>]*{today}[^>]*>The fair opens on 10 March", slack.model.prompt)
    assert today in (await slack.command("search fair")).text


async def test_four_channels_read_at_once_each_keep_their_newest(slack):
    names = ["general", "ops", "leads", "vendor"]
    async with slack.db.write() as tx:
        for name in names:
            where = slack.world.workspace, slack.world.channel(name)
            texts = [f"{name}{n}x {'long talk ' * 12}" for n in range(100)]
            now = slack.clock.now() - 1_000
            await tx.messages.add_many(
                [StoredMessage(*where, f"{n}.0", f"{n}.0", "U", "Bo", text, now + n) for n, text in enumerate(texts)]
            )
    slack.model.script = [
        Calls("read_messages", {"channel": "general"}, *(("read_messages", {"channel": name}) for name in names[1:]))
    ]
    await slack.ask("read them all", channel="leads")
    shown = slack.model.prompt
    assert all(f"{name}99x" in shown and f"{name}0x" not in shown for name in names[:3])
    assert "Too long to show" not in shown and re.search("earlier|older|oldest", shown, re.IGNORECASE)
