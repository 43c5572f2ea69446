"""`allow`: on a public server, an admin says which roles may use Baton."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, action
from bot.errors import UsageError
from bot.platform import Button, HasServers
from bot.settings import Settings
from bot.text.strings import nearest, plain, shorten
from storage.audiences import AllowedRole

EVERYONE = "@everyone"

Role = Annotated[str, Typed(keeps_mentions=True)]


@dataclass(frozen=True)
class AllowCommands:
    """Shows and changes who may spend the owner's money on a server that anyone can join."""

    settings: Settings

    @action("allow", Effect.READS)
    async def show(self, call: CommandCall) -> Receipt:
        """Show who may use Baton on a public server."""
        roles = await self._roles(call)
        allowed = await call.job.db.read.allowed_roles.of(call.place.workspace)
        how = f"An admin can change that with {call.spelled('allow ROLE')} and {call.spelled('allow off ROLE')}."
        return Receipt(f"{_who_may(allowed, roles)} {how}")

    @action("allow")
    async def allow(self, call: CommandCall, role: Role) -> Receipt:
        """Let a role, or `everyone`, use Baton on a public server (admins)."""
        return await self._change(call, role, is_allowed=True)

    @action("allow off")
    async def disallow(self, call: CommandCall, role: Role) -> Receipt:
        """Take that back from a role (admins)."""
        return await self._change(call, role, is_allowed=False)

    async def _change(self, call: CommandCall, wanted: str, is_allowed: bool) -> Receipt:
        roles = await self._roles(call)
        if not call.person.is_admin:
            raise UsageError("Only an admin can change who may use me.")
        role = _role_called(wanted, roles)
        workspace = call.place.workspace
        store = (await call.begin()).tx
        before = await store.allowed_roles.of(workspace)
        if (role in before) == is_allowed:
            return Receipt(f"Nothing changed. {_who_may(before, roles)}", has_changed=False)
        if is_allowed:
            await store.allowed_roles.put(AllowedRole(workspace, role))
        else:
            await store.allowed_roles.remove(workspace, role)
        text = _who_may(await store.allowed_roles.of(workspace), roles)
        if is_allowed:
            text += " What they ask is paid for by whoever runs Baton, up to the spending caps."
        return Receipt(text, undo=Button("Undo", f"allow off {role}" if is_allowed else f"allow {role}"))

    async def _roles(self, call: CommandCall) -> Mapping[str, str]:
        """The server's roles by id, or `UsageError` where `allow` would have no effect."""
        platform = call.job.platform
        if self.settings.allow_people or self.settings.allow_roles:
            raise UsageError(
                "Whoever runs Baton has listed who may use it, in `BATON_ALLOW_PEOPLE` or `BATON_ALLOW_ROLES`."
            )
        if not isinstance(platform, HasServers) or not await platform.is_public(call.place.workspace):
            raise UsageError("Every full member may use me here. `allow` is for Discord servers that anyone can join.")
        return await platform.roles(call.place.workspace)


def _role_called(wanted: str, roles: Mapping[str, str]) -> str:
    """The id of the role that a mention, an id or a name stands for."""
    bare = wanted.removeprefix("<@&").removesuffix(">")
    if bare in roles:
        return bare
    name = _comparable(wanted)
    ids = [role for role in roles if _comparable(roles[role]) == name]
    if len(ids) == 1:
        return ids[0]
    shown = plain(shorten(wanted, 40))
    if ids:
        raise UsageError(f"Several roles are called “{shown}”. Give the id of one: {', '.join(ids)}.")
    guess = nearest(name, [_comparable(other) for other in roles.values()])
    hint = f" Did you mean {plain(guess)}?" if guess else ""
    raise UsageError(f"This server has no role “{shown}”.{hint}")


def _comparable(name: str) -> str:
    return name.strip("`\"'").removeprefix("@").casefold()


def _who_may(allowed: set[str], roles: Mapping[str, str]) -> str:
    names = sorted(roles[role] for role in allowed if role in roles)
    if EVERYONE in names:
        return "Everyone on this server may use me."
    if names:
        return f"Admins may use me here, and whoever has one of these roles: {', '.join(map(plain, names))}."
    return "Only admins may use me here."
