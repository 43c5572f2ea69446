"""What another program may do as a person. `adapters/mcp` only translates to and from this."""

from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from typing import Any

from bot.core import Core
from bot.errors import UsageError
from bot.features.connections.tokens import hash_of
from bot.platform import Refused
from bot.prompt.references import References
from bot.prompt.summaries.summariser import Summariser
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import new_key
from bot.text.prompts import marked
from bot.text.times import day
from bot.tools.detached import detached_context
from bot.tools.tool import ToolContext
from storage.audit import AuditEvent
from storage.places import Person
from storage.queues import Lane

CALLS_A_MINUTE = 60  # for one person, in one process
BUDGET = 40_000  # tokens. Each tool fills its usual share of that
MEMORY_TOKENS = 6_000
RELEVANT_ENTRIES = 20

PostOfferer = Callable[[ToolContext, str, str], Awaitable[None]]  # with where it should go, and its text


class ProgramGateway:
    """Runs a program's calls with the audience of its owner's DM, within a rate limit, and audits them."""

    def __init__(self, core: Core, offer_post: PostOfferer, wake: Callable[[Lane], None]) -> None:
        self._core = core
        self._offer_post = offer_post
        self._wake = wake
        summariser = Summariser(core.db, core.model, core.clock)
        self._references = References(core.db, core.directory, core.sources.memory, summariser)
        self._calls: defaultdict[tuple[str, str], deque[float]] = defaultdict(deque)

    async def owner_of(self, token: str) -> Person | None:
        """Whose token this is, if it still holds. One whose owner has left or become a guest ends for good."""
        core = self._core
        connection = await core.db.read.connections.with_hash(hash_of(token))
        if not connection or not core.directory.serves(connection.workspace):
            return None
        person = await core.directory.person(connection.workspace, connection.person)
        if not person.is_full_member:
            async with core.db.write() as tx:
                await tx.connections.revoke(person.workspace, person.id)
            return None
        return person

    async def run_tool(self, person: Person, name: str, arguments: dict[str, Any]) -> str:
        """Run one of the model's tools that only read."""
        ctx = await self._admit(person, name)
        tool = self._core.tools.named(name)
        if not tool or not tool.read_only or not self._core.tools.is_on(tool, ctx.channel.id):
            raise UsageError(f"{name} is switched off.")
        return await tool.run(ctx, arguments)

    async def read_memory(self, person: Person, about: str) -> str:
        ctx = await self._admit(person, "read_memory")
        memory = self._core.sources.memory
        has_more = False
        if about.strip():
            entries = await memory.relevant(ctx.channel, MEMORY_TOKENS, about, RELEVANT_ENTRIES)
        else:
            entries, has_more = await memory.latest(ctx.channel, MEMORY_TOKENS)
        lines = [marked("entry", entry.text, id=entry.id, changed=day(entry.changed)) for entry in entries]
        if has_more:
            lines.append("[There are older entries. Give `about` to find them.]")
        return "\n".join(lines) or "No entry was found."

    async def read_handoff(self, person: Person, number: int) -> str:
        ctx = await self._admit(person, "read_handoff")
        key = f"handoff:{number}"
        text = (await self._references.read([key], ctx.channel)).get(key)
        if not text:
            raise UsageError(f"There is no handoff {number} that you may read.")
        summary = await self._core.db.read.summaries.get(number)
        thread = await self._core.db.read.threads.get(summary.thread_id) if summary else None
        link = ctx.job.platform.link(thread.place, thread.thread) if thread and thread.thread else ""
        return marked("summary", text, id=number, link=link)

    async def offer_post(self, person: Person, where: str, text: str) -> str:
        await self._offer_post(await self._admit(person, "post"), where, text)
        return "Not posted yet. It waits in your owner's DM with Baton, with Post and Cancel buttons."

    async def _admit(self, person: Person, tool: str) -> ToolContext:
        """Count and audit a call, and work out what it may read at this moment."""
        core = self._core
        self._count(person)
        platform = core.directory.platform(person.workspace)
        try:
            direct = await platform.direct(person.workspace, person.id)
        except Refused:
            raise UsageError("Baton cannot reach your owner's DM, so it cannot tell what they may read.") from None
        refusal = await core.access.refusal(direct, person.id)
        if refusal:
            raise UsageError(refusal)
        event = AuditEvent(
            workspace=person.workspace,
            channel=direct.channel,
            person=person.id,
            time=core.clock.now(),
            action=f"mcp {tool}",
            key=new_key(),
        )
        async with core.db.write() as tx:
            await tx.audit.add(event)
        lane = Lane(direct)

        async def deliver(commit: Commit) -> None:
            self._wake(lane)

        job = JobContext(
            lane=lane, platform=platform, directory=core.directory, db=core.db, clock=core.clock, after_commit=deliver
        )
        audience = await core.directory.reader(person.workspace, person.id)
        return detached_context(job, audience, person, BUDGET)

    def _count(self, person: Person) -> None:
        now = self._core.clock.monotonic()
        calls = self._calls[person.workspace, person.id]
        while calls and calls[0] <= now - 60:
            calls.popleft()
        if len(calls) >= CALLS_A_MINUTE:
            raise UsageError(f"That is over {CALLS_A_MINUTE} calls a minute. Wait {calls[0] + 61 - now:.0f} seconds.")
        calls.append(now)
