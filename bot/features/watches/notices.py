"""What a watch's owner is told: its matches, that it is behind, or that it has ended."""

from dataclasses import dataclass

from bot.platform import Button, Platform, Post
from bot.runtime.inbox import Job, queued
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import Send, new_key
from bot.text.excerpts import excerpt
from bot.text.strings import plain, shorten
from storage.conversation.messages import StoredMessage
from storage.places import Channel, Place
from storage.watches import Watch

SHOWN = 3


@dataclass(frozen=True)
class NoticeRefused(Job):
    """Ends a watch whose owner takes no direct messages."""

    kind = "watch refused"
    watch: int
    key: str  # of the notice

    @property
    def lane_key(self) -> str:
        return f"watch {self.watch}"


@dataclass(frozen=True)
class WatchWithdrawn(Job):
    """Tells a person that their watch went with the message whose words it held."""

    kind = "watch withdrawn"
    watch: int
    person: str


async def on_withdrawal(job: JobContext, withdrawn: WatchWithdrawn) -> None:
    direct = await job.direct_place(withdrawn.place.workspace, withdrawn.person)
    text = f"👀 Watch #{withdrawn.watch} has stopped: it repeated a message that is now deleted."
    await job.finish(Post(direct, text) if direct else None)


def described(watch: Watch) -> str:
    return f"“{plain(watch.text)}”" if watch.is_literal else plain(watch.text)


async def on_refusal(job: JobContext, refused: NoticeRefused) -> None:
    async with job.commit() as commit:
        watch = await commit.tx.watches.get(refused.watch)
        if watch:
            await end_unheard(commit, watch)


def tell(
    commit: Commit, platform: Platform, watch: Watch, channel: Channel, matches: list[StoredMessage], *, direct: Place
) -> None:
    key = new_key()
    refused = queued(NoticeRefused(Place(watch.workspace, watch.channel), watch.id, key), commit.now)
    buttons = (Button("Stop watching", f"watch cancel {watch.id}"),)
    commit.send(Send(Post(direct, _notice(platform, watch, channel, matches), key, buttons=buttons), refused=refused))


def say_it_is_behind(commit: Commit, watch: Watch, direct: Place) -> None:
    text = f"👀 Watch #{watch.id} is behind: my model does not answer, or a budget is used up. I keep trying."
    commit.post(Post(direct, text))


def say_it_passed_over(commit: Commit, watch: Watch, direct: Place) -> None:
    text = f"👀 Watch #{watch.id} was days behind, so I passed over the oldest messages without judging them."
    commit.post(Post(direct, text))


async def end_unreadable(commit: Commit, watch: Watch, direct: Place | None) -> None:
    if direct:
        commit.post(Post(direct, f"👀 Watch #{watch.id} has stopped: I can no longer show you its channel."))
    await commit.tx.watches.remove(watch.id)


async def end_unheard(commit: Commit, watch: Watch) -> None:
    text = f"👀 Your watch #{watch.id} has stopped, since I cannot send you a DM. Allow that, and set it again."
    commit.post(Post(Place(watch.workspace, watch.channel), text, pings=(watch.person,)))
    await commit.tx.watches.remove(watch.id)


def _notice(platform: Platform, watch: Watch, channel: Channel, messages: list[StoredMessage]) -> str:
    lines = [f"👀 **Watch #{watch.id}** in #{plain(channel.name)}: {described(watch)}"]
    for message in messages[:SHOWN]:
        link = platform.link(message.place, message.platform_id)
        words = plain(excerpt(message.text, watch.text, 200))
        lines.append(
            f"- **{plain(shorten(message.author_name, 40))}:** {words}" + (f" ([open]({link}))" if link else "")
        )
    if len(messages) > SHOWN:
        link = platform.link(messages[-1].place, messages[-1].platform_id)
        lines.append(f"And {len(messages) - SHOWN:,} more" + (f", up to [this one]({link})." if link else "."))
    return "\n".join(lines)
