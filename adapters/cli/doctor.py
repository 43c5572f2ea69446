"""`baton doctor`."""


def doctor() -> None:
    """Check the set-up, and say how to mend what is wrong."""
