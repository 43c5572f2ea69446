"""Clears deleted text out of the database's files, and out of the copies that Baton has set aside."""

import asyncio
import math
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from bot.clock import Clock
from bot.runtime.jobs import Commit
from bot.settings import Settings
from bot.text.times import DAY, HOUR
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.errors import StorageTrouble
from storage.files import sqlite_file
from storage.store import Store

log = structlog.get_logger()
SET_ASIDE_SECONDS = 7 * DAY
IDLE_SECONDS = HOUR  # without a message, before a large file is rewritten


async def owe_scrub(tx: Store) -> None:
    await tx.installation.change(scrub_owed=uuid.uuid4().hex)


def drop_copies(settings: Settings, before: float = math.inf) -> None:
    """Delete what upgrades, restores and conflicts have set aside before a time."""
    folders = {settings.home}
    if isinstance(settings.database, Path):
        folders.add(settings.database.parent)
    for folder in folders:
        sqlite_file.drop_set_aside(folder, before)


@dataclass(frozen=True)
class Scrubber:
    """Empties the log as soon as text is deleted. Rewriting the file waits for a moment when it holds nobody up."""

    db: Database
    settings: Settings
    clock: Clock

    async def on_retraction(self, commit: Commit, message: StoredMessage) -> None:
        if commit.has_deleted:
            await owe_scrub(commit.tx)

    async def after_commit(self, commit: Commit) -> None:
        if commit.has_deleted:
            await self._drop_copies(math.inf)
            with suppress(StorageTrouble):
                await self.db.scrub()

    async def tick(self) -> None:
        await self._drop_copies(self.clock.now() - SET_ASIDE_SECONDS)
        owed = (await self.db.read.installation.get()).scrub_owed
        if not owed:
            return
        database = self.settings.database
        is_large = isinstance(database, Path) and not sqlite_file.is_small(database)
        if is_large and await self.db.read.messages.last_time() > self.clock.now() - IDLE_SECONDS:
            await self.db.scrub()
        else:
            await self._rewrite(owed)

    async def on_stop(self) -> None:
        try:
            owed = (await self.db.read.installation.get()).scrub_owed
            if owed:
                await self._rewrite(owed)
        except StorageTrouble as trouble:
            log.warning("deleted text is scrubbed after the next start", cause=str(trouble))

    async def _rewrite(self, owed: str) -> None:
        await self._drop_copies(math.inf)
        if await self.db.scrub(rewrite=True):
            async with self.db.write() as tx:
                if (await tx.installation.get()).scrub_owed == owed:  # or more was deleted meanwhile
                    await tx.installation.change(scrub_owed="")

    async def _drop_copies(self, before: float) -> None:
        try:
            await asyncio.to_thread(drop_copies, self.settings, before)
        except OSError as error:
            log.warning("an old copy cannot be deleted", path=error.filename, reason=error.strerror)
