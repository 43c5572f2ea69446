"""Closing a thread: its channel gets the result, never the trail."""

from dataclasses import dataclass

from pydantic import BaseModel

from bot.model.client import Account, Model
from bot.prompts import prompt
from bot.sessions import transcript
from bot.sessions.listening import TITLE_LENGTH
from bot.text import sentences, shorten
from storage.database import Database
from storage.threads import Outcome, Thread

RESULT_LENGTH = 400


class LedgerLine(BaseModel):
    title: str
    result: str


@dataclass(frozen=True)
class Closer:
    db: Database
    model: Model

    async def ledger_line(self, thread: Thread, person: str) -> LedgerLine:
        exchanges = await transcript.load(self.db.read, thread.context.turns)
        summary = await self.db.read.summaries.get(thread.context.summary)
        text = transcript.for_helper(exchanges, summary.text if summary else "")
        line = await self.model.side(prompt("closing"), text, LedgerLine, Account(thread.place, person, "result"))
        if not line or not line.result.strip():
            answers = [exchange.answer for exchange in exchanges if exchange.turn.outcome == Outcome.ANSWERED]
            line = LedgerLine(title="", result=" ".join(sentences(answers[-1])[:2]) if answers else "No result.")
        return LedgerLine(
            title=shorten(line.title, TITLE_LENGTH) or thread.title, result=shorten(line.result, RESULT_LENGTH)
        )
