"""Shows a person the exact post and where it would go. The model, a command, Share and other programs all end here."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from bot.audience import may_use
from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, HelpGroup, action
from bot.errors import UsageError
from bot.features.posts.destinations import PostTarget, find_destination
from bot.platform import Button, Field, Form, Post
from bot.prompt.citations import name_of
from bot.runtime.access import Access
from bot.runtime.directory import MENTION
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import new_key
from bot.text.strings import plain
from bot.text.times import DAY
from bot.tools.named_people import named_among, own_messages
from bot.tools.outcomes import note_outcome
from bot.tools.repeats import note_done, was_done
from bot.tools.tool import Brief, Proposal, Tool, ToolContext, strings
from bot.transcript.repeats import RepeatFinder
from storage.conversation.messages import CITATION, AuthorKind, StoredMessage
from storage.conversation.turns import CallOutcome
from storage.credentials import masked
from storage.offers import Offer
from storage.places import Channel, Person, Place, Visibility

MAX_LENGTH = 12_000
MAX_PINGS = 10
MAX_WAITING = 20  # for one person
WAITS_SECONDS = DAY
SHOWN = "Not posted yet: the asker has been shown it, with Post and Cancel buttons. Do not repeat it."
USE_THE_TOOL = "Use the post tool instead."
READERS = {
    Visibility.OPEN: "Every member can read it there.",
    Visibility.PRIVATE: "Only that channel's members can read it there.",
    Visibility.EXTERNAL: "⚠️ **Guests or people from outside may read it there.**",
}
_AT_NAME = re.compile(r"(?<![\w/])@(\w[\w.-]{0,40}(?<![.-]))")

Where = Annotated[str, Typed("CHANNEL or LINK", pattern=r"(<[^<>]+>|\S+)", keeps_mentions=True)]
Text = Annotated[str, Typed(keeps_mentions=True)]


@dataclass(frozen=True, kw_only=True)
class _Draft:
    """An offer that is not stored yet, with what its sender is asked."""

    offer: Offer
    sender: Person
    question: str


@dataclass(frozen=True)
class Offering:
    """Makes offers. Nothing here posts in the channel: only the sender's press does."""

    access: Access

    def tool(self) -> Tool:
        return Tool(
            "post",
            "Post for the asker in a channel or a linked thread. @name pings.",
            strings("channel", "text", channel="", text="", link=""),
            self._offer_for_model,
            reads_outside=False,
            brief=Brief("Post in another channel for the asker.", ("channel", "text")),
            propose=_only_shows,
        )

    @action("post", group=HelpGroup.LATER, is_private=True, instead=USE_THE_TOOL)
    async def post(self, call: CommandCall, where: Where, text: Text) -> Receipt:
        """Have me post in a channel or a linked thread, as from you."""
        job = call.job
        destination = await find_destination(job, self.access, call.person, where)
        mentioned = list(dict.fromkeys(MENTION.findall(text)))[:MAX_PINGS]
        named = [await job.directory.person(call.place.workspace, user) for user in mentioned]
        draft = await _draft(job, call.person, call.channel, destination, text, named=named)
        return await _store(await call.begin(), draft)

    async def _ask_where(self, place: Place, user: str, text: str) -> Form:
        return Form("Share this answer", (Field("A channel, or a link to a thread"),))

    @action("share", group=HelpGroup.LATER, is_private=True, form=_ask_where, instead=USE_THE_TOOL)
    async def share(self, call: CommandCall, answer: int = 0, where: Where = "") -> Receipt:
        """Post my latest answer from this DM in a channel or a linked thread."""
        posts = await _answer_to_share(call, answer)
        if not where:
            raise UsageError(f"Say where, as in {call.spelled(f'share {posts[0].from_turn} #general')}.")
        destination = await find_destination(call.job, self.access, call.person, where)
        text = "\n\n".join(post.text for post in posts)
        draft = await _draft(call.job, call.person, call.channel, destination, text, drew_on=posts)
        return await _store(await call.begin(), draft)

    async def offer_for_program(self, ctx: ToolContext, where: str, text: str) -> None:
        """Offer another program's post, in its owner's DM. A program names nobody, so it pings nobody."""
        destination = await find_destination(ctx.job, self.access, ctx.asker, where)
        draft = await _draft(ctx.job, ctx.asker, ctx.channel, destination, text)
        async with ctx.job.commit(last=False) as commit:
            shown = await _store(commit, draft)
            text = f"🔌 **A program that is connected as you offers a post.** {shown.text}"
            commit.post(Post(ctx.thread.place, text, buttons=shown.buttons))

    async def _offer_for_model(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        where = arguments.get("link", "").strip() or arguments["channel"]
        text = CITATION.sub("", arguments["text"])
        destination = await find_destination(ctx.job, self.access, ctx.asker, where)
        change = f"post {destination.place} {text}"
        if not await was_done(ctx, change):
            await self._show(ctx, destination, text, change)
        note_outcome(ctx, CallOutcome.WAITING)
        return SHOWN

    async def _show(self, ctx: ToolContext, destination: PostTarget, text: str, change: str) -> None:
        named = await _named_by_asker(ctx, destination, text)
        drew_on = await _drawn_on(ctx, text)
        draft = await _draft(ctx.job, ctx.asker, ctx.channel, destination, text, named=named, drew_on=drew_on)
        async with ctx.job.commit(last=False) as commit:
            await note_done(commit, ctx, change)
            shown = await _store(commit, draft)
            if draft.offer.is_private:
                commit.post(Post(ctx.thread.place, shown.text, buttons=shown.buttons, only_for=ctx.asker.id))
            else:
                commit.post(Post(ctx.thread.place, shown.text, buttons=shown.buttons, title=ctx.thread.title))


async def _only_shows(ctx: ToolContext, arguments: dict[str, Any]) -> Proposal:
    """An offer is itself the request for consent, so it needs none."""
    return Proposal(effect=Effect.SHOWS, question="", shown="", arguments=arguments)


async def _answer_to_share(call: CommandCall, turn_id: int) -> list[StoredMessage]:
    """The posts of one answer in the person's own DM. With no number, of the latest."""
    if call.channel.partner != call.person.id:
        raise UsageError("That works in your DM with me. Here, share a link to my answer instead.")
    store = call.job.db.read
    turn = await store.turns.get(turn_id)
    thread = await store.threads.get(turn.thread_id) if turn else await store.threads.at(call.place)
    posts = []
    if thread and (thread.workspace, thread.channel) == (call.place.workspace, call.place.channel):
        wanted = turn_id or max(thread.context.turns, default=0)
        since = turn.time - DAY if turn else 0
        if wanted:
            posts = [post for post in await store.history.by_baton(thread.place, since) if post.from_turn == wanted]
    if not posts or any(post.withheld or not post.text for post in posts):
        raise UsageError("I don't have that answer here. What it drew on may have been deleted.")
    return sorted(posts, key=lambda post: post.id)


async def _named_by_asker(ctx: ToolContext, destination: PostTarget, text: str) -> list[Person]:
    """Those whom the post mentions or answers, as far as the asker named them too."""
    wanted = [*MENTION.findall(text), *_AT_NAME.findall(text)]
    if destination.answers and not destination.answers.from_bot:
        wanted.insert(0, destination.answers.author)
    own = await own_messages(ctx)
    named = []
    for given in list(dict.fromkeys(wanted))[:MAX_PINGS]:
        with suppress(UsageError):
            named.append(await named_among(ctx.job, own, given))
    return named


async def _drawn_on(ctx: ToolContext, text: str) -> list[StoredMessage]:
    """The request, and those of the messages that the model was shown whose words the post repeats."""
    turn = ctx.turn
    shown = await ctx.job.db.read.messages.many({*turn.messages, *turn.sources.messages, *turn.notes.recalled})
    return [
        message
        for message in shown.values()
        if message.text
        and (
            (message.id in turn.asked and message.author_kind == AuthorKind.PERSON)
            or RepeatFinder(message.text[:MAX_LENGTH]).is_in(text)
        )
    ]


async def _draft(
    job: JobContext,
    sender: Person,
    here: Channel,
    destination: PostTarget,
    text: str,
    *,
    named: Collection[Person] = (),
    drew_on: Collection[StoredMessage] = (),
) -> _Draft:
    text = text.replace("\0", "").strip()
    if not 0 < len(text) <= MAX_LENGTH:
        raise UsageError(f"Give the post's text, in at most {MAX_LENGTH:,} characters.")
    text = masked(await job.directory.with_names(sender.workspace, text))
    channel = destination.channel
    pinged = {person.id: person for person in named if person.id != sender.id and await _can_read(job, channel, person)}
    offer = Offer(
        *destination.place.parts,
        person=sender.id,
        key=new_key(),
        text=f"**{plain(sender.name)}**, by way of Baton:\n\n{text}",
        visibility=channel.visibility,
        is_private=not here.partner and not may_use(channel, here),
        until=job.now() + WAITS_SECONDS,
        pings=list(pinged),
        drew_on=[message.id for message in drew_on],
    )
    where = plain(name_of(channel)) or "that channel"
    if destination.answers:
        link = job.platform.link(destination.place, destination.answers.id)
        where = f"[this thread]({link}) of {where}"
    names = ", ".join(plain(person.name) for person in pinged.values())
    readers = READERS[channel.visibility]
    if here.hosting > channel.hosting:
        readers += " ⚠️ **A hosted model may be given it there.**"
    question = f"Shall I post this in {where}? {readers} It pings {names or 'nobody'}."
    return _Draft(offer=offer, sender=sender, question=question)


async def _can_read(job: JobContext, channel: Channel, person: Person) -> bool:
    """Whether a ping would reach someone who is there. On Discord, it would add anyone else to a private thread."""
    if channel.visibility is Visibility.OPEN:
        return person.is_full_member
    return await job.directory.can_read(channel.workspace, channel.id, person.id)


async def _store(commit: Commit, draft: _Draft) -> Receipt:
    """Store an offer, and return what its sender is shown."""
    if await commit.tx.offers.count_waiting_for(draft.sender, commit.now) >= MAX_WAITING:
        raise UsageError(f"{MAX_WAITING} posts wait for a decision already. Post or cancel some of those first.")
    offer = await commit.tx.offers.add(draft.offer)
    buttons = Button("Post", f"post send {offer.id}"), Button("Cancel", f"post cancel {offer.id}")
    return Receipt(f"{draft.question}\n\n{offer.text}", buttons=buttons)
