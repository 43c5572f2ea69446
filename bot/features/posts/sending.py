"""The buttons of an offered post: Post, Cancel and Undo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.commands.call import CommandCall
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import action
from bot.errors import UsageError
from bot.events import Deletion
from bot.features.posts.destinations import open_to
from bot.platform import Button, CanDelete, Post, Refused
from bot.prompt.citations import name_of
from bot.runtime.access import Access
from bot.runtime.inbox import Job, queued
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import Send
from bot.runtime.pagination import paginate
from bot.text.strings import plain, shorten
from bot.text.times import DAY
from bot.transcript.messages import TITLE_LENGTH
from storage.conversation.messages import StoredMessage
from storage.offers import Offer, OfferState
from storage.places import Place
from storage.sources import Source, Trace, TraceKind
from storage.store import Store

UNDO_SECONDS = 7 * DAY
ONLY_THE_SENDER = "Only the asker can decide that, with the buttons of the post. Tell them so."
STANDINGS: dict[str, str] = {
    OfferState.WAITING: "That has not been posted.",
    OfferState.SENDING: "That post is on its way.",
    OfferState.POSTED: "That has been posted already.",
    OfferState.CANCELLED: "That post was cancelled.",
    OfferState.VOID: "That post is no longer valid: it was refused, or something that it drew on was deleted.",
    OfferState.UNDONE: "That post was taken back.",
}


@dataclass(frozen=True)
class PostSettled(Job):
    """Tells a sender, where they pressed Post, what became of it."""

    kind = "post settled"
    offer: int
    sent: float
    was_refused: bool = False


@dataclass(frozen=True)
class Sending:
    """Carries out a sender's decisions."""

    access: Access

    @action("post send", is_listed=False, instead=ONLY_THE_SENDER)
    async def send(self, call: CommandCall, number: int) -> Receipt:
        """Send a post that waits for you."""
        job = call.job
        offer = await _own(job.db.read, call, number, OfferState.WAITING)
        channel = await open_to(job, self.access, call.person, offer.place)
        if not channel:
            raise UsageError("Not posted: one of us may no longer post there.")
        if channel.visibility != offer.visibility:
            raise UsageError("Not posted: who can read that channel has changed since I showed you this. Ask again.")
        commit = await call.begin()
        offer = await _locked(commit, call, number, OfferState.WAITING)
        offer.stage = OfferState.SENDING
        offer.until = commit.now + UNDO_SECONDS
        offer.reply_token = call.command.reply_token
        await commit.tx.offers.save(offer)
        settled = PostSettled(call.place, offer.id, commit.now)
        commit.send(
            Send(
                _as_post(offer, commit.now),
                delivered=queued(settled, commit.now),
                refused=queued(replace(settled, was_refused=True), commit.now),
            )
        )
        return NO_REPLY

    @action("post cancel", is_listed=False, instead=ONLY_THE_SENDER)
    async def cancel(self, call: CommandCall, number: int) -> Receipt:
        """Drop a post that waits for you."""
        commit = await call.begin()
        offer = await _locked(commit, call, number, OfferState.WAITING)
        await _settle(commit, offer, OfferState.CANCELLED)
        return Receipt("Cancelled. Nothing was posted.", is_private=offer.is_private)

    @action("post undo", is_listed=False, instead=ONLY_THE_SENDER)
    async def undo(self, call: CommandCall, number: int) -> Receipt:
        """Delete a post that I made for you."""
        platform = call.job.platform
        offer = await _own(call.job.db.read, call, number, OfferState.POSTED)
        if not isinstance(platform, CanDelete):
            raise UsageError("I can't delete posts here.")
        try:
            for message_id in offer.posted:
                await platform.delete(offer.place, message_id)
        except Refused as refusal:
            raise UsageError(f"I couldn't delete that post: {plain(str(refusal))}.") from None
        commit = await call.begin()
        await _settle(commit, offer, OfferState.UNDONE)
        for message_id in offer.posted:
            await commit.enqueue(Deletion(_place_of(offer, message_id), message_id))
        return Receipt("I deleted that post. People may have read it already.", is_private=offer.is_private)


async def report(job: JobContext, settled: PostSettled) -> None:
    """Store a post as its sender's message, and give them the receipt."""
    offer = await job.db.read.offers.get(settled.offer)
    if not offer:  # its sender has been erased
        return await job.finish()
    only_for = offer.person if offer.is_private else ""
    where = plain(name_of(await job.directory.channel(offer.workspace, offer.channel))) or "that channel"
    if settled.was_refused:
        async with job.commit() as commit:
            await _settle(commit, offer, OfferState.VOID)
            text = f"⚠️ Not posted: I may not write in {where}. Add me to it, and ask again."
            commit.post(Post(settled.place, text, only_for=only_for, reply_token=offer.reply_token))
        return None
    messages = await _as_messages(job, offer, settled.sent)
    offer.posted = [message.platform_id for message in messages]
    link = job.platform.link(messages[0].place, offer.posted[0]) if messages else ""
    can_undo = messages and isinstance(job.platform, CanDelete)
    receipt = Post(
        settled.place,
        f"📣 **Posted** in [{where}]({link})." if link else f"📣 **Posted** in {where}.",
        buttons=(Button("Undo", f"post undo {offer.id}"),) if can_undo else (),
        only_for=only_for,
        reply_token=offer.reply_token,
    )
    async with job.commit() as commit:
        await _keep(commit, offer, messages)
        await _settle(commit, offer, OfferState.POSTED)
        commit.post(receipt)
    return None


async def void_offers(commit: Commit, message: StoredMessage) -> None:
    """After a deletion, empty the waiting offers that drew on something which is now gone."""
    if message.text:
        return
    for offer in await commit.tx.offers.waiting(message.workspace):
        sources = await commit.tx.messages.many(offer.drew_on)
        if not all(source.text for source in sources.values()):
            await _settle(commit, offer, OfferState.VOID)


async def _own(store: Store, call: CommandCall, number: int, stage: OfferState) -> Offer:
    """The presser's offer, if it is at that stage."""
    offer = await store.offers.get(number)
    if offer and (offer.workspace, offer.person) != (call.place.workspace, call.person.id):
        raise UsageError("Only the person whose post it is can decide that.")
    if not offer or offer.until < call.job.now():
        raise UsageError("That button has expired. Post waits for a day, and Undo for a week.")
    if offer.stage != stage:
        raise UsageError(STANDINGS[offer.stage])
    return offer


async def _locked(commit: Commit, call: CommandCall, number: int, stage: OfferState) -> Offer:
    """The same, inside the commit. Two presses may come from different places, whose lanes run side by side."""
    await commit.tx.lock("offer", str(number))
    return await _own(commit.tx, call, number, stage)


async def _settle(commit: Commit, offer: Offer, stage: OfferState) -> None:
    await commit.tx.offers.save(replace(offer, stage=stage, text="", reply_token=""))


def _as_post(offer: Offer, time: float) -> Post:
    # Discord names a forum's post by it, or a thread that has yet to be opened, which would outlast an Undo.
    title = "Replies" if offer.thread else shorten(offer.text.partition("\n")[2], TITLE_LENGTH)
    return Post(offer.place, offer.text, offer.key, title=title, time=time, pings=tuple(offer.pings))


def _place_of(offer: Offer, message_id: str) -> Place:
    return replace(offer.place, thread=offer.thread or message_id)


async def _as_messages(job: JobContext, offer: Offer, sent: float) -> list[StoredMessage]:
    """The messages that a post has become. A long one becomes several."""
    sender = await job.directory.person(offer.workspace, offer.person)
    messages = []
    for page in paginate(_as_post(offer, sent), job.platform.fits):
        message_id = await job.platform.find(page)
        if message_id:
            message = StoredMessage(
                *_place_of(offer, message_id).parts,
                platform_id=message_id,
                author=sender.id,
                author_name=sender.name,
                text=page.text,
                time=sent,
            )
            messages.append(message)
    return messages


async def _keep(commit: Commit, offer: Offer, messages: Sequence[StoredMessage]) -> None:
    for message in messages:
        if await commit.tx.messages.add_new(message):
            trace = Trace(TraceKind.POST, message.id)
            await commit.tx.sources.record((Source("message", number), trace) for number in offer.drew_on)
