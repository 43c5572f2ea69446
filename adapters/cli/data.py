"""`baton backup`, `restore`, `export` and `erase`."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
