"""Registers the tools that start a subagent, and `subtask`, which shows what one did."""

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, action
from bot.core import Core
from bot.errors import UsageError
from bot.features.delegation import trail
from bot.features.delegation.limits import Ending
from bot.features.delegation.subagent import Subagents
from bot.features.delegation.tools import DelegationTools
from bot.platform import Button, Item
from bot.text.strings import plain, shorten
from bot.transcript.provenance import sources_are_readable
from storage.conversation.subtasks import Subtask

LISTED = 10
TRAIL_LINES = 60


async def register(core: Core) -> None:
    tools = DelegationTools(Subagents(core.model), core.model, core.sources.memory, core.tools, core.settings)
    core.tools.add(*tools.tools())
    core.commands.add(list_subtasks, open_subtask)


@action("subtask", Effect.SHOWS, jumps_queue=True)
async def list_subtasks(call: CommandCall) -> Receipt:
    """List this thread's subtasks."""
    thread = await call.thread()
    store = call.job.db.read
    subtasks = await store.subtasks.latest(thread.id, LISTED)
    subtasks = [subtask for subtask in subtasks if await _stands(call, subtask)]
    running = await store.subtasks.unfinished(thread.id)
    items = tuple(Item(_heading(s, running, 120), (Button(f"Open {s.id}", f"subtask {s.id}"),)) for s in subtasks)
    return Receipt("This thread's latest subtasks:" if items else "This thread has had no subtasks.", items=items)


@action("subtask", Effect.SHOWS, jumps_queue=True)
async def open_subtask(call: CommandCall, number: int) -> Receipt:
    """Show the steps of one subtask."""
    store = call.job.db.read
    subtask = await store.subtasks.get(number)
    thread = await store.threads.get(subtask.thread_id) if subtask else None
    # A trail holds what its own channel may read, which another may not.
    if not subtask or not thread or (thread.workspace, thread.channel) != (call.place.workspace, call.place.channel):
        raise UsageError(f"This channel has no such subtask. {call.spelled('subtask')} lists a thread's.")
    if not await _stands(call, subtask):
        raise UsageError("That subtask used something that can no longer be read here, so its trail is closed.")
    lines = trail.lines(subtask.steps)
    if len(lines) > TRAIL_LINES:
        lines[TRAIL_LINES:] = [f"… and {len(lines) - TRAIL_LINES} more"]
    heading = _heading(subtask, await store.subtasks.unfinished(thread.id), 600)
    parts = heading, "\n".join(f"- {line}" for line in lines), subtask.result and f"**Result**\n{subtask.result}"
    return Receipt("\n\n".join(filter(None, parts)))


async def _stands(call: CommandCall, subtask: Subtask) -> bool:
    store = call.job.db.read
    turn = await store.turns.get(subtask.turn_id)
    return turn is not None and await sources_are_readable(turn, call.channel, store, call.job.directory.channel)


def _heading(subtask: Subtask, running: list[Subtask], length: int) -> str:
    state = subtask.ending or ("running" if any(other.id == subtask.id for other in running) else Ending.STOPPED)
    return f"**{subtask.id}.** {plain(shorten(subtask.task, length))} ({state}, ${subtask.dollars:.2f})"
