"""The tools that start a subagent, and what each gives it."""

import base64
from dataclasses import dataclass, replace
from typing import Any

from bot.errors import UsageError
from bot.features.delegation import files, limits
from bot.features.delegation.subagent import SubagentBrief, Subagents
from bot.features.delegation.web_consent import propose_web
from bot.model.client import ModelClient
from bot.model.provider import HostsFiles, WebAccess
from bot.prompt.loaded import instructions
from bot.prompt.sources import MemorySource
from bot.settings import Settings
from bot.text.prompts import marked, prompt, section
from bot.text.times import day
from bot.tools.stored_files import readable_file
from bot.tools.tool import Tool, ToolContext, strings
from bot.tools.toolbox import Toolbox
from bot.transcript.checkpoints import save_checkpoint
from storage.conversation.steps import Block, Media, Text

MEMORY_SHARE = 0.15  # of the budget
WEB = WebAccess(limits.SEARCHES, limits.FETCHES, limits.PAGE_TOKENS)


@dataclass(frozen=True)
class DelegationTools:
    """Builds the tools that hand a task to a subagent."""

    subagents: Subagents
    model: ModelClient
    memory: MemorySource
    toolbox: Toolbox
    settings: Settings

    def tools(self) -> list[Tool]:
        seconds = limits.SECONDS + 30  # a subagent's own limit comes first, and keeps its partial result
        return [
            Tool(
                name="delegate_task",
                description=(
                    "Have a subagent do a bounded task and return only the result. It has "
                    "memory and read-only tools, but not this thread. Several calls run in parallel."
                ),
                schema=strings("task", task="What to do and to return", context="Facts that it needs"),
                run=self._delegate,
                seconds=seconds,
                switch="delegation",
                read_only=True,
                status="is working on a subtask…",
                reads_outside=False,  # its own calls count for the turn
                offered_to="large",  # a small model's subagent would wait for the same processor
            ),
            Tool(
                name="web",
                description="Search the web or read pages. Returns an answer with links.",
                schema=strings("task", task="The question and any URLs. Nothing private"),
                run=self._web,
                seconds=seconds,
                switch="web",
                read_only=True,
                status="is searching the web…",
                reads_outside=False,  # `_web` notes it afterwards, or each call would count as following outside text
                needs="web",
                propose=propose_web,
            ),
            Tool(
                name="run_code",
                description=(
                    "Compute or chart in an offline sandbox that has this thread's files. Files made are posted here."
                ),
                schema=strings("task", task="What to do, with file names or all other data"),
                run=self._code,
                seconds=seconds,
                switch="code",
                status="is running code…",
                needs="code",
            ),
            Tool(
                name="read_pdf",
                description="Answer a question from a stored PDF.",
                schema=strings("ref", "question", ref="The file's ref", question="What to find"),
                run=self._pdf,
                seconds=seconds,
                switch="files",
                read_only=True,
                status="is reading a PDF…",
                needs="pdfs",
            ),
        ]

    async def _delegate(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        tools = [tool for tool in self.toolbox.of(ctx.thread.channel) if tool.read_only]
        if ctx.depth + 1 >= limits.DEPTH:
            starters = {tool.name for tool in self.tools()}
            tools = [tool for tool in tools if tool.name not in starters]
        entries, _ = await self.memory.snapshot(ctx.channel, int(ctx.budget * MEMORY_SHARE), arguments["task"])
        ctx.turn.sources.channels |= {entry.channel for entry in entries}
        ctx.turn.sources.entries |= {entry.id for entry in entries}
        system = [marked("instructions", text) for text in instructions(self.settings.home, ctx.channel)]
        system.append(section("memory", [marked("entry", e.text, by=e.author_name, on=day(e.time)) for e in entries]))
        system.append(_today(ctx))
        task = arguments["task"]
        context = arguments.get("context", "").strip()
        opening: list[Block] = [Text(task)]
        if context:
            opening.append(Text(f"Context:\n{context}"))
        return await self.subagents.run(
            ctx,
            SubagentBrief(
                kind="subtask",
                task=task,
                system=system,
                opening=opening,
                budget=ctx.budget,
                steps=limits.STEPS,
                tools=tools,
            ),
        )

    async def _web(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        try:
            return await self.subagents.run(ctx, replace(self._sealed(ctx, "web", arguments["task"]), web=WEB))
        finally:
            ctx.turn.notes.has_read_outside = True

    async def _code(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        async with ctx.job.commit(last=False) as commit:
            await save_checkpoint(commit, ctx.thread, "before run_code", before=ctx.turn)
        brief = self._sealed(ctx, "code", arguments["task"])
        provider = self.model.main(ctx.channel.id).provider
        if isinstance(provider, HostsFiles) and "files" not in self.settings.of(ctx.channel.id).tools_off:
            uploads, names = await files.upload(provider, ctx, brief.task)
            brief = replace(brief, uploads=uploads)
            if names:
                brief.opening.append(Text(names))
        return await self.subagents.run(ctx, replace(brief, runs_code=True))

    async def _pdf(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        blob = await readable_file(ctx, arguments["ref"])
        if blob.media_type != "application/pdf":
            raise UsageError(f"{blob.name} is not a PDF.")
        too_large = UsageError(f"{blob.name} is too large to read at once. Ask for the pages that matter.")
        if len(blob.data) > limits.PDF_BYTES:
            raise too_large
        brief = self._sealed(ctx, "pdf", arguments["question"])
        main = self.model.main(ctx.channel.id)
        # Our own estimate errs too high for a long PDF, so the provider counts it.
        brief.opening.insert(0, Media(blob.media_type, base64.b64encode(blob.data).decode(), tokens=0, citable=True))
        if isinstance(main.provider, HostsFiles):
            counted = await main.provider.count(main.name, brief.request())
            if counted and counted > brief.budget:
                raise too_large
        return await self.subagents.run(ctx, brief)

    def _sealed(self, ctx: ToolContext, kind: str, task: str) -> SubagentBrief:
        """What it reads may try to steer it, so it holds nothing of the team's but its task."""
        budget = min(max(limits.LARGE_BUDGET, ctx.budget), self.model.main(ctx.channel.id).window * 9 // 10)
        system = [prompt("bot.features.delegation", f"subagent-{kind}"), _today(ctx)]
        return SubagentBrief(
            kind=kind, task=task, system=system, opening=[Text(task)], budget=budget, steps=limits.SERVER_STEPS
        )


def _today(ctx: ToolContext) -> str:
    return f"Today is {day(ctx.turn.time)}."
