import sys
from pathlib import Path


class StorageTrouble(Exception):
    """The database cannot be used just now: it is locked, the disk is full, or the file is not one that Baton reads."""


class Superseded(Exception):
    """Another worker has done this work meanwhile, so this one must commit and post nothing."""


def how_to_install(extra: str) -> str:
    """Without a full stop, so that another way out can follow."""
    wanted = f'".[{extra}]"'
    tools = {"uv": f"uv tool install --force {wanted}", "pipx": f"pipx install --force {wanted}"}
    command = next((tools[part] for part in Path(sys.prefix).parts if part in tools), f"pip install {wanted}")
    return f"Run `{command}` in Baton's source folder"
