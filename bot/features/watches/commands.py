"""The `watch` actions."""

import re
from dataclasses import dataclass
from typing import Annotated

from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import AsTool, Effect, action
from bot.errors import UsageError
from bot.features.watches.notices import WatchWithdrawn, described
from bot.model.client import ModelClient
from bot.platform import Button, HasMembers, Item
from bot.runtime.directory import Directory
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext
from bot.text.strings import plain
from bot.text.times import DAY
from bot.transcript.provenance import messages_behind
from storage.conversation.messages import StoredMessage
from storage.credentials import masked
from storage.places import Place, Visibility
from storage.sources import Trace, TraceKind
from storage.watches import Watch

MAX_WATCHES = 10  # of one person
MAX_LENGTH = 200
_QUOTED = re.compile(r"""["“”„«'‘`]([^"“”„«»`]*)["“”»'’`]\.?""")


@dataclass(frozen=True)
class DropCancelledWatch(Job):
    """Deletes a cancelled watch, once the time for Undo is over."""

    kind = "drop watch"
    watch: int
    time: float  # when it was cancelled


@dataclass(frozen=True)
class WatchCommands:
    """Sets, lists and cancels watches. People see only their own, and admins all of a channel's."""

    directory: Directory
    model: ModelClient

    @action("watch list", Effect.READS, aliases=("watch",), is_private=True)
    async def list_watches(self, call: CommandCall) -> Receipt:
        """List your watches, which send you a DM when something comes up in a channel."""
        store = call.job.db.read
        if call.channel.partner:  # a DM has none of its own, and is where the notices come
            watches = await store.watches.set_by(call.place.workspace, call.person.id)
        else:
            watches = [watch for watch in await store.watches.in_channel(call.place) if _may_change(call, watch)]
        items = []
        for watch in watches:
            owner = await self.directory.person(watch.workspace, watch.person)
            channel = await self.directory.channel(watch.workspace, watch.channel)
            text = f"**#{watch.id}** {described(watch)} ({plain(owner.name)}, in #{plain(channel.name)})"
            items.append(Item(text, (Button(f"Cancel {watch.id}", f"watch cancel {watch.id}"),)))
        if not items:
            example = call.spelled('watch "disk full"')
            return Receipt(f"You have no watch here. Try {example} in a channel.")
        return Receipt("**Watches**", items=tuple(items))

    @action(
        "watch",
        Effect.SETS_TASK,
        is_hinted=True,
        tool=AsTool("watch_for", "Alert the asker when something comes up in this channel.", is_for_small_models=True),
    )
    async def set_watch(self, call: CommandCall, topic: Annotated[str, Typed('"WORDS" or CONDITION')]) -> Receipt:
        """Get a DM when words in quotes come up in this channel, or when a message meets a condition."""
        if call.channel.partner:
            raise UsageError("A watch belongs to a channel. Set it in the one that I should watch.")
        if call.channel.visibility is not Visibility.OPEN and not isinstance(call.job.platform, HasMembers):
            raise UsageError("I can watch only open channels here, since I could not tell when you leave this one.")
        text = masked(" ".join(topic.replace("\0", "").split()))
        quoted = _QUOTED.fullmatch(text)
        if quoted:
            text = quoted[1].strip()
        if not 2 <= len(text) <= MAX_LENGTH:
            raise UsageError(f"Say what to watch for, in 2 to {MAX_LENGTH} characters.")
        if not quoted and not self.model.has_helper(call.channel.id):
            way = call.spelled('watch "WORDS"')
            raise UsageError(f"My model cannot judge a condition. Give the exact words in quotes: {way}.")

        commit = await call.begin()
        watch = Watch(
            workspace=call.place.workspace,
            channel=call.place.channel,
            person=call.person.id,
            text=text,
            is_literal=bool(quoted),
            time=commit.now,
        )
        await _start(commit, call, watch)
        await commit.tx.watches.add(watch)
        if call.by_model and call.typed:
            behind = await messages_behind(commit.tx, call.place, text, call.typed.text)
            await commit.tx.sources.record((source, Trace(TraceKind.WATCH, watch.id)) for source in behind)
        told = f"👀 **Watch #{watch.id}.** I'll send you a DM when "
        if watch.is_literal:
            told += f"{described(watch)} comes up here"
        else:
            told += f"a message here meets this: {described(watch)}"
            told += "\n_A model reads the new messages, on your budget. Words in quotes cost nothing._"
        return Receipt(told, undo=Button("Undo", f"watch cancel {watch.id}"), is_private=call.typed is None)

    @action("watch cancel", Effect.CHANGES, aliases=("watch stop", "watch delete", "watch remove", "watch off"))
    async def cancel(self, call: CommandCall, number: int = 0) -> Receipt:
        """Cancel a watch. With no number, your only one here."""
        return await _cancel(call, number or await _own_with(call, ""))

    @action("watch cancel", Effect.CHANGES, is_hinted=True)
    async def cancel_by_words(self, call: CommandCall, words: str) -> Receipt:
        """Cancel your one watch here that has these words."""
        return await _cancel(call, await _own_with(call, words.strip("\"'“”`")))

    @action("watch undo", Effect.SETS_TASK, is_listed=False)
    async def restore(self, call: CommandCall, number: int = 0) -> Receipt:
        """Bring back a watch that was cancelled in the last day."""
        commit = await call.begin()
        watch = await _changeable(commit, call, number)
        if not watch or not watch.cancelled:
            raise UsageError("No watch of yours with that number was cancelled here in the last day.")
        await _start(commit, call, watch)
        await commit.tx.watches.save(watch)
        return Receipt(f"👀 **Watch #{watch.id}** is on again.", undo=Button("Undo", f"watch cancel {watch.id}"))


async def _own_with(call: CommandCall, words: str) -> int:
    """The number of the caller's one watch here that holds these words, or 0."""
    own = await call.job.db.read.watches.set_by(call.place.workspace, call.person.id)
    here = [watch for watch in own if call.channel.partner or watch.channel == call.place.channel]
    numbers = [watch.id for watch in here if words.casefold() in watch.text.casefold()]
    return numbers[0] if len(numbers) == 1 else 0


async def _cancel(call: CommandCall, number: int) -> Receipt:
    commit = await call.begin()
    watch = await _changeable(commit, call, number)
    if not watch or watch.cancelled:
        raise UsageError(f"That names no single watch of yours. {call.spelled('watch')} lists them.")
    watch.cancelled = commit.now
    await commit.tx.watches.save(watch)
    await commit.postpone(DropCancelledWatch(call.place, watch.id, watch.cancelled), DAY)
    return Receipt(f"**Cancelled watch #{watch.id}.**", undo=Button("Undo", f"watch undo {watch.id}"))


async def drop_cancelled(job: JobContext, due: DropCancelledWatch) -> None:
    async with job.commit() as commit:
        watch = await commit.tx.watches.get(due.watch)
        if watch and watch.cancelled == due.time:
            await commit.tx.watches.remove(watch.id)


async def take_back(commit: Commit, message: StoredMessage) -> None:
    """End the watches that the model worded from a message that is now deleted."""
    if message.text:
        return
    numbers = await commit.tx.sources.made_from(message, TraceKind.WATCH)
    for watch in (await commit.tx.watches.many(numbers)).values():
        await commit.tx.watches.remove(watch.id)
        if not watch.cancelled:
            await commit.enqueue(WatchWithdrawn(Place(watch.workspace, watch.channel), watch.id, watch.person))


async def _changeable(commit: Commit, call: CommandCall, wanted: int) -> Watch | None:
    await commit.tx.lock("watch", str(wanted))
    watch = await commit.tx.watches.get(wanted)
    return watch if watch and _may_change(call, watch) else None


def _may_change(call: CommandCall, watch: Watch) -> bool:
    """Whether the caller may change a watch.

    Its owner can from anywhere, since a notice and its button come to their DM.
    """
    is_admin_here = call.person.is_admin and watch.channel == call.place.channel
    return watch.workspace == call.place.workspace and (watch.person == call.person.id or is_admin_here)


async def _start(commit: Commit, call: CommandCall, watch: Watch) -> None:
    others = await commit.tx.watches.set_by(watch.workspace, watch.person)
    for other in others:
        has_same_words = other.text.casefold() == watch.text.casefold()
        if has_same_words and other.channel == watch.channel and other.is_literal == watch.is_literal:
            raise UsageError(f"Watch #{other.id} does that already.")
    if len(others) >= MAX_WATCHES:
        raise UsageError(
            f"One person can have {MAX_WATCHES} watches. {call.spelled('watch')} lists them, to cancel one."
        )
    # Messages are dated by the platform's clock, so the request's own date is used where there is one.
    request = call.typed and (await commit.tx.messages.find(call.place, call.typed.id) or call.typed)
    watch.time = min(commit.now, request.time) if request else commit.now
    watch.seen = await commit.tx.watches.newest_message()
    watch.cancelled = 0
