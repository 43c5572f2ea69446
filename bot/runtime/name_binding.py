"""Turns the names in the settings into ids.

A name is bound to its id when it is first resolved, and stays so. Taking a listed name later gains nobody anything.
"""

import re
from collections.abc import Sequence

from bot.errors import SetupError
from bot.naming import id_named
from bot.platform import HasNameSearch, Named, Platform, Refused, Unavailable
from bot.settings import Settings, variable
from storage.database import Database
from storage.state import BoundName

# A short word in capitals, such as TJ, is a name.
_ID = re.compile(r"[CDEGTUW](?:[A-Z0-9]{3,}|[A-Z]*[0-9][A-Z0-9]*)|[0-9]+")
_KINDS: dict[str, Named] = {
    "allow_workspaces": "workspace",
    "allow_channels": "channel",
    "channels": "channel",
    "allow_people": "person",
    "admins": "person",
}


def has_names(settings: Settings) -> bool:
    return any(not _ID.fullmatch(each) for field in _KINDS for each in getattr(settings, field))


class NameBinder:
    """Resolves the settings' names, by what is stored or else by asking the platforms."""

    def __init__(self, platforms: Sequence[Platform], db: Database | None) -> None:
        self._searches = [platform for platform in platforms if isinstance(platform, HasNameSearch)]
        self._db = db
        self._new: list[BoundName] = []
        self.problems: list[str] = []  # such a name stays in its list, where it matches nobody

    async def resolve(self, settings: Settings) -> Settings:
        changes: dict[str, object] = {}
        for field, kind in _KINDS.items():
            given = getattr(settings, field)
            before = len(self.problems)
            ids = await self._ids(kind, sorted(each for each in given if not _ID.fullmatch(each)), field)
            if field != "channels":
                changes[field] = frozenset(ids.get(each, each) for each in given)
            elif self.problems[before:]:  # the table may be what keeps that channel on a local model
                raise SetupError(self.problems[before])
            else:
                changes[field] = {ids.get(key, key): table for key, table in given.items()}
        return settings.model_copy(update=changes)

    async def keep(self) -> None:
        """Store what `resolve` found."""
        if self._db and self._new:
            async with self._db.write() as tx:
                for bound in self._new:
                    await tx.bound_names.put(bound)

    async def _ids(self, kind: Named, names: list[str], field: str) -> dict[str, str]:
        ids = await self._stored_ids(kind, names)
        unbound = [name for name in names if name not in ids]
        if not self._searches or not unbound:
            return ids
        where = "[channels] in config.toml" if field == "channels" else variable(field)
        bare = [name.lstrip("#@") for name in unbound]
        try:
            known = [pair for platform in self._searches for pair in await platform.named(kind, bare)]
        except (Unavailable, Refused) as error:
            self.problems.append(f"{where}: {', '.join(unbound)} cannot be looked up: {error}.")
            return ids
        for name in unbound:
            try:
                ids[name] = id_named(name, known, kind)
                self._new.append(BoundName(kind, _plain(name), ids[name]))
            except SetupError as error:
                self.problems.append(f"{where}: {error}")
        return ids

    async def _stored_ids(self, kind: Named, names: list[str]) -> dict[str, str]:
        if not self._db:
            return {}
        ids = {name: await self._db.read.bound_names.id_of(kind, _plain(name)) for name in names}
        return {name: bound for name, bound in ids.items() if bound}


def _plain(name: str) -> str:
    return name.lstrip("#@").casefold()
