"""Where tracking is on, the `track` command, and the one line that tells a channel of it."""

from dataclasses import dataclass, replace
from typing import Literal

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, HelpGroup, action
from bot.errors import UsageError
from bot.platform import Button, Post
from bot.runtime.directory import Directory
from bot.runtime.jobs import Commit
from bot.settings import Settings
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn
from storage.database import Database
from storage.places import Channel, Visibility
from storage.tracking import TrackedChannel

NOTICE = (
    "I keep track of this channel's decisions, promises and questions, so my helper model reads what is written here. "
    "`!open` and `!decisions` show them, and `!track off` stops it."
)


@dataclass(frozen=True)
class TrackingSwitch:
    """Knows and sets which channels are tracked."""

    db: Database
    directory: Directory
    settings: Settings

    async def is_on(self, channel: Channel) -> bool:
        return await self._is_on(channel, await self.db.read.tracked_channels.of(channel.workspace, channel.id))

    async def queue(self, commit: Commit, here: Channel, message: StoredMessage, is_to_baton: bool) -> None:
        """Put a message that Baton has just heard in the tracker's queue."""
        if message.author_kind != AuthorKind.PERSON or here.partner:
            return
        if here.visibility is Visibility.EXTERNAL:  # or only unchecked for now, which must lose no message
            stored = await commit.tx.channels.get(here.workspace, here.id)
            here = stored or replace(here, visibility=Visibility.PRIVATE)
        if await self._is_on(here, await commit.tx.tracked_channels.of(here.workspace, here.id)):
            await commit.tx.tracked_messages.queue(message.id, is_to_baton)

    async def greeting(self, commit: Commit, here: Channel) -> str:
        """What Baton says about tracking when it joins a channel."""
        state = await commit.tx.tracked_channels.of(here.workspace, here.id)
        if not await self._is_on(here, state):
            return ""
        await commit.tx.tracked_channels.note_told(state)
        return NOTICE

    async def tell_after_upgrade(self, commit: Commit, thread: Thread, turn: Turn) -> None:
        """Say that tracking is on, with the first answer in a channel that Baton was in before it tracked."""
        state = await commit.tx.tracked_channels.of(thread.workspace, thread.channel)
        if not state.owes_notice:
            return
        here = await commit.tx.channels.get(thread.workspace, thread.channel)
        if here and await self._is_on(here, state):
            await commit.tx.tracked_channels.note_told(state)
            commit.post(Post(thread.place, NOTICE, title=thread.title))

    @action("track", Effect.READS, group=HelpGroup.WORK)
    async def show(self, call: CommandCall) -> Receipt:
        """Show or set whether this channel's decisions, promises and questions are tracked."""
        if call.channel.partner or call.channel.is_group_dm:
            return Receipt("DMs are never tracked.")
        if call.channel.hides_history:
            return Receipt("Not everyone here may read this channel's history, so it is never tracked.")
        if await self.is_on(call.channel):
            return Receipt(f"Tracking is on here. {call.spelled('track off')} stops it.")
        who = "An admin" if await self._needs_admin(call.channel) else "Anyone"
        return Receipt(f"Tracking is off here. {who} can start it with {call.spelled('track on')}.")

    @action("track", Effect.CHANGES)
    async def set(self, call: CommandCall, choice: Literal["on", "off"]) -> Receipt:
        """Start or stop tracking in this channel."""
        here = call.channel
        if here.partner or here.is_group_dm or here.hides_history:
            raise UsageError("DMs, and channels whose history not everyone may read, are never tracked.")
        if choice == "on" and not call.person.is_admin and await self._needs_admin(here):
            raise UsageError("People from outside the team can write here, so only an admin can start tracking.")
        if choice == "on" and not self.settings.of(here.id).track and not call.person.is_admin:
            raise UsageError("Whoever runs Baton has switched tracking off here, so only an admin can start it.")
        was_on = await self.is_on(here)
        commit = await call.begin()
        state = await commit.tx.tracked_channels.of(here.workspace, here.id)
        if choice == "off" or not was_on:
            await commit.tx.tracked_messages.forget_waiting(call.place)
        chosen = replace(state, choice=choice, is_by_admin=call.person.is_admin, owes_notice=False)
        await commit.tx.tracked_channels.put(chosen)
        if choice == "on":
            return Receipt(f"Tracking is on. {NOTICE}", undo=Button("Undo", "track off"))
        text = "Tracking is off: I note nothing more here. The items that I have noted stay."
        return Receipt(text, undo=Button("Undo", "track on"))

    async def _is_on(self, channel: Channel, state: TrackedChannel) -> bool:
        if channel.partner or channel.is_group_dm or channel.hides_history or channel.is_lost:
            return False
        if not self._is_wanted(state):
            return False
        return state.is_by_admin or not await self._needs_admin(channel)

    def _is_wanted(self, state: TrackedChannel) -> bool:
        if state.choice == "off":
            return False
        return state.is_by_admin or self.settings.of(state.channel).track

    async def _needs_admin(self, channel: Channel) -> bool:
        if channel.visibility is Visibility.EXTERNAL:
            return True
        return self.directory.serves(channel.workspace) and await self.directory.is_public(channel.workspace)
