class StorageTrouble(Exception):
    """The database cannot be used just now: it is locked, the disk is full, or the file is not one that Baton reads."""


class Superseded(Exception):
    """Another worker has done this work meanwhile, so this one must commit and post nothing."""


def how_to_install(extra: str) -> str:
    """Without a full stop, so that another way out can follow."""
    return f'Run `pip install ".[{extra}]"` in Baton\'s folder'
