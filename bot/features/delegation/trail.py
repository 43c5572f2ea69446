"""Reads a subagent's steps: its result for the parent, and its trail for a person."""

import json
from urllib.parse import quote, urlsplit

from bot.text.strings import plain, shorten
from storage.conversation.steps import Citation, HostedCall, HostedResult, Step, Text, ToolCall, ToolResult, blocks_in


def errors(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(result.error for result in blocks_in(steps, HostedResult) if result.error))


def written(steps: list[Step], whole: bool) -> str:
    """What the subagent wrote, with citations as links: all of it, or what follows its last use of a tool."""
    passages = [""]
    for block in (block for step in steps if step.role == "assistant" for block in step.content):
        if isinstance(block, Text):
            sources = dict.fromkeys(filter(None, map(_link, block.citations)))
            text = block.text.rstrip()
            passages[-1] += text + (f" ({', '.join(sources)})" if sources else "") + block.text[len(text) :]
        elif isinstance(block, ToolCall | HostedCall):
            passages.append("")
    return "\n\n".join(filter(None, map(str.strip, passages if whole else passages[-1:])))


def lines(steps: list[Step]) -> list[str]:
    found = []
    for step in steps:
        for block in step.content:
            if isinstance(block, Text) and step.role == "assistant":
                found.append(_brief(block.text))
            elif isinstance(block, ToolCall | HostedCall):
                found.append(f"`{block.name}` {_brief(json.dumps(block.arguments, ensure_ascii=False))}")
            elif isinstance(block, ToolResult | HostedResult):
                found.append(f"→ {_brief(block.text if isinstance(block, ToolResult) else block.gist)}")
    return found


def _link(citation: Citation) -> str:
    page = f"p. {citation.page}" if citation.page else ""
    if not citation.url.startswith(("https://", "http://")):
        return page
    url = quote(citation.url, safe="%/:?#@!$&'*+,;=")  # a bracket or a space would end the link
    return f"[{urlsplit(url).hostname}]({url}) {page}".strip()


def _brief(text: str) -> str:
    return plain(shorten(text, 300))
