"""Reads a SKILL.md as people write one, which is often not valid YAML, and writes one that is."""

import re
import textwrap
import unicodedata
from contextlib import suppress
from dataclasses import dataclass

from bot.text.paging import clean
from bot.text.strings import shorten

NAME_LENGTH = 64
DESCRIPTION_LENGTH = 1_024
STRAY_NULS = 3
_RULE = re.compile(r"^[ \t]*+(?:-{3,}+|\.\.\.)[ \t]*+$", re.MULTILINE)
_FIELD = re.compile(r"""^["']?([A-Za-z_][\w-]*+)["']?[ \t]*+:(?!//)""", re.MULTILINE)
_SOURCE = re.compile(r"""^ ++source-channel: ++["']?([^\s"']++)""", re.MULTILINE)


class UnreadableSkill(Exception):
    """Its text says what is wrong with a skill's folder."""


@dataclass(frozen=True, slots=True)
class SkillText:
    """What a SKILL.md says."""

    name: str
    description: str
    body: str
    source_channel: str  # if it was saved from chat
    is_for_people: bool = False  # the model may not choose it, and gets it only when someone asks for it by name


def slug(name: str) -> str:
    """The form in which names are compared, and in which Baton names a folder."""
    folded = unicodedata.normalize("NFKC", name[: NAME_LENGTH * 4]).casefold()
    spaced = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in folded)
    return "-".join(spaced.split())[:NAME_LENGTH].strip("-")


def parse(text: str, folder: str) -> SkillText:
    """Parse a SKILL.md. With no name it takes its folder's, and with no description its first paragraph."""
    if text.strip("\0").count("\0") > STRAY_NULS:
        raise UnreadableSkill("its SKILL.md is not text")
    head, body = _split(re.sub(r"\r\n?", "\n", clean(text)).lstrip("\ufeff").strip())
    _, *pieces = _FIELD.split(textwrap.dedent(head.replace("\xa0", " ").expandtabs(2)))
    fields = {key.lower().replace("_", "-"): value for key, value in zip(pieces[::2], pieces[1::2], strict=True)}
    name = shorten(_value(fields.get("name", "")).partition(" #")[0], NAME_LENGTH)
    paragraphs = sorted(filter(None, map(str.strip, body.split("\n\n"))), key=lambda each: each.startswith("#"))
    description = _value(fields.get("description", "")) or next(iter(paragraphs), "").lstrip("# ")
    if not description:
        raise UnreadableSkill("its SKILL.md has no description and no instructions")
    source = _SOURCE.search(fields.get("metadata", ""))
    name = name if slug(name) else folder
    description = shorten(description, DESCRIPTION_LENGTH)
    opts_out = _value(fields.get("disable-model-invocation", "")).partition("#")[0].strip("\"' ").lower()
    return SkillText(
        name=name,
        description=description,
        body=body or description,
        source_channel=source[1] if source else "",
        is_for_people=opts_out in ("true", "yes", "on", "1"),
    )


def render(name: str, description: str, body: str, channel: str, link: str, *, is_for_people: bool = False) -> str:
    import yaml  # slow to import, and most teams have no skills

    metadata = {"source-channel": channel} | ({"source": link} if link else {})
    fields: dict[str, object] = {"name": name, "description": shorten(description, DESCRIPTION_LENGTH)}
    if is_for_people:
        fields["disable-model-invocation"] = True
    fields["metadata"] = metadata
    return f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1 << 20)}---\n\n{body.strip()}\n"


def _split(text: str) -> tuple[str, str]:
    if text.startswith("<!--"):  # such as a licence
        text = text.partition("-->")[2].strip() or text
    opening = _RULE.match(text)
    if not opening:
        return "", text
    rules = list(_RULE.finditer(text, opening.end()))
    # An indented rule may be a line of the description.
    closing = next((rule for rule in rules if not rule[0][0].isspace()), rules[0] if rules else None)
    if not closing:
        raise UnreadableSkill("the fields at the top of its SKILL.md are not closed by a line of ---")
    return text[opening.end() : closing.start()], text[closing.end() :].strip()


def _value(written: str) -> str:
    """One field of the front matter.

    Each field is read by itself. Only quotes are YAML's business: elsewhere a colon or a # is meant as typed.
    """
    lines = [line.strip() for line in written.split("\n") if not line.startswith("#")]
    text = " ".join(lines[1:] if re.fullmatch(r"[|>][-+\d]{0,2}(?: +#.*)?", lines[0]) else lines).strip()
    if text.startswith(('"', "'")):
        import yaml

        with suppress(yaml.YAMLError, RecursionError):
            value = yaml.load(text[: DESCRIPTION_LENGTH * 8], yaml.BaseLoader)
            if isinstance(value, str):
                return clean(value).strip()
    return text[1:-1].strip() if text[:1] + text[-1:] in ('""', "''", "“”") else text
