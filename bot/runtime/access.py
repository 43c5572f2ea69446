"""Where Baton works, and who may address it."""

from dataclasses import dataclass

from bot.runtime.directory import Directory
from bot.runtime.served_servers import is_served
from bot.settings import Settings
from storage.places import Person, Place

NOT_HERE = (
    "I'm not switched on here. Whoever runs Baton can allow it in `BATON_ALLOW_CHANNELS` or `BATON_ALLOW_WORKSPACES`."
)
OUTSIDER = "I only work for this workspace's full members. Whoever runs Baton can let guests in with `allow_outsiders`."
NOT_LISTED = (
    "You're not among the people who may use me. "
    "Whoever runs Baton can add you to `BATON_ALLOW_PEOPLE`, or your role to `BATON_ALLOW_ROLES`."
)
NOT_SERVED = (
    "I don't work for this server. Whoever runs Baton can join it with the account that owns Baton's application, "
    "or list it ({workspace}) and the other servers in `BATON_ALLOW_WORKSPACES`."
)
NOT_ALLOWED = (
    "This server is public, so I work only for its admins and the roles that they name. "
    "An admin can let you in with `{prefix}allow ROLE` or `{prefix}allow everyone`."
)


@dataclass(frozen=True)
class Access:
    """Applies the allow-lists of workspaces, channels, people and roles."""

    directory: Directory
    settings: Settings

    async def covers(self, place: Place) -> bool:
        """Whether Baton serves this place.

        Elsewhere, nothing is stored. Only ids count, since anyone can give a channel a name.
        """
        channels = self.settings.allow_channels
        if not await self.covers_workspace(place.workspace):
            return False
        if not channels or place.channel in channels:
            return True
        return await self.directory.is_direct(place.workspace, place.channel)

    async def covers_workspace(self, workspace: str) -> bool:
        if self.settings.allow_workspaces:
            return workspace in self.settings.allow_workspaces
        if not self.directory.serves(workspace):  # as on the command line
            return True
        return await is_served(self.directory.db, self.directory.platform(workspace), workspace)

    async def refusal(self, place: Place, user: str) -> str:
        """Why this person may not address Baton here, or nothing if they may."""
        if not self.settings.allow_workspaces and not await self.covers_workspace(place.workspace):
            return NOT_SERVED.format(workspace=place.workspace)
        if not await self.covers(place):
            return NOT_HERE
        settings = self.settings
        person = await self.directory.person(place.workspace, user)
        if person.has_left:
            return OUTSIDER
        if user in settings.allow_people or user in settings.admins:
            return ""
        if person.is_outsider and not settings.of(place.channel).allow_outsiders:
            return OUTSIDER
        roles = {role.casefold().removeprefix("@") for role in settings.allow_roles}
        if settings.allow_people or roles:
            is_listed = any(role.casefold() in roles for role in person.roles)
            return "" if is_listed else NOT_LISTED
        if await is_passer_by(self.directory, person):
            return NOT_ALLOWED.format(prefix=self.directory.platform(place.workspace).command_prefix)
        return ""


async def is_passer_by(directory: Directory, person: Person) -> bool:
    """Whether someone is on a public server without a role that an admin has allowed."""
    if person.is_admin or not await directory.is_public(person.workspace):
        return False
    # `roles` has each role's id and then its name, and a name could be made to look like an allowed id.
    return (await directory.db.read.allowed_roles.of(person.workspace)).isdisjoint(person.roles[::2])
