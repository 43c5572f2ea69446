"""A short chaos run, and proof that its count sees each kind of fault."""

import pytest

from benchmarks.chaos import chaos, parse, stretch_of
from benchmarks.chaos_count import answer_to, count
from bot.conversation.endings import KEPT

FIRST, SECOND = answer_to([1]), answer_to([2, 3])
START, MIDDLE, END = answer_to([4], paragraphs=3).split("\n\n")
HANDOFF = "**Handoff** `@handoff:7` · It quotes RE1X."


def faults_of(posts):
    thread = [*((False, f"MSG{n}X") for n in (1, 2, 3, 4)), *((True, text) for text in posts)]
    return {name: len(found) for name, found in count({"thread": thread}).faults.items() if found}


@pytest.mark.parametrize(
    ("posts", "faults"),
    [
        ([FIRST, SECOND, HANDOFF, START, MIDDLE, END], {}),
        ([FIRST, START, MIDDLE, END], {"lost": 2}),
        ([FIRST, SECOND, START, END], {"lost": 1}),
        ([FIRST, FIRST, SECOND, START, MIDDLE, END], {"doubled": 1}),
        ([FIRST, SECOND, START, MIDDLE, MIDDLE, END], {"doubled": 1}),
        ([FIRST, SECOND, HANDOFF, HANDOFF, START, MIDDLE, END], {"doubled": 1}),
        ([FIRST, SECOND, START, MIDDLE, END, answer_to([9])], {"doubled": 1}),
        ([SECOND, FIRST, START, MIDDLE, END], {"out_of_order": 1}),
        ([FIRST, SECOND, START, END, MIDDLE], {"out_of_order": 1}),
        ([FIRST[:40], SECOND, START, MIDDLE, END], {"unfinished": 1}),
        ([FIRST + " ▍", SECOND, START, MIDDLE, END], {"unfinished": 1}),
        (["_The model is busy._", FIRST, SECOND, START, MIDDLE, END], {"unfinished": 1}),
    ],
)
def test_the_count_sees_what_was_done_to_a_log(posts, faults):
    assert faults_of(posts) == faults


async def test_every_message_is_answered_once_and_in_order_despite_kills(tmp_path):
    found, tally = await chaos(
        parse(["--messages", "80", "--kills", "2", "--full-disks", "0", "--clock-jumps", "0", "--patience", "30"]),
        tmp_path,
    )
    assert found.messages > 80 and tally["errands"] >= 7
    assert sum(times for name, times in tally.items() if name.startswith("kills")) == 2
    assert found.is_clean, found.faults


def test_a_notice_of_compression_is_no_unfinished_answer_and_must_not_be_doubled():
    notice = True, "🗜️ Compressed this thread from 30,050 to about 6,918 tokens, keeping 100% of 9 checked facts."
    thread = [(False, "MSG1X"), (True, answer_to([1])), notice]
    assert count({"thread": thread}).is_clean
    assert len(count({"thread": [*thread, notice]}).doubled) == 1


def test_a_notice_stands_for_an_answer_only_where_the_model_gave_none():
    thread = [(False, "MSG1X"), (True, f"The model gave no answer. {KEPT}")]
    assert count({"thread": thread}, failed={1}).is_clean
    assert count({"thread": thread}).lost and count({"thread": thread[:1]}, failed={1}).lost


def test_the_stretches_add_up_to_the_whole_run():
    options = parse(["--messages", "1000", "--kills", "20", "--stretches", "7"])
    stretches = [stretch_of(options, number) for number in range(7)]
    assert sum(stretch.messages for stretch in stretches) == 1000 and sum(stretch.kills for stretch in stretches) == 20
    assert len({stretch.seed for stretch in stretches}) == 7
