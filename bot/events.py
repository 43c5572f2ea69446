"""What happens on a platform, as adapters hand it to the core. Events are stored as JSON until they are handled."""

from dataclasses import dataclass, replace
from typing import Literal

from storage.credentials import credential_in, masked
from storage.places import Place


@dataclass(frozen=True, slots=True)
class File:
    """An attachment, which `Platform.download` reads. Its name, type and size are only what the sender claims."""

    id: str
    name: str
    media_type: str  # such as "text/plain", or empty if unknown
    size: int  # in bytes, or 0 if unknown
    url: str


@dataclass(frozen=True, slots=True)
class Message:
    """Something that a person or another bot wrote.

    `text` is Markdown with everything readable in it: blocks, embeds, forwarded messages and the names of files.
    Baton's own mention is taken out. Other people's stay as `<@id>`, which the core turns into names.
    """

    place: Place
    id: str
    author: str
    text: str
    time: float
    author_name: str = ""  # for authors that `Platform.person` cannot look up, such as webhooks
    from_bot: bool = False
    from_baton: bool = False  # only on fetched messages: adapters do not pass on Baton's own posts as events
    to_baton: bool = False  # a mention, a reply to Baton's post, or a one-to-one DM
    to_others: bool = False  # a reply to someone else's message, or a mention of a group or role
    reactions: tuple[str, ...] = ()  # only on fetched messages: the emoji that people have on it now
    relayed: bool = False  # Baton puts it on the author's behalf, as with a scheduled task
    files: tuple[File, ...] = ()  # those of forwarded messages too
    kind: Literal["message"] = "message"
    continues: int = 0  # set by the core alone: the handoff that a new thread goes on from
    reply_to: str = ""  # the id of the message that this one was written as a reply to
    schedule: int = 0  # set by the core alone: the scheduled task that this is a run of
    edited: float = 0.0  # when its text last changed, if it has
    credential: str = ""  # set by the core alone: what it masked in the text, such as "a password"


@dataclass(frozen=True, slots=True)
class Edit:
    """A message's text changed. A link preview is no edit."""

    place: Place
    id: str
    text: str
    time: float
    kind: Literal["edit"] = "edit"
    mentioning: Message | None = None  # the whole message, if it now mentions Baton. The core answers that once
    credential: str = ""  # set by the core alone


@dataclass(frozen=True, slots=True)
class Deletion:
    """Someone deleted a message."""

    place: Place
    id: str
    kind: Literal["deletion"] = "deletion"


@dataclass(frozen=True, slots=True)
class ThreadDeletion:
    """Every reply in a thread is gone at once. If its opener is too, that comes as a `Deletion`."""

    place: Place
    id: str
    kind: Literal["thread deletion"] = "thread deletion"


@dataclass(frozen=True, slots=True)
class ChannelDeletion:
    """A channel is gone, with all its messages."""

    place: Place
    id: str
    kind: Literal["channel deletion"] = "channel deletion"


@dataclass(frozen=True, slots=True)
class Reaction:
    """`place.thread` may be empty where the platform does not tell; the core fetches the message."""

    place: Place
    id: str  # the same when the platform delivers this event again, and otherwise unique
    message: str
    user: str
    emoji: str  # a short name with no colons or skin tone, such as "pushpin"
    added: bool
    kind: Literal["reaction"] = "reaction"


@dataclass(frozen=True, slots=True)
class Command:
    """A slash command, a pressed button, a submitted form or a message shortcut."""

    place: Place
    id: str  # the same when the platform delivers this event again, and otherwise unique
    user: str
    line: str  # such as "profile add prefers tabs", with no prefix
    values: tuple[str, ...] = ()  # a form's fields, in order
    message: str = ""  # the message that a shortcut was used on: "Remember this" is `remember` with this set
    reply_token: str = ""  # whatever the adapter needs to respond; it comes back in `Post.reply_token`
    unasked: bool = False  # the person only looked, as at Slack's Home tab, so a refusal is not worth a post
    kind: Literal["command"] = "command"


@dataclass(frozen=True, slots=True)
class ChannelChange:
    """A channel's name, privacy or membership may have changed, so the core looks it up again."""

    place: Place
    id: str
    joined: bool = False  # Baton has just been added
    kind: Literal["channel"] = "channel"
    former_id: str = ""  # the channel has a new id, and what was kept under this one belongs to it


Event = Message | Edit | Deletion | ThreadDeletion | ChannelDeletion | Reaction | Command | ChannelChange


def with_credentials_masked(event: Event) -> Event:
    """The event as it may be stored."""
    if isinstance(event, Command):
        return replace(event, line=masked(event.line), values=tuple(map(masked, event.values)))
    if not isinstance(event, Message | Edit) or masked(event.text) == event.text:
        return event
    event = replace(event, text=masked(event.text), credential=credential_in(event.text))
    if isinstance(event, Edit) and event.mentioning:
        return replace(event, mentioning=replace(event.mentioning, text=masked(event.mentioning.text)))
    return event
