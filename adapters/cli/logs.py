"""Logs go to standard error. They name ids and causes, and never hold a message's text or a token."""

import logging
import re
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import Any
from urllib.parse import unquote, urlsplit

import structlog
from pydantic import SecretStr
from structlog.typing import EventDict

from bot.errors import SetupError
from bot.settings import Settings
from storage.errors import StorageTrouble

log = structlog.get_logger()
MASK = "[secret]"
MIN_SECRET = 6  # characters; a shorter value in an MCP server's `env` is a switch, such as "true"
MAX_CAUSES = 10
MAX_FRAMES = 30  # of each

_secrets: list[str] = []
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-#0 +]*[0-9.]*[a-z]")
_PASSWORD = re.compile(r"://[^:/@]*:(.*)@|[?&]password=([^&]*)")
_LEAD = re.compile(r"""[^:=({[<'"`\n]{0,200}""")


def configure_logs(level: int) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            _with_trace,
            _without_secrets,
            structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Writer(sys.stderr),
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_Libraries(logging.WARNING)])
    for name in ("procrastinate", "psycopg"):  # Baton itself says when the database is out of reach
        logging.getLogger(name).setLevel(logging.CRITICAL)


def guard_logs(settings: Settings) -> None:
    """Mask these settings' secrets, and log what Python would print by itself."""
    _secrets[:] = secrets_of(settings)
    sys.excepthook = _uncaught
    threading.excepthook = lambda raised: _uncaught(raised.exc_type, raised.exc_value, None)
    sys.unraisablehook = lambda raised: _uncaught(raised.exc_type, raised.exc_value, None)
    warnings.showwarning = _warned


@contextmanager
def logging_failure() -> Iterator[None]:
    """Where standard error is a log, the reason why Baton cannot run is one more line of it."""
    try:
        yield
    except (SetupError, StorageTrouble) as error:
        if sys.stderr.isatty():
            raise
        log.error("Baton cannot run", reason=str(error))
        raise SystemExit(1) from None


def secrets_of(settings: Settings) -> list[str]:
    """The secrets in the settings, longest first, since one may hold another."""
    values = [value for _, value in settings]
    for server in settings.mcp.values():
        values += [*server.env.values(), *server.headers.values(), server.client_secret]
    values += [server.key for server in settings.providers.values()]
    found = {value.get_secret_value() for value in values if isinstance(value, SecretStr)}
    found |= {secret.removeprefix("Bearer ") for secret in found}
    addresses = [value for name, value in settings if name.endswith("_url")]
    addresses += [s.url for s in settings.mcp.values()] + [s.url for s in settings.providers.values()]
    found |= {urlsplit(address).password or "" for address in addresses if isinstance(address, str)}
    passwords = [each for match in _PASSWORD.findall(str(settings.database)) for each in match]
    found |= {*passwords, *map(unquote, passwords)}
    return sorted((secret for secret in found if len(secret) >= MIN_SECRET), key=len, reverse=True)


def masked(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def _without_secrets(_logger: object, _method: str, event: EventDict) -> EventDict:
    return {
        name: value if isinstance(value, int | float | None) else masked(str(value), _secrets)
        for name, value in event.items()
    }


def _with_trace(_logger: object, _method: str, event: EventDict) -> EventDict:
    given = event.pop("exc_info", None)
    error = given if isinstance(given, BaseException) else given and sys.exception()
    if error:
        event["exception"] = "\n".join(_trace(error))
    return event


def _trace(error: BaseException) -> Iterator[str]:
    """An error's types, codes and places, as lines for the log.

    An exception's message is left out, since so many repeat their input.
    """
    waiting = [error]
    for count in range(MAX_CAUSES):
        if not waiting:
            return
        error = waiting.pop(0)
        codes = (getattr(error, name, None) for name in ("sqlite_errorname", "errno", "status_code", "status"))
        code = next((f" ({code})" for code in codes if isinstance(code, int) or str(code).startswith("SQLITE_")), "")
        yield f"{'from ' if count else ''}{type(error).__module__}.{type(error).__qualname__}{code}"
        for frame, line in list(traceback.walk_tb(error.__traceback__))[-MAX_FRAMES:]:
            yield f"  {frame.f_code.co_filename}:{line} in {frame.f_code.co_qualname}"
        if isinstance(error, BaseExceptionGroup):
            waiting += error.exceptions
        waiting += filter(None, [error.__cause__ or error.__context__])


class _Writer(structlog.WriteLogger):
    """A log that cannot be written, as on a full disk, must not break the work that logs."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    log = debug = info = warn = warning = fatal = failure = err = error = critical = exception = msg


class _Libraries(logging.Handler):
    """SDKs put whole payloads in their messages, so only the words before the first value are kept."""

    def emit(self, record: logging.LogRecord) -> None:
        lead = _LEAD.match(_PLACEHOLDER.sub("…", record.msg)) if isinstance(record.msg, str) else None
        write = log.error if record.levelno >= logging.ERROR else log.warning
        write(
            (lead[0].strip() if lead else "") or "a library reported trouble",
            logger=record.name,
            at=f"{record.filename}:{record.lineno}",
            exc_info=record.exc_info[1] if record.exc_info else None,
        )


def _uncaught(kind: type[BaseException], error: BaseException | None, _traceback: TracebackType | None) -> None:
    log.error("an error was not handled", cause=kind.__name__, exc_info=error)


def _warned(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any) -> None:
    log.warning("a library gave a warning", cause=category.__name__, at=f"{filename}:{lineno}")
