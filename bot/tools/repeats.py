"""Keeps a change from being made twice. A restart repeats a turn's last calls, and a weak model repeats its own."""

from hashlib import sha256

from bot.runtime.jobs import Commit
from bot.text.times import DAY
from bot.tools.tool import ToolContext
from storage.lapsing import DoneAction


async def was_done(ctx: ToolContext, change: str) -> bool:
    return await ctx.job.db.read.done_actions.has(_digest(ctx, change))


async def note_done(commit: Commit, ctx: ToolContext, change: str) -> None:
    await commit.tx.done_actions.put(DoneAction(_digest(ctx, change), commit.now + 30 * DAY))


def _digest(ctx: ToolContext, change: str) -> str:
    return sha256(f"{ctx.turn.key}/{change}".encode(errors="replace")).hexdigest()
