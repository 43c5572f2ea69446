"""What a Slack message says, as Markdown. Pure functions over wire or export JSON; this module imports no SDK."""

import re
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

_CODE = re.compile(r"(```.+?```|`[^`\n]+`)", re.DOTALL)
_TOKEN = re.compile(r"<([@#!]|[a-z][a-z0-9+.-]*:)([^<>|\s]*)(?:\|([^<>]*))?>")
_EMPHASIS = re.compile(r"(?<![^\s(>_])([*~])(?![\s*~])([^*~\n]+)(?<!\s)\1(?![\w*~/])")
_PREVIEW_URLS = ("from_url", "original_url", "app_unfurl_url")


def message_text(message: Json, without: str = "") -> str:
    """Everything readable in a message but link previews. Mentions of the user `without` are taken out."""
    raw = message.get("text") or ""
    blocks = message.get("blocks") or []
    if raw and not message.get("bot_id"):
        # A person's rich text is all in `text` as well.
        said = _lines([to_markdown(raw), _blocks(block for block in blocks if block.get("type") != "rich_text")])
    else:
        # Beside blocks, a bot's `text` is for notifications, and often repeats them.
        summary, shown = to_markdown(raw), _blocks(blocks)
        said = shown if shown and _letters(summary) in _letters(shown) else _lines([summary, shown])
    if without and f"<@{without}>" in said:
        said = re.sub(rf"^\s*<@{without}>[,:]?|[ \t]*<@{without}>", "", said)
    attachments = (_attachment(each) for each in message.get("attachments") or [] if not _is_preview(each, raw))
    files = (f"[file: {file_name(each)}]" for each in message_files(message))
    return _lines([said.strip(), *attachments, *files])


def message_files(message: Json) -> list[Json]:
    """Its own files and those of forwarded messages, less the deleted ones and those that a free plan hides."""
    raw = message.get("text") or ""
    holders = [message, *(each for each in message.get("attachments") or [] if not _is_preview(each, raw))]
    files = (file for holder in holders for file in holder.get("files") or [])
    return [file for file in files if file.get("mode") not in ("tombstone", "hidden_by_limit")]


def file_name(file: Json) -> str:
    """A file from another organisation arrives as a stub, with nothing but its id."""
    return str(file.get("name") or file.get("title") or file.get("id", ""))


def to_markdown(mrkdwn: str) -> str:
    """Translate Slack's own markup. Mentions of people stay as `<@id>`."""
    parts = _CODE.split(mrkdwn)
    for index, part in enumerate(parts):
        if index % 2 == 0:
            parts[index] = _TOKEN.sub(_token, _EMPHASIS.sub(r"\1\1\2\1\1", part))
            continue
        # Slack makes links of addresses even in code.
        part = _TOKEN.sub(lambda match: match[3] or match[0][1:-1] if ":" in match[1] else match[0], part)
        if part.startswith("```") and not part.endswith("\n```"):
            # Slack's fences need no lines of their own, and Markdown's do.
            before = "\n" if parts[index - 1][-1:] not in ("", "\n") else ""
            after = "\n" if parts[index + 1][:1] not in ("", "\n") else ""
            part = before + _fenced(part[3:-3]) + after
        parts[index] = part
    return _unescape("".join(parts))


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _token(match: re.Match[str]) -> str:
    kind, target, label = match.groups()
    if kind == "@":
        return f"<@{target}>"
    if kind == "#":
        return f"#{label or target}"
    if kind == "!":
        return f"@{target}" if target in ("here", "channel", "everyone") else label or f"@{target.rpartition('^')[2]}"
    return _link(kind + target, label)


def _link(url: str, label: str | None) -> str:
    if label and label in (url, url.partition(":")[2].lstrip("/")):
        return label  # what the person typed, before Slack made a link of it
    return f"[{label}]({url})" if label else url


def _is_preview(attachment: Json, text: str) -> bool:
    return "<http" in text and not attachment.get("is_share") and any(key in attachment for key in _PREVIEW_URLS)


def _attachment(attachment: Json) -> str:
    def field(name: str, source: Json = attachment) -> str:
        return to_markdown(str(source.get(name) or ""))

    forwarded = attachment.get("is_share") or attachment.get("is_msg_unfurl")
    inner = [block for each in attachment.get("message_blocks") or [] for block in each["message"].get("blocks", [])]
    title, url = field("title"), attachment.get("title_link")
    body = _lines(
        [
            field("pretext"),
            _link(url, title) if url else title,
            field("text") or _blocks(inner),
            *(f"{field('title', each)}: {field('value', each)}" for each in attachment.get("fields") or []),
            "" if forwarded and attachment.get("text") else _blocks(attachment.get("blocks") or []),
            "" if forwarded else field("footer"),
        ]
    ) or field("fallback")
    if not (forwarded and body):
        return body
    author = field("author_name") or field("author_subname")
    return _lines([f"Forwarded from {author}:" if author else "", _quoted(body)])


def _blocks(blocks: Iterable[Json]) -> str:
    return _lines(map(_block, blocks))


def _block(node: Json) -> str:
    children = node.get("elements") or []
    match node.get("type"):
        case "mrkdwn":
            return to_markdown(node["text"])
        case "plain_text" | "markdown":
            return _unescape(node["text"])
        case "raw_text":
            return str(node["text"])
        case "header" | "section":
            return _blocks(filter(None, [node.get("text"), *(node.get("fields") or [])]))
        case "context" | "rich_text":
            return _blocks(children)
        case "image":
            return f"[image: {node['alt_text']}]" if node.get("alt_text") else ""
        case "table":
            rows = [[_block(cell or {}).replace("\n", " ") for cell in row] for row in node.get("rows") or []]
            rule = [["---"] * len(row) for row in rows[:1]]
            return _lines(f"| {' | '.join(row)} |" for row in rows[:1] + rule + rows[1:])
        case "rich_text_section":
            return "".join(map(_span, children)).rstrip("\n")
        case "rich_text_quote":
            return _quoted("".join(map(_span, children)))
        case "rich_text_preformatted":
            return _fenced("".join(child.get("text") or child.get("url", "") for child in children))
        case "rich_text_list":
            indent, ordered = "    " * node.get("indent", 0), node.get("style") == "ordered"
            numbered = enumerate(children, node.get("offset", 0) + 1)
            return _lines(f"{indent}{f'{number}.' if ordered else '-'} {_block(child)}" for number, child in numbered)
    return ""


def _span(node: Json) -> str:
    match node.get("type"):
        case "link":
            return _link(node["url"], node.get("text"))
        case "user":
            return f"<@{node['user_id']}>"
        case "channel":
            return f"#{node['channel_id']}"
        case "usergroup":
            return f"@{node['usergroup_id']}"
        case "broadcast":
            return f"@{node['range']}"
        case "emoji":
            return f":{node['name']}:"
    text: str = node.get("text") or node.get("fallback") or ""
    for style, mark in (("code", "`"), ("bold", "**"), ("italic", "_"), ("strike", "~~")):
        if node.get("style", {}).get(style) and (core := text.strip()):
            text = text.replace(core, f"{mark}{core}{mark}", 1)
    return text


def _fenced(code: str) -> str:
    return "\n".join(["```", code.strip("\n"), "```"])


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _lines(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, parts))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
