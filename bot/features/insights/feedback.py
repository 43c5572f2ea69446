"""The quiet way to say that an answer is wrong: a button, a 👎 or `wrong`. It counts, and offers to mend the source."""

from dataclasses import dataclass, replace

from bot.commands.call import CommandCall
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import action
from bot.errors import UsageError
from bot.events import Command, Reaction
from bot.platform import Button, Field, Form, Item
from bot.prompt.citations import cited_in, sourced, with_links
from bot.prompt.sources import MemorySource
from bot.runtime.directory import Directory
from bot.runtime.jobs import JobContext
from bot.text.strings import plain, shorten
from bot.text.times import zone
from bot.transcript.exchanges import answer_of
from bot.transcript.repeats import alluded_to, repeated
from storage.conversation.signals import Signal, SignalKind
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn, TurnOutcome
from storage.places import Place
from storage.sources import Source

THUMBS_DOWN = ("-1", "thumbsdown")
LISTED = 3  # of an answer's messages, and of its entries
ENTRY_LENGTH = 200  # characters
ONLY_PEOPLE = "Only people judge an answer. Correct it in your reply instead."


@dataclass(frozen=True)
class Feedback:
    """Takes people's verdicts on an answer. Nobody else sees them, and insights show only their number."""

    directory: Directory
    memory: MemorySource
    timezone: str

    @action("wrong", is_private=True, instead=ONLY_PEOPLE)
    async def wrong(self, call: CommandCall, answer: int = 0) -> Receipt:
        """Say privately that the last answer was wrong, and correct what it rested on."""
        thread, turn = await _answer_here(call, answer)
        items = [*await self._entries(call, thread, turn), *await self._messages(call, turn)]
        commit = await call.begin()
        await commit.tx.signals.add_new(_signal(turn, call.person.id, commit.now))
        text = "Noted: that answer was wrong. " + ("It rested on this:" if items else "It had no source to correct.")
        return Receipt(text, items=tuple(items), buttons=(Button("Save what is right", "wrong fact", opens_form=True),))

    async def fact_form(self, place: Place, user: str, text: str) -> Form:
        return Form("Save what is right", (Field("The right fact, in one sentence"),))

    @action("wrong fact", is_private=True, is_listed=False, form=fact_form, instead=ONLY_PEOPLE)
    async def save_fact(self, call: CommandCall, text: str) -> Receipt:
        """Save the right fact to memory, as `remember` does."""
        commit = await call.begin()
        commit.continue_with(replace(call.command, id=f"{call.command.id}/fact", line=f"remember {text}", values=()))
        return NO_REPLY

    @action("right", is_private=True, is_listed=False, instead=ONLY_PEOPLE)
    async def right(self, call: CommandCall, answer: int) -> Receipt:
        """Take back that an answer was wrong."""
        _, turn = await _answer_here(call, answer)
        commit = await call.begin()
        await commit.tx.signals.withdraw(_signal(turn, call.person.id, commit.now))
        return NO_REPLY

    async def _entries(self, call: CommandCall, thread: Thread, turn: Turn) -> list[Item]:
        stored = await call.job.db.read.entries.many(
            {*thread.context.memory, *turn.notes.memory, *turn.sources.entries}
        )
        readable = await self.memory.readable(list(stored.values()), call.channel)
        texts = {Source("entry", entry.id): entry.text for entry in readable if entry.active}
        used = repeated(texts, answer_of(turn)) or alluded_to(texts, answer_of(turn))
        items = []
        for entry in [entry for entry in readable if Source("entry", entry.id) in used][:LISTED]:
            edit = Button(f"Edit #{entry.id}", f"memory edit {entry.id}", opens_form=True)
            forget = Button(f"Forget #{entry.id}", f"forget {entry.id}")
            items.append(Item(f"Memory #{entry.id}: “{plain(shorten(entry.text, ENTRY_LENGTH))}”", (edit, forget)))
        return items

    async def _messages(self, call: CommandCall, turn: Turn) -> list[Item]:
        answer = answer_of(turn)
        stored = await call.job.db.read.messages.many(cited_in(answer)[:LISTED])
        sources = await sourced(self.directory, stored.values(), call.channel)
        local = zone(call.person, self.timezone)
        return [Item(with_links(source.in_own_words(answer), sources, local)) for source in sources.values()]


async def note_thumbs_down(job: JobContext, reaction: Reaction) -> bool:
    """Take a 👎 on an answer for `wrong`, and its removal for `right`.

    Doing so twice changes nothing, so it needs no part in the job's commit, and leaves the job to others.
    """
    if reaction.emoji not in THUMBS_DOWN:
        return False
    message = await job.db.read.messages.find(reaction.place, reaction.message)
    if message and message.from_turn:
        line = f"{'wrong' if reaction.added else 'right'} {message.from_turn}"
        async with job.commit(last=False) as commit:
            command = Command(message.place, f"{reaction.id}/feedback", reaction.user, line, unasked=True)
            await commit.enqueue(command)
    return False


async def _answer_here(call: CommandCall, number: int) -> tuple[Thread, Turn]:
    """This thread's answer with that number, or with none its last."""
    thread = await call.thread()
    turns = await call.job.db.read.turns.since(thread.id, 0)
    answers = [turn for turn in turns if turn.outcome != TurnOutcome.OPEN and number in (0, turn.id)]
    if not answers:
        raise UsageError("This thread has no such answer of mine.")
    return thread, answers[-1]


def _signal(turn: Turn, person: str, now: float) -> Signal:
    return Signal(turn.thread_id, turn.id, SignalKind.THUMBS_DOWN, person, now)
