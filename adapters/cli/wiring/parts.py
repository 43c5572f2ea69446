"""What every feature is built from, and the tables that it enters itself in."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from bot.clock import Clock
from bot.commands.call import FormMaker, Handler
from bot.directory import Directory
from bot.inbox import Due
from bot.jobs import Job
from bot.memory.reading import Reader
from bot.model.client import Model
from bot.router import Answer
from bot.scheduler import Duty
from bot.sessions.interrupts import Interrupts
from bot.settings import Settings
from bot.tools.toolbox import Toolbox
from storage.database import Database


@dataclass(frozen=True)
class Parts:
    settings: Settings
    clock: Clock
    db: Database
    directory: Directory
    model: Model
    reader: Reader
    toolbox: Toolbox
    interrupts: Interrupts
    stack: AsyncExitStack  # closed when Baton stops
    commands: dict[str, Handler] = field(default_factory=dict)
    forms: dict[str, FormMaker] = field(default_factory=dict)
    due: dict[str, Callable[[Job, Due], Awaitable[None]]] = field(default_factory=dict)
    answers: list[Answer] = field(default_factory=list)
    duties: list[Duty] = field(default_factory=list)
