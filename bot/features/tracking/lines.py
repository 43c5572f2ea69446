"""Items as the lines and buttons that people see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from bot.platform import Button, Item
from bot.prompt.items import ItemView
from bot.text.strings import plain, shorten
from storage.conversation.messages import StoredMessage
from storage.items import ItemKind, TrackedItem

QUOTE_LENGTH = 200


@dataclass(frozen=True)
class ItemLines:
    """Writes one line for each item, with its link."""

    view: ItemView
    now: float

    def link(self, message: StoredMessage) -> str:
        return self.view.source(message).short_link(self.view.zone)

    def date(self, day: date) -> str:
        year = "" if day.year == self.view.day(self.now).year else f" {day.year}"
        return f"{day.day} {day:%b}{year}"

    def is_late(self, item: TrackedItem) -> bool:
        return bool(item.due) and date.fromisoformat(item.due) < self.view.day(self.now)

    def open(self, item: TrackedItem, other_party: str = "") -> str:
        """A promise or a question, after the name of whoever is on its other side."""
        name = self.view.name(other_party, item)
        text = plain(f"{name}: {item.text}" if name else item.text)
        return f"**{item.number}** {text} · {self._timing(item)} ({self.link(item.message)})"

    def mention(self, message: StoredMessage) -> str:
        """A mention that stands in for a question."""
        text = plain(f"{message.author_name}: “{shorten(message.text, QUOTE_LENGTH)}”")
        return f"{text} · {self._age(message)} ({self.link(message)})"

    def decision(self, item: TrackedItem, replaced: Sequence[TrackedItem] = ()) -> str:
        about = [self.date(self.view.day(item.message.time))]
        if item.owner:
            about.append(f"decided by {plain(self.view.name(item.owner, item))}")
        lines = [f"**{item.number}** {plain(item.text)} · {', '.join(about)} ({self.link(item.message)})"]
        if item.reason:
            lines.append(f"Why: {plain(item.reason)}")
        objectors = {message.author: self.link(message) for message in item.objections}
        if objectors:
            lines.append(f"Objected: {'; '.join(objectors.values())}")
        lines += [f"Replaced: {plain(old.text)} ({self.link(old.message)})" for old in replaced]
        return "\n".join(lines)

    def any(self, item: TrackedItem) -> str:
        """An item of any kind and status."""
        line = self.decision(item) if item.kind == ItemKind.DECISION else self.open(item, item.owner)
        if item.is_live:
            return line
        closing = f" ({self.link(item.closed_by)})" if item.closed_by else ""
        return f"{line}\nIt is {item.status}{closing}."

    def _timing(self, item: TrackedItem) -> str:
        if not item.due:
            return self._age(item.message)
        due = date.fromisoformat(item.due)
        if item.is_live and self.is_late(item):
            return f"was due {self.date(due)}, {_days((self.view.day(self.now) - due).days)} late"
        return f"due {self.date(due)}"

    def _age(self, message: StoredMessage) -> str:
        days = (self.view.day(self.now) - self.view.day(message.time)).days
        return f"{_days(days)} ago" if days > 0 else "today"


def open_sections(
    lines: ItemLines, items: Sequence[TrackedItem], mentions: Sequence[StoredMessage], person: str, viewer: str
) -> dict[str, list[Item]]:
    """Sort open items by what they are to one person. In each section, what is due first comes first."""
    items = sorted(items, key=lambda item: (not item.due, item.due, item.message.time))
    is_own = person == viewer
    name = plain(lines.view.names.get(person, person))

    def section(
        belongs: Callable[[TrackedItem], bool], other_party: Callable[[TrackedItem], str], *verbs: str
    ) -> list[Item]:
        return [
            Item(lines.open(item, other_party(item)), tuple(_button(verb, item.number) for verb in verbs))
            for item in items
            if belongs(item)
        ]

    waiting = section(
        lambda item: item.owner == person and item.kind == ItemKind.QUESTION,
        lambda item: item.owed_to,
        *(("Done", "Not mine") if is_own else ("Nudge",)),
    )
    owed = section(
        lambda item: item.owner == person and item.kind == ItemKind.PROMISE,
        lambda item: item.owed_to,
        *(("Done", "New date") if is_own else ("Nudge",)),
    )
    awaited = section(
        lambda item: item.owed_to == person and item.owner not in ("", person), lambda item: item.owner, "Nudge", "Done"
    )
    you = "you" if is_own else name
    sections = {
        f"Waiting on {you}": [*waiting, *(Item(lines.mention(message)) for message in mentions)],
        "You owe" if is_own else f"{name} owes": owed,
        f"Owed to {you}": awaited,
    }
    if is_own:
        sections["Late, and owed to the team"] = section(
            lambda item: item.owner not in ("", person) and not item.owed_to and lines.is_late(item),
            lambda item: item.owner,
            "Nudge",
        )
        sections["Nobody's"] = section(lambda item: not item.owner, lambda item: "", "Take", "Done")
    return sections


def under_headings(sections: dict[str, list[Item]], limit: int) -> list[Item]:
    """The first few of each section, with the section's heading above the first."""
    items = []
    for heading, section in sections.items():
        if section:
            count = f" ({limit} of {len(section)})" if len(section) > limit else ""
            items += [replace(section[0], text=f"**{heading}**{count}\n{section[0].text}"), *section[1:limit]]
    return items


def _button(verb: str, number: int) -> Button:
    commands = {"Done": "done", "Not mine": "owner nobody", "New date": "due", "Nudge": "nudge", "Take": "owner me"}
    return Button(f"{verb} {number}", f"item {number} {commands[verb]}", opens_form=verb == "New date")


def _days(count: int) -> str:
    return "1 day" if count == 1 else f"{count} days"
