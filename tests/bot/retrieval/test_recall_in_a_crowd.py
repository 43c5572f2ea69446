"""What recall finds and leaves out, by words alone."""

from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.retrieval.asking import RecallQuery
from bot.retrieval.meaning.pieces import PIECE_LENGTH, pieces
from bot.retrieval.retriever import Retriever
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.index.terms import shape
from storage.places import Place

FACT = "The guest wifi password is on the card at the otter desk"
_numbers = count(1)


def said(text, by="ana", kind=AuthorKind.PERSON, thread=None):
    """Too long after the last one to be its neighbour."""
    number = next(_numbers)
    return StoredMessage("T", "ops", thread or str(number), str(number), by, by, text, number * 200_000, kind)


def _word(number):
    """A made-up word of letters alone, since messages that differ only in numbers count as copies."""
    return "z" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


async def store(db, *messages):
    async with db.write() as tx:
        await tx.messages.add_many(list(messages))


async def recalled(db, text):
    found = await Retriever(db.read).recall(RecallQuery(text), Place("T", "dm"), {"ops": "ops"}, (), datetime.now(UTC))
    return [message.text for passage in found for message in passage]


CROWDS = {
    "askings": lambda n: said(["Where is the guest wifi password?", "what's the guest wifi password?"][n % 2]),
    "answers": lambda n: said(f"The guest wifi password is kept by word{n}", by="", kind=AuthorKind.BATON),
    "alerts": lambda n: said(f"guest wifi password rejected on ap-{n}", by="monitor", kind=AuthorKind.BOT),
}


@pytest.mark.parametrize(("crowd", "size"), [("askings", 1_700), ("answers", 200), ("alerts", 50), ("alerts", 1_700)])
async def test_no_crowd_hides_the_answer(db, crowd, size):
    await store(db, said(FACT), *map(CROWDS[crowd], range(size)))
    found = await recalled(db, "Where do I find the guest wifi password?")
    assert FACT in found and len(found) <= 4


async def test_the_one_asking_that_a_person_answered_is_kept(db):
    first = said("Where is the guest wifi password?")
    await store(db, first, said("on the card", by="bo", thread=first.thread), *map(CROWDS["askings"], range(100)))
    assert await recalled(db, "Where is the guest wifi password?") == [first.text, "on the card"]


async def test_a_long_statement_recalls_what_has_its_rare_words_from_behind_what_has_its_common_ones(db):
    usual = "glaze kiln shelf firing cone schedule batch"
    fact = "The Okafor order for the kiln shelf was cancelled"
    await store(db, said(fact), *(said(f"{usual} {word}") for word in map(_word, range(300))))
    assert await recalled(db, f"The Okafor order is cancelled, by the way. {f'{usual} ' * 10}") == [fact]
    assert await recalled(db, f"{usual} " * 10) == []


async def test_a_long_threads_own_messages_do_not_hide_what_was_said_elsewhere(db):
    own = (said(f"The guest wifi password desk card {_word(n)} {_word(n + 1)}", thread="here") for n in range(1_700))
    await store(db, said(FACT), *own)
    asking = RecallQuery("Where do I find the guest wifi password?")
    found = await Retriever(db.read).recall(asking, Place("T", "ops", "here"), {"ops": "ops"}, (), datetime.now(UTC))
    assert [message.text for passage in found for message in passage] == [FACT]


async def test_of_versions_that_differ_in_numbers_the_latest_stay_and_one_that_is_named(db):
    await store(db, *(said(f"The fair budget stands at {amount} euros") for amount in range(4_200, 4_210)))
    assert {text[-10:-6] for text in await recalled(db, "What is the fair budget?")} == {"4207", "4208", "4209"}
    assert "4201" in (await recalled(db, "When was the fair budget 4201?"))[0]


async def test_a_reply_comes_with_its_threads_subject_and_end(db):
    root = said("Migration to the new ledger")
    replies = ["0.9% of invoices differ", "looking", "same here", "coffee first", "down to 0.31% now"]
    await store(db, root, *(said(text, by=f"p{n}", thread=root.thread) for n, text in enumerate(replies)))
    assert {root.text, replies[0], replies[-1]} <= set(await recalled(db, "How many invoices differ?"))


@pytest.mark.parametrize(
    "text", ["thanks!", "ok, great, thanks", "Guten Morgen", "hi, how are you?", "merci beaucoup", "👍"]
)
async def test_small_talk_in_any_language_recalls_nothing(db, text):
    lines = [
        "hi, the kiln is fixed, thanks",
        "Guten Morgen, der Ofen läuft",
        "merci beaucoup pour le devis",
        "great logo 👍",
    ]
    await store(db, *map(said, lines))
    assert await recalled(db, text) == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["word ", "a. ", "\n", "  ", "字" * 300, "x" * 90]), max_size=60).map("".join))
def test_pieces_are_short_lose_nothing_and_are_found_again_by_their_start(text):
    found = pieces(text, len(text))
    assert "".join("".join(piece.split()) for _, piece in found) == "".join(text.split())
    assert all(len(piece) <= PIECE_LENGTH and pieces(text[start:], 1) == [(0, piece)] for start, piece in found)


def test_copies_share_a_shape_whatever_their_numbers():
    assert shape("Disk 91% full on web-3") == shape("disk 7% full on web-12!") != shape("disk 91% empty on web-3")
