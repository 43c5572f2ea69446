"""Posts and forms, as arguments for Slack."""

import re
from collections.abc import Callable, Iterator

from adapters.slack.outgoing.markdown_blocks import defuse, markdown_blocks
from adapters.slack.text import Json
from bot.platform import Button, Form, Post
from bot.text.splitting import split

_MAX_LENGTH = 11_800  # of Slack's 12,000, which all the Markdown in one message shares
_MAX_BREAKS = 16  # Slack splits Markdown into blocks at each, and a message holds 50, with items and buttons
_SECTION_LENGTH = 3_000
_PREVIEW_LENGTH = 60
_KEY_TYPE = "baton_post"

_BOLD = re.compile(r"(?<!\w)\*\*([^*\n]+)\*\*")
_LINK = re.compile(r"\[([^][\n]+)\]\((https?://[^\s()[|]+)\)")
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
_BREAK = re.compile(r"^(?:#{1,6} |[|: ]*---[-|: ]*$)", re.MULTILINE)  # a heading, a rule or a table


def fits(text: str) -> bool:
    return _length(defuse(text)) <= _MAX_LENGTH and len(_BREAK.findall(_FENCED.sub("", text))) <= _MAX_BREAKS


def _length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2  # the stricter way to count emoji


def formats(post: Post, for_response: bool = False) -> Iterator[Json]:
    """The post as Markdown, then in Slack's own markup, then as bare text. Each is for when the last was refused."""
    # Slack takes `markdown_text` or blocks, never both. A response address takes only blocks.
    needs_blocks = for_response or post.items or post.buttons or post.pings
    formatted = as_blocks(post)
    if post.feedback:  # a newer kind of block, whose refusal must not cost the answer its Markdown
        yield formatted | {"blocks": [*formatted["blocks"], _feedback(*post.feedback, post.place.thread)]}
    is_only_markdown = all(block["type"] == "markdown" for block in formatted["blocks"])
    yield formatted if needs_blocks or not is_only_markdown else {"markdown_text": defuse(post.text)}
    yield as_blocks(post, _sections)
    buttons = (button for group in (*(item.buttons for item in post.items), post.buttons) for button in group)
    commands = (f"{button.label}: `!{button.command}`" for button in buttons)
    yield {"text": mentions(post) + _linked("\n".join([post.full_text, *commands])), "blocks": []}


def _feedback(good: Button, bad: Button, thread: str) -> Json:
    element = {
        "type": "feedback_buttons",
        "action_id": "command:feedback",
        "positive_button": {"text": _plain(good.label), "value": good.command},
        "negative_button": {"text": _plain(bad.label), "value": bad.command},
    }
    return {"type": "context_actions", "block_id": f"feedback:{thread}", "elements": [element]}


def _sections(text: str) -> list[Json]:
    pieces = split(text, lambda piece: _length(_linked(piece)) <= _SECTION_LENGTH)
    # `verbatim` keeps Slack from making a mention of "@ops".
    return [
        {"type": "section", "text": {"type": "mrkdwn", "text": _linked(piece), "verbatim": True}} for piece in pieces
    ]


def _linked(text: str) -> str:
    return _LINK.sub(r"<\2|\1>", mrkdwn(text))


def as_blocks(post: Post, text_blocks: Callable[[str], list[Json]] = markdown_blocks) -> Json:
    parts = [(post.text, ()), *((item.text, item.buttons) for item in post.items), ("", post.buttons)]
    blocks: list[Json] = []
    pings = mentions(post).strip()
    if pings:  # only Slack's own markup is documented to notify
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": pings}})
    for text, buttons in parts:
        if text.strip():
            blocks += text_blocks(text)
        if buttons:
            # A press on an ephemeral message does not bring the message, so the block's id carries the thread.
            elements = [as_button(button, index) for index, button in enumerate(buttons)]
            blocks.append({"type": "actions", "block_id": f"{len(blocks)}:{post.place.thread}", "elements": elements})
    preview = post.full_text.strip().partition("\n")[0][:_PREVIEW_LENGTH].replace("**", "")
    return {"text": mentions(post) + mrkdwn(defuse(preview)), "blocks": blocks}  # `text` is what a notification shows


def mentions(post: Post) -> str:
    return "".join(f"<@{user}> " for user in post.pings if user.isalnum())


def mrkdwn(text: str) -> str:
    """Turn Markdown into mrkdwn, for where Slack takes no other.

    Only bold is translated: the rest is the same, or reads well as it is. Code stays as written: escaped, it pings
    nobody.
    """
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    parts = _CODE.split(escaped)
    parts[::2] = [defuse(_BOLD.sub(r"*\1*", prose)) for prose in parts[::2]]
    return "".join(parts)


def as_button(button: Button, index: int) -> Json:
    action = f"{'form' if button.opens_form else 'command'}:{index}"
    return {"type": "button", "text": _plain(button.label[:75]), "action_id": action, "value": button.command}


def read_button(action: Json) -> tuple[Button, str]:
    """The button behind a press, less its label, and the thread that it was posted in."""
    return Button("", action["value"], action["action_id"].startswith("form:")), action["block_id"].partition(":")[2]


def metadata(post: Post) -> Json:
    if post.key:
        return {"metadata": {"event_type": _KEY_TYPE, "event_payload": {"key": post.key}}}
    return {}


def read_key(message: Json) -> str | None:
    given = message.get("metadata") or {}
    key: str | None = given.get("event_payload", {}).get("key")
    return key if given.get("event_type") == _KEY_TYPE else None


def modal(form: Form, state: str) -> Json:
    blocks = [
        {
            "type": "input",
            "block_id": str(index),
            "label": _plain(field.label),
            "optional": True,  # the core says what is missing
            "element": {"type": "plain_text_input", "action_id": "value", "multiline": True}
            | ({"initial_value": field.initial[:3000]} if field.initial else {}),
        }
        for index, field in enumerate(form.fields)
    ]
    return {
        "type": "modal",
        "callback_id": "form",
        "title": _plain(form.title),
        "submit": _plain("Save"),
        "close": _plain("Cancel"),
        "private_metadata": state,
        "blocks": blocks,
    }


def read_modal(view: Json) -> tuple[str, ...]:
    values = view["state"]["values"]
    return tuple(values[block]["value"].get("value") or "" for block in sorted(values, key=int))


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}
