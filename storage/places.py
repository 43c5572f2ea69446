"""Where things are said, and by whom."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

IMPORTED = "import-"  # starts the id of a channel that stands for an imported file, and is on no platform


@dataclass(frozen=True, slots=True)
class Place:
    """One thread. Ids are the platform's own.

    `thread` is the root message's id, so a top-level message in a channel is in the thread that it would open.
    It is empty for a DM's rolling thread, and for the channel itself.
    """

    workspace: str
    channel: str
    thread: str = ""

    @property
    def parts(self) -> tuple[str, str, str]:
        return self.workspace, self.channel, self.thread


class Visibility(StrEnum):
    """Who can read a channel."""

    OPEN = "open"  # every full member of the workspace can read it, and nobody else is in it
    PRIVATE = "private"  # private channels and threads, group DMs, and whatever is unknown
    DIRECT = "direct"  # one full member and Baton
    EXTERNAL = "external"  # a guest, or someone from another workspace or organisation, is present


class Hosting(IntEnum):
    """Where a channel's models run, beside the installation's usual ones. Words never move to a lower value."""

    SENT_OUT = -1  # hosted, where the usual models are local
    USUAL = 0
    KEPT_LOCAL = 1  # local, where the usual models are hosted


@dataclass(frozen=True, slots=True)
class Channel:
    """A channel or a DM, and who can read it."""

    workspace: str
    id: str
    name: str = ""
    visibility: Visibility = Visibility.PRIVATE
    partner: str = ""  # in a one-to-one DM, the person's id
    topic: str = ""
    # The platform tells these.
    is_public: bool = False  # every full member can read it, also if outsiders keep it from being open
    hides_history: bool = False  # some who are in it may not read its earlier messages
    is_heard: bool = True  # its events reach Baton
    parent: str = ""  # the channel that a private thread lies in
    is_group_dm: bool = False
    # The directory works these out.
    was_heard: bool = False  # its events have reached Baton at some time, so it is not only an import
    hosting: Hosting = Hosting.USUAL
    also_reads: frozenset[str] = frozenset()  # in a one-to-one DM, the closed channels that its person can read now
    gets_local_words: bool = False  # a hosted DM, whose notices may quote a place that has a local model

    @property
    def is_for_all(self) -> bool:
        """Whether every full member can read it. Otherwise it is *closed*."""
        return self.is_public or self.visibility is Visibility.OPEN

    @property
    def is_lost(self) -> bool:
        """Whether Baton was removed from it, and so would hear of no deletion there."""
        return self.was_heard and not self.is_heard


@dataclass(frozen=True, slots=True)
class Person:
    """A member or a guest of a workspace."""

    workspace: str
    id: str
    name: str
    timezone: str = ""  # an IANA name, where the platform tells
    is_admin: bool = False
    is_outsider: bool = False
    roles: tuple[str, ...] = ()  # the ids and names of their Discord roles or Slack user groups
    is_visitor: bool = False  # a colleague from another workspace of the organisation, who may ask
    has_left: bool = False  # their account was deactivated

    @property
    def is_full_member(self) -> bool:
        """Whether they can read the workspace's open channels."""
        return not (self.is_outsider or self.is_visitor or self.has_left)


@dataclass(slots=True)
class Placed:
    """A record that belongs to a place."""

    workspace: str
    channel: str
    thread: str

    @property
    def place(self) -> Place:
        return Place(self.workspace, self.channel, self.thread)
