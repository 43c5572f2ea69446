"""Notes between colleagues, by DM: the `notify` tool and the `note` command.

A note is stored in its recipient's DM, so that they can answer it there. One that goes from a local model's place to a
hosted model's DM is only posted.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from bot.audience import is_shared
from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, HelpGroup, action
from bot.core import Core
from bot.errors import UsageError
from bot.platform import Post
from bot.runtime.directory import MENTION
from bot.runtime.inbox import Job, queued
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import Send, new_key
from bot.text.strings import plain
from bot.text.times import DAY
from bot.text.words import holds_phrase
from bot.tools.named_people import is_called, named_among, own_messages
from bot.tools.note_limits import count_note
from bot.tools.receipts import post_receipt
from bot.tools.repeats import note_done, was_done
from bot.tools.tool import Brief, Proposal, Tool, ToolContext, strings
from storage.conversation.messages import CITATION, AuthorKind, StoredMessage
from storage.conversation.turns import Turn
from storage.index.scope import Period
from storage.places import Channel, Person, Place, Visibility
from storage.sources import Source, Trace, TraceKind

MAX_LENGTH = 1_500
ANSWERABLE_SECONDS = 14 * DAY
ANSWERABLE_MESSAGES = 100  # how far up the DM a note may stand
HOW_TO_ANSWER = "_To answer, write here what I should tell them._"

Colleague = Annotated[str, Typed("@PERSON", pattern=r"(<@!?\w+>|@\S+)", keeps_mentions=True)]


async def register(core: Core) -> None:
    core.tools.add(
        Tool(
            "notify",
            "Send a colleague a note now, in the asker's words.",
            strings("person", "text", person="", text=""),
            _notify,
            status="is sending a note…",
            reads_outside=False,
            brief=Brief("Send a colleague a note now.", ("person", "text")),
            propose=_propose,
        )
    )
    core.commands.add(note)
    core.handlers.on(NoteDelivered, _learn_its_id)
    core.handlers.on(NoteRefused, _report_refusal)
    core.hooks.on_new_turn.append(_show_note_above)


@dataclass(frozen=True)
class NoteDelivered(Job):
    """Gives a stored note the id that the platform gave its post."""

    kind = "note delivered"
    message: int


@dataclass(frozen=True)
class NoteRefused(Job):
    """Tells a note's sender that the platform did not take it."""

    kind = "note refused"
    key: str  # of the note's post
    person: str  # whom it was for
    message: int = 0  # the stored note, if it was stored
    only_for: str = ""


@dataclass(frozen=True)
class _Destination:
    """The DM that a note goes to."""

    place: Place
    may_store: bool  # False if its model must not get the note


@action("note", aliases=("tell",), group=HelpGroup.LATER, is_private=True, instead="Use the notify tool instead.")
async def note(call: CommandCall, person: Colleague, text: str) -> Receipt:
    """Send a colleague a note from you, in their DM."""
    job = call.job
    recipient = await _mentioned(call, person)
    text = _checked(text)
    direct = await _destination(job, call.channel, call.person, recipient)
    commit = await call.begin()
    await _send(commit, call.place, direct, sender=call.person, recipient=recipient, text=text, is_private=True)
    return Receipt(_receipt(recipient, text))


async def _mentioned(call: CommandCall, typed: str) -> Person:
    """The person behind a mention. Discord's slash commands may carry a bare name."""
    directory = call.job.directory
    workspace = call.place.workspace
    ids = MENTION.findall(typed) or [
        person.id for person in await directory.people(workspace) if is_called(person, typed)
    ]
    if len(ids) != 1:
        raise UsageError(f"Mention one person, as in {call.spelled('note @bob the build is green')}.")
    return await directory.person(workspace, ids[0])


async def _propose(ctx: ToolContext, arguments: dict[str, Any]) -> Proposal:
    text = _checked(CITATION.sub("", arguments["text"]))
    own = await own_messages(ctx)
    person = await _recipient(ctx, arguments["person"], own)
    _refuse_outsiders(ctx.asker, person)
    # The model may have taken any word of its own from what only this place can read.
    is_dictated = any(holds_phrase(message.text, text.rstrip(".!")) for message in own)
    return Proposal(
        effect=Effect.CHANGES,
        question=f"shall I send this to {plain(person.name)}?",
        shown=f"> {plain(text)}",
        arguments={"person": person.id, "text": text},
        widens_audience=not (is_dictated or await _may_leave(ctx)),
    )


async def _notify(ctx: ToolContext, arguments: dict[str, Any]) -> str:
    job = ctx.job
    thread = ctx.thread
    text = arguments["text"]
    person = await job.directory.person(thread.workspace, arguments["person"])
    sent = f"Sent to {person.name}. The asker has a receipt."
    change = f"notify {person.id} {text}"
    if await was_done(ctx, change):
        return sent
    direct = await _destination(job, ctx.channel, ctx.asker, person)
    asked = await job.db.read.messages.get(ctx.turn.asked[-1])
    link = ""
    if asked and ctx.channel.visibility is Visibility.OPEN:
        link = job.platform.link(thread.place, asked.platform_id)
    async with job.commit(last=False) as commit:
        await note_done(commit, ctx, change)
        stored = await _send(commit, thread.place, direct, sender=ctx.asker, recipient=person, text=text, link=link)
        if stored:
            drew_on = {*ctx.turn.asked, *ctx.turn.sources.messages}
            trace = Trace(TraceKind.POST, stored.id)
            await commit.tx.sources.record((Source("message", number), trace) for number in drew_on)
        await post_receipt(commit, ctx, Post(thread.place, _receipt(person, text)))
    return sent


async def _recipient(ctx: ToolContext, given: str, own: list[StoredMessage]) -> Person:
    """The asker, someone whom they named, or someone whose note they are answering."""
    if given.strip("<@!> ").casefold() in ("me", ctx.asker.id.casefold(), ctx.asker.name.casefold()):
        return ctx.asker
    try:
        return await named_among(ctx.job, own, given)
    except UsageError:
        senders = [sender for sender in await _senders_of_notes(ctx) if is_called(sender, given)]
        if len(senders) != 1:
            raise
        return senders[0]


async def _senders_of_notes(ctx: ToolContext) -> list[Person]:
    """Those whose notes lately came to this DM."""
    if ctx.channel.partner != ctx.asker.id:
        return []
    workspace = ctx.channel.workspace
    lately = Period(ctx.job.now() - ANSWERABLE_SECONDS)
    messages = await ctx.job.db.read.history.latest(Place(workspace, ctx.channel.id), lately, ANSWERABLE_MESSAGES)
    ids = {message.author for message in messages if message.author_kind == AuthorKind.RELAYED}
    return [await ctx.job.directory.person(workspace, sender) for sender in ids]


async def _may_leave(ctx: ToolContext) -> bool:
    """Whether every member could have read all that the turn has."""
    workspace = ctx.channel.workspace
    for channel in {ctx.channel.id, *ctx.turn.sources.channels} - {""}:
        if not is_shared(await ctx.job.directory.channel(workspace, channel)):
            return False
    return True


def _checked(text: str) -> str:
    text = " ".join(text.replace("\0", "").split())
    if not 0 < len(text) <= MAX_LENGTH:
        raise UsageError(f"Not sent. Give the note's text, in at most {MAX_LENGTH} characters.")
    return text


def _refuse_outsiders(*people: Person) -> None:
    if not all(person.is_full_member for person in people):
        raise UsageError("Not sent: notes pass only between full members of this workspace.")


async def _destination(job: JobContext, here: Channel, sender: Person, recipient: Person) -> _Destination:
    _refuse_outsiders(sender, recipient)
    direct = await job.direct_place(recipient.workspace, recipient.id)
    if not direct:
        raise UsageError(f"Not sent: {plain(recipient.name)} takes no direct messages from me.")
    # The look-up also makes it known as their DM, as erasure needs.
    channel = await job.directory.channel(direct.workspace, direct.channel)
    return _Destination(direct, may_store=here.hosting <= channel.hosting)


def _receipt(recipient: Person, text: str) -> str:
    return f"📨 **To {plain(recipient.name)}:** {plain(text)}"


async def _send(
    commit: Commit,
    origin: Place,
    direct: _Destination,
    *,
    sender: Person,
    recipient: Person,
    text: str,
    link: str = "",
    is_private: bool = False,
) -> StoredMessage | None:
    """Post a note in a DM, and store it there if it may be."""
    limit = await count_note(commit, sender, recipient.id)
    if limit:
        raise UsageError(f"Not sent: {limit}.")
    where = f" ([where]({link}))" if link else ""
    shown = f"📨 **{plain(sender.name)}** asked me to tell you{where}:\n> {plain(text)}"
    key = new_key()
    refused = NoteRefused(origin, key, recipient.id, only_for=sender.id if is_private else "")
    if not direct.may_store:
        commit.send(Send(Post(direct.place, shown, key), refused=queued(refused, commit.now)))
        return None

    if recipient.id != sender.id:
        shown += f"\n\n{HOW_TO_ANSWER}"
    stored = StoredMessage(
        *direct.place.parts,
        platform_id=key,  # until it has been posted
        author=sender.id,
        author_name=sender.name,
        text=shown,
        time=commit.now,
        author_kind=AuthorKind.RELAYED,
    )
    await commit.tx.messages.add(stored)
    commit.send(
        Send(
            Post(direct.place, shown, key),
            delivered=queued(NoteDelivered(direct.place, stored.id), commit.now),
            refused=queued(replace(refused, message=stored.id), commit.now),
        )
    )
    return stored


async def _learn_its_id(job: JobContext, delivered: NoteDelivered) -> None:
    stored = await job.db.read.messages.get(delivered.message)
    posted = None
    if stored and stored.text:
        posted = await job.platform.find(Post(stored.place, stored.text, stored.platform_id, time=stored.time))
    async with job.commit() as commit:
        stored = await commit.tx.messages.get(delivered.message)
        if stored and posted and not await commit.tx.messages.find(stored.place, posted):
            await commit.tx.messages.save(replace(stored, platform_id=posted))


async def _report_refusal(job: JobContext, refused: NoteRefused) -> None:
    person = await job.directory.person(refused.place.workspace, refused.person)
    text = f"⚠️ That note did not reach {plain(person.name)}, who takes no direct messages from me."
    async with job.commit() as commit:
        await commit.tx.messages.remove(refused.message)
        commit.post(Post(refused.place, text, only_for=refused.only_for))


async def _show_note_above(commit: Commit, turn: Turn) -> None:
    """Show the model the note that a new thread in a DM hangs from. The note itself is stored outside that thread."""
    thread = await commit.tx.threads.get(turn.thread_id)
    if not thread or not thread.thread or thread.context.turns or turn.notes.replies_to:
        return
    root = await commit.tx.messages.find(thread.place, thread.thread)
    if root and not root.thread and root.author_kind == AuthorKind.RELAYED:
        turn.notes.replies_to.append(root.id)
