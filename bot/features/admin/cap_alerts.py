"""Tells admins, once in a period, when a cap is nearly used up and when it is reached."""

from dataclasses import dataclass

from bot.clock import Clock
from bot.features.admin.usage import CapStanding, cap_standings, names_shown_to
from bot.model.budget import WARNING_SHARE, cap_variable
from bot.platform import Post
from bot.runtime.directory import Directory
from bot.runtime.inbox import Job
from bot.runtime.jobs import JobContext
from bot.settings import Settings
from bot.text.strings import plain
from storage.database import Database
from storage.places import Place

_WHOLES = {"installation": "This installation of Baton", "workspace": "The workspace"}


@dataclass(frozen=True)
class AlertAdmins(Job):
    """Tells a workspace's admins of the caps that they have not heard of yet."""

    kind = "cap alert"
    time: float

    @property
    def lane_key(self) -> str:
        return "caps"


@dataclass(frozen=True, kw_only=True)
class CapAlerts:
    """Watches the running totals on each tick, so that no answer waits for it."""

    db: Database
    directory: Directory
    settings: Settings
    clock: Clock

    async def due(self) -> list[AlertAdmins]:
        now = self.clock.now()
        workspaces = await self.directory.served()
        return [AlertAdmins(Place(workspace, ""), now) for workspace in workspaces if await self._untold(workspace)]

    async def alert(self, job: JobContext, due: AlertAdmins) -> None:
        workspace = due.place.workspace
        untold = await self._untold(workspace)
        posts = []
        for admin in await self._admins(workspace) if untold else []:
            place = await job.direct_place(workspace, admin)
            if place:
                names = await names_shown_to(self.directory, workspace, admin)
                posts.append(Post(place, "\n".join(_line(standing, names) for standing in untold)))
        async with job.commit() as commit:
            for standing in untold:
                await commit.tx.cap_warnings.note(*_warning_of(standing, workspace), commit.now)
            for post in posts:
                commit.post(post)

    async def _admins(self, workspace: str) -> list[str]:
        """The admins whom Baton has met, and who still are."""
        stored = await self.db.read.people.of(workspace)
        ids = sorted(person.id for person in stored if person.is_admin or person.id in self.settings.admins)
        current = [await self.directory.person(workspace, user_id) for user_id in ids]
        return [person.id for person in current if person.is_admin and not person.has_left]

    async def _untold(self, workspace: str) -> list[CapStanding]:
        """The caps that are near or reached, and that the admins have not been told of."""
        untold = []
        standings = await cap_standings(self.db.read, self.settings, workspace, self.clock.now())
        # A workspace that has spent nothing this month may be a stranger's.
        if not any(standing.spent for standing in standings if standing.owner == "workspace"):
            return []
        for standing in standings:
            is_near = standing.spent and standing.share >= WARNING_SHARE
            if is_near and not await self.db.read.cap_warnings.was_given(*_warning_of(standing, workspace)):
                untold.append(standing)
        return untold


def _warning_of(standing: CapStanding, workspace: str) -> tuple[str, float, str]:
    budget = f"{standing.when}/{workspace}/{standing.owner}/{standing.id}"
    return budget, standing.cap, "admins reached" if standing.share >= 1 else "admins near"


def _line(standing: CapStanding, names: dict[str, str]) -> str:
    whose = _WHOLES.get(standing.owner) or plain(names.get(standing.id) or standing.id)
    state = "has reached" if standing.share >= 1 else f"has used {standing.share:.0%} of"
    setting = cap_variable(standing.owner, standing.period)
    return f"⚠️ {whose} {state} the {standing.period} spending cap of ${standing.cap:,.2f} (`{setting}`)."
