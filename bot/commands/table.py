"""The one table of chat commands, from which help, completion and slash commands are made."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CommandSpec:
    name: str
    usage: str  # its text argument, empty if it takes none; square brackets mean optional
    summary: str  # at most 100 characters, for Discord
    jumps_queue: bool = False  # it runs at once, beside an answer in progress


COMMANDS = {
    spec.name: spec
    for spec in (
        CommandSpec("ask", "TEXT", "Ask Baton something"),
        CommandSpec("delegate", "TEXT", "Open a thread for a subtask, with a context of its own"),
        CommandSpec("done", "[RESULT]", "Close this thread and put its result in the channel's ledger"),
        CommandSpec("threads", "", "List this channel's threads and their results"),
        CommandSpec("status", "", "Show what Baton holds in this thread", jumps_queue=True),
        CommandSpec("stop", "", "Interrupt the answer in progress", jumps_queue=True),
        CommandSpec("mute", "[channel] [off]", "Answer only mentions in this thread or channel"),
        CommandSpec("handoff", "[continue]", "Sum this thread up in five bullets and go on from them"),
        CommandSpec("compress", "[FOCUS]", "Shrink this thread's context now, keeping its facts"),
        CommandSpec("checkpoint", "[NAME]", "Save this thread's context, to go back to"),
        CommandSpec("rollback", "[NAME | undo]", "Go back to a checkpoint"),
        CommandSpec("subtask", "[NUMBER]", "List this thread's subtasks, or open one's trail", jumps_queue=True),
        CommandSpec("schedule", "[WHEN: TASK | cancel N]", "List, set or cancel scheduled tasks"),
        CommandSpec("approve", "NUMBER", "Let a tool do what it is waiting to do"),
        CommandSpec("deny", "NUMBER", "Refuse what a tool is waiting to do"),
        CommandSpec("remember", "TEXT", "Save a fact to MEMORY.md"),
        CommandSpec("forget", "NUMBER or WORDS", "Take an entry out of MEMORY.md"),
        CommandSpec("memory", "[PAGE | edit N TEXT | history N | undo]", "List or change what Baton remembers here"),
        CommandSpec("search", "WORDS", "Search messages, results and memory; add in:, from:, after: or before:"),
        CommandSpec(
            "profile",
            "[add TEXT | edit N TEXT | remove N | keep N | share N | review | snooze | off | on | erase]",
            "See or change what Baton knows about you",
        ),
        CommandSpec("guide", "[open | context | correct]", "Start or steer a thread from a template that has worked"),
        CommandSpec("insights", "[here]", "Show how sessions go: errors, corrections and cost"),
        CommandSpec("help", "[COMMAND]", "Show what Baton can do", jumps_queue=True),
    )
}
