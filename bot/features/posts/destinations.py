"""Where a post may go: only where its sender could write it themselves."""

import re
from dataclasses import dataclass, replace

from bot.errors import UsageError
from bot.events import Message
from bot.retrieval.query import channels_called
from bot.runtime.access import Access
from bot.runtime.jobs import JobContext
from bot.text.strings import plain, shorten
from storage.places import IMPORTED, Channel, Person, Place

# One answer for what is unknown and what is forbidden, so that it reveals neither.
NO_THREAD = "That is no link to a thread in which we both may post."
_REF = re.compile(r"m([0-9]{1,15})")
_MARKDOWN_LINK = re.compile(r"\[[^]]*\]\((\S+)\)")


@dataclass(frozen=True)
class PostTarget:
    """A channel, or a thread in it."""

    place: Place
    channel: Channel
    answers: Message | None = None  # the message that was linked


async def find_destination(job: JobContext, access: Access, sender: Person, where: str) -> PostTarget:
    """The place that a channel's name, a link or a reference such as `m12` stands for."""
    where = where.strip()
    if "://" in where or _REF.fullmatch(where.strip("[]")):
        return await _thread(job, access, sender, where)
    allowed = []
    for known in channels_called(where, await job.directory.channels(sender.workspace)):
        channel = await open_to(job, access, sender, Place(sender.workspace, known.id))
        if channel:
            allowed.append(channel)
    name = plain(shorten(where, 80))
    if not allowed:
        raise UsageError(f"I know no channel called “{name}” in which we both may post. Am I in it?")
    if len(allowed) > 1:
        raise UsageError(f"Several channels are called “{name}”. Pick one from the list that typing # opens.")
    return PostTarget(Place(sender.workspace, allowed[0].id), allowed[0])


async def open_to(job: JobContext, access: Access, sender: Person, place: Place) -> Channel | None:
    """The place's channel as it is now, if this person may have Baton post there."""
    if place.workspace != sender.workspace or place.channel.startswith(IMPORTED):
        return None
    channel = await job.directory.channel(place.workspace, place.channel, fresh=True)
    if channel.partner or channel.is_lost or await access.refusal(place, sender.id):
        return None
    return channel if await job.directory.can_post(place, sender.id) else None


async def _thread(job: JobContext, access: Access, sender: Person, link: str) -> PostTarget:
    claimed = await _locate(job, link)
    if not claimed:
        raise UsageError(NO_THREAD)
    place, message_id = claimed
    place = replace(place, workspace=place.workspace or sender.workspace)
    message = await job.fetch(place, message_id) if place.workspace == sender.workspace else None
    channel = await open_to(job, access, sender, message.place) if message else None  # a link can claim any channel
    if not message or not channel:
        raise UsageError(NO_THREAD)
    return PostTarget(message.place, channel, message)


async def _locate(job: JobContext, link: str) -> tuple[Place, str] | None:
    ref = _REF.fullmatch(link.strip("[]"))
    if ref:
        stored = await job.db.read.messages.get(int(ref[1]))
        return (stored.place, stored.platform_id) if stored and not stored.channel.startswith(IMPORTED) else None
    labelled = _MARKDOWN_LINK.fullmatch(link)
    return job.platform.locate(labelled[1] if labelled else link.strip("<>"))
