"""Templates as Markdown files: the starter set, and a team's own in `guides/` under its home."""

import re
from dataclasses import dataclass
from pathlib import Path

from bot.features.insights.openings import OPENINGS, habits_in
from bot.text.strings import shorten
from storage.files.decoding import decode
from storage.files.layout import GUIDES
from storage.insights.corrections import CorrectionKind

STARTERS = Path(__file__).with_name("starters")
USES = ("open", "context", "correct")
HABITS = (*OPENINGS, *(kind.value for kind in CorrectionKind if kind is not CorrectionKind.BARE_NO))
MAX_FIELDS = 5
MAX_LABEL = 34  # with "(optional)", the most that Discord shows
MAX_BYTES = 16_000
_BLANK = re.compile(r"\{\{([^{}\n]*)\}\}")
_SETTING = re.compile(r"(use|habits) *:(.*)", re.IGNORECASE)


class BrokenTemplate(Exception):
    """Why a file is no template."""


@dataclass(frozen=True, slots=True)
class TemplateField:
    """A blank in a template that a person fills in."""

    label: str
    is_optional: bool


@dataclass(frozen=True, slots=True)
class Template:
    """A form of words for a common kind of request."""

    name: str  # its file's, as one word that fits in a button
    title: str
    use: str
    habits: tuple[str, ...]
    body: str
    blanks: tuple[TemplateField, ...]
    is_starter: bool

    def filled(self, values: tuple[str, ...]) -> str:
        """A line whose fields are all empty drops out."""
        given = {blank.label: value.strip() for blank, value in zip(self.blanks, values, strict=False)}

        def value_of(match: re.Match[str]) -> str:
            return given.get(_blank(match).label, "")

        lines = [(line, list(_BLANK.finditer(line))) for line in self.body.split("\n")]
        kept = (_BLANK.sub(value_of, line) for line, matches in lines if not matches or any(map(value_of, matches)))
        return "\n".join(kept).strip()


def templates(home: Path) -> tuple[list[Template], dict[str, str]]:
    """The templates, the team's first, and what is wrong with each broken file. A team's file replaces its namesake."""
    found: dict[str, Template] = {}
    broken: dict[str, str] = {}
    for folder in (home / GUIDES, STARTERS):
        for path in sorted(folder.glob("[!.]*.[mM][dD]")):
            try:
                template = _read(path, folder == STARTERS)
                if found.setdefault(template.name, template) is not template and not template.is_starter:
                    raise BrokenTemplate(f"another file has the name “{template.name}” too")
            except BrokenTemplate as fault:
                broken[path.name] = str(fault)
            except OSError as error:
                broken[path.name] = f"it cannot be read ({error.strerror})"
    return list(found.values()), broken


def best_opening(home: Path) -> Template:
    """The opening template that asks for the most, with no look at history. A team's own wins a tie."""
    return max(templates(home)[0], key=lambda template: (template.use == "open", len(template.habits)))


def _read(path: Path, is_starter: bool) -> Template:
    if not path.is_file():
        raise BrokenTemplate("it is not a file")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BrokenTemplate(f"it is larger than {MAX_BYTES:,} bytes")
    return parse(path.stem, decode(data), is_starter)


def parse(name: str, text: str, is_starter: bool = False) -> Template:
    title = ""
    settings = {}
    lines = text.splitlines()
    while lines:
        line = lines[0].strip()
        setting = _SETTING.fullmatch(line)
        if setting:
            settings[setting[1].lower()] = setting[2].strip().lower()
        elif line.startswith("# ") and not title and not _BLANK.search(line):
            title = line[2:].strip()
        elif line not in ("", "---"):
            break
        del lines[0]
    body = "\n".join(lines).strip()
    use = settings.get("use", "open")
    if use not in USES:
        raise BrokenTemplate("`Use:` must be open, context or correct")
    habits = [habit.strip() for habit in settings.get("habits", "").split(",") if habit.strip()]
    unknown = [habit for habit in habits if habit not in HABITS]
    if unknown:
        raise BrokenTemplate(f"“{shorten(unknown[0], 40)}” is none of the habits ({', '.join(HABITS)})")
    habits = habits or (habits_in(body) if use != "correct" else [])
    return Template(
        name=_one_word(name),
        title=title or name,
        use=use,
        habits=tuple(dict.fromkeys(habits)),
        body=body,
        blanks=_blanks(body),
        is_starter=is_starter,
    )


def _one_word(name: str) -> str:
    word = "-".join(re.findall(r"[^\W_]+", name.lower()))[:30] or "template"
    return f"{word}-template" if word in USES else word


def _blank(match: re.Match[str]) -> TemplateField:
    label = match[1].strip()
    return TemplateField(label.removesuffix("?").strip(), label.endswith("?"))


def _blanks(body: str) -> tuple[TemplateField, ...]:
    blanks: dict[str, TemplateField] = {}
    for blank in map(_blank, _BLANK.finditer(body)):
        if not 0 < len(blank.label) <= MAX_LABEL:
            raise BrokenTemplate(f"a field's name must have 1 to {MAX_LABEL} characters")
        blanks.setdefault(blank.label, blank)
    if "{{" in _BLANK.sub("", body):
        raise BrokenTemplate("a `{{` is not closed on its line")
    if not blanks:
        raise BrokenTemplate("it has no field, such as `{{Goal}}`")
    if len(blanks) > MAX_FIELDS:
        raise BrokenTemplate(f"it has {len(blanks)} fields, and a form holds {MAX_FIELDS}")
    return tuple(blanks.values())
