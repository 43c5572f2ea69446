"""The terminal's own commands, and how a command is told from a message."""

import re
from collections.abc import Collection

from bot.commands.parsing import meant
from bot.platform import CommandSpec

OWN_COMMANDS = {
    spec.name: spec
    for spec in (
        CommandSpec("pin", "[me]", "Save the last answer, or your own last message, to MEMORY.md"),
        CommandSpec("unpin", "", "Take the last pin off"),
        CommandSpec("attach", "PATH [message]", "Send a file, with a message about it"),
        CommandSpec("new", "", "Start a new thread"),
        CommandSpec("resume", "[N]", "Go back to the thread from last time, or to one that /threads lists"),
        CommandSpec("demo", "", "Try Baton on a small made-up team, of which nothing is kept"),
        CommandSpec("quit", "", "Leave, as Ctrl-D does"),
    )
}


def parse(line: str, names: Collection[str]) -> tuple[str, str] | None:
    """A command's name and argument, or None for a message such as "/tmp is full"."""
    match = re.fullmatch(r"[/!]([a-z][\w-]*)(?:\s+(.*))?", line, re.IGNORECASE | re.DOTALL)
    if not match:
        return None
    name = match[1].lower()
    argument = match[2] or ""
    if argument and not meant(name, names):
        return None
    return "quit" if name == "exit" else name, argument


def split_path(argument: str) -> tuple[str, str]:
    """A path and the rest. Dropping a file on a terminal types its path in quotes, or with its spaces escaped."""
    match = re.fullmatch(r"""(?:"([^"]+)"|'([^']+)'|((?:\\ |\S)*+))\s*(.*)""", argument, re.DOTALL)
    assert match, "every part of the pattern can be empty"
    return match[1] or match[2] or match[3].replace("\\ ", " "), match[4]


def spelled(spec: CommandSpec) -> str:
    return f"/{spec.name} {spec.usage}".strip()


def own_help() -> str:
    names = ", ".join(f"`{spelled(spec)}`" for spec in OWN_COMMANDS.values())
    return f"**In the terminal:** {names}. Alt-Enter starts a new line, and Ctrl-C stops an answer."
