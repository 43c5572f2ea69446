"""`status`: what Baton holds in a thread, and what it has cost."""

from dataclasses import dataclass

from bot.audience import may_use, pin_scope, whole_workspace
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, action
from bot.prompt import sizing
from bot.prompt.builder import ContextBuilder
from bot.settings import Settings
from bot.text.strings import plain, shorten, tokens
from storage.conversation.steps import Media, ToolResult, blocks_in
from storage.conversation.summaries import SummaryKind
from storage.conversation.threads import Thread
from storage.database import Database
from storage.places import Channel, Hosting, Place, Visibility

BAR_CELLS = 10


def what_is_read(here: Channel) -> str:
    """Which memory a place reads and where its pins go, to follow "I read"."""
    reads_workspace = may_use(whole_workspace(here.workspace), here)
    if here.hides_history:
        shared = "the workspace's memory, and " if reads_workspace else ""
        return f"{shared}of this channel only the thread that I am in, since not everyone here may read its history"
    if here.visibility is Visibility.EXTERNAL:
        return "only this channel's own memory, since outsiders may be present"
    if not reads_workspace:
        return "only this channel's own memory, since its model is hosted and the others are local"
    if here.partner:
        return (
            "the workspace's memory, this conversation's own, and the channels that you can read. Pins here stay here"
        )
    if here.hosting is Hosting.KEPT_LOCAL:
        return "the workspace's memory and this channel's own. Pins here stay here, since its model is local"
    pins = "stay here" if pin_scope(here).owner else "go to the workspace's"
    return f"the workspace's memory and this channel's own. Pins here {pins}"


@dataclass(frozen=True)
class StatusCommand:
    """Reports a thread's size, memory and cost."""

    db: Database
    builder: ContextBuilder
    settings: Settings

    async def line(self, place: Place) -> str:
        """A thread's state in one line, for a status bar."""
        thread = await self.db.read.threads.at(place)
        if not thread:
            return "A new thread"
        return " · ".join([self._bar(thread), f"handoff in {self._left(thread)} messages", await self._spent(thread)])

    @action("status", Effect.SHOWS, jumps_queue=True)
    async def show(self, call: CommandCall) -> Receipt:
        """Show what Baton holds in this thread."""
        await self.builder.model.router.refresh(call.place)
        lines = []
        thread = await self.db.read.threads.at(call.place)
        if thread:
            shrunk = [
                reduction
                for reduction in await self.db.read.reductions.of(thread.id)
                if reduction.kind == SummaryKind.COMPRESSION
            ]
            latest = f", the latest keeping {int(shrunk[-1].retained * 100)}% of its checked facts" if shrunk else ""
            running = [plain(shorten(task, 60)) for task in await self.db.read.subtasks.running(thread.id)]
            lines += [
                f"**{plain(thread.title)}** · {thread.state}, session {thread.session}, `@thread:{thread.id}`",
                f"- Context: {self._bar(thread)}",
                f"- Filled by: {await self._parts(thread, call.channel)}",
                f"- Messages until a handoff: {self._left(thread)}",
                f"- Compressions: {len(shrunk)}{latest}",
                f"- Running subtasks: {'; '.join(running) or 'none'}",
                f"- Cost: {await self._spent(thread)}",
            ]
            if thread.context.partial:
                lines.append("- Memory is over its share: I pick entries by relevance.")
        model = self.builder.model
        lines.append(f"- Model: {model.described(model.main(call.channel.id))}")
        meaning = self.builder.retriever.meaning
        lines.append(f"- Search: {await meaning.described(call.place) if meaning else 'by words only'}")
        return Receipt("\n".join([*lines, f"- I read {what_is_read(call.channel)}."]))

    def _bar(self, thread: Thread) -> str:
        used = thread.context.tokens
        budget = self.builder.model.budget(thread.channel)
        cells = min(BAR_CELLS, round(used / budget * BAR_CELLS))
        return f"{'█' * cells}{'░' * (BAR_CELLS - cells)} {used / budget:.0%} of {budget:,} tokens"

    def _left(self, thread: Thread) -> int:
        return max(0, self.settings.of(thread.channel).handoff_messages - thread.context.messages)

    async def _spent(self, thread: Thread) -> str:
        totals = await self.db.read.calls.totals(thread.place)
        return f"${totals.dollars:.3f}, {totals.cache_reads / (totals.input_tokens or 1):.0%} of input from the cache"

    async def _parts(self, thread: Thread, here: Channel) -> str:
        loaded = await self.builder.load(thread, here, thread.context)
        request = self.builder.lay_out(loaded, here)
        memory = sum(tokens(entry.text) for entry in loaded.entries.values())
        summary = tokens(loaded.summary)
        fetched = sizing.of_blocks([*blocks_in(request.steps, ToolResult), *blocks_in(request.steps, Media)])
        parts = {
            "instructions and tools": sizing.of_prefix(request) - memory,
            "memory": memory,
            "summary": summary,
            f"turns ({len(loaded.exchanges)})": sizing.of_steps(request.steps) - fetched - summary,
            "tool output and files": fetched,
        }
        total = sum(size for size in parts.values() if size > 0)
        return ", ".join(f"{name} {size / total:.0%}" for name, size in parts.items() if size > 0)
