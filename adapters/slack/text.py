"""Slack's own markup, as Markdown. Pure functions; this module imports no SDK."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

Json = dict[str, Any]

NAMELESS = re.compile(r"<(?:#|!subteam\^)(\w+)>")  # a channel or a user group that came without its name

_CODE = re.compile(r"(```.+?```|`[^`\n]+`)", re.DOTALL)
_TOKEN = re.compile(r"<([@#!]|[a-z][a-z0-9+.-]*:)([^<>|\s]*)(?:\|([^<>]*))?>")
_DATE = re.compile(r"<!date\^[^<>|]*\|([^<>]*)>")  # its format may hold spaces
_EMPHASIS = re.compile(r"(?<![^\s(>_])([*~])(?![\s*~])([^*~\n]+)(?<!\s)\1(?![\w*~/])")


def to_markdown(mrkdwn: str) -> str:
    """Turn Slack's mrkdwn into Markdown.

    People stay as `<@id>`. So do channels and groups that come without a name, as `<#id>` and `<!subteam^id>`.
    """
    parts = _CODE.split(mrkdwn)
    for index, part in enumerate(parts):
        if index % 2 == 0:
            parts[index] = _TOKEN.sub(_token, _EMPHASIS.sub(r"\1\1\2\1\1", _DATE.sub(r"\1", part)))
            continue
        # Slack makes links of addresses even in code.
        part = _TOKEN.sub(lambda match: match[3] or match[0][1:-1] if ":" in match[1] else match[0], part)
        if part.startswith("```") and not part.endswith("\n```"):
            # Slack's fences need no lines of their own, and Markdown's do.
            before = "\n" if parts[index - 1][-1:] not in ("", "\n") else ""
            after = "\n" if parts[index + 1][:1] not in ("", "\n") else ""
            part = before + fenced(part[3:-3]) + after
        parts[index] = part
    return unescape("".join(parts))


def with_names(text: str, names: Mapping[str, str]) -> str:
    """Put in the names of channels and groups, by id. Slack too hides the name of a private channel."""

    def name(mention: re.Match[str]) -> str:
        is_channel = mention[0].startswith("<#")
        if is_channel:
            return f"#{names.get(mention[1]) or 'private-channel'}"
        return f"@{names.get(mention[1], 'group')}"

    return NAMELESS.sub(name, text)


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def link(url: str, label: str | None) -> str:
    if label and label in (url, url.partition(":")[2].lstrip("/")):
        return label  # what the person typed, before Slack made a link of it
    return f"[{label}]({url})" if label else url


def fenced(code: str) -> str:
    return "\n".join(["```", code.strip("\n"), "```"])


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def lines(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, parts))


def _token(match: re.Match[str]) -> str:
    kind, target, label = match.groups()
    if kind == "@":
        return f"<@{target}>"
    if kind == "#":
        return f"#{label}" if label else f"<#{target}>"
    if kind == "!":
        if target in ("here", "channel", "everyone"):
            return f"@{target}"
        return label or (f"<!{target}>" if target.startswith("subteam^") else f"@{target}")
    return link(kind + target, label)
