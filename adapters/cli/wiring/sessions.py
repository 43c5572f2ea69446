"""Turns, and everything that steers a thread's context."""

from functools import partial

from adapters.cli.wiring.parts import Parts
from bot.commands.context import ContextCommands
from bot.commands.help import show_help
from bot.commands.status import Status
from bot.commands.threads import ThreadCommands
from bot.sessions.closing import Closer
from bot.sessions.compression import Compressor
from bot.sessions.handoff import Handoffs
from bot.sessions.muting import mute
from bot.sessions.prompting import Prompter
from bot.sessions.recall import Recall
from bot.sessions.references import References
from bot.sessions.seats import Seats
from bot.sessions.summaries import Summariser
from bot.sessions.turn import Answerer


def wire(parts: Parts) -> Status:
    db, directory, model, settings, clock = parts.db, parts.directory, parts.model, parts.settings, parts.clock
    summariser = Summariser(db, model, settings, clock)
    references = References(db, directory, parts.reader, summariser)
    prompter = Prompter(
        db, parts.reader, summariser, references, Recall(db), parts.toolbox, settings, model.endpoint, clock
    )
    compressor = Compressor(db, directory, prompter, summariser)
    handoffs = Handoffs(db, directory, summariser, compressor, settings)
    closer, interrupts = Closer(db, directory, model, summariser, clock), parts.interrupts
    answerer = Answerer(
        db, directory, model, parts.toolbox, compressor, handoffs, interrupts, Seats(settings.turns_at_once)
    )
    threads, context = ThreadCommands(db, closer, interrupts), ContextCommands(db, compressor, handoffs)
    status = Status(db, prompter, summariser, settings)
    parts.commands.update(
        ask=threads.ask,
        delegate=threads.delegate,
        done=threads.done,
        threads=threads.threads,
        stop=threads.stop,
        compress=context.compress,
        handoff=context.handoff,
        checkpoint=context.checkpoint,
        rollback=context.rollback,
        status=status.show,
        mute=mute,
        help=partial(show_help, settings),
    )
    parts.due.update(
        answer=answerer.answer,
        summarise=compressor.prepare,
        compress=compressor.apply_prepared,
        overflow=handoffs.when_compression_cannot_help,
        handoff=handoffs.when_due,
        idle=closer.when_idle,
    )
    parts.duties.append(closer.gone_quiet)
    return status
