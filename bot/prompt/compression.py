"""A crowded context gives up old tool output first, and then its oldest whole turns for a summary."""

from dataclasses import dataclass, replace

from bot.commands.receipt import Receipt
from bot.platform import Post
from bot.prompt import sizing
from bot.prompt.builder import ContextBuilder, Prompt
from bot.prompt.layout import turn_of
from bot.prompt.summaries.summariser import Summariser
from bot.runtime.directory import Directory
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext
from bot.tools.tool import ToolContext
from bot.transcript.checkpoints import save_checkpoint
from storage.conversation.summaries import ContextReduction, Summary, SummaryKind
from storage.conversation.threads import Thread, ThreadContext
from storage.conversation.turns import Turn
from storage.database import Database
from storage.places import Channel

# Shares of the context budget.
THRESHOLD = 0.7
ROOMY = 0.45  # if clearing tool output gets this far, no turn is summarised
RECENT_SHARE = 0.15  # kept word for word
LIMIT = 0.97
MAX_SQUEEZE = 8


@dataclass(frozen=True)
class WriteSummary(Job):
    """Writes a crowded thread's summary, in a lane beside the thread's so that no message waits for it."""

    kind = "summarise"
    thread: int
    turn: int

    @property
    def lane_key(self) -> str:
        return "summary"


@dataclass(frozen=True)
class ApplySummary(Job):
    """Puts a summary in the place of the turns that it covers. With none, only tool output is cleared."""

    kind = "compress"
    summary: int
    turn: int


@dataclass(frozen=True)
class CannotCompress(Job):
    """Memory and the latest turns fill the context by themselves, so only a handoff can help."""

    kind = "overflow"
    turn: int


@dataclass(frozen=True, slots=True)
class CompressionPlan:
    """Which tool output and which turns a compression takes out of a context."""

    cleared: tuple[int, int]
    replaced: list[int]
    remaining: int  # tokens that are left before the new summary is added


@dataclass(frozen=True, slots=True)
class Compression:
    """A smaller context that is worked out, and not yet stored."""

    here: Channel
    context: ThreadContext
    summary: Summary | None


@dataclass(frozen=True)
class Compressor:
    """Makes room in a thread's context when it nears its token budget."""

    db: Database
    directory: Directory
    builder: ContextBuilder
    summariser: Summariser

    def is_crowded(self, thread: Thread) -> bool:
        return thread.context.tokens >= THRESHOLD * self.builder.model.budget(thread.channel)

    async def start(self, commit: Commit, thread: Thread, turn_id: int) -> None:
        thread.context.preparing = True
        await commit.enqueue(WriteSummary(thread.place, thread.id, turn_id))

    async def prepare(self, job: JobContext, due: WriteSummary) -> None:
        thread = await self.db.read.threads.get(due.thread)
        if not thread or not thread.context.preparing:
            return await job.finish()
        plan = await self.plan(thread, await self.directory.channel(thread.workspace, thread.channel))
        helps = plan.remaining < THRESHOLD * self.builder.model.budget(thread.channel)
        summary = await self.summary_for(thread, plan, thread.last_asker) if helps else None
        async with job.commit() as commit:
            number = (await commit.tx.summaries.add(summary)).id if summary else 0
            await commit.enqueue(
                ApplySummary(thread.place, number, due.turn) if helps else CannotCompress(thread.place, due.turn)
            )
        return None

    async def apply_prepared(self, job: JobContext, due: ApplySummary) -> None:
        thread = await self.db.read.threads.at(due.place)
        summary = await self.db.read.summaries.get(due.summary)
        if not thread:
            return await job.finish()
        context = thread.context
        covered = set(summary.turns if summary else ())
        replaced = [number for number in context.turns if number in covered]
        is_current = not summary or summary.source == (await self.summariser.input(thread, replaced)).digest
        if context.preparing and is_current:
            return await self.apply(job, thread, CompressionPlan(_up_to_last_turn(context), replaced, 0), summary)
        async with job.commit() as commit:  # an edit, a rollback or a handoff came between
            context.preparing = False
            await commit.tx.threads.save(thread)
            await commit.tx.summaries.remove(summary.id if summary else 0)
        return None

    async def plan(self, thread: Thread, here: Channel, keep: int | None = None) -> CompressionPlan:
        """Work out which turns a compression would drop.

        With `keep`, at most that many turns stay, however much room there is.
        """
        context = thread.context
        budget = self.builder.model.budget(here.id)
        cleared = _up_to_last_turn(context)
        loaded = await self.builder.as_if_reset(thread, here, replace(context, cleared=cleared))
        total = sizing.of_request(self.builder.lay_out(loaded, here)) * context.scale
        if keep is None and total <= ROOMY * budget:
            return CompressionPlan(cleared, [], round(total))
        sizes = [sizing.of_steps(turn_of(loaded, exchange)) * context.scale for exchange in loaded.exchanges]
        kept = 1
        while kept < min(len(sizes), keep or len(sizes)) and sum(sizes[-kept - 1 :]) <= RECENT_SHARE * budget:
            kept += 1
        return CompressionPlan(cleared, context.turns[:-kept], round(total - sum(sizes[:-kept])))

    async def summary_for(
        self, thread: Thread, plan: CompressionPlan, person: str | None, focus: str = ""
    ) -> Summary | None:
        if not plan.replaced:
            return None
        return (await self.summariser.write(thread, plan.replaced, SummaryKind.COMPRESSION, person, focus)).summary

    async def work_out(self, thread: Thread, plan: CompressionPlan, summary: Summary | None) -> Compression:
        here = await self.directory.channel(thread.workspace, thread.channel)
        context = thread.context.compressed(len(plan.replaced), plan.cleared)
        context.tokens = await self.size_with(thread, here, context, summary)
        return Compression(here, context, summary)

    async def store(
        self, commit: Commit, job: JobContext, thread: Thread, compression: Compression, turn: Turn | None = None
    ) -> Receipt:
        """Put a compression in force. `turn` is one in progress, which goes on afterwards."""
        summary = compression.summary
        await save_checkpoint(commit, thread, "before compression", before=turn)
        findings = summary.findings if summary else []
        promoted = await self.builder.sources.keep_findings(commit, job, compression.here, findings)
        reduction = ContextReduction(
            thread_id=thread.id,
            kind=SummaryKind.COMPRESSION,
            time=commit.now,
            tokens_before=thread.context.tokens,
            tokens_after=compression.context.tokens,
            retained=summary.retained if summary else 1.0,
        )
        thread.context = compression.context
        if summary:
            thread.context.summary = summary.id or (await commit.tx.summaries.add(summary)).id
        await commit.tx.threads.save(thread)
        if turn:
            await commit.tx.turns.save(turn)
        await commit.tx.reductions.add(reduction)
        text = f"🗜️ Compressed this thread from {reduction.tokens_before:,} to about {reduction.tokens_after:,} tokens"
        if summary and summary.facts:
            text += f", keeping {int(summary.retained * 100)}% of {len(summary.facts)} checked facts"
        return Receipt(f"{text}.", items=promoted)

    async def apply(
        self, job: JobContext, thread: Thread, plan: CompressionPlan, summary: Summary | None, turn: Turn | None = None
    ) -> None:
        """Compress unasked, and tell the thread. With no `turn` in progress, that ends the job."""
        compression = await self.work_out(thread, plan, summary)
        async with job.commit(last=turn is None) as commit:
            receipt = await self.store(commit, job, thread, compression, turn)
            commit.post(Post(thread.place, receipt.text, items=receipt.items, title=thread.title))

    async def size_with(self, thread: Thread, here: Channel, context: ThreadContext, summary: Summary | None) -> int:
        loaded = await self.builder.as_if_reset(thread, here, context)
        loaded.summary = summary.whole if summary else loaded.summary
        return round(sizing.of_request(self.builder.lay_out(loaded, here)) * context.scale)

    async def prompt_that_fits(self, ctx: ToolContext) -> Prompt:
        """The turn's next request, within the budget. What was not done between turns is done here, with no model."""
        thread = ctx.thread
        turn = ctx.turn
        built = await self.builder.build(ctx)

        def size() -> int:
            return sizing.expected(thread.context, sizing.of_request(built.request))

        for keep in (None, 1):
            if size() > LIMIT * ctx.budget and len(thread.context.turns) > 1:
                thread.context.tokens = size()
                plan = await self.plan(thread, ctx.channel, keep)
                await self.apply(ctx.job, thread, plan, await self.summary_for(thread, plan, None), turn)
                built = await self.builder.build(ctx)
        while size() > LIMIT * ctx.budget and thread.context.budget_divisor < MAX_SQUEEZE:
            context = thread.context
            earlier_rounds = (turn.id, max(0, len(turn.steps) - 1))
            if context.cleared < earlier_rounds:
                context.cleared = earlier_rounds
            else:
                context.budget_divisor *= 2
            context.digest = ""
            built = await self.builder.build(ctx)
        built.request.expected = size()
        return built


def _up_to_last_turn(context: ThreadContext) -> tuple[int, int]:
    """How far tool output is cleared. What was cleared already stays so."""
    if context.turns:
        return max(context.cleared, (context.turns[-1], 0))
    return context.cleared
