"""Takes a person out of a thread, and leaves it usable for the others."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from bot.transcript.retraction import ERASED, blank_turn, clear, drop_result
from storage.conversation.messages import AuthorKind
from storage.conversation.threads import Thread
from storage.conversation.turns import Retracted, TurnOutcome
from storage.sources import Source, Trace, TraceKind
from storage.store import Store

Change = Callable[[Store], Awaitable[None]]


@dataclass(frozen=True)
class ThreadErasure:
    """The changes that erase one person from one thread, each small enough for a short transaction."""

    thread: Thread
    person: str
    name: re.Pattern[str]
    sources: set[Source]  # theirs, and deleted already
    took_part: bool

    async def changes(self, store: Store) -> list[Change]:
        """The changes to make, in an order that can be cut off and begun again.

        Saving the thread restarts an answer in progress.
        """
        turns = await store.turns.since(self.thread.id, 0)
        theirs = {turn.id for turn in turns if self.person in turn.askers}
        found: list[Change] = []
        for message in await store.history.by_baton(self.thread.place, 0):
            if message.text and (message.from_turn in theirs or (self.took_part and message.from_summary)):
                found.append(partial(clear, traces=[Trace(TraceKind.POST, message.id)], since=0))
            elif self.name.search(message.text):
                found.append(partial(self._unname, message.id))
        for turn in turns:
            is_touched = turn.id in theirs or turn.retracted == Retracted.DELETED or turn.sources.all & self.sources
            if self.took_part or is_touched:
                found.append(partial(self._blank, turn.id))
        return [*found, self._leave]

    async def _unname(self, number: int, tx: Store) -> None:
        message = await tx.messages.get(number)
        if message:
            await tx.messages.save(replace(message, text=self.name.sub(ERASED, message.text)))

    async def _blank(self, number: int, tx: Store) -> None:
        turn = await tx.turns.get(number)
        if not turn:
            return
        is_theirs = self.person in turn.askers
        if is_theirs:
            for message in (await tx.messages.many(turn.asked)).values():
                if message.author_kind == AuthorKind.BOT:  # the result of a tool that they approved
                    await tx.messages.save(replace(message, text=""))
            if turn.outcome == TurnOutcome.OPEN and turn.askers == [self.person]:
                turn.outcome = TurnOutcome.STOPPED
            turn.askers = [asker for asker in turn.askers if asker != self.person] or [""]
        turn.notes.profiles.pop(self.person, None)
        await blank_turn(tx, turn, answer_too=is_theirs, name=self.name)
        await clear(tx, [Trace(TraceKind.PROMPT, turn.thread_id)], since=0)

    async def _leave(self, tx: Store) -> None:
        thread = await tx.threads.get(self.thread.id)
        if not thread:
            return
        await tx.summaries.void(thread.chain, 0)
        thread.writers = ["" if writer == self.person else writer for writer in thread.writers]
        if thread.last_asker == self.person:
            thread.last_asker = ""
        if self.took_part:
            await drop_result(tx, thread)
        else:
            thread.title = self.name.sub(ERASED, thread.title)
            thread.result = self.name.sub(ERASED, thread.result)
            await tx.threads.save_result(thread)
