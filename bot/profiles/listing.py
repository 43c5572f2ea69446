"""A profile as its owner sees it."""

from bot.platform import Button, Item
from bot.text import plain
from storage.entries import Entry


def items(entries: list[Entry], keep: bool) -> tuple[Item, ...]:
    """People type an entry's position. Buttons name its id, so that they stay right when the list changes."""
    return tuple(
        Item(
            f"**{position}.** {plain(entry.text)}",
            (
                *([Button(f"Keep {position}", f"profile keep #{entry.id}")] if keep else []),
                Button(f"Edit {position}", f"profile edit #{entry.id}", opens_form=True),
                Button(f"Remove {position}", f"profile remove #{entry.id}"),
            ),
        )
        for position, entry in enumerate(entries, 1)
    )
