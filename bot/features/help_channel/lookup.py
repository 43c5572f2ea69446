"""Looks for a question's answer in the team's own messages, and keeps it only if all of it passes the check."""

from dataclasses import dataclass, field

from bot.agent import run_agent
from bot.core import Core
from bot.model.client import BilledTo, Reply
from bot.model.provider import Request, StopReason, SystemText
from bot.prompt import sizing
from bot.prompt.checks.claims import claims_in
from bot.prompt.checks.sources import check_sources
from bot.prompt.citations import SourcedMessage, cited_in, sourced
from bot.text.prompts import marked, prompt, section
from bot.text.strings import shorten
from bot.text.times import zone
from bot.tools.tool import Tool, ToolContext
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.steps import Step, Text

MAX_ROUNDS = 3
MAX_TOKENS = 2_000  # of one reply, thinking included
QUERY_LENGTH = 400


@dataclass
class HelpQuestion:
    """One question, as the agent loop sees it. Only its bills are stored."""

    core: Core
    context: ToolContext
    question: StoredMessage
    search: Tool
    steps: list[Step] = field(default_factory=list)
    billed_to: BilledTo = field(init=False)

    def __post_init__(self) -> None:
        self.billed_to = BilledTo(self.question.place, "", "help channel")  # the writer did not ask for it

    async def find_messages(self) -> bool:
        """Search with the question's own words. With no hit by a member, no model is worth asking."""
        self.context.turn.asked = [self.question.id]
        hits = await self.search.run(self.context, {"query": shorten(self.question.text, QUERY_LENGTH)})
        asked = marked("message", self.question.text)
        self.steps.append(Step("user", [Text(f"{section('recalled', [hits])}\n{asked}")]))
        return bool(await self._sources())

    async def checked_answer(self) -> str:
        """The answer with its links, or nothing."""
        reply = await run_agent(self.core.model, self)
        await self.save_round(reply)
        text = only_cited(Step("assistant", reply.content).text) if reply.stop is StopReason.FINISHED else ""
        sources = await self._sources()
        if not text or not set(cited_in(text)) <= sources.keys():
            return ""
        checked = await check_sources(
            text,
            sources,
            model=self.core.model,
            billed_to=self.billed_to,
            zone=zone(self.context.asker, self.core.settings.timezone),
            question=self.question.text,
        )
        is_intact = set(cited_in(text)) <= (await self._sources()).keys()  # none was deleted during the check
        return checked.text if checked.has_source and not checked.failures and is_intact else ""

    async def _sources(self) -> dict[int, SourcedMessage]:
        """The messages that the model was shown, as far as full members wrote them and they may be read here."""
        directory = self.core.directory
        by_members = []
        for message in (await self.core.db.read.messages.many(self.context.turn.sources.messages)).values():
            is_personal = message.author_kind == AuthorKind.PERSON and message.id != self.question.id
            if is_personal and not (await directory.person(message.workspace, message.author)).is_outsider:
                by_members.append(message)
        here = await directory.channel(self.question.workspace, self.question.channel)
        return await sourced(directory, by_members, here)

    def tools(self) -> list[Tool]:
        model = self.core.model.main(self.question.channel)
        return [] if model.is_small else [self.search]

    async def next_request(self) -> Request:
        instructions = SystemText(prompt("bot.features.help_channel", "answer"))
        request = Request([instructions], self.steps, [tool.spec for tool in self.tools()], max_tokens=MAX_TOKENS)
        request.estimate = sizing.of_request(request)
        return request

    def goes_on_after(self, reply: Reply) -> bool:
        return 1 + sum(step.role == "assistant" for step in self.steps) < MAX_ROUNDS

    async def save_round(self, reply: Reply) -> None:
        async with self.core.db.write() as tx:
            await tx.calls.add(reply.call)

    async def after_tools(self) -> None:
        """Nobody is shown any progress."""

    def on_text(self, text: str) -> None:
        """Nothing is shown before it has been checked."""

    def on_wait(self, cause: str = "") -> None:
        """Nobody waits for this answer."""


def only_cited(text: str) -> str:
    """The sentences that cite a message. Nobody asked, so Baton says nothing that it cannot point to."""
    return " ".join(claim.written.strip() for claim in claims_in(text) if claim.cited and claim.sentence)
