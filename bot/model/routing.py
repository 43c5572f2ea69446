"""Which models serve a channel: those in its settings, unless an admin has picked another."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol, runtime_checkable

from bot.model.names import named_in
from bot.model.provider import ModelFailure, Models
from bot.model.windows import ModelWindows
from bot.platform import Refused, Unavailable
from bot.settings import Settings
from storage.database import Database
from storage.places import IMPORTED, Place
from storage.store import Store


@runtime_checkable
class HasParents(Protocol):
    """A platform on which a channel can lie within another, as Discord's private threads do."""

    def owns(self, workspace: str) -> bool: ...

    async def parent(self, channel_id: str) -> str:
        """The id of the channel around it, or nothing."""


class ModelRouter:
    """Finds a channel's models. The admins' choices are kept in memory, since sizing a request cannot wait for them."""

    def __init__(self, models: Models, db: Database, settings: Settings, windows: ModelWindows) -> None:
        self._windows = windows
        self._models = models
        self._db = db
        self._tables = settings.channels
        self._chosen: dict[str, str] | None = None  # a model's full name, by channel
        self._parents: dict[str, str | None] = {}  # None where the platform did not say
        self.platforms: Sequence[HasParents] = ()

    def configured(self, channel: str) -> Models:
        parent = self._parents.get(channel) or channel
        table = self._tables.get(parent if self._names_main(parent) and not self._names_main(channel) else channel)
        models = self._models.channels.get(named_in(table), self._models) if table else self._models
        if models.choices:
            return models
        return replace(models, choices={models.main.full_name: models})

    def of(self, channel: str) -> Models:
        configured = self.configured(channel)
        models = configured.choices.get(self.chosen(channel), configured)
        sized = self._windows.applied
        fallback = sized(models.fallback) if models.fallback else None
        return replace(models, main=sized(models.main), helper=sized(models.helper), fallback=fallback)

    def for_call(self, channel: str) -> Models:
        """A channel's models, or `ModelFailure` if they are in doubt.

        Nothing takes a chosen model's place unasked, since it may have been chosen to keep the channel private.
        """
        missing = self.missing(channel)
        if missing:
            raise ModelFailure(f"`{missing}` was chosen here but is no longer set up. An admin can pick with `model`")
        has_own = self.picked(channel) or self._names_main(channel)
        if self._parents.get(channel, "") is None and self._is_varied and not has_own:
            raise ModelFailure("I couldn't look up which channel this is in, and so which model may read it")
        return self.of(channel)

    def with_own_settings(self) -> set[str]:
        """The channels whose models may differ from the usual ones."""
        return {*self._tables, *(self._chosen or ())}

    def chosen(self, channel: str) -> str:
        return self.picked(channel) or self.inherited(channel)

    def picked(self, channel: str) -> str:
        return (self._chosen or {}).get(channel, "")

    def inherited(self, channel: str) -> str:
        """What was picked for the channel around this one."""
        if self._names_main(channel):
            return ""
        return self.picked(self._parents.get(channel) or "")

    def missing(self, channel: str) -> str:
        """The model that was chosen, if the operator has since taken it away."""
        chosen = self.chosen(channel)
        return "" if chosen in self.configured(channel).choices else chosen

    async def refresh(self, place: Place) -> None:
        """Learns what decides this place's models."""
        if self._chosen is None or self._db.is_shared:  # or no other process can have changed the choices
            await self.reload()
        channel = place.channel
        if not self._is_varied or not channel or channel.startswith(IMPORTED) or self._parents.get(channel) is not None:
            return
        platform = next((parents for parents in self.platforms if parents.owns(place.workspace)), None)
        if platform:
            self._parents.setdefault(channel, None)
            with suppress(Refused, Unavailable):
                self._parents[channel] = await platform.parent(channel)

    async def reload(self) -> None:
        self._chosen = await self._db.read.model_choices.by_channel()

    async def choose(self, tx: Store, channel: str, name: str) -> None:
        """Store an admin's choice; no name goes back to the settings. Call `reload` after the commit."""
        await tx.model_choices.choose(channel, name)

    async def follow(self, tx: Store, former: str, new: str) -> None:
        """Move a channel's choice to its new id.

        A channel keeps its model under a new id, even if a table in the settings still names the former one.
        """
        stored = await tx.model_choices.by_channel()
        main = self.configured(former).main
        name = stored.get(former) or ("" if main == self.configured(new).main else main.full_name)
        if new not in stored and name and (former in stored or not self._names_main(new)):
            await self.choose(tx, new, name)
            self._chosen = stored | {new: name}

    @property
    def _is_varied(self) -> bool:
        return bool(self._chosen) or any(map(self._names_main, self._tables))

    def _names_main(self, channel: str) -> bool:
        return channel in self._tables and bool(named_in(self._tables[channel])[0])
