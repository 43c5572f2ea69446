from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.retrieval import candidates
from bot.retrieval.retriever import Retriever
from storage.conversation.messages import StoredMessage, Withheld
from storage.index import labels
from storage.index.scope import AuthorFilter, Period, SearchScope
from storage.index.terms import query_terms, terms
from storage.memory.entries import Entry, EntryKind, EntryOrigin, MemoryScope

NOW = datetime(2025, 6, 11, tzinfo=UTC)
DAY = 86_400
OPS = SearchScope("T", frozenset({"ops"}))


def said(number, text, channel="ops", by="Ana Ruiz", thread=None, time=None):
    """By default, too far from the others to be their neighbour."""
    time = NOW.timestamp() - 2 * DAY * number if time is None else time
    return StoredMessage("T", channel, str(number if thread is None else thread), str(number), by[:3], by, text, time)


async def store(db, *messages):
    async with db.write() as tx:
        return await tx.messages.add_many(list(messages))


async def find(db, query, scope=OPS, limit=10):
    return [hit.message for hit in await Retriever(db.read).find(query, scope, NOW, limit)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("明天部署新版本", "部署"),
        ("我的猫很好", "猫"),
        ("サーバーを再起動した", "サーバー"),
        ("서버를 재시작했다", "서버"),
        ("พรุ่งนี้ประชุมทีม", "ประชุม"),
        ("कल बैठक है", "बैठक"),
        ("Встреча в Москве", "встреча"),
        ("Аренду мастерской подняли", "аренда"),
        ("Podpisaliśmy umowę", "umowa"),
        ("błąd na fakturze", "faktura"),
        ("Ανανεώσαμε τα συμβόλαια", "συμβόλαιο"),
        ("the Café in Łódź", "cafe lodz"),
        ("rewrite it in C++", "c++"),
        ("rewrite it in C#", "C#"),
        ("set foo-bar:baz first", "foo-bar:baz"),
        ("the staging key", '"staging'),
        ("we bought two licences", "buying"),
        ("shipped 🚀", "🚀"),
        ("to be or not to be", "not to be"),
        ("use -> here", "->"),
        ("it is at 100%", "%"),
    ],
)
async def test_text_is_found_as_people_write_it(db, text, query):
    await store(db, said(1, "plain C is fine, 部门 agrees"), said(2, text))
    assert await find(db, query) == ["2"]


@pytest.mark.parametrize("query", ['"', "NEAR(a b) *", "x\0y", "\ud800", "^", "2025-13-45", "31 February", "in 2099"])
async def test_no_query_is_syntax(db, query):
    await store(db, said(1, "hello"))
    assert await find(db, query) == []


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(), st.text())
def test_a_text_holds_the_terms_of_its_parts(first, second):
    assert set(query_terms(second, 16)) <= set(terms(f"{first} {second}"))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(*[st.integers(0, 800 * DAY)] * 3)
def test_a_period_has_a_label_of_each_of_its_messages_and_of_none_far_off(start, length, time):
    period = Period(start, start + length)
    [_, dated] = labels.of_scope(SearchScope("T", OPS.channels, period=period), Period(0, 1600 * DAY))
    margin = next(span for span in labels.SPANS if length < 22 * span)
    is_labelled = bool({*dated} & {*labels.of_message("T", "ops", "U1", "Ana", time)})
    assert is_labelled if time in period else not is_labelled or start - margin < time < period.end + margin


def test_a_long_period_takes_few_labels():
    [_, dated] = labels.of_scope(SearchScope("T", OPS.channels, period=Period(230 * DAY)), Period(100 * DAY, 480 * DAY))
    assert dated == [f"{16 * DAY}:14", f"{16 * DAY}:15", f"{256 * DAY}:1"]


async def test_a_message_with_more_words_than_a_tsvector_holds_is_stored_and_found(db):
    await store(db, said(1, "walrus " + " ".join(map(str, range(140_000)))))
    assert await db.read.search.postings(OPS, [[["77"]]], 5, exact=True) == [[1]]


async def test_a_batch_stores_each_message_once(db):
    await store(db, said(1, "kiwi"))
    added = await store(db, said(1, "mango"), said(2, "lime"), said(2, "plum"))
    assert [(await db.read.messages.get(one.id)).text for one in added] == ["lime"]
    assert await find(db, "kiwi mango lime plum") == ["1", "2"]


async def test_an_answer_is_found_by_its_question_in_the_same_thread(db):
    await store(
        db,
        said(1, "which port does the exporter use?", time=1),
        said(2, "lunch?", thread=99, time=2),
        said(3, "9187", thread=1, time=3),
    )
    assert await find(db, "exporter port") == ["1", "3"]


@pytest.mark.parametrize("change", ["edit", "delete", "withhold", "remove"])
async def test_what_is_gone_finds_neither_itself_nor_its_neighbours(db, change):
    first, _ = await store(db, said(1, "the walrus plan", time=1), said(2, "agreed", time=2))
    assert await find(db, "walrus") == ["1", "2"]
    first.text = {"edit": "the otter plan", "delete": ""}.get(change, first.text)
    first.withheld = Withheld.FORGOTTEN if change == "withhold" else ""
    async with db.write() as tx:
        await (tx.messages.remove(first.id) if change == "remove" else tx.messages.save(first))
    assert await find(db, "walrus") == []
    assert await find(db, "otter") == (["1", "2"] if change == "edit" else [])


async def test_a_named_author_or_date_comes_first(db):
    await store(db, said(1, "budget is fine"), said(2, "budget is tight", by="Bo"), said(40, "budget is spent"))
    assert (await find(db, "what did Bo say about the budget"))[0] == "2"
    assert (await find(db, "budget in March"))[0] == "40"


async def test_filters_and_joint_terms_reach_past_a_crowd_of_newer_matches(db):
    crowd = range(10, 10 + 2 * candidates.MAX_PER_TERM + 10)
    await store(db, said(1, "deploy", channel="web"), said(2, "deploy", by="Bo"), said(3, "deploy failed"))
    await store(db, *(said(n, "deploy" if n % 2 else "failed") for n in crowd))
    many = frozenset({"web", *map(str, range(50))})
    assert await find(db, "deploy", SearchScope("T", many)) == ["1"]
    assert await find(db, "deploy", SearchScope("T", OPS.channels, AuthorFilter(frozenset(), frozenset({"bo"})))) == [
        "2"
    ]
    assert await find(db, "deploy", SearchScope("T", OPS.channels, period=Period(NOW.timestamp() - 7 * DAY))) == [
        "2",
        "3",
    ]
    assert await find(db, "deploy failed", limit=1) == ["3"]
    assert await find(db, "deploy", SearchScope("other", OPS.channels)) == []


async def test_entries_come_from_the_given_shelves_best_first(db):
    texts = [("", "Deploys are on Tuesdays"), ("", "Billing deploys need Ana"), ("leads", "Billing deploys are late")]
    entries = [Entry("T", "ops", "", EntryKind.MEMORY, owner, text, EntryOrigin.PIN, 1) for owner, text in texts]
    async with db.write() as tx:
        for entry in entries:
            await tx.entries.write(entry, "added", "U", 1)
    shelves = [MemoryScope("T", EntryKind.MEMORY), MemoryScope("T", EntryKind.MEMORY, "ops")]
    assert await Retriever(db.read).entries("who deploys billing?", shelves, 5) == [entries[1], entries[0]]
    async with db.write() as tx:
        await tx.entries.move(entries[1], "leads", "U", 2)
        entries[0].active = False
        await tx.entries.write(entries[0], "removed", "U", 2)
    assert await Retriever(db.read).entries("who deploys billing?", shelves, 5) == []


async def test_no_pair_of_a_long_thai_question_is_dropped(db):
    await store(db, said(1, "ค่าเช่าโกดัง"), said(2, "hello"))
    assert await find(db, "พรุ่งนี้ตอนบ่ายใครพอจะทราบ" + "โกดัง" + "บ้างไหมครับขอบคุณมากๆนะครับทุกคน") == ["1"]


async def test_a_mention_comes_before_what_the_person_wrote(db):
    await store(
        db, said(30, "@Ana Ruiz do we keep direct debit?", by="Bo"), *(said(n, f"draft {n}") for n in range(12))
    )
    assert (await find(db, "@Ana"))[0] == "30"
