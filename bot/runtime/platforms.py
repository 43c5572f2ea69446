"""Finds the platform that serves a workspace."""

from collections.abc import Sequence

from bot.platform import HasRoster, Platform, Refused


class Platforms:
    """The platforms of this process."""

    def __init__(self, platforms: Sequence[Platform]) -> None:
        self._all = platforms
        # Each twice, since a type checker cannot know it as a `Platform` and a `HasRoster` at once.
        self._rosters = [(platform, platform) for platform in platforms if isinstance(platform, HasRoster)]

    def serve(self, workspace: str) -> bool:
        return any(platform.owns(workspace) for platform in self._all)

    def of(self, workspace: str) -> Platform:
        for platform in self._all:
            if platform.owns(workspace):
                return platform
        raise Refused(f"no platform here serves {workspace}")

    def roster(self, workspace: str) -> HasRoster | None:
        """The workspace's platform, if it can list channels and people in bulk."""
        return next((roster for platform, roster in self._rosters if platform.owns(workspace)), None)
