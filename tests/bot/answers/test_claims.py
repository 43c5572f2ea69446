import random
from datetime import UTC, datetime

import pytest

from bot.prompt.checks.claims import claims_in, compare
from bot.prompt.citations import SourcedMessage, cited_in, without_references
from storage.conversation.messages import StoredMessage

WEDNESDAY = datetime(2026, 10, 7, 10, 5, tzinfo=UTC).timestamp()


def missing(sentence, text):
    message = StoredMessage("w", "c", "t", "9", "u", "Ann", text, WEDNESDAY, id=1)
    return compare(sentence, [SourcedMessage(message, "#ops", "")], UTC).missing


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("It is €4200.", "the budget is 4,200 euros"),
        ("Es sind 4.200 Euro.", "4.2k for the offsite"),
        ("C'est 4\u202f200,50 €.", "EUR4,200.50"),
        ("预算是４２００欧元。", "four thousand two hundred"),
        ("About 1,500,000 rows.", "1.5 million rows"),
        ("It is 1.500.000.", "15,00,000"),
        ("There are twelve seats.", "12 seats"),
        ("It takes 1 day.", "it takes one day"),
        ("It is on February 15th, 2027.", "launch: 15 Feb"),
        ("It is on 2027-02-15.", "15/02/2027"),
        ("It is on 15 February.", "so the 15th"),
        ("C'est le 15 février.", "2027-02-15"),
        ("It is on Feb 15.", "2月15日"),
        ("It runs from 3 May to 5 May.", "May 3-5"),
        ("It is due on Friday 9 October.", "I'll have it by Friday"),
        ("It is due on 8 October.", "tomorrow"),
        ("On 7 Oct 2026, Ann asked.", "anyone?"),
        ("It is on Friday.", "c'est vendredi"),
        ("It starts at 2:30 pm.", "14h30"),
        ("It starts at 15:00.", "at 3"),
        ("It starts at 9am.", "09:00"),
        ("See ops-482, which is ticket 482.", "OPS-482"),
        ("It is **2.14.1**, with Postgres 16.", "v2.14.1 on v16"),
        ("See https://wiki.example/a1.", "<https://wiki.example/a1/|the page>"),
    ],
)
def test_a_value_is_found_however_it_is_written(sentence, message):
    assert missing(sentence, message) == []


@pytest.mark.parametrize(
    ("sentence", "message", "lacks"),
    [
        ("It is 9,700 euros.", "the budget is 4,200 euros", "9,700"),
        ("It is 200 euros.", "the budget is 4,200 euros", "200"),
        ("It is 4.2 euros.", "the budget is 4,200 euros", "4.2"),
        ("It is 7 euros.", "the budget is 4,200 euros", "7"),
        ("There are three seats.", "12 seats", "three"),
        ("It is on 15 March.", "15 February", "15 March"),
        ("It is on 2028-02-15.", "2027-02-15", "2028-02-15"),
        ("It is on Thursday.", "by Friday", "Thursday"),
        ("It is on Wednesday.", "by Friday", "Wednesday"),
        ("It starts at 2:30 am.", "14:30", "2:30 am"),
        ("See OPS-428.", "OPS-482", "OPS-428"),
        ("See DEV-482.", "OPS-482", "DEV-482"),
        ("It is 2.14.2.", "v2.14.1", "2.14.2"),
        ("Write to bo@example.org.", "ann@example.org", "bo@example.org"),
        ("It was selected as #1.", "we selected RabbitMQ", "1"),
    ],
)
def test_a_value_that_the_message_lacks_is_missed(sentence, message, lacks):
    assert missing(sentence, message) == [lacks]


def test_a_reference_belongs_to_the_sentence_before_it():
    text = "- **Cost:** It is 500. [m1] Es ist am 15. Februar [m2]. Ask Bo.\n"
    text += "“No. Never.” [m5]\n```\nx [m3]\n```\n2. Late\n[m4]"
    assert [(claim.sentence, claim.cited) for claim in claims_in(text)] == [
        ("It is 500.", (1,)),
        ("Es ist am 15. Februar.", (2,)),
        ("Ask Bo.", ()),
        ("“No. Never.”", (5,)),
        ("Late", (4,)),
    ]


def test_taking_references_out_makes_no_new_one():
    assert cited_in(without_references("[m[m2]2] and [m[m[m1]2]3]")) == []


def test_any_text_bears_itself_out_and_its_sentences_do_not_overlap():
    rng = random.Random(0)
    pieces = [
        "4,200",
        "15",
        "Feb",
        ".",
        ". ",
        "\n",
        "- ",
        "v1",
        "OPS-",
        "3/4",
        ":",
        "30",
        " pm",
        " ",
        "k",
        "two",
        "2027",
    ]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=12))
        assert missing(text, text) == []
        claims = claims_in(text.replace("k", " [m1]"))
        edges = [edge for claim in claims for edge in (claim.start, claim.end)]
        assert edges == sorted(edges)
