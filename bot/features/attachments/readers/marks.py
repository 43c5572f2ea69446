"""Writes out what a reader sees and plain text would lose: struck words, raised and lowered ones, and tick boxes."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal

Script = Literal["", "raised", "lowered"]
SCRIPTS: dict[str, Script] = {"superscript": "raised", "subscript": "lowered"}  # by Word's and Excel's names

_FIGURES = "0123456789+-−=()"
_RAISED = str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_READ_ALIKE = {"st", "nd", "rd", "th", "®", "™", "©", "*", "°", ""}  # raised or not


@dataclass(frozen=True, slots=True)
class Run:
    """A stretch of text with one look."""

    text: str
    is_struck: bool = False
    script: Script = ""


def written(runs: list[Run]) -> str:
    """Runs as one text. Editors cut a word into several, so those that look alike are joined first."""
    parts = []
    for is_struck, alike in groupby((run for run in runs if run.text), key=lambda run: run.is_struck):
        text = "".join(
            scripted("".join(run.text for run in same), script)
            for script, same in groupby(alike, key=lambda run: run.script)
        )
        parts.append(struck(text) if is_struck else text)
    return "".join(parts)


def struck(text: str) -> str:
    words = text.strip()
    return text.replace(words, f"[struck out: {words}]", 1) if words else text


def scripted(text: str, script: Script) -> str:
    """Raised or lowered text: 10⁴ and H₂O where Unicode has the figures, and otherwise x^(n)."""
    words = text.strip()
    if not script or words in _READ_ALIKE:
        return text
    if set(words) <= set(_FIGURES):
        return text.translate(_RAISED if script == "raised" else _LOWERED)
    return text.replace(words, f"{'^' if script == 'raised' else '_'}({words})", 1)


def box(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"
