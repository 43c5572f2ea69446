"""Commands that open, close, list and steer threads."""

import asyncio
from dataclasses import dataclass, replace

from bot.commands.call import CommandCall
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import Effect, action
from bot.conversation.closing import RESULT_LENGTH, ThreadCloser
from bot.conversation.opening import AnswerTurn
from bot.errors import UsageError
from bot.platform import Button
from bot.prompt.sources import ContextSources
from bot.runtime.inbox import kind_of
from bot.runtime.interrupts import Interrupts
from bot.runtime.outbox import PostAndAsk, React
from bot.text.strings import plain, shorten
from bot.transcript.messages import TITLE_LENGTH
from storage.conversation.threads import ThreadState
from storage.database import Database
from storage.places import Place
from storage.queues import Lane, QueueItem

LISTED = 12
SHOWN_LENGTH = 800


@dataclass(frozen=True)
class ThreadCommands:
    """`ask`, `delegate`, `done`, `threads` and `stop`."""

    db: Database
    closer: ThreadCloser
    interrupts: Interrupts
    sources: ContextSources

    @action("ask", instead="Answer it yourself.")
    async def ask(self, call: CommandCall, text: str) -> Receipt:
        """Ask Baton something."""
        if not call.typed:
            return await start(call, "asks", text, new_thread=not (call.place.thread or call.channel.partner))
        commit = await call.begin()
        commit.continue_with(replace(call.typed, text=text.lstrip("!"), to_baton=True))
        return NO_REPLY

    @action("delegate")
    async def delegate(self, call: CommandCall, text: str) -> Receipt:
        """Open a thread for a subtask, with a context of its own."""
        return await start(call, "delegates", text, new_thread=True)

    @action("done", Effect.CHANGES_THREAD, is_hinted=True)
    async def done(self, call: CommandCall, result: str = "") -> Receipt:
        """Close this thread and put its result in the channel's ledger."""
        thread = await call.thread()
        if thread.state == ThreadState.DONE and not result:
            raise UsageError("This thread is closed already. A reply reopens it.")
        findings = await self.closer.conclude(thread, call.person.id)
        if result:
            thread.result = shorten(result, RESULT_LENGTH)
            thread.result_by = call.person.id
            thread.result_from = call.command.id
        commit = await call.begin()
        thread.state = ThreadState.DONE
        thread.active = commit.now
        await self.closer.hooks.end_session(commit, thread)
        await commit.tx.threads.save_result(thread)
        return Receipt(
            f"✅ **Closed.** {plain(thread.result)}\n\n_A reply reopens this thread._",
            items=await self.sources.keep_findings(commit, call.job, call.channel, findings),
            undo=Button("Undo", "done undo"),
        )

    @action("done undo", Effect.CHANGES_THREAD)
    async def reopen(self, call: CommandCall) -> Receipt:
        """Open this thread again, and take its result out of the ledger."""
        thread = await call.thread()
        if thread.state != ThreadState.DONE:
            raise UsageError("This thread is open already.")
        commit = await call.begin()
        thread.state = ThreadState.OPEN
        thread.active = commit.now
        thread.result = ""
        await commit.tx.threads.save_result(thread)
        return Receipt("This thread is open again, and its result is out of the ledger.")

    @action("threads", Effect.SHOWS)
    async def threads(self, call: CommandCall) -> Receipt:
        """List this channel's threads and their results."""
        if call.channel.hides_history:
            raise UsageError("Not everyone here may read this channel's history, so I list none of its threads.")
        lines = []
        for thread in await self.db.read.threads.recent(call.place, LISTED):
            if thread.is_hidden:
                continue
            link = call.job.platform.link(thread.place, thread.thread) if thread.thread else ""
            state = f"[{thread.state}]({link})" if link else thread.state
            result = f": {plain(shorten(thread.result, 200))}" if thread.result else ""
            lines.append(f"- **{plain(thread.title)}** ({state}, `@thread:{thread.id}`){result}")
        if not lines:
            return Receipt(f"No threads here yet. {call.spelled('delegate TEXT')} opens one.")
        return Receipt("\n".join(["**Threads here**, latest first", *lines]))

    @action("stop", jumps_queue=True, instead="End your answer instead.")
    async def stop(self, call: CommandCall) -> Receipt:
        """Interrupt the answer in progress."""
        running = await self._stoppable(call.place)
        if not running:
            if call.place.thread or call.channel.partner:
                raise UsageError("I'm not writing anything here.")
            raise UsageError(f"Type `{call.job.platform.command_prefix}stop` in the thread that I should stop in.")
        await self.interrupts.stop(running)
        if not call.typed:
            return Receipt("Stopping.")
        commit = await call.begin()
        commit.outgoing.append(React(call.place, call.typed.id, "octagonal_sign", on=True))
        return NO_REPLY  # the answer itself says that it was stopped

    async def _stoppable(self, place: Place) -> QueueItem | None:
        """The head of the thread's lane, if that is an answer or an approved tool call."""
        for _ in range(40):  # a question that came just before may not have its turn yet
            waiting = await self.db.read.inbox.waiting(Lane(place))
            if not waiting:
                break
            if kind_of(waiting[0]) == AnswerTurn.kind:
                return waiting[0]
            thread = await self.db.read.threads.at(place)
            if thread and await self.db.read.approvals.started(thread.id):
                return waiting[0]
            await asyncio.sleep(0.05)
        return None


async def start(
    call: CommandCall, verb: str, text: str, new_thread: bool, shown: str = "", continues: int = 0
) -> Receipt:
    """Show everyone what was asked by command, and answer it as that person's message."""
    opener = call.reply(f"**{plain(call.person.name)} {verb}:** {plain(shorten(shown or text, SHOWN_LENGTH))}")
    commit = await call.begin()
    post = commit.keyed(replace(opener, title=shorten(shown or text, TITLE_LENGTH)))
    commit.outgoing.append(
        PostAndAsk(post, call.person.id, text.lstrip("!"), new_thread, relayed=bool(shown), continues=continues)
    )
    return NO_REPLY
