"""Buttons and forms. All that a press means is in its custom id, so it outlives the process that posted it."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import discord

from adapters.discord.outgoing.rendering import shorten
from bot.platform import Form, Post

RUN = "r"
OPEN_FORM = "f"
PICK_SERVER = "s"
_CUSTOM_ID = re.compile(r"(?P<kind>[rfs])\d+:(?P<workspace>[\w-]{11}):(?P<command>.*)", re.DOTALL)
_ROWS = _ROW_LENGTH = 5


@dataclass(frozen=True, slots=True)
class Action:
    """What a button or a form does, packed into its custom id."""

    kind: str
    workspace: str  # one DM can hold buttons from several servers
    command: str = ""

    def custom_id(self, position: int = 0) -> str:
        """A button's id, of at most 100 characters. The position is there because ids must differ within a message."""
        packed = base64.urlsafe_b64encode(int(self.workspace).to_bytes(8)).decode().rstrip("=")
        return f"{self.kind}{position}:{packed}:{self.command}"

    @classmethod
    def parse(cls, custom_id: str) -> Self | None:
        match = _CUSTOM_ID.fullmatch(custom_id)
        if not match:
            return None
        workspace = int.from_bytes(base64.urlsafe_b64decode(match["workspace"] + "="))
        return cls(match["kind"], str(workspace), match["command"])


class ActionButton(discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]], template=_CUSTOM_ID):
    """A button that still works after a restart."""

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str], /
    ) -> Self:
        return cls(discord.ui.Button(custom_id=match.string))

    async def callback(self, interaction: discord.Interaction) -> None:
        interaction.client.dispatch("press", interaction, Action.parse(self.custom_id))


def buttons(post: Post) -> discord.ui.View:
    return view(
        [
            [(b.label, Action(OPEN_FORM if b.opens_form else RUN, post.place.workspace, b.command)) for b in group]
            for group in (*(item.buttons for item in post.items), post.buttons)
        ]
    )


def view(groups: Sequence[Sequence[tuple[str, Action]]]) -> discord.ui.View:
    """A row for each group of labelled actions, or full rows where that would take more than five."""
    rows = [row for group in groups for row in _rows(group)]
    if len(rows) > _ROWS:
        rows = _rows([button for group in groups for button in group])[:_ROWS]
    result = discord.ui.View(timeout=None)
    for number, row in enumerate(rows):
        for label, action in row:
            custom_id = action.custom_id(len(result.children))
            result.add_item(ActionButton(discord.ui.Button(label=shorten(label, 80), custom_id=custom_id), row=number))
    return result


def _rows(group: Sequence[tuple[str, Action]]) -> list[Sequence[tuple[str, Action]]]:
    return [group[start : start + _ROW_LENGTH] for start in range(0, len(group), _ROW_LENGTH)]


def modal(form: Form, action: Action) -> discord.ui.Modal:
    result = discord.ui.Modal(title=shorten(form.title, 45), custom_id=action.custom_id())
    for index, field in enumerate(form.fields):
        box: discord.ui.TextInput[discord.ui.Modal] = discord.ui.TextInput(
            custom_id=str(index),
            style=discord.TextStyle.paragraph,
            default=field.initial[:4000] or None,
            required=False,
        )
        result.add_item(discord.ui.Label(text=shorten(field.label, 45), component=box))
    result.stop()  # so that discord.py keeps nothing: the submission is read from its own payload
    return result


def submitted(payload: Any) -> Iterator[str]:
    """The values of a submitted form, in order."""
    if "component" in payload:
        yield from submitted(payload["component"])
    elif "components" in payload:
        for part in payload["components"]:
            yield from submitted(part)
    else:
        yield payload.get("value") or ""
