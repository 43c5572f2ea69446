"""What the jobs about one person's profile have in common."""

from dataclasses import dataclass

from bot.runtime.inbox import Job


@dataclass(frozen=True)
class ProfileJob(Job):
    """A job about one person. Its place is the workspace."""

    person: str

    @property
    def lane_key(self) -> str:
        return f"profile {self.person}"
