"""What Baton says, once, when it is added to a channel."""

from dataclasses import dataclass

from bot.access import Access
from bot.commands.status import MEMORY_READ
from bot.events import ChannelChange
from bot.jobs import Job
from bot.platform import Post
from storage.directory import Mark


@dataclass(frozen=True)
class Greeter:
    access: Access

    async def channel_changed(self, job: Job, change: ChannelChange) -> None:
        place, days = change.place, self.access.settings.retention_days
        here = await self.access.directory.channel(place.workspace, place.channel, fresh=True)
        is_welcome = change.joined and await self.access.covers(place)
        async with job.commit() as commit:
            if is_welcome and not await commit.tx.marks.get(mark := f"greeted.{place.workspace}.{place.channel}"):
                await commit.tx.marks.put(Mark(mark, "yes"))
                lines = [
                    "**I'm Baton.** Mention me and I answer in a thread, which keeps a context of its own. "
                    f"React with {self.access.settings.of(place.channel).pin_symbol} to put a message in my memory.",
                    f"I store what is written in channels that I can read{f' for {days:g} days' if days else ''}, and "
                    "send my model the thread that I am answering and what it looks up. Deleting a message removes "
                    f"it from my store. Here I read {MEMORY_READ[here.visibility]}.",
                    "Mention me with `!help` for more, or `!profile` to see what I have learnt about you.",
                ]
                commit.post(Post(place, "\n".join(lines)))
