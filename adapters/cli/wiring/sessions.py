"""Turns, and everything that steers a thread's context."""

from adapters.cli.wiring.parts import Parts
from bot.commands.help import show_help
from bot.commands.status import Status
from bot.commands.threads import ThreadCommands
from bot.sessions.closing import Closer
from bot.sessions.handoff import Handoffs
from bot.sessions.interrupts import Interrupts
from bot.sessions.prompting import Prompter
from bot.sessions.turn import Answerer


def wire(parts: Parts) -> Status:
    db, model, settings = parts.db, parts.model, parts.settings
    interrupts = Interrupts()
    prompter = Prompter(db, parts.reader, settings, model.endpoint, parts.clock)
    handoffs = Handoffs(db, model, prompter, settings)
    answerer = Answerer(db, parts.directory, model, prompter, parts.toolbox, handoffs, interrupts)
    threads, status = ThreadCommands(db, Closer(db, model), handoffs, interrupts), Status(db, prompter, settings)
    parts.commands.update(ask=threads.ask, delegate=threads.delegate, done=threads.done, threads=threads.threads)
    parts.commands.update(stop=threads.stop, handoff=threads.handoff, status=status.show, help=show_help)
    parts.due.update(answer=answerer.answer, handoff=handoffs.when_due)
    return status
