"""Who had Baton change, send or run what."""

from storage.audit import AuditEvent
from storage.conversation.steps import ToolCall, ToolResult, blocks_in
from storage.store import Store


async def audit_trail(store: Store, workspace: str, start: float, end: float) -> list[AuditEvent]:
    """Commands, tool calls and changes to entries, oldest first."""
    events = await store.audit.commands(workspace, start, end) + await store.audit.entry_changes(workspace, start, end)
    async for channel, turn in store.audit.turns(workspace, start, end):
        failed = {result.call_id for result in blocks_in(turn.steps, ToolResult) if result.is_error}
        for call in blocks_in(turn.steps, ToolCall):
            action = f"tool {call.name} (failed)" if call.id in failed else f"tool {call.name}"
            events.append(AuditEvent(workspace, channel, turn.askers[-1], turn.time, action))
    return sorted(events, key=lambda event: event.time)
