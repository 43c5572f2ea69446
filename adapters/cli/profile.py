"""`baton profile`."""


def profile() -> None:
    """Show a person's USER.md and how it has grown."""
