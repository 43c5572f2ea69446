"""Loads the texts that instruct the model, and marks people's text as data beside them."""

import re
from functools import cache, lru_cache
from html import escape
from importlib.resources import files

_TAGS = "message|notes|memory|entry|profile|ledger|result|summary|goal|instructions|recalled|reference|file|transcript"
_OWN_TAG = re.compile(rf"<(?=\s*+/?\s*+(?:{_TAGS})\b)", re.IGNORECASE)


@cache
def prompt(package: str, name: str) -> str:
    """A Markdown file in the `prompts` folder of a package, such as `bot.features.memory`."""
    return (files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


def section(tag: str, parts: list[str]) -> str:
    """Put parts that are marked already under one tag. Nothing, if there are none."""
    return "\n".join([f"<{tag}>", *parts, f"</{tag}>"]) if parts else ""


def marked(tag: str, text: str, **attributes: object) -> str:
    """Mark a text as data: nothing in it can close its tag or pass for another."""
    if "<" in text:
        text = _OWN_TAG.sub("&lt;", text)
    return f"<{tag}{_named(*attributes.items())}>{text}</{tag}>"


@lru_cache(maxsize=1_024)  # each request names the same few authors again
def _named(*attributes: tuple[str, object]) -> str:
    return "".join(f' {name}="{escape(str(value))}"' for name, value in attributes if value)
