"""Writes out what a reader sees and plain text would lose: struck and raised words, symbols and list numbers."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

Script = Literal["", "raised", "lowered"]
SCRIPTS: dict[str, Script] = {"superscript": "raised", "subscript": "lowered"}  # by Word's and Excel's names

_FIGURES = "0123456789+-−=()"
_RAISED = str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_READ_ALIKE = {"st", "nd", "rd", "th", "®", "™", "©", "*", "°", ""}  # raised or not
# What people pick from the symbol fonts, by the last byte of its code.
_GREEK = dict(zip(b"abcdefghiklmnpqrstwDSW", "αβχδεφγηικλµνπθρστωΔΣΩ", strict=True))
_UNCHANGED = {ord(same): same for same in "0123456789!#%&()+,./:;<=>?[]"}
_SIGNS = {0xB0: "°", 0xB1: "±", 0xA3: "≤", 0xB3: "≥", 0xB4: "×", 0x2D: "−", 0xB7: "•", 0xAE: "→"}
_SYMBOLS = {
    "Wingdings": {0x6F: "☐", 0xA8: "☐", 0x71: "☐", 0x78: "☒", 0xFD: "☒", 0xFE: "☑", 0xFC: "✓", 0xFB: "✗", 0xE0: "→"},
    "Wingdings 2": {0xA3: "☐", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0x50: "✓", 0x4F: "✗"},
    "Symbol": _GREEK | _UNCHANGED | _SIGNS,
}
_ROMAN = [
    tens + ones
    for tens in ("", "x", "xx", "xxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]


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


def in_font(text: str, font: str) -> str:
    """Text as its font draws it. In Symbol an m is a µ, and in Wingdings a ü is a tick."""
    if font not in _SYMBOLS:
        return text
    return re.sub("[!-~\xa1-\xff\uf020-\uf0ff]", lambda match: symbol(ord(match[0]), font), text)


def symbol(code: int, font: str) -> str:
    code &= 0xFF
    return _SYMBOLS.get(font, {}).get(code, f"[symbol {code:X}]")


def spelled(count: int, style: str) -> str:
    """A list's number in a style, by Word's name for that."""
    if style.endswith("Letter") and 0 < count <= 26:
        text = chr(ord("a") + count - 1)
    elif style.endswith("Roman") and 0 < count < len(_ROMAN):
        text = _ROMAN[count]
    else:
        text = f"{count:02}" if style == "decimalZero" else str(count)
    return text.upper() if style.startswith("upper") else text


def box(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"
