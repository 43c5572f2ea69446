"""What an action reports when it has run."""

from dataclasses import KW_ONLY, dataclass

from bot.platform import Button, Item
from storage.memory.entries import Entry


@dataclass(frozen=True)
class Receipt:
    """What an action did or found. It is posted in the same commit as the change, so neither comes alone."""

    text: str  # nothing is posted for an empty one
    _: KW_ONLY
    undo: Button | None = None
    buttons: tuple[Button, ...] = ()
    items: tuple[Item, ...] = ()
    sources: tuple[Entry, ...] = ()  # the entries whose words it shows
    is_private: bool | None = None  # by default a change is public, and an answer is as public as its command was
    has_changed: bool = True  # False if all was as asked already
    lasting_effect: str = ""  # what a rollback of the thread would not take back

    @property
    def full_text(self) -> str:
        return "\n".join([self.text, *(item.text for item in self.items)])

    @property
    def all_buttons(self) -> tuple[Button, ...]:
        return (self.undo, *self.buttons) if self.undo else self.buttons


NO_REPLY = Receipt("")  # for an action whose own posts say what happened
