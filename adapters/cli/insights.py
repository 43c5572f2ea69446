"""`baton insights`."""


def insights() -> None:
    """Show how sessions go."""
