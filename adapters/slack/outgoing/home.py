"""The App Home. It takes no Markdown block, so a post's text goes as rich text, in which nothing is markup."""

import json
from dataclasses import replace

from markdown_it import MarkdownIt

from adapters.slack.outgoing.rendering import as_button
from adapters.slack.text import Json
from bot.events import Command
from bot.platform import Post
from storage.places import Place

OPENED = "app_home_opened"
COMMAND = "memory home"


def request(direct: Place, event_id: str, user: str) -> Command:
    """The command that refreshes a Home tab. Its lane is its own, so that it waits behind no answer in the DM."""
    return Command(replace(direct, thread="home"), event_id, user, COMMAND, unasked=True)


def refresh(after: Command, page: int) -> Command:
    return Command(after.place, f"{after.id}/home", after.user, f"{COMMAND} {page}", unasked=True)


def view(post: Post, page: int) -> Json:
    blocks: list[Json] = []
    for text, buttons in [(post.text, ()), *((item.text, item.buttons) for item in post.items), ("", post.buttons)]:
        if text:
            blocks.append({"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": _runs(text)}]})
        if buttons:
            elements = [as_button(button, index) for index, button in enumerate(buttons)]
            blocks.append({"type": "actions", "block_id": f"{len(blocks)}:", "elements": elements})
    return {"type": "home", "private_metadata": json.dumps([post.place.channel, page]), "blocks": blocks}


def read(shown: Json) -> tuple[str, int]:
    """The DM and the page that a view was made for."""
    channel, page = json.loads(shown["private_metadata"])
    return channel, page


def _runs(markdown: str) -> list[Json]:
    runs: list[Json] = []
    bold = False
    link = ""
    for token in MarkdownIt("commonmark", {"html": False}).parseInline(markdown)[0].children or []:
        text = "\n" if token.tag == "br" else token.content
        if token.tag == "strong":
            bold = token.nesting > 0
        elif token.tag == "a":
            link = str(token.attrs.get("href", ""))
        elif text:
            kind = {"type": "link", "url": link} if link else {"type": "text"}
            runs.append({**kind, "text": text, "style": {"bold": bold, "code": token.tag == "code"}})
    return runs
