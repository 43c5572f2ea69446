"""The line editor, with its history and completion."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from adapters.terminal.text import inert
from bot.platform import CommandSpec
from storage.credentials import masked


def line_editor(home: Path, commands: Mapping[str, CommandSpec]) -> PromptSession[str]:
    keys = KeyBindings()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("c-c")
    def clear(event: KeyPressEvent) -> None:
        event.current_buffer.reset()

    return PromptSession(
        [("bold ansicyan", "› ")],
        history=_history(home / "history"),
        completer=_Commands(commands),
        key_bindings=keys,
        reserve_space_for_menu=4,
    )


@dataclass
class _Commands(Completer):
    commands: Mapping[str, CommandSpec]

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor.lower()
        if typed.startswith(("/", "!")):
            for name, spec in self.commands.items():
                if name.startswith(typed[1:]):
                    yield Completion(name, 1 - len(typed), display_meta=spec.summary)


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        with suppress(OSError):  # a full disk is no reason to lose the line
            super().store_string(masked(inert(string)))


def _history(path: Path) -> History:
    try:
        path.touch(0o600)
        path.chmod(0o600)
    except OSError:
        return InMemoryHistory()
    return _History(path) if path.is_file() else InMemoryHistory()
