"""Puts the conversation together, and registers its events, jobs and commands."""

from functools import partial

from bot.commands.registry import actions_of
from bot.conversation import checkpoints, other_events
from bot.conversation.addressing import mute
from bot.conversation.approvals import ToolApprovals, expire
from bot.conversation.closing import CloseIfIdle, ThreadCloser
from bot.conversation.deletion_check import CheckForDeletions, DeletionCheck
from bot.conversation.found import show_first_finds
from bot.conversation.handoff import HandOff, Handoffs
from bot.conversation.help import Help
from bot.conversation.listener import MessageListener
from bot.conversation.opening import AnswerTurn
from bot.conversation.quiet_turns import QuietTurn, speak_up
from bot.conversation.status import StatusCommand
from bot.conversation.thread_commands import ThreadCommands
from bot.conversation.turn import TurnRunner
from bot.conversation.turn_limiter import TurnLimiter
from bot.conversation.warming import warm_prompt
from bot.core import Core
from bot.events import ChannelChange, ChannelDeletion, Command, Deletion, Edit, Message, Reaction, ThreadDeletion
from bot.prompt.builder import ContextBuilder
from bot.prompt.compression import ApplySummary, CannotCompress, Compressor, WriteSummary
from bot.prompt.references import References
from bot.prompt.summaries.summariser import Summariser
from bot.runtime.interrupts import Interrupts
from bot.tools.consent import ExpireRequest


def register(core: Core) -> StatusCommand:
    db = core.db
    directory = core.directory
    model = core.model
    settings = core.settings
    clock = core.clock
    hooks = core.hooks
    summariser = Summariser(db, model, clock)
    interrupts = Interrupts(db, clock)
    builder = ContextBuilder(
        db=db,
        directory=directory,
        sources=core.sources,
        summariser=summariser,
        references=References(db, directory, core.sources.memory, summariser),
        retriever=core.retriever,
        toolbox=core.tools,
        settings=settings,
        model=model,
        clock=clock,
    )
    compressor = Compressor(db, directory, builder, summariser)
    handoffs = Handoffs(
        db=db, directory=directory, summariser=summariser, compressor=compressor, settings=settings, hooks=hooks
    )
    closer = ThreadCloser(db=db, directory=directory, model=model, summariser=summariser, hooks=hooks, clock=clock)
    turns = TurnRunner(
        db=db,
        directory=directory,
        model=model,
        toolbox=core.tools,
        compressor=compressor,
        handoffs=handoffs,
        interrupts=interrupts,
        limiter=TurnLimiter(settings.turns_at_once),
        hooks=hooks,
    )
    listener = MessageListener(core)
    on = core.handlers.on

    on(Message, listener.on_message, listener.give_up)
    on(Command, core.commands.run, core.commands.give_up)
    on(Reaction, partial(other_events.on_reaction, core))
    on(Edit, partial(other_events.on_revision, core))
    on(Deletion, partial(other_events.on_revision, core))
    on(ThreadDeletion, other_events.on_thread_deletion)
    on(ChannelDeletion, partial(other_events.on_channel_deletion, core))
    on(ChannelChange, partial(other_events.on_channel_change, core))
    on(AnswerTurn, turns.answer, turns.give_up)
    on(QuietTurn, turns.answer_quietly, speak_up)
    on(ExpireRequest, expire)
    on(WriteSummary, compressor.prepare)
    on(ApplySummary, compressor.apply_prepared)
    on(CannotCompress, handoffs.when_compression_cannot_help)
    on(HandOff, handoffs.when_due)
    on(CloseIfIdle, closer.when_idle)
    core.ticks.append(closer.gone_quiet)
    deletions = DeletionCheck(directory, started=clock.now())
    on(CheckForDeletions, deletions.run)
    hooks.on_answer.append(deletions.check_later)

    core.ticks.append(partial(warm_prompt, core))
    help_command = Help(core)
    hooks.on_message.extend([help_command.on_message, partial(show_first_finds, core)])

    status = StatusCommand(db, builder, settings)
    core.commands.add(
        *actions_of(ThreadCommands(db, closer, interrupts, core.sources), status),
        mute,
        *actions_of(handoffs),
        checkpoints.checkpoint,
        checkpoints.rollback,
        *actions_of(ToolApprovals(core.tools, interrupts), help_command),
    )
    return status
