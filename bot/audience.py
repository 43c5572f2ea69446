"""The one rule for what may be used where."""

from storage.memory.entries import Entry, EntryKind, EntryOrigin, MemoryScope
from storage.places import IMPORTED, Channel, Visibility


def may_use(source: Channel | None, here: Channel) -> bool:
    """Whether everyone who can read `here`, its models included, can read `source` now. Unknown (None) is private."""
    if source is None or source.workspace != here.workspace:
        return False
    if source.id == here.id:
        return not here.hides_history
    if source.is_lost or source.hosting > here.hosting:
        return False
    if source.partner:  # their DM, or their export of another assistant
        return source.partner == here.partner
    if source.id in here.also_reads:
        return True
    if here.visibility is Visibility.DIRECT and source.is_public:
        return True
    return source.visibility is Visibility.OPEN and here.visibility is not Visibility.EXTERNAL


def is_shared(channel: Channel) -> bool:
    """Whether what is said in a channel may be used all over its workspace."""
    return may_use(channel, whole_workspace(channel.workspace))


def whole_workspace(workspace: str) -> Channel:
    """The source of what is meant for every member, such as the workspace's MEMORY.md."""
    return Channel(workspace, "", visibility=Visibility.OPEN)


def readable_scopes(here: Channel) -> list[MemoryScope]:
    """The MEMORY.md files that a channel reads, its own last."""
    shared = [MemoryScope(here.workspace, EntryKind.MEMORY)] if may_use(whole_workspace(here.workspace), here) else []
    if here.partner:  # their MEMORY.md from another assistant, if it was imported before this DM was known
        shared.append(MemoryScope(here.workspace, EntryKind.MEMORY, IMPORTED + here.partner))
    return [*shared, MemoryScope(here.workspace, EntryKind.MEMORY, here.id)]


def scopes_in_reach(here: Channel) -> list[MemoryScope]:
    """Those, and in a DM the files of its person's closed channels. These are read there, and never changed."""
    closed = [MemoryScope(here.workspace, EntryKind.MEMORY, channel) for channel in sorted(here.also_reads)]
    return [*closed, *readable_scopes(here)]


def pin_scope(here: Channel) -> MemoryScope:
    """The MEMORY.md that people's pins in a channel go to."""
    is_for_all = is_shared(here) and may_use(whole_workspace(here.workspace), here)
    return MemoryScope(here.workspace, EntryKind.MEMORY, "" if is_for_all else here.id)


def may_use_profile(entry: Entry, source: Channel | None, here: Channel) -> bool:
    """Whether a line of a profile may be used here. Its owner's DM reads them all, unless one is kept local."""
    if entry.workspace == here.workspace and here.partner == entry.owner:
        return source is None or source.hosting <= here.hosting
    return entry.origin != EntryOrigin.INFERRED and may_use(
        source if entry.channel else whole_workspace(entry.workspace), here
    )
