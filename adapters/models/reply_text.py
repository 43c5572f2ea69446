"""Cleans what a server streams as a reply's text: reasoning that was left in it, and characters cut in two."""

import re

_TAGS = {f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought", "reasoning")} | {"[THINK]": "[/THINK]"}
_CLOSING = re.compile("|".join(map(re.escape, _TAGS.values())))


def whole_characters(text: str) -> str:
    """Join the halves of each character that JSON carried in two chunks. A half that is left becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def without_reasoning(text: str, may_be_opened: bool = True) -> str:
    """The text after the reasoning at its start.

    `may_be_opened` allows for a chat template that has opened the reasoning, so that only its closing tag is sent.
    """
    text = text.lstrip()
    end = lone_closing_end(text) if may_be_opened else 0
    text = text[end:].lstrip()
    while opening := next(filter(text.startswith, _TAGS), ""):
        text = text.partition(_TAGS[opening])[2].lstrip()
    return text


def lone_closing_end(text: str) -> int:
    """Where a closing tag with no opening one ends, or 0. A tag that a sentence only mentions does not count."""
    if text.lstrip().startswith('{"'):  # a side call's reply, which may quote anything
        return 0
    for tag in _CLOSING.finditer(text):
        before = text[: tag.start()]
        if any(opening in before for opening, closing in _TAGS.items() if closing == tag[0]):
            return 0
        is_in_code = before.count("`") % 2 == 1
        is_in_sentence = before.endswith((" ", '"', "'", "“", "(", "*")) and not text.startswith("\n\n", tag.end())
        if not is_in_code and not is_in_sentence:
            return tag.end()
    return 0


def shown_so_far(text: str, may_be_opened: bool = True) -> str:
    """What may be shown of a reply that is still arriving. It ends before a half of a character."""
    if "\ud800" <= text[-1:] <= "\udbff":
        text = text[:-1]
    visible = without_reasoning(whole_characters(text), may_be_opened)
    if any(opening.startswith(visible) for opening in _TAGS):
        return ""
    return visible
