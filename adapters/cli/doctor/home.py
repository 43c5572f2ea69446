"""The doctor's checks of what is stored. They change nothing, so they may run beside a serving Baton."""

import asyncio
import os
import shlex
import shutil
import tempfile
import time
from pathlib import Path

from adapters.cli.doctor.result import CheckResult, failed, fine, note
from bot.retrieval.meaning.embedders import LocalEmbedder, embedder_of
from bot.retrieval.meaning.model_files import ModelTrouble, checked_manifest, folder_of
from bot.settings import Settings
from storage.database import open_database
from storage.engines.health import QueueDepth, TookTooLong, health_of
from storage.errors import StorageTrouble
from storage.migrations import HEAD

PATIENCE_SECONDS = 10
SCAN_SECONDS = 30
STALE_SECONDS = 900  # longer than Baton waits for the model
MIN_FREE = 100 << 20
LOW_FREE = 1 << 30
_RESTORE = "Stop Baton, keep a copy of the file, and run `baton restore` with the latest backup."


def database(where: Path | str) -> CheckResult:
    return _postgres(where) if isinstance(where, str) else _sqlite(where)


def _postgres(url: str) -> CheckResult:
    try:
        with health_of(url, PATIENCE_SECONDS) as vitals:
            found = vitals.format()
            if not found:
                return fine("PostgreSQL answers, and is empty. The first start makes the tables.")
            if found > HEAD:
                return _too_new(found)
            if found != HEAD:
                return note(f"PostgreSQL answers. The next start brings it to format {HEAD}, so back it up first.")
            return _queues(f"PostgreSQL answers, in format {found}", vitals.backlogs(time.time()))
    except StorageTrouble as trouble:
        return failed(f"PostgreSQL cannot be read: {trouble}\nCheck BATON_DATABASE_URL, and that the server runs.")


def _sqlite(path: Path) -> CheckResult:
    if not path.exists() or not path.stat().st_size:
        return fine("There is none yet. The first start makes it.")
    if not os.access(path, os.R_OK | os.W_OK):
        return failed(f"This user may not use {path}. Run Baton as the file's owner.")
    try:
        with health_of(path, PATIENCE_SECONDS) as vitals:
            found = vitals.format()
            if found and found > HEAD:
                return _too_new(found)
            if not vitals.is_intact():
                return failed(f"{path} is damaged. {_RESTORE}")
            if found != HEAD:
                return note(f"It is intact. The next start brings it to format {HEAD}.")
            backlogs = vitals.backlogs(time.time())
    except TookTooLong:
        check = f"sqlite3 {shlex.quote(str(path))} 'PRAGMA quick_check'"
        return note(f"It opens, but is too large to check in {PATIENCE_SECONDS} s. Run: {check}")
    except StorageTrouble as trouble:
        mend = "Close the program that holds it." if "locked" in str(trouble) else _RESTORE
        return failed(f"{path} cannot be read: {trouble}. {mend}")
    return _queues(f"It is intact, in format {found}", backlogs)


def _too_new(found: str) -> CheckResult:
    return failed(f"It has format {found}, and this Baton reads up to {HEAD}. Upgrade Baton.")


def _queues(lead: str, backlogs: list[QueueDepth]) -> CheckResult:
    waiting = " and ".join(f"{backlog.depth:,} in the {backlog.queue}" for backlog in backlogs)
    state = f"{lead}, with {waiting}."
    age = max(backlog.age for backlog in backlogs)
    if age > STALE_SECONDS:
        return note(f"{state} The oldest has waited {age / 60:,.0f} minutes. Start Baton, or if it runs, read its log.")
    return fine(state)


def credentials(where: Path | str) -> CheckResult:
    """Count the messages in which an earlier release stored a credential."""
    if isinstance(where, Path) and not where.exists():
        return fine("None is stored.")
    try:
        with health_of(where, SCAN_SECONDS) as vitals:
            count = vitals.messages_with_credentials() if vitals.format() else 0
    except StorageTrouble:
        return note("The messages could not all be read. `baton remove-secrets` removes any credential in them.")
    if count:
        return note(
            f"Stored messages that hold a password, token or key: {count:,}. Baton masks those as it reads them. "
            "`baton remove-secrets` removes them for good."
        )
    return fine("None is stored.")


def disk(home: Path) -> CheckResult:
    folder = next(path for path in (home.absolute(), *home.absolute().parents) if path.exists())
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\n")
    except OSError as error:
        return failed(f"Nothing can be written in {folder}: {error.strerror}. Mend that, or set another BATON_HOME.")
    free = shutil.disk_usage(folder).free
    if free < LOW_FREE:
        advice = f"Only {free >> 20} MB is free. Make room, move BATON_HOME, or set BATON_RETENTION_DAYS."
        return failed(advice) if free < MIN_FREE else note(advice)
    return fine(f"{free / (1 << 30):,.1f} GB is free.")


def permissions(home: Path, where: Path | str) -> CheckResult:
    if os.name != "posix":
        return note(f"They are not checked on this system. Let only Baton's user read {home}.")
    private = [home, home / "config.toml", Path(".env").absolute(), *([where] if isinstance(where, Path) else [])]
    exposed = [str(path) for path in private if path.exists() and path.stat().st_mode & 0o077]
    if exposed:
        return failed(f"Other users have access to stored data or tokens. Run: chmod go-rwx {shlex.join(exposed)}")
    return fine("Only the owner has access to stored data and tokens.")


async def search(settings: Settings) -> CheckResult:
    """Whether search can go by meaning. It downloads nothing."""
    if not settings.semantic:
        return fine("By words only, since BATON_SEMANTIC is false.")
    embedder = embedder_of(settings)
    try:
        if not isinstance(embedder, LocalEmbedder):
            await embedder.embed(["test"])
        elif not await asyncio.to_thread(checked_manifest, folder_of(embedder.name)):
            return note(f"By words only, until {embedder.name} has been downloaded. Baton does that when it starts.")
    except ModelTrouble as trouble:
        return failed(f"By words only: {trouble}. Baton tries again when it starts.")
    if not await asyncio.to_thread(_is_current, settings.database):  # opening it would upgrade it
        return fine(f"By words and meaning, with {embedder.name}.")
    return await _check_backlog(settings, embedder.name)


def _is_current(where: Path | str) -> bool:
    if isinstance(where, Path) and not where.exists():
        return False
    try:
        with health_of(where, PATIENCE_SECONDS) as vitals:
            return vitals.format() == HEAD
    except StorageTrouble:  # the check of the database reports that
        return False


async def _check_backlog(settings: Settings, model: str) -> CheckResult:
    async with open_database(settings.database) as db:
        waiting = await db.read.index_queue.without_vectors()
    if waiting:
        return note(f"By words and meaning, with {model}. {waiting:,} texts are still found by words only.")
    return fine(f"By words and meaning, with {model}.")
