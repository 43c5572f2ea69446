from datetime import UTC, datetime

import pytest

from bot.retrieval.dates import mentioned
from bot.retrieval.query import Query, typed_query
from bot.text.excerpts import excerpt
from storage.places import Channel, Visibility

NOW = datetime(2025, 6, 11, 12, tzinfo=UTC)


async def test_search_shows_who_said_it_with_a_link(team):
    said = await team.ask("the exporter listens on 9187", by="bob", channel="ops")
    post = await team.command("search exporters")
    assert "listens on 9187" in post.text
    assert "bob" in post.text.lower()
    assert said.id.replace(".", "") in post.text.replace(".", "")


async def test_search_covers_entries_and_results(slack):
    await slack.command("remember Invoices go out on the 3rd")
    thread = await slack.ask("why is the job slow?")
    await slack.command("done Invoices lacked an index", thread)
    text = (await slack.command("search invoices")).text
    assert "Memory" in text and "on the 3rd" in text
    assert "Result" in text and "lacked an index" in text


async def test_filters_narrow_a_search(slack):
    await slack.ask("kiwi one", by="bob", channel="ops")
    await slack.ask("kiwi two", channel="ops")
    await slack.ask("kiwi three", by="bob")
    text = (await slack.command(f"search kiwi in:#ops from:<@{slack.world.user('bob')}> after:2020")).text
    assert [word in text for word in ("kiwi one", "kiwi two", "kiwi three")] == [True, False, False]
    assert "Nothing found" in (await slack.command("search kiwi before:2020-01-31")).text
    assert "not a date" in (await slack.command("search kiwi after:soon")).text


async def test_private_stays_private_and_outsiders_see_only_their_channel(team):
    await team.ask("kiwi merger", channel="leads")
    await team.command("remember kiwi price is secret", channel="leads")
    await team.ask("kiwi lunch")
    text = (await team.command("search kiwi", channel="ops")).text
    assert "lunch" in text and "merger" not in text and "secret" not in text
    assert "No channel called" in (await team.command("search kiwi in:leads")).text
    assert "Nothing found" in (await team.command("search kiwi", channel="vendor")).text
    assert "merger" in (await team.command("search kiwi", channel="leads")).text


async def test_a_channel_that_turned_private_unannounced_gives_no_hits(slack):
    await slack.ask("kiwi merger", channel="leads")
    await slack.restart()
    async with slack.db.write() as tx:
        await tx.channels.put(Channel(slack.world.workspace, slack.world.channel("leads"), "leads", Visibility.OPEN))
    assert "Nothing found" in (await slack.command("search kiwi")).text


def test_filters_are_read_from_a_typed_line():
    line = 'foo-bar:baz IN:<#C1|ops> from:"Ana Ruiz" login:x after:2025-03'
    assert typed_query(line) == Query("foo-bar:baz login:x", "<#C1|ops>", "Ana Ruiz", "2025-03")


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("on 3rd March, 2024", "2024-03-03", "2024-03-04"),
        ("Dec 31", "2024-12-31", "2025-01-01"),
        ("in May", "2025-05-01", "2025-06-01"),
        ("2024-12", "2024-12-01", "2025-01-01"),
        ("in 2023", "2023-01-01", "2024-01-01"),
        ("last week", "2025-06-02", "2025-06-09"),
        ("last month", "2025-05-01", "2025-06-01"),
        ("yesterday", "2025-06-10", "2025-06-11"),
    ],
)
def test_dates_in_a_query(phrase, start, end):
    period, _ = mentioned(f"the outage {phrase}?", NOW)
    assert [str(datetime.fromtimestamp(time, UTC).date()) for time in (period.start, period.end)] == [start, end]


def test_a_long_hit_shows_the_part_that_matched():
    shown = excerpt("filler " * 300 + "the walrus is here " + "filler " * 300, "walrus", 100)
    assert "walrus" in shown and len(shown) <= 100
