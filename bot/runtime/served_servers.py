"""Which servers Baton works for while the settings list none.

Anyone can add a public Discord bot to a server of their own. So Baton serves those that it served or found at its first
start, and those that the application's owner is in.
"""

from collections.abc import Collection

import structlog

from bot.platform import HasServers, Platform, Refused, Unavailable
from storage.audiences import ServedServer
from storage.database import Database

log = structlog.get_logger()


async def note_first_start(db: Database, platform: Platform, listed: Collection[str]) -> None:
    """Store the servers of a platform's first start. With `listed`, the settings' own, no others are taken."""
    if not isinstance(platform, HasServers) or await db.read.served_servers.has(platform.name, ""):
        return
    try:
        workspaces = await _served_before(db, platform) or await platform.servers()
    except (Refused, Unavailable) as error:
        log.warning("servers cannot be listed, so only the owner's are served until the next start", cause=str(error))
        return
    async with db.write() as tx:
        for workspace in workspaces:
            if not listed or workspace in listed:
                await tx.served_servers.put(ServedServer(platform.name, workspace))
        await tx.served_servers.put(ServedServer(platform.name, ""))


async def is_served(db: Database, platform: Platform, workspace: str) -> bool:
    """Whether Baton has its owner's permission to work for a workspace. Once it has, that lasts."""
    if not isinstance(platform, HasServers) or await db.read.served_servers.has(platform.name, workspace):
        return True
    if not await platform.has_owner_in(workspace):
        return False
    async with db.write() as tx:
        await tx.served_servers.put(ServedServer(platform.name, workspace))
    return True


async def _served_before(db: Database, platform: Platform) -> list[str]:
    """The workspaces that an earlier release was connected to. One that is only imported was never started."""
    known = filter(platform.owns, await db.read.channels.workspaces())
    return [workspace for workspace in known if (await db.read.workspace_states.of(workspace)).first_start]
