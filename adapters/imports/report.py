"""What an import took, what it skipped and why."""

from collections import Counter
from dataclasses import dataclass, field

from storage.places import Channel, Visibility

MAX_NAMED = 50
ALREADY = "already stored"
MISSHAPEN_RECORD = "not in the export's format"
_LISTED = {"person", "open channel", "private channel"}


@dataclass
class ImportReport:
    """Counts what an import took and skipped."""

    taken: Counter[str] = field(default_factory=Counter)  # by kind of thing, in the singular
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)  # by kind and reason
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    fault_count: int = 0
    unknown: list[str] = field(default_factory=list)  # files of no known kind

    @property
    def read_anything(self) -> bool:
        return bool(self._kinds_read())

    @property
    def messages_held(self) -> int:
        """How many of the messages read so far are in Baton, whichever import stored them."""
        return self.taken["message"] + self.skipped["message", ALREADY]

    @property
    def lost_all_messages(self) -> bool:
        """Whether faults left only the lists of people and channels, which are of no use alone."""
        return bool(self.fault_count) and self._kinds_read() <= _LISTED

    def _kinds_read(self) -> set[str]:
        understood = {kind for kind, why in +self.skipped if kind != "file" and why != MISSHAPEN_RECORD}
        return understood | set(+self.taken)

    def skip(self, kind: str, reason: str, count: int = 1) -> None:
        self.skipped[kind, reason] += count

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def broken(self, path: str, reason: str) -> None:
        self.fault_count += 1
        if len(self.faults) < MAX_NAMED:
            self.faults.append(f"{path}: {reason}")

    def misshapen(self, kind: str, path: str, where: str) -> None:
        self.skip(kind, MISSHAPEN_RECORD)
        self.broken(path, f"{where}: {MISSHAPEN_RECORD}")

    def lines(self, verb: str = "Imported") -> list[str]:
        taken = ", ".join(_counted(count, kind) for kind, count in (+self.taken).items())
        skipped = [f"  {_counted(count, kind)}: {why}" for (kind, why), count in (+self.skipped).most_common()]
        if self.unknown:
            examples = ", ".join(self.unknown[:3]) + (", …" if self.unknown[3:] else "")
            skipped.append(f"  {_counted(len(self.unknown), 'file')}: of no kind that Baton imports ({examples})")
        faults = [f"  {fault}" for fault in self.faults]
        more = self.fault_count - len(faults)
        if more:
            faults.append(f"  and {more:,} more")
        return [
            f"{verb} {taken or 'nothing new'}.",
            *(["Skipped:", *skipped] if skipped else []),
            *(["Could not read:", *faults] if faults else []),
            *self.notes,
        ]


def readers_of(channel: Channel) -> str:
    """Who can use a channel that an import has made."""
    if channel.visibility is Visibility.OPEN:
        return "open to the whole workspace"
    if channel.partner:
        return "private: `baton search` finds them, and so does their owner's DM"
    return "private: `baton search` finds them, and chats do not. To share them, import again with --shared"


def _counted(count: int, kind: str) -> str:
    if count == 1:
        return f"1 {kind}"
    if kind == "person":
        return f"{count:,} people"
    if kind.endswith("y"):
        return f"{count:,} {kind[:-1]}ies"
    return f"{count:,} {kind}s"
