"""The protocol between the core and a chat platform."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from bot.events import Event, File, Message
from storage.places import Channel, Person, Place

MAX_ITEMS = 7  # in one post, each with up to three buttons: with four of the post's own, that fills Discord's 25


class Unavailable(Exception):
    """The platform may accept this later. Unless `retry_after` is set (a rate limit), it may have gone through."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(Exception):
    """Trying again will not help: the place is gone or locked, a permission is missing, or DMs are closed."""


class TooLarge(Refused):
    """A file is over the limit that its download was given."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"the file is larger than {limit:,} bytes")


@dataclass(frozen=True, slots=True)
class Button:
    """Pressing it is the same as the presser giving `command` there, so a button holds no state and no authority."""

    label: str
    command: str  # at most 80 characters
    opens_form: bool = False  # the adapter shows `Intake.form(command)`, and submits the command with its values


@dataclass(frozen=True, slots=True)
class Item:
    """One numbered line of a list, with buttons of its own. Their labels carry the number."""

    text: str
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True, slots=True)
class Post:
    """One message from Baton. Its texts are Markdown, and nothing in them may ping anyone: only `pings` does."""

    place: Place
    text: str
    key: str = ""  # the same on every attempt to deliver this post
    items: tuple[Item, ...] = ()
    buttons: tuple[Button, ...] = ()
    only_for: str = ""  # only this person may see it: an ephemeral message, or else a DM
    reply_token: str = ""  # from the command that this responds to; it may have expired, or been used before
    title: str = ""  # where threads must be created, a post with a title creates it, and one without replies inline
    draft: bool = False  # an answer that is still being written; `edit` follows
    urgent: bool = False  # a draft that is shown even where a busy platform turns others away
    time: float = 0.0  # no attempt to deliver this key was made before then
    pings: tuple[str, ...] = ()  # the ids of people to notify. The adapter mentions them before the text
    feedback: tuple[Button, Button] | None = None  # "good" and "wrong", where the platform has quiet buttons for that

    @property
    def full_text(self) -> str:
        return "\n".join([self.text, *(item.text for item in self.items)])


@dataclass(frozen=True, slots=True)
class Field:
    """One input of a form."""

    label: str
    initial: str = ""


@dataclass(frozen=True, slots=True)
class Form:
    """A dialog whose answers are sent back as a command."""

    title: str  # at most 24 characters
    fields: tuple[Field, ...]  # one to five


class Intake(Protocol):
    """The core, as an adapter sees it."""

    async def accept(self, event: Event) -> None:
        """Store the event. Acknowledge it to the platform only once this has returned. Repeats are harmless."""

    async def may_have_missed(self, workspaces: Sequence[str], briefly: bool = False) -> None:
        """Call this before the first event of every connection that replays nothing. It returns at once.

        With `briefly`, the gap was a routine change of connection, and only the last minutes are read.
        """

    async def form(self, place: Place, user: str, command: str) -> Form | None:
        """The form behind a button, or None if this person has nothing to fill in: then submit the bare command."""

    async def mark(self, name: str) -> str | None:
        """A small value that the adapter has stored, such as the server that a person picked for their DMs."""

    async def set_mark(self, name: str, value: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Stretch:
    """The latest part of a channel or a thread."""

    messages: list[Message]  # oldest first, Baton's own included
    threads: dict[Place, float]  # a channel's, each with the time of its latest reply, as far as the platform tells
    cut_at: float = 0.0  # if the limit was reached, the time of the oldest message that was read
    replies: dict[Place, int] = field(default_factory=dict)  # how many each thread has, where the platform tells


class Backlog(Protocol):
    """A platform's history. It only lists and translates: the core decides what was missed."""

    async def channels(self, workspace: str, known: Sequence[Channel]) -> list[str]:
        """The channels that Baton can read, DMs included. `known` helps where they cannot be listed."""

    async def read(self, place: Place, after: float, limit: int) -> Stretch:
        """The latest `limit` messages since a time: a thread's with its root, or else the channel's own."""

    async def reactors(self, message: Message, emoji: str) -> list[str]:
        """The people who have this reaction on a message."""


@runtime_checkable
class HasHome(Protocol):
    """A platform that gives each person a page of Baton's own. It asks for one with the command `memory home PAGE`."""

    async def show_home(self, post: Post, page: int) -> None:
        """Make the post the page of the person in `only_for`. Its buttons act in the post's channel, their DM."""


@runtime_checkable
class HasStatusLine(Protocol):
    """A platform that can say what Baton is doing while `show_working` runs."""

    def set_status(self, place: Place, doing: str) -> None:
        """Show what Baton is doing.

        `doing` follows Baton's name: "is reading #incidents…". It returns at once, and may be dropped.
        """


@runtime_checkable
class HasLocalTimes(Protocol):
    """A platform that can show a time on each reader's own clock."""

    def local_time(self, time: float) -> str:
        """The markup for a date and time, to put in a post."""


@runtime_checkable
class HasNames(Protocol):
    """A platform whose texts hold channels, roles or groups as bare ids."""

    async def with_names(self, workspace: str, text: str) -> str:
        """The text with their names instead, or a note where a name is private or unknown. It raises nothing."""


@runtime_checkable
class HasMembers(Protocol):
    """A platform that can tell who may read a channel that is not open to every member."""

    async def can_read(self, workspace: str, channel_id: str, user_id: str) -> bool:
        """Whether this person can read it now, whatever was cached. False if either is gone."""


@runtime_checkable
class HasPostingRights(Protocol):
    """A platform on which someone who can read a channel may be unable to post in it."""

    async def can_post(self, workspace: str, channel_id: str, user_id: str, in_thread: bool) -> bool:
        """Whether this person, who can read the channel, can post there now."""


@runtime_checkable
class HasMemberLists(Protocol):
    """A platform whose closed channels list their members, and tell of a change by a `ChannelChange`."""

    async def members_of(self, workspace: str, channel_id: str, background: bool) -> Collection[str]:
        """The ids of a channel's members. With `background`, it leaves room in the rate limits for answers."""


@runtime_checkable
class HasPermissions(Protocol):
    """A platform on which a person's roles decide which closed channels they can read."""

    async def readable_by(self, workspace: str, user_id: str, channels: Sequence[Channel]) -> Collection[str]:
        """The ids of those channels whose history this person can read now."""


@runtime_checkable
class HasServers(Protocol):
    """A platform on which anyone can add Baton to a workspace of their own, and a workspace can be open to all."""

    async def servers(self) -> list[str]:
        """The workspaces that Baton is in. It works before `serve`."""

    async def has_owner_in(self, workspace: str) -> bool:
        """Whether the owner of Baton's application is a member of a workspace."""

    async def is_public(self, workspace: str) -> bool:
        """Whether anyone can find and join a workspace."""

    async def roles(self, workspace: str) -> Mapping[str, str]:
        """The names of a workspace's roles, by id. The role that all members have is called "@everyone"."""


@runtime_checkable
class CanDelete(Protocol):
    """A platform on which Baton can delete its own posts."""

    async def delete(self, place: Place, message_id: str) -> None:
        """Delete one of Baton's messages. If it is gone already, that is no error."""


@runtime_checkable
class HasHistory(Protocol):
    """A platform whose older messages can be read page by page."""

    async def history(self, place: Place, before: float, limit: int) -> list[Message]:
        """The latest `limit` messages before a time, oldest first: a thread's, or else the channel's own."""


@runtime_checkable
class ConfirmsDeletions(Protocol):
    """A platform that can tell a deleted message from one that it merely does not show."""

    async def is_deleted(self, place: Place, message_id: str) -> bool:
        """True only if the message is gone for certain."""


@runtime_checkable
class HasRoster(Protocol):
    """A platform that lists channels and people in bulk, so that no answer waits for a look-up."""

    roster_seconds: float  # between listings, which bounds the harm of a change that came as no event

    def roster(self, workspace: str, known: Collection[str], after_gap: bool) -> AsyncIterator[Sequence[Channel]]:
        """The channels that Baton is in or that are `known`, in batches, each as `channel` would give it now.

        It runs in the background, within the rate limits. The core looks up singly what it leaves out.
        With `after_gap`, events were missed, so nothing that was learnt before may be trusted.
        """

    def people(self, workspace: str) -> Mapping[str, Person]:
        """The people whom a listing or an event has described, and who are still current, by id. It makes no call."""


Named = Literal["workspace", "channel", "person"]


@runtime_checkable
class HasNameSearch(Protocol):
    """A platform that can find the ids behind the names in the settings. It works before `serve`."""

    async def named(self, kind: Named, names: Sequence[str]) -> list[tuple[str, str]]:
        """Ids, each with one of its names. All that have one of these names are among them."""


@dataclass(frozen=True, slots=True)
class CommandSpec:
    """A chat command, as help and menus show it."""

    name: str
    usage: str  # its text argument, empty if it takes none; square brackets mean optional
    summary: str  # at most 100 characters, for Discord


@runtime_checkable
class HasCommandMenu(Protocol):
    """A platform that lists or completes commands by itself."""

    def offer_commands(self, commands: Sequence[CommandSpec]) -> None:
        """Register the commands in the platform's menu. Called once, before `serve`."""


class Platform(Protocol):
    """Methods that reach the platform raise `Unavailable` or `Refused`. The core retries, and caches look-ups."""

    working_emoji: str  # the reaction that `show_working` leaves after a crash, if it uses one
    name: str
    stream_interval: float  # seconds between edits of a draft
    command_prefix: str  # how people type a command in a thread, for help texts
    channel_prefix: str  # and outside one

    @property
    def is_connected(self) -> bool:
        """Whether events can arrive now. A socket that is open but answers no ping does not count."""

    @property
    def backlog(self) -> Backlog | None:
        """The platform's history. None where nothing can be written while Baton is away."""

    async def connect(self) -> None:
        """Log in, so that every other method works. Raises `SetupError` naming the token or switch at fault."""

    async def serve(self, intake: Intake) -> None:
        """Pass events on until cancelled."""

    async def close(self) -> None: ...

    def owns(self, workspace: str) -> bool: ...

    def link(self, place: Place, message_id: str) -> str:
        """A permanent link to a message, or an empty string."""

    def locate(self, url: str) -> tuple[Place, str] | None:
        """The place and id to pass to `message`, if this is a link to a message here. It makes no network call.

        The place is only what the link claims: judge the audience by the place of the message that is fetched.
        Its workspace is empty if the link names none, as with a Discord DM.
        """

    def fits(self, text: str) -> bool:
        """Whether this Markdown, once rendered, fits in one post."""

    async def channel(self, workspace: str, channel_id: str) -> Channel: ...

    async def person(self, workspace: str, user_id: str) -> Person: ...

    async def direct(self, workspace: str, user_id: str) -> Place:
        """The person's DM with Baton."""

    async def message(self, place: Place, message_id: str) -> Message | None:
        """One message of any age, with its true place, or None if it is gone. `place.thread` is only a hint."""

    async def earlier(self, place: Place, limit: int) -> list[Message]:
        """A thread's opener and its latest `limit` replies, oldest first."""

    async def send(self, post: Post) -> str:
        """Deliver a post that fits, and return its message id (empty for an ephemeral one).

        A busy platform may turn a draft away, as if by a rate limit. So may `edit`.
        """

    async def download(self, workspace: str, file: File, limit: int) -> bytes:
        """A file's content. Raises `TooLarge` as soon as it runs past `limit` bytes."""

    async def upload(self, post: Post, name: str, data: bytes, again: bool) -> None:
        """Deliver a file, with the text of a post that fits as its comment. With `only_for`, it goes to their DM.

        With `again`, an earlier attempt may have got there, and is not repeated if so.
        """

    async def find(self, post: Post) -> str | None:
        """The id of a message that an earlier attempt left for this post's key, finished or as a draft."""

    async def edit(self, post: Post, message_id: str) -> None:
        """Make one of Baton's messages show this post."""

    async def open_thread(self, post: Post, again: bool) -> Place:
        """Start a thread in the post's channel with it as opener; where that cannot be, post it in its own place.

        With `again`, an earlier attempt may have got there, and is used if so.
        """

    async def react(self, place: Place, message_id: str, emoji: str, on: bool) -> None:
        """Put Baton's reaction on a message or take it off. Doing so twice is no error."""

    async def show_working(self, place: Place, message_id: str) -> None:
        """Show that Baton is working on this message, until cancelled."""
