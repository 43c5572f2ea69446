"""`baton profile`."""


def profile(person: str | None = None, /, *, workspace: str | None = None) -> None:
    """List the people who have a profile, or show one person's USER.md and how it has grown.

    Parameters
    ----------
    person
        An id or a name.
    workspace
        Needed only if several are stored.
    """
    import asyncio

    from adapters.cli.profile.view import show

    asyncio.run(show(person, workspace))
