"""Finds the id behind a name that an operator typed."""

from collections.abc import Iterable

from bot.errors import SetupError
from storage.index.terms import fold

MAX_CANDIDATES = 20


def id_named(wanted: str, known: Iterable[tuple[str, str]], kind: str) -> str:
    """The id that a name or an id stands for.

    `known` holds ids with their names. An id wins over a name, so nobody gains by being named like one.
    """
    named = sorted(set(known))
    bare = _bare(wanted)
    if any(number == wanted.strip() for number, _ in named):
        return wanted.strip()
    found = {number: name for number, name in named if bare and _bare(name) == bare}
    if len(found) == 1:
        return next(iter(found))
    if found:
        raise SetupError(f"More than one {kind} is called “{wanted}”. Give an id: {_listed(found)}.")
    likely = {number: name for number, name in named if set(bare.split()) & set(_bare(name).split())}
    candidates = f" Baton knows: {_listed(likely or dict(named))}." if named else ""
    raise SetupError(f"No {kind} has the id or name “{wanted}”.{candidates}")


def _bare(name: str) -> str:
    return " ".join(fold(name).split()).lstrip("#@")


def _listed(names: dict[str, str]) -> str:
    shown = [f"{name} ({number})" if name else number for number, name in names.items()]
    if len(shown) > MAX_CANDIDATES:
        shown[MAX_CANDIDATES:] = ["…"]
    return ", ".join(shown)
