"""MEMORY.md and USER.md: Markdown lists that both Baton and people edit.

Baton writes `- text ([source](link)) <!-- id -->`, with further lines of the text indented below. The file is held as
blocks of its own text, so whatever is not edited is written back as it came. A heading is part of what the lines under
it say, so Baton adds none of its own there.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from storage.files.decoding import decode

_BREAK = re.compile(r"\r\n|[\r\v\f\x85\u2028\u2029]")
_CONTROL = re.compile(r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_ROW = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

_BULLET = re.compile(r"[ \t]*(?:(?:[-*+]|[0-9]{1,9}[.)])(?:[ \t\xa0]+|$)|•[ \t\xa0]*)")
_RULE = re.compile(r"[ \t]*([-*_=])(?:[ \t]*\1){2,}$")
_HEADING = re.compile(r"[ \t]*#{1,6}(?:\s|$)")
# A row that leads into a list does a heading's work, until that list ends.
_LABEL = re.compile(r"(?:\*\*[^*]{1,80}\*\*:?|[^<>\s][^<>]{0,80}:)")
_TITLE = re.compile(r"(?:.{0,40} )?(?:memory|memories|profile)|(?:memory|user)\.md\b.*|user|notes", re.IGNORECASE)
OWN_HEADING = "Saved by Baton"
HEADING_LENGTH = 120
_LABEL_LEVEL = 7
_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_FRONT_MATTER = re.compile(r"---\n[\w#].*\n(?:.*\n)*?(?:---|\.\.\.)$", re.MULTILINE)

# The words appear only where the line would otherwise be misread.
_MARKER = re.compile(r"<!-- {0,3}([0-9]{1,18})? ?(source|no source)? {0,3}-->")
_SOURCE = re.compile(
    r"(?<!\S)\((?:\[(?P<label>(?:\\.|[^][\\])*)\]\((?P<link>(?:\\.|[^()\\\s])*)\)|(?P<bare>(?:\\.|[^()\\])*))\)\Z"
)
_REVISION = re.compile(r"^[ \t]*<!--\srevision\s([0-9]{1,18})\b[^\r\n]*?-->")
_DATED = re.compile(r"(?:^|,\s+)\d{4}-\d\d-\d\d\Z")
# An entry's text gets one more backslash wherever it could open or close a comment.
_HIDE = re.compile(r"(?<=<)(?=\\*!--)|(?<=--)(?=\\*>$)", re.MULTILINE)
_SHOW = re.compile(r"(?<=<)\\(?=\\*!--)|(?<=--)\\(?=\\*>$)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class ListItem:
    """One entry as the file shows it."""

    text: str  # may have several lines
    id: int | None = None  # from Baton's marker; None for what a person wrote
    source: str = ""  # such as "bob, 2026-12-25"
    link: str = ""
    heading: str = field(default="", compare=False)  # all that it stands under, outermost first

    @property
    def whole(self) -> str:
        """The line with its heading, such as "Never do these: Deploy on Fridays"."""
        return f"{self.heading}: {self.text}" if self.heading else self.text


@dataclass(slots=True)
class _Block:
    raw: str
    bullet: str = ""  # with its indent
    line: ListItem | None = None
    edited: bool = False


def normalise(text: str) -> str:
    """The text as it reads back from a file."""
    text = _SURROGATE.sub("\ufffd", _CONTROL.sub("", _BREAK.sub("\n", text)))
    return "\n".join(row.rstrip() for row in text.split("\n")).strip()


class ListFile:
    """Indices refer to `lines`, which stays as parsed whatever is edited. Blank text is never an entry."""

    def __init__(self, data: bytes, heading: str) -> None:
        self._data = data
        self._heading = heading if heading.startswith("#") else f"# {heading}"
        text = decode(data).lstrip("\ufeff")  # some editors add a second mark
        ends = Counter(re.findall(r"\r\n?|\n", text))
        self._end: str = max(ends, key=ends.__getitem__, default="\n")
        parser = _Parser(text)
        self._blocks = list(parser.blocks())
        self._ends_under_heading = parser.ends_under_heading
        self._entries = [block for block in self._blocks if block.line]
        self._lines = [block.line for block in self._blocks if block.line]
        bullets = [block.bullet for block in self._entries if block.bullet]
        self._bullet = min(reversed(bullets), key=_indent, default="- ")
        self._empty = not text.strip()

    @property
    def lines(self) -> list[ListItem]:
        return self._lines

    @property
    def edited(self) -> bool:
        return any(block.edited for block in self._blocks)

    @property
    def revision(self) -> int | None:
        for block in self._blocks:
            match = _REVISION.match(block.raw)
            if match:
                return int(match[1])
        return None

    def set_revision(self, revision: int) -> None:
        comment = f"<!-- revision {revision}: keep this line, so that what Baton saves while you edit is not lost -->"
        for block in self._blocks:
            if _REVISION.match(block.raw):
                block.raw = _REVISION.sub(comment, block.raw)
                block.edited = True
                return
        first = next((at for at, block in enumerate(self._blocks) if block.line), len(self._blocks))
        self._blocks.insert(first, _Block(comment + self._end * 2, edited=True))

    def append(self, line: ListItem) -> None:
        if not normalise(line.text):
            return
        if self._empty:
            self._blocks = [_Block(self._heading.rstrip().replace("\n", self._end) + self._end)]
            self._empty = False
        if self._ends_under_heading:
            self._blocks.append(_Block(f"{self._end}# {OWN_HEADING}{self._end}", edited=True))
            self._ends_under_heading = False
            self._bullet = self._bullet.lstrip()
        last = self._blocks[-1]
        if last.raw.strip() and not last.bullet:
            self._blocks.append(_Block(self._end))
        self._bullet = re.sub(r"\d+", lambda number: str((int(number[0]) + 1) % 10**9), self._bullet)
        raw = _render(line, self._bullet, self._end) + self._end
        self._blocks.append(_Block(raw, self._bullet, line, edited=True))

    def replace(self, index: int, line: ListItem) -> None:
        """Replace a line.

        `line.text` is all that it says, so a line that no longer says its heading moves out from under it.
        """
        heading = self._lines[index].heading
        lead = f"{heading}: " if heading else ""
        text = line.text.removeprefix(lead)
        if not line.text.startswith(lead) or not normalise(text):
            self.remove(index)
            self.append(line)
            return
        block = self._entries[index]
        line = replace(line, text=text)
        end = block.raw[len(block.raw.rstrip("\r\n")) :]
        block.bullet = block.bullet or self._bullet
        block.raw = _render(line, block.bullet, end or self._end) + end
        block.edited = True

    def remove(self, index: int) -> None:
        block = self._entries[index]
        block.raw = ""
        block.edited = True

    def to_bytes(self) -> bytes:
        """An edited file becomes UTF-8, which can hold any entry and is never mistaken for another encoding."""
        return "".join(self._parts()).encode() if self.edited else self._data

    def _parts(self) -> Iterator[str]:
        """The blocks, kept apart where an edit made neighbours of two that would read as one."""
        above = _Block("")
        seam = spaced = unfinished = False
        for block in self._blocks:
            seam = seam or block.edited
            if not block.raw:
                continue
            if unfinished:
                yield self._end
            if block.raw.strip():
                if seam and above.line:
                    first = block.raw.splitlines()[0]
                    if above.bullet and _is_under(first, above.bullet):
                        yield "<!-- -->" + self._end
                    elif not spaced and not block.bullet:
                        yield self._end
                above = block
                seam = block.edited
            spaced = block is not above
            unfinished = not block.raw.endswith(("\r", "\n"))
            yield block.raw


class _Parser:
    """More forgiving than CommonMark: a fence or comment that was left open does not swallow the entries below."""

    def __init__(self, text: str) -> None:
        self._raw: list[str] = _ROW.findall(text)
        self._rows = [row.rstrip() for row in self._raw]
        self._comment_ends = [at for at, row in enumerate(self._rows) if _MARKER.sub("", row).endswith("-->")]
        self._no_fence_before = 0
        self._headings: dict[int, str] = {}  # by level
        self._has_title = False
        self.ends_under_heading = False

    def blocks(self) -> Iterator[_Block]:
        front = _FRONT_MATTER.match("\n".join(self._rows))
        at = front[0].count("\n") + 1 if front and not _MARKER.search(front[0]) else 0
        yield _Block("".join(self._raw[:at]))
        while at < len(self._rows):
            bullet = ""
            rows = []
            end = self._skip(at)
            if end:
                self._note_heading(at)
            elif match := _BULLET.match(self._rows[at]):
                bullet = match[0].rstrip() + " "
                end = self._item_end(at, match[0])
                width = len(match[0].expandtabs(4))
                rows = [self._rows[at][match.end() :], *(_dedent(row, width) for row in self._rows[at + 1 : end])]
            else:
                end = self._prose_end(at)
                self._headings.pop(_LABEL_LEVEL, None)
                if end == at + 1 and _LABEL.fullmatch(self._rows[at]) and self._leads_into_list(end):
                    self._enter(_LABEL_LEVEL, self._rows[at])
                else:
                    rows = [_REVISION.sub("", self._rows[at]), *self._rows[at + 1 : end]]
            line = replace(_read("\n".join(rows)), heading=" / ".join(self._headings.values())) if rows else None
            yield _Block("".join(self._raw[at:end]), bullet, line if line and line.text else None)
            if rows or self._headings or _HEADING.match(self._rows[at]):
                could_label = len(rows) == 1 and not bullet and _LABEL.fullmatch(rows[0])
                self.ends_under_heading = bool(self._headings or could_label)
            at = end

    def _note_heading(self, at: int) -> None:
        row = self._rows[at]
        match = _HEADING.match(row)
        if match:
            level = match[0].count("#")
            self._enter(level, row[match.end() :].removesuffix(" " + "#" * level))
        elif row and not _RULE.match(row) and self._is_underlined(at):
            self._enter(1 if self._rows[at + 1].startswith("=") else 2, row)

    def _enter(self, level: int, text: str) -> None:
        """Note a heading. The file's title and Baton's own heading say nothing about the lines under them."""
        text = normalise(text.partition("<!--")[0][: 2 * HEADING_LENGTH])
        text = " ".join(text.split()).strip("*_: ")[:HEADING_LENGTH]
        is_title = not self._has_title and _TITLE.fullmatch(text)
        self._headings = {above: name for above, name in self._headings.items() if above < level}
        self._has_title = True
        if text and not is_title and text != OWN_HEADING:
            self._headings[level] = text.rstrip()

    def _leads_into_list(self, at: int) -> bool:
        below = (self._rows[n] for n in range(at, len(self._rows)))
        row = next((row for row in below if row and not _REVISION.match(row)), "")
        return bool(_BULLET.match(row) and not _RULE.match(row))

    def _skip(self, at: int) -> int:
        """The end of the blank line, heading, rule or comment that starts here, or 0."""
        row = self._rows[at]
        if not row or _HEADING.match(row) or _RULE.match(row):
            return at + 1
        if self._is_underlined(at):
            return at + 2
        if not row.lstrip().startswith("<!--"):
            return 0
        if "-->" in row:
            return at + 1 if row.endswith("-->") else 0
        index = bisect_left(self._comment_ends, at)
        if index < len(self._comment_ends):
            return self._comment_ends[index] + 1
        return at + 1

    def _is_underlined(self, at: int) -> bool:
        row = self._rows[at]
        below = "".join(self._rows[at + 1 : at + 2])
        if not below.startswith(("===", "---")) or not _RULE.match(below):
            return False
        above = self._rows[at - 1] if at else ""
        if above and not (above.endswith("-->") or _HEADING.match(above) or _RULE.match(above)):
            return False  # the last line of a paragraph, with a rule below
        return not (_BULLET.match(row) or _FENCE.match(row) or "<!--" in row or _indent(row))

    def _interrupts(self, at: int) -> bool:
        return bool(self._skip(at) or _BULLET.match(self._rows[at]))

    def _item_end(self, start: int, bullet: str) -> int:
        end = start + 1
        marked = False
        for at in range(end, len(self._rows)):
            row = self._rows[at]
            if not row:
                continue
            # Unindented text is a wrapped line, except after a marker: there, someone added a line to the file.
            marked = marked or bool(_MARKER.search(self._rows[end - 1]))
            if not _is_under(row, bullet) and (marked or at > end or self._interrupts(at) or _FENCE.match(row)):
                break
            end = at + 1
        return end

    def _prose_end(self, start: int) -> int:
        at = self._fence_end(start)
        while at < len(self._rows) and not self._interrupts(at) and not _MARKER.search(self._rows[at - 1]):
            at = self._fence_end(at)
        return at

    def _fence_end(self, start: int) -> int:
        """The end of the code block that starts here, or else of this row."""
        fence = _FENCE.match(self._rows[start])
        if fence and start >= self._no_fence_before:
            for at in range(start + 1, len(self._rows)):
                row = self._rows[at]
                if _is_marked_bullet(row):
                    break
                if fence[1] in row and not row.strip().strip(fence[1]) and not _is_under(row, fence[0]):
                    return at + 1
                self._no_fence_before = at + 1  # or many open fences would each be scanned to the end
        return start + 1


def _indent(row: str) -> int:
    return len(row[: len(row) - len(row.lstrip(" \t"))].expandtabs(4))


def _dedent(row: str, width: int) -> str:
    spaces = min(width, len(row) - len(row.lstrip(" ")))
    return row[spaces:].removeprefix("\t") if spaces < width else row[spaces:]


def _is_marked_bullet(row: str) -> bool:
    return bool(_BULLET.match(row) and _MARKER.search(row))


def _is_under(row: str, bullet: str) -> bool:
    """Whether a row is nested under a bullet.

    Baton's entries stay its own when a person nests them under a bullet of theirs.
    """
    return _indent(row) >= _indent(bullet) + 2 and not _is_marked_bullet(row)


def _read(body: str) -> ListItem:
    marker = _MARKER.search(body)
    number = int(marker[1]) if marker and marker[1] else None
    source = link = ""
    if marker:
        places = [] if marker[2] == "no source" else [marker.start()]
    else:
        places = [len(body.partition("\n")[0]), len(body)]
    for place in places:
        match = _SOURCE.search(body[:place].rstrip())
        if match:
            label = match["label"] or match["bare"] or ""
            if _DATED.search(label) or (marker and marker[2]):
                source, link = (normalise(re.sub(r"\\(.)", r"\1", part)) for part in (label, match["link"] or ""))
                body = body[: match.start()].rstrip() + body[place:]
                break
    if marker:
        first, *rest = _MARKER.split(body)[::3]
        body = first.rstrip(" ") + "".join(rest)
    return ListItem(_SHOW.sub("", normalise(body)), number, source, link)


def _render(line: ListItem, bullet: str, end: str) -> str:
    first, *rest = _HIDE.sub(r"\\", normalise(line.text)).split("\n")
    source = " ".join(normalise(line.source).split())
    link = "%20".join(normalise(line.link).split())
    if source or link:
        hint = "" if _DATED.search(source) else "source"
        source, link = (re.sub(r"[][()<>\\]", r"\\\g<0>", part) for part in (source, link))
        first += f" ([{source}]({link}))" if link else f" ({source})"
    else:
        misread = _read("\n".join([first, *rest])).source or _RULE.match(bullet + first)
        hint = "no source" if misread else ""
    marker = f"{'' if line.id is None else line.id} {hint}".strip()
    if marker:
        first += f" <!-- {marker} -->"
    indent = " " * len(bullet.expandtabs(4))
    return end.join([bullet + first, *(row and indent + row for row in rest)])
