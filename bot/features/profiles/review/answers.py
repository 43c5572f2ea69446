"""The plain answers that a review spells out, which need no model. All of a message must read as one, or none does."""

import re
from dataclasses import dataclass

MAX_LENGTH = 1_000


@dataclass(frozen=True, slots=True)
class ReviewAction:
    """One change that a person asks for in answer to a review."""

    action: str  # keep, remove, accept, edit, add or snooze
    positions: tuple[int, ...] | None = None  # None for every entry that no other step names
    text: str = ""


_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
_ORDINAL = "|".join(_ORDINALS)
_ONE = rf"(?:(?:numbers? )?#?[0-9]{{1,2}}|the (?:{_ORDINAL})(?: one)?)\b"
_SOME = rf"(?P<which>{_ONE}(?:(?:,? and |, ?| ?- ?| ){_ONE})*)"
_GAP = r"(?:[ ,.;!👍]|\b(?:and|please|thanks)\b)"
_REMOVE = "(?:drop|remove|delete)"
_NEXT = rf"{_GAP}{{1,9}}?(?:keep|accept|change|{_REMOVE}) (?:{_ONE}|the rest)"
_CLAUSES = [
    (action, re.compile(rf"(?:{pattern})(?!\w)", re.IGNORECASE))
    for action, pattern in (
        ("edit", rf"change (?P<which>{_ONE}) to (?P<text>.+?)(?=$|(?=[,.;]| and ){_NEXT})"),
        ("remove", rf"{_REMOVE} {_SOME}"),
        ("accept", rf"accept {_SOME}"),
        ("keep", rf"keep (?:{_SOME}|the rest|all)|all good|^keep$"),
        ("snooze", "snooze|later"),
    )
]
_GAPS = re.compile(rf"{_GAP}*+", re.IGNORECASE)
_SPAN = re.compile(r"(?<![0-9])([0-9]++) ?- ?#?([0-9]+)")


def read_answer(text: str) -> list[ReviewAction]:
    """Its steps in order, or none if it is not plainly an answer."""
    if len(text) > MAX_LENGTH:
        return []
    text = " ".join(text.strip().replace("\n", "; ").split())
    steps = []
    at = _past_gaps(text, 0)
    while at < len(text):
        clause = _clause_at(text, at)
        if not clause:
            return []
        step, end = clause
        steps.append(step)
        at = _past_gaps(text, end)
    return steps


def _clause_at(text: str, at: int) -> tuple[ReviewAction, int] | None:
    """The step that starts here, and where it ends."""
    for action, pattern in _CLAUSES:
        match = pattern.match(text, at)
        if match:
            parts = match.groupdict(default="")
            positions = _positions(parts.get("which", "")) or None
            return ReviewAction(action, positions, _unquoted(parts.get("text", ""))), match.end()
    return None


def _past_gaps(text: str, at: int) -> int:
    match = _GAPS.match(text, at)
    return match.end() if match else at


def _positions(which: str) -> tuple[int, ...]:
    listed = _SPAN.sub(lambda span: " ".join(map(str, range(int(span[1]), int(span[2]) + 1))) or "0", which)
    found = re.findall(f"[0-9]+|{_ORDINAL}", listed.lower())
    return tuple(int(each) if each.isdigit() else _ORDINALS.index(each) + 1 for each in found)


def _unquoted(text: str) -> str:
    match = re.fullmatch(r"""["“'‘]([^"“”]*)["”'’]\.?""", text)
    return match[1] if match else text
