"""Errors whose text is written for the person who will read it."""


class SetupError(Exception):
    """The operator must change something. The command line prints this with no traceback, and exits non-zero."""


class UsageError(Exception):
    """A command or tool call that cannot be carried out as given. Its text goes back to whoever gave it."""
