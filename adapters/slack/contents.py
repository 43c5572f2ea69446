"""What a person sees of a message: its words, and a note of what has none. This module imports no SDK."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from adapters.slack.text import Json, fenced, lines, link, quoted, to_markdown, unescape

_PREVIEW_URLS = ("from_url", "original_url", "app_unfurl_url")
_CLIPS = {"slack_audio": "voice clip", "slack_video": "video clip"}
# Where blocks hold text or further blocks, in the order in which they are shown.
_PARTS = (
    *("hero_image", "title", "rich_text_title", "subtitle", "name", "label", "text", "description", "body", "details"),
    *("output", "subtext", "hint", "fields", "accessory", "elements", "child_blocks", "tasks", "sources"),
    *("rows", "items", "block"),
)


def message_text(message: Json, without: str = "") -> str:
    """Everything readable in a message but link previews. Mentions of the user `without` are taken out."""
    text = own_words(message)
    if without and f"<@{without}>" in text:
        first, *rest = text.split(f"<@{without}>")
        if not first.strip():
            rest[0] = re.sub("^[,:]", "", rest[0])
        text = "".join([*(part.rstrip(" \t") for part in (first, *rest[:-1])), rest[-1]])
    if message.get("subtype") == "huddle_thread":
        text = "[a huddle]"
    return lines([text.strip(), *map(_attachment, _attachments(message)), *map(_file, _files(message))])


def own_words(message: Json) -> str:
    """What its author wrote, as against what they attached or forwarded."""
    raw = message.get("text") or ""
    blocks = message.get("blocks") or []
    if raw and not message.get("bot_id"):
        # A person's rich text is all in `text` as well.
        return lines([to_markdown(raw), _blocks(block for block in blocks if block.get("type") != "rich_text")])
    # Beside blocks, a bot's `text` is for notifications, and often repeats them.
    summary = to_markdown(raw)
    shown = _blocks(blocks)
    if shown and _letters(summary) in _letters(shown):
        return shown
    return lines([summary, shown])


def message_files(message: Json) -> list[Json]:
    """The files that are worth fetching, those of forwarded messages too. An email or a clip is in the text."""
    return [
        file
        for file in _files(message)
        if not (file.get("plain_text") or _transcript(file) or file.get("subtype") in _CLIPS or _is_external(file))
        and file.get("mode") != "hidden_by_limit"
        and file.get("filetype") != "list"
    ]


def file_name(file: Json) -> str:
    """A file from another organisation arrives as a stub, with nothing but its id."""
    return str(file.get("name") or file.get("title") or file.get("id", ""))


def is_canvas(file: Json) -> bool:
    return file.get("filetype") in ("quip", "canvas")


def _is_external(file: Json) -> bool:
    return bool(file.get("is_external")) or file.get("mode") == "external"


def _files(message: Json) -> list[Json]:
    files = (file for holder in (message, *_attachments(message)) for file in holder.get("files") or [])
    return [file for file in files if file.get("mode") != "tombstone"]


def _file(file: Json) -> str:
    title = unescape(file.get("title") or file_name(file))
    if file.get("mode") == "hidden_by_limit":
        return "[a file that the workspace's plan hides]"
    if "email" in (file.get("mode"), file.get("filetype")):
        return _email(file)
    kind = _CLIPS.get(file.get("subtype", ""))
    words = _transcript(file)
    if words:
        return f"[{kind or 'clip'}, transcribed by Slack]\n{words}"
    if kind:
        return f"[{kind}, with no transcript]"
    if is_canvas(file):
        return f"[canvas: {title}]"
    if file.get("filetype") == "list":
        return f"[list: {title}; its items are not shown]"
    if _is_external(file):
        return f"[file kept outside Slack: {link(file.get('url_private', ''), title)}]"
    if file.get("alt_txt"):
        return f"[file: {file_name(file)}]\n[described as: {file['alt_txt']}]"
    return f"[file: {file_name(file)}]"


def _transcript(file: Json) -> str:
    preview = (file.get("transcription") or {}).get("preview") or {}
    words = str(preview.get("content") or "").strip()
    if words and preview.get("has_more"):
        return f"{words} [the rest is not shown]"
    return words


def _email(file: Json) -> str:
    def people(field: str) -> str:
        named = ", ".join(each.get("original") or each.get("address", "") for each in file.get(field) or [])
        return f"{field.capitalize()}: {named}" if named else ""

    attached = (f"[attached, and not shown: {each.get('filename')}]" for each in file.get("attachments") or [])
    body = file.get("plain_text") or file.get("preview_plain_text") or ""
    subject = file.get("subject") or file.get("title") or "no subject"
    return lines([f"[email: {subject}]", *map(people, ("from", "to", "cc")), body.strip(), *attached])


def _attachments(message: Json) -> list[Json]:
    has_link = "<http" in (message.get("text") or "")
    return [
        each
        for each in message.get("attachments") or []
        if each.get("is_share") or not (has_link and any(key in each for key in _PREVIEW_URLS))
    ]


def _attachment(attachment: Json) -> str:
    def field(name: str, source: Json = attachment) -> str:
        return to_markdown(str(source.get(name) or ""))

    forwarded = attachment.get("is_share") or attachment.get("is_msg_unfurl")
    inner = [block for each in attachment.get("message_blocks") or [] for block in each["message"].get("blocks", [])]
    blocks = [*inner, *(attachment.get("blocks") or [])]
    if forwarded and attachment.get("text"):  # which has all its rich text, but not a table
        blocks = [block for block in blocks if block.get("type") != "rich_text"]
    title = field("title")
    url = attachment.get("title_link")
    author = field("author_name") or field("author_subname")
    body = lines(
        [
            field("pretext"),
            "" if forwarded else author,
            link(url, title) if url else title,
            field("text"),
            *(f"{field('title', each)}: {field('value', each)}" for each in attachment.get("fields") or []),
            _blocks(blocks),
            "[image]" if attachment.get("image_url") else "",
            "" if forwarded else field("footer"),
        ]
    ) or field("fallback")
    if not (forwarded and body):
        return body
    return lines([f"Forwarded from {author}:" if author else "", quoted(body)])


def _blocks(blocks: Iterable[Any]) -> str:
    return lines(map(_block, blocks))


def _block(node: Any) -> str:
    """One of Slack's blocks or elements as Markdown."""
    if isinstance(node, list):
        return _blocks(node)
    if not isinstance(node, dict):
        return str(node or "")
    for read in (_text_block, _rich_text_block, _media_block, _control):
        text = read(node)
        if text is not None:
            return text
    return _blocks(node.get(part) for part in _PARTS)  # sections, cards, and kinds that Slack has yet to add


def _text_block(node: Json) -> str | None:
    match node.get("type"):
        case "mrkdwn":
            return to_markdown(node.get("text") or "")
        case "plain_text" | "markdown":
            return unescape(node.get("text") or "")
        case "raw_text" | "raw_number":
            return str(node.get("text") or node.get("value", ""))
        case "url":
            return link(node.get("url", ""), node.get("text"))
        case "table" | "data_table":
            return lines([_block(node.get("caption")), _table(node.get("rows") or [])])
    return None


def _rich_text_block(node: Json) -> str | None:
    children = node.get("elements") or []
    match node.get("type"):
        case "rich_text_section":
            return "".join(map(_span, children)).rstrip("\n")
        case "rich_text_quote":
            return quoted("".join(map(_span, children)))
        case "rich_text_preformatted":
            return fenced("".join(child.get("text") or child.get("url", "") for child in children))
        case "rich_text_list":
            indent = "    " * node.get("indent", 0)
            if node.get("style") != "ordered":
                return lines(f"{indent}- {_block(child)}" for child in children)
            numbered = enumerate(children, node.get("offset", 0) + 1)
            return lines(f"{indent}{number}. {_block(child)}" for number, child in numbered)
    return None


def _media_block(node: Json) -> str | None:
    match node.get("type"):
        case "image":
            label = f"[image: {node['alt_text']}]" if node.get("alt_text") else "[image]"
            return lines([_block(node.get("title")), label])
        case "video":
            named = link(node.get("title_url") or node.get("video_url", ""), _block(node.get("title")))
            return lines([f"[video: {named}]", _block(node.get("description"))])
        case "call" | "file":
            return f"[a {node['type']}, which is not shown]"
        case "data_visualization":
            return _chart(node.get("title", ""), node.get("chart") or {})
    return None


def _control(node: Json) -> str | None:
    match node.get("type"):
        case "button" | "workflow_button":
            label = _block(node.get("text"))
            return f"[button: {link(node['url'], label) if node.get('url') else label}]"
        case "actions":
            return " ".join(filter(None, map(_block, node.get("elements") or [])))
        case "action_cell":
            return _block(node.get("element") or node.get("fallback"))
        case "checkboxes" | "radio_buttons" | "static_select" | "multi_static_select" | "overflow":
            return f"[choices: {', '.join(map(_block, node.get('options') or []))}]"
        case "icon" | "context_actions":
            return ""
    return None


def _table(cells: list[list[Any]]) -> str:
    rows = [[_block(cell).replace("\n", " ").replace("|", "\\|") for cell in row] for row in cells]
    rule = [["---"] * len(row) for row in rows[:1]]
    return lines(f"| {' | '.join(row)} |" for row in rows[:1] + rule + rows[1:])


def _chart(title: str, chart: Json) -> str:
    def points(data: list[Json]) -> str:
        return ", ".join(f"{each.get('label')} {each.get('value')}" for each in data)

    series = (f"{each.get('name')}: {points(each.get('data') or [])}" for each in chart.get("series") or [])
    return lines([f"[chart: {title}]", points(chart.get("segments") or []), *series])


def _span(node: Json) -> str:
    kind = node.get("type", "")
    match kind:
        case "user" | "canvas_user_mention":
            return f"<@{node['user_id']}>"
        case "channel":
            return f"<#{node['channel_id']}>"
        case "usergroup":
            return f"<!subteam^{node['usergroup_id']}>"
        case "broadcast":
            return f"@{node['range']}"
        case "emoji":
            return f":{node['name']}:"
        case "date":
            return node.get("fallback") or f"{datetime.fromtimestamp(int(node['timestamp']), UTC):%Y-%m-%d %H:%M} UTC"
    text: str = node.get("text") or node.get("label") or node.get("value") or ""
    url = node.get("url")
    if url:
        return link(url, text)
    for style, mark in (("code", "`"), ("bold", "**"), ("italic", "_"), ("strike", "~~")):
        core = text.strip()
        if core and (node.get("style") or {}).get(style):
            text = text.replace(core, f"{mark}{core}{mark}", 1)
    return text if text or kind == "text" else f"[{kind.replace('_', ' ')}]"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
