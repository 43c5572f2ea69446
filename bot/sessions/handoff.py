"""A thread that has grown too long is summed up in five bullets, and goes on from them."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.inbox import Due
from bot.jobs import Job
from bot.model.client import Account, Model
from bot.outbox import Send
from bot.platform import Post
from bot.prompts import marked, prompt
from bot.sessions import transcript
from bot.sessions.extracts import Points, extract_points
from bot.sessions.prompting import Prompter
from bot.settings import Settings
from bot.text import plain, shorten
from storage.database import Database
from storage.threads import Summary, Thread

KEPT_TURNS = 2
CROWDED = 0.9
POINT_LENGTH = 700
LABELS = ("Goal", "Findings", "Decisions", "Open questions", "Next step")


@dataclass(frozen=True)
class Handoffs:
    db: Database
    model: Model
    prompter: Prompter
    settings: Settings

    def is_due(self, thread: Thread) -> bool:
        context = thread.context
        crowded = context.tokens >= CROWDED * self.prompter.budget(thread.channel) and len(context.turns) > KEPT_TURNS
        return crowded or context.messages >= self.settings.of(thread.channel).handoff_messages

    async def when_due(self, job: Job, due: Due) -> None:
        thread = await self.db.read.threads.at(due.place)
        await (self.hand_off(job, thread, thread.floor) if thread else job.finish())

    async def hand_off(self, job: Job, thread: Thread, person: str, reply_token: str = "") -> None:
        context = thread.context
        earlier = await self.db.read.summaries.get(context.summary)
        covered = list(dict.fromkeys([*(earlier.turns if earlier else []), *context.turns]))
        points = await self._points(thread, earlier, context.turns, covered, person)
        async with job.commit() as commit:
            summary = await commit.tx.summaries.add(Summary(thread.id, _for_model(points), covered, commit.now))
            context.summary, context.turns = summary.id, context.turns[-KEPT_TURNS:]
            context.messages, context.tokens, context.digest = 0, 0, ""
            thread.session += 1
            await commit.tx.threads.save(thread)
            text = _for_people(points, job.platform.fits)
            commit.send(Send(Post(thread.place, text, reply_token=reply_token, title=thread.title), searchable=True))

    async def mend(self, thread: Thread, person: str) -> None:
        """Write the thread's summary again if an edit or a deletion has voided it."""
        summary = await self.db.read.summaries.get(thread.context.summary) if thread.context.summary else None
        if summary and not summary.text:
            summary.text = _for_model(await self._points(thread, None, summary.turns, summary.turns, person))
            async with self.db.write() as tx:
                await tx.summaries.save(summary)

    async def _points(
        self, thread: Thread, earlier: Summary | None, turns: list[int], covered: list[int], person: str
    ) -> list[str]:
        exchanges = await transcript.load(self.db.read, turns if earlier and earlier.text else covered)
        text = marked("goal", thread.goal) + "\n" + transcript.for_helper(exchanges, earlier.text if earlier else "")
        points = await self.model.side(prompt("handoff"), text, Points, Account(thread.place, person, "handoff"))
        if not points or not points.goal.strip():
            points = extract_points(thread.goal, await transcript.load(self.db.read, covered))
        return [shorten(point, POINT_LENGTH) or "None recorded." for point in points.model_dump().values()]


def _for_model(points: list[str]) -> str:
    return "\n".join(f"{label}: {point}" for label, point in zip(LABELS, points, strict=True))


def _for_people(points: list[str], fits: Callable[[str], bool]) -> str:
    for length in range(POINT_LENGTH, 0, -50):
        bullets = [
            f"- **{label}:** {plain(shorten(point, length))}" for label, point in zip(LABELS, points, strict=True)
        ]
        text = "\n".join(["**Handoff** · I go on from these points and the last two turns.", *bullets])
        if fits(text):
            break
    return text
