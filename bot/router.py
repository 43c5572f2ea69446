"""Which part of the core handles which work."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from bot.commands.dispatch import Dispatcher
from bot.commands.parsing import typed_command
from bot.directory import Directory
from bot.events import ChannelChange, Command, Deletion, Edit, Message, Reaction
from bot.inbox import Due, Work
from bot.jobs import Job
from bot.reactions import Reactions
from bot.sessions.listening import Listener
from bot.sessions.revisions import Revisions


@dataclass(frozen=True)
class Router:
    directory: Directory
    listener: Listener
    commands: Dispatcher
    reactions: Reactions
    revisions: Revisions
    due: Mapping[str, Callable[[Job, Due], Awaitable[None]]]

    async def __call__(self, job: Job, works: list[Work]) -> None:
        match work := works[0]:
            case Message():
                line = typed_command(work.text)
                if line and await self.listener.takes_command(work, line):
                    await self.commands.run(job, Command(work.place, work.id, work.author, line), typed=work)
                else:
                    await self.listener.hear(job, [each for each in works if isinstance(each, Message)])
            case Command():
                await self.commands.run(job, work)
            case Reaction():
                await self.reactions.handle(job, work)
            case Edit() | Deletion():
                await self.revisions.apply(job, work)
            case ChannelChange():
                await self.directory.channel(work.place.workspace, work.place.channel, fresh=True)
                await job.finish()
            case Due():
                await self.due[work.job](job, work)
