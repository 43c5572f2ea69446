"""A message reduced to its author's own words."""

import re

_FORWARDED = re.compile(
    r"\W{0,20}(?:(?:begin )?forwarded (?:from|message|by)|fwd?:|original message|on .{5,80} wrote:)|\s*>>>", re.I
)
_PASTED = re.compile(
    r"\s{0,8}(?:>|\$ |[{}]|// |\[?\d{4}-\d\d-\d\d[ T]\d|\[?\d\d:\d\d(?::\d\d|\])|<\w[\w|-]{1,30}> "
    r"|\[?(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|Traceback |File \"|at [\w.$]+\(|\w+(?:Error|Exception):)| {4}|\t"
)
_INTRODUCES = re.compile(r"\b(?:wrote|writes|said|says|sent|replied|posted)(?: \w+){0,3}:\s*$", re.I)
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_CODE = re.compile(r"`([^`\n]*)`")
_QUOTED = re.compile(
    r'"([^"]*)"|[“„]([^“”„]*)[“”]|«([^«»]*)»|(?<!\w)[\'‘]((?:[^\'‘’\n]|(?<=\w)[\'’](?=\w))+)[\'’](?!\w)'
)
_SPEAKS = re.compile(r"\b(?:i|me|my|always|never)\b", re.I)


def own_words(text: str) -> str:
    """A message without what was quoted, pasted or forwarded.

    A quoted name, as in `call me "Sam"`, is the author's own.
    """
    lines = []
    for line in _FENCED.sub("\n", text).splitlines():
        if _FORWARDED.match(line):
            break
        if not _PASTED.match(line):
            lines.append(line)
            if _INTRODUCES.search(line[-80:]):
                break
    return _QUOTED.sub(_if_a_name, _CODE.sub(_if_a_name, "\n".join(lines))).strip()


def _if_a_name(quote: re.Match[str]) -> str:
    inner = quote[quote.lastindex or 0]
    if len(inner.split()) <= 2 and not _SPEAKS.search(inner):
        return quote[0]
    return "…"


def is_quoted(quote: str, words: str) -> bool:
    return len(folded(quote)) >= 2 and folded(quote) in folded(words)


def folded(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())
