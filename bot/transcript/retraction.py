"""The one owner of taking text back: after an edit, a deletion, `forget`, expiry or erasure.

Whatever Baton makes from a message is recorded in the `sources` table, which leads from the message to two things:

- Threads. `traces.py` searches each, and the message's own, for the answers, tool output, posts, results and summaries
  that hold the words. This module clears those.
- Entries, evidence and skills. The feature that keeps each is a `RetractionListener`.

What was posted stays on the platform.
"""

import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from bot.runtime.jobs import Commit
from bot.transcript.exchanges import answer_of
from bot.transcript.messages import set_goal
from bot.transcript.repeats import alluded_to, repeated
from bot.transcript.traces import MAX_LOOKED_FOR, Wording, find_traces
from storage.conversation.attachments import StoredFile
from storage.conversation.messages import AuthorKind, StoredMessage, Withheld
from storage.conversation.steps import Block, Step, Text, ToolCall, ToolResult, blocks_in
from storage.conversation.threads import Thread
from storage.conversation.turns import Retracted, Turn
from storage.memory.entries import Entry
from storage.places import Place
from storage.sources import PARTS_OF_THREADS, Source, Trace, TraceKind
from storage.store import Store

CLOCK_SKEW = 60  # seconds between a platform's clock and ours
ERASED = "[erased]"
# Baton's own answers share too many words with each other for one word to tell anything.
_BESIDE_ANSWERS = TraceKind.TOOLS, TraceKind.RESULT

# Is given an edited message with its new text, or a deleted one with none.
RetractionListener = Callable[[Commit, StoredMessage], Awaitable[None]]


class SourceDeleted(Exception):
    """A turn drew on something that is gone. It counts as a failure of its job, so the turn is repeated only twice."""


async def record_sources(tx: Store, turn: Turn, quoted: Mapping[Source, str]) -> None:
    """Note what the turn's tools drew on, and which of the texts in its prompt it may repeat.

    If one of them was deleted while the model wrote, the turn must start again from what is stored.
    """
    arguments = (str(value) for call in blocks_in(turn.steps, ToolCall) for value in call.arguments.values())
    written = "\n".join([answer_of(turn), *arguments])
    sources = turn.sources.all | repeated(quoted, written) | alluded_to(quoted, written)
    if sources:
        await tx.lock("retraction")
        if await _any_deleted(tx, await tx.sources.record_for_thread(turn.thread_id, sources)):
            raise SourceDeleted


async def revise_message(
    commit: Commit, place: Place, message_id: str, text: str, listeners: Iterable[RetractionListener]
) -> None:
    """Give a message its new text, and take back the old.

    With none, it is deleted. A file goes when the text no longer names it.
    """
    tx = commit.tx
    commit.has_deleted = not text
    await tx.lock("retraction")
    thread = None if text else await tx.threads.at(place)
    if thread and thread.result_from == message_id:
        await _drop_written_result(tx, thread)
    message = await tx.messages.find(place, message_id)
    if not message:
        message = StoredMessage(
            *place.parts, platform_id=message_id, author="", author_name="", text=text, time=commit.now
        )
        if not text:  # so that no import or backfill brings it back
            await tx.messages.add(message)
    elif message.text == text:
        return
    else:
        lost = [
            file.id for file in await tx.blobs.outlines(message.files) if not text or _is_removed(file, message, text)
        ]
        if not text:
            await clear(tx, await traces_of(tx, [message], await wording_of(tx, [message])), message.time - CLOCK_SKEW)
        else:
            await _before_edit(tx, message, lost)
        await replace_text(tx, message, text, lost)
        commit.has_deleted |= bool(lost)
    for listener in listeners:
        await listener(commit, message)


async def replace_text(tx: Store, message: StoredMessage, text: str, lost_files: Collection[int]) -> None:
    """Change a message's text, and the goals that are taken from it. Its traces are the caller's to clear."""
    await tx.blobs.remove_many(lost_files)
    message.text = text
    message.files = [number for number in message.files if text and number not in lost_files]
    await tx.messages.save(message)
    await tx.items.withdraw(message)
    if not text:
        await tx.sources.forget_old_wordings(message.id)
    await _renew_goals(tx, message)


async def wording_of(store: Store, messages: Sequence[StoredMessage]) -> Wording:
    """What to look for when messages are deleted: their text, their files, and what repeats their earlier wordings."""
    files = [number for message in messages for number in message.files]
    repeats = await _repeats_of_old_wordings(store, messages)
    posts = await store.messages.many([number for kind, number in repeats if kind == TraceKind.POST])
    texts = [message.text for message in (*messages, *posts.values())]
    sources = {Source("message", message.id) for message in (*messages, *posts.values())}
    are_batons = all(message.author_kind == AuthorKind.BATON for message in messages)
    return Wording(
        workspace=messages[0].workspace,
        texts=texts + await _texts_of(store, files),
        homes={message.place for message in messages},
        sources=sources | {Source("file", number) for number in files},
        since=min(message.time for message in messages) - CLOCK_SKEW,
        by_word=_BESIDE_ANSWERS if are_batons else tuple(TraceKind),
        attached_to={message.id for message in messages if message.files},
    )


async def traces_of(store: Store, messages: Sequence[StoredMessage], wording: Wording) -> list[Trace]:
    answers = [Trace(TraceKind.ANSWER, message.from_turn) for message in messages if message.from_turn]
    repeats = await _repeats_of_old_wordings(store, messages)
    return list(dict.fromkeys([*await find_traces(store, wording), *answers, *repeats]))


async def clear(tx: Store, traces: Iterable[Trace], since: float) -> None:
    """Remove the words from each, for good."""
    for kind, number in traces:
        if kind == TraceKind.SUMMARIES:
            await tx.summaries.void(number, since)
        elif kind == TraceKind.POST:
            message = await tx.messages.get(number)
            if message:
                await tx.messages.save(replace(message, text="", withheld=Withheld.FORGOTTEN))
        elif kind in (TraceKind.ANSWER, TraceKind.TOOLS):
            turn = await tx.turns.get(number)
            if turn:
                await blank_turn(tx, turn, answer_too=kind == TraceKind.ANSWER)
        elif kind == TraceKind.RESULT:
            thread = await tx.threads.get(number)
            if thread:
                await drop_result(tx, thread)
        elif kind == TraceKind.PROMPT:
            thread = await tx.threads.get(number)
            if thread:
                await tx.threads.save(thread)  # an answer in progress then starts again, from what is left


async def drop_result(tx: Store, thread: Thread) -> None:
    """Drop a thread's result with its title, which was written along with it."""
    opener = await tx.messages.get(thread.opener)
    set_goal(thread, opener or _blank_opener(thread, thread.opener))
    thread.result = thread.result_by = thread.result_from = ""
    await tx.threads.save_result(thread)


def _blank_opener(thread: Thread, number: int = 0) -> StoredMessage:
    """Stands in for a thread's first message once that is gone, and so gives it no goal."""
    return StoredMessage(*thread.place.parts, platform_id="", author="", author_name="", text="", time=0, id=number)


async def retract_entry(tx: Store, entry: Entry, old_text: str, deleted: bool = False) -> None:
    """Take back an entry's text, after it was reworded, forgotten, or `deleted` with its source."""
    sources = {Source("entry", entry.id)}
    message = await tx.messages.find(entry.place, entry.message) if entry.message else None
    if message:
        sources.add(Source("message", message.id))
    wording = Wording(
        workspace=entry.workspace,
        texts=[old_text],
        homes=[entry.place],
        sources=sources,
        since=entry.time - CLOCK_SKEW,
        by_word=tuple(TraceKind) if deleted else (),
    )
    traces = await find_traces(tx, wording)
    if deleted:
        await clear(tx, traces, wording.since)
    else:
        await _outdate(tx, traces, wording.since, is_forgotten=not entry.active)


async def set_forgotten(tx: Store, message: StoredMessage, forgotten: bool) -> None:
    """Withhold a message, or release it.

    A forgotten message stays stored, and is never recalled, summed up or used as a goal.
    """
    if (message.withheld == Withheld.FORGOTTEN) != forgotten:
        message.withheld = Withheld.FORGOTTEN if forgotten else ""
        await tx.messages.save(message)
        await _renew_goals(tx, message)


async def expire(tx: Store, before: float, rows: int, threads: int) -> int:
    """Delete some of what is older than `before`, and return how many records that was."""
    quiet = await tx.expiry.quiet_threads(before, threads)
    for thread in quiet:
        await tx.expiry.unsummarise(thread.chain, await tx.expiry.turn_ids(thread))
        await tx.expiry.drop_thread(thread)
    turns = await tx.expiry.drop_turns(before, rows)
    for thread in (await tx.threads.many(set(turns.values()))).values():
        await tx.expiry.unsummarise(thread.chain, turns)
        thread.context.turns = [number for number in thread.context.turns if number not in turns]
        thread.result = ""  # it speaks of the whole thread, so it goes with the first part that does
        await tx.threads.save_result(thread)
    messages = await tx.expiry.drop_messages(before, rows)
    for thread in await tx.expiry.opened_by(messages):
        stored = await tx.messages.after(thread.place, 0)
        left = [message for message in stored if message.time >= before and message.author_kind != AuthorKind.BOT]
        set_goal(thread, left[0] if left else _blank_opener(thread))
        thread.result = ""
        await tx.summaries.void(thread.chain, 0)  # they restate the goal
        await tx.threads.save_result(thread)
    return len(quiet) + len(turns) + len(messages) + await tx.expiry.drop_the_rest(before, rows)


async def blank_turn(tx: Store, turn: Turn, answer_too: bool = False, name: re.Pattern[str] | None = None) -> None:
    """Empty a turn's tool calls and output. They keep their shape, which providers and the statistics need."""
    if answer_too:
        turn.retracted = Retracted.DELETED

    def blanked(step: Step) -> Iterator[Block]:
        for block in step.content:
            if isinstance(block, Text) and turn.retracted == Retracted.DELETED:
                yield Text(ERASED)
            elif isinstance(block, Text):
                yield Text(name.sub(ERASED, block.text) if name else block.text)
            elif isinstance(block, ToolCall):
                yield replace(block, arguments={})
            elif isinstance(block, ToolResult):
                yield replace(block, text=ERASED)

    turn.steps = [Step(step.role, list(blanked(step)) or [Text(ERASED)]) for step in turn.steps]
    await tx.turns.save(turn)
    thread = await tx.threads.get(turn.thread_id)
    if thread:
        await tx.subtasks.remove_of_turn(turn.id)
        await tx.approvals.void(turn.id)
        await tx.blobs.remove_output(thread.place, turn.id)


async def _repeats_of_old_wordings(store: Store, messages: Sequence[StoredMessage]) -> list[Trace]:
    return await store.sources.traces([Source("message", message.id) for message in messages], *PARTS_OF_THREADS)


async def _before_edit(tx: Store, message: StoredMessage, lost_files: list[int]) -> None:
    """Take back a message's wording before an edit.

    Answers to the old wording stay, and are noted in case the message is deleted later. A lost file is deleted.
    """
    old = Wording(
        workspace=message.workspace,
        texts=[message.text],
        homes=[message.place],
        sources={Source("message", message.id)},
        since=message.time - CLOCK_SKEW,
        by_word=tuple(TraceKind),
    )
    traces = await find_traces(tx, old)
    await tx.sources.record(
        (Source("message", message.id), trace) for trace in traces if trace.kind in PARTS_OF_THREADS
    )
    await _outdate(tx, traces, old.since, is_forgotten=False)
    if lost_files:
        files = replace(
            old,
            texts=await _texts_of(tx, lost_files),
            sources={Source("file", number) for number in lost_files},
            attached_to=[message.id],
        )
        await clear(tx, await find_traces(tx, files), old.since)


async def _outdate(tx: Store, traces: Iterable[Trace], since: float, is_forgotten: bool) -> None:
    """Treat a text as out of date.

    What sums the text up is made again. If it `is_forgotten`, what repeats it stays but is never recalled.
    """
    for trace in traces:
        kind, number = trace
        if kind in (TraceKind.SUMMARIES, TraceKind.RESULT):
            await clear(tx, [trace], since)
        elif kind == TraceKind.POST:
            message = await tx.messages.get(number)
            if message and (is_forgotten or message.from_summary):
                await tx.messages.save(replace(message, withheld=Withheld.FORGOTTEN))
        elif kind == TraceKind.ANSWER and is_forgotten:
            turn = await tx.turns.get(number)
            if turn:
                await tx.turns.save(replace(turn, retracted=Retracted.FORGOTTEN))


async def _drop_written_result(tx: Store, thread: Thread) -> None:
    wording = Wording(
        workspace=thread.workspace,
        texts=[thread.result],
        homes=[thread.place],
        sources={Source("result", thread.id)},
        since=0,
    )
    await clear(tx, [*await find_traces(tx, wording), Trace(TraceKind.RESULT, thread.id)], wording.since)


async def _any_deleted(tx: Store, sources: Collection[Source]) -> bool:
    def numbers(kind: str) -> list[int]:
        return [source.number for source in sources if source.kind == kind]

    texts = [message.text for message in (await tx.messages.many(numbers("message"))).values()]
    texts += [entry.text for entry in (await tx.entries.many(numbers("entry"))).values()]
    texts += [thread.result for thread in (await tx.threads.many(numbers("result"))).values()]
    files = numbers("file")
    return not all(texts) or bool(files and len(await tx.blobs.outlines(files)) < len(files))


async def _texts_of(store: Store, files: Iterable[int]) -> list[str]:
    texts = []
    for number in files:
        file = await store.blobs.get(number)
        if file:
            texts.append(file.text[:MAX_LOOKED_FOR])
    return texts


def _is_removed(file: StoredFile, message: StoredMessage, text: str) -> bool:
    """Whether an edit took a file out of a message. Of two files with one name, both go."""
    name = f"[file: {file.name.removesuffix('…')}"
    return " ".join(text.split()).count(name) < " ".join(message.text.split()).count(name)


async def _renew_goals(tx: Store, message: StoredMessage) -> None:
    """Restate the goals that come from a message. Saving a thread also makes an answer in progress start again."""
    first = await tx.threads.at(message.place)
    if first:
        for thread in await tx.threads.of_chain(first):
            if thread.opener == message.id:
                set_goal(thread, message)
                await tx.summaries.void(thread.chain, 0)  # they restate the goal
            if thread.opener == message.id or (thread.id == first.id and not message.withheld):
                await tx.threads.save_result(thread)
