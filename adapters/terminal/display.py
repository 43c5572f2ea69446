"""The chat for people: a line editor, Markdown, and answers that appear as they are written."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from prompt_toolkit.application import get_app_session, in_terminal
from prompt_toolkit.input.typeahead import store_typeahead
from prompt_toolkit.keys import Keys
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from adapters.local_models import LocalModels
from adapters.terminal.prompt import line_editor
from adapters.terminal.rendering import render, tail
from adapters.terminal.text import inert
from bot.platform import CommandSpec, Post

REFRESH_SECONDS = 1
MOST_FOUND = 8


class Display:
    """The interactive screen of the terminal chat."""

    def __init__(self, model: str, console: Console, local: LocalModels | None = None, hint: str = "") -> None:
        """`hint` is a further line for the greeting."""
        self._model = model
        self._console = console
        self._local = local or LocalModels()
        self._hint = hint
        self._spinner = Spinner("dots", style="cyan")
        self._found: list[Text] = []
        self._activity = ""
        self._began = 0.0
        self._draft: RenderableType | None = None
        self._working = False
        self._session = get_app_session()

    async def lines(
        self, home: Path, commands: Mapping[str, CommandSpec], status: Callable[[], Awaitable[str]]
    ) -> AsyncIterator[str]:
        editor = line_editor(home, commands)
        self._console.print(Text.assemble(("Baton", "bold"), f", on {inert(self._model)}"))
        self._console.print(Text("/help lists commands, /pin remembers the last answer, Ctrl-D leaves.", "dim"))
        if self._local.absence:
            self._console.print(
                "The model is downloaded in the background. Until it is ready, a question gets the best messages, "
                "quoted, and commands work."
            )
        self._console.print(Text(f"{self._hint}\n" if self._hint else ""))
        while True:
            line = inert(await status())
            is_waiting = bool(self._local.absence)
            editor.bottom_toolbar = partial(self._toolbar, line, is_waiting) if line or is_waiting else None
            editor.app.refresh_interval = REFRESH_SECONDS if is_waiting else None
            try:
                yield await editor.prompt_async(handle_sigint=False, set_exception_handler=False)
            except EOFError:
                return

    async def before_question(self, settled: Callable[[], Awaitable[None]]) -> None:
        """Wait for nothing: without the model, a question still gets the best messages."""

    async def wait(self, answered: Callable[[], Awaitable[None]], stop: Callable[[], Awaitable[None]]) -> None:
        keyboard = self._session.input
        interrupts: asyncio.Queue[None] = asyncio.Queue()

        def read_keys() -> None:
            for key in keyboard.read_keys():
                if key.key == Keys.ControlC:
                    interrupts.put_nowait(None)
                else:
                    store_typeahead(keyboard, [key])

        async def until_interrupted_twice() -> None:
            await interrupts.get()
            await stop()
            await interrupts.get()  # gives the prompt back even if the core is stuck

        # In raw mode, keys typed meanwhile are not echoed into the answer, and Ctrl-C is a key rather than a signal.
        live = Live(console=self._console, get_renderable=self._in_progress, transient=True, refresh_per_second=12)
        self._began = time.monotonic()
        with keyboard.raw_mode(), keyboard.attach(read_keys), live:
            watching = asyncio.create_task(self._watch_model())
            waits = [asyncio.ensure_future(answered()), asyncio.ensure_future(until_interrupted_twice())]
            try:
                done, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                for waiting in [*waits, watching]:
                    waiting.cancel()
                self._activity = ""
                self._found = []

    async def show(self, post: Post) -> None:
        await self._print(render(post))

    async def note(self, text: str) -> None:
        await self._print(Text(inert(text), style="dim"))

    def preview(self, draft: str) -> None:
        self._draft = tail(draft) if draft else None

    def show_found(self, lines: Sequence[str]) -> None:
        shown = [" ".join(inert(line).split()) for line in lines[-MOST_FOUND:]]
        self._found = [Text(line, "dim", no_wrap=True, overflow="ellipsis") for line in shown]

    def set_working(self, working: bool) -> None:
        self._working = working

    def _toolbar(self, status: str, was_waiting: bool) -> str:
        absence = inert(self._local.absence).partition(". ")[0]  # a question gets the rest
        if absence:
            return absence[0].upper() + absence[1:]
        return "The model is ready." if was_waiting else status

    async def _watch_model(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            self._activity = await self._local.activity()

    def _in_progress(self) -> RenderableType:
        if self._draft:
            return self._draft
        if not self._working and not self._activity:
            return ""
        parts = [f"{time.monotonic() - self._began:.0f} s", "Ctrl-C stops"]
        if self._activity:
            parts.insert(0, f"The model is {self._activity}")
        self._spinner.update(text=Text(" · ".join(parts), style="dim"))
        heading = [Text("Found so far:", "dim")] if self._found else []
        return Group(*heading, *self._found, self._spinner)

    async def _print(self, content: RenderableType) -> None:
        async with in_terminal():  # lifts the prompt, if there is one, and draws it again below
            self._console.print(Group(content, ""))
