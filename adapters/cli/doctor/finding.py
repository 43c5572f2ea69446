"""What one of the doctor's checks finds."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # Baton runs, but the operator should know
    FAILED = "FAILED"


@dataclass(frozen=True, slots=True)
class Finding:
    verdict: Verdict
    text: str


def fine(text: str) -> Finding:
    return Finding(Verdict.OK, text)


def note(text: str) -> Finding:
    return Finding(Verdict.NOTE, text)


def failed(text: str) -> Finding:
    return Finding(Verdict.FAILED, text)
