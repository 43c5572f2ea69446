"""JSON and JSON Lines, read a piece at a time, in whatever encoding they were saved."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from decimal import Decimal
from itertools import accumulate
from typing import Any

import ijson  # type: ignore[import-untyped]

from adapters.imports.files import UNREADABLE, BrokenFile, ImportFile, cause
from storage.files.decoding import encoding_of

MAX_RECORD = 50_000_000  # characters in one line of a transcript file, or in one item of an array
MAX_DEPTH = 200
CHUNK = 65_536
WHOLE_BYTES = 1_000_000
# What a record of the wrong shape raises on its way through a translation.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError)
_INVALID = (ijson.JSONError, ValueError, ArithmeticError)
_DECODER = json.JSONDecoder(parse_float=Decimal)  # as ijson does, so that an id written as a number keeps its digits
_LAST_SECOND = 32_503_680_000  # the year 3000
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_HALF_PAIR = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@contextmanager
def opened(file: ImportFile) -> Iterator[io.TextIOWrapper]:
    try:
        with file.open() as stream:
            encoding = encoding_of(stream.read(CHUNK))
            stream.seek(0)
            with io.TextIOWrapper(stream, encoding, errors="replace") as text:
                yield text
    except UNREADABLE as error:
        raise BrokenFile(cause(error)) from error


def beginning(file: ImportFile) -> str:
    with opened(file) as text:
        return text.read(CHUNK).lstrip()


def items(file: ImportFile, prefix: str = "item") -> Iterator[Any]:
    """The values at an ijson prefix. Those that come before a fault are given before it is raised."""
    if prefix == "item" and file.size <= WHOLE_BYTES:
        # Most day files are tiny and sound, and this is several times as fast.
        with suppress(*UNREADABLE, *_INVALID, RecursionError), file.open() as stream:
            whole = _DECODER.decode(stream.read(WHOLE_BYTES + 1).decode())
            if isinstance(whole, list):
                return iter(whole)
    return _streamed(file, prefix)


def _streamed(file: ImportFile, prefix: str) -> Iterator[Any]:
    found = ijson.sendable_list()
    events = ijson.sendable_list()
    builder = ijson.items_coro(found, prefix)
    scanner = ijson.basic_parse_coro(events)
    depth = 0
    pending = 0  # bytes since the last whole record
    try:
        for number, chunk in enumerate(_chunks(file)):
            if not number and prefix == "item" and chunk.lstrip()[:1] not in b"[":
                raise BrokenFile("line 1: it is not a JSON list")
            with suppress(*_INVALID):  # the builder meets the same fault
                scanner.send(chunk)
            depths = list(accumulate((_NESTING[kind] for kind, _ in events if kind in _NESTING), initial=depth))
            events.clear()
            if max(depths) > MAX_DEPTH:
                raise BrokenFile(f"its JSON is nested more than {MAX_DEPTH} deep")
            builder.send(chunk)
            depth = depths[-1]
            pending = 0 if found else pending + len(chunk)
            if pending > MAX_RECORD:
                raise BrokenFile(f"one record is longer than {MAX_RECORD:,} characters")
            yield from found
            found.clear()
        builder.close()
        yield from found
    except _INVALID as error:
        yield from found
        raise BrokenFile(_fault(file)) from error
    finally:
        for parser in (builder, scanner):
            with suppress(*_INVALID):
                parser.close()


def _chunks(file: ImportFile) -> Iterator[bytes]:
    """Read a file in pieces, with lone surrogates mended.

    Exports cut long text in the middle of an emoji, and the parser refuses the half that is left.
    """
    with opened(file) as text:
        while chunk := text.read(CHUNK):
            while "\\" in chunk[-12:] and len(chunk) < 16 * CHUNK:  # it may end within an escaped pair
                more = text.read(CHUNK // 16)
                if not more:
                    break
                chunk += more
            yield _HALF_PAIR.sub(lambda match: match[1] or "\ufffd", chunk).encode()


def _fault(file: ImportFile) -> str:
    """Say where a broken JSON file goes wrong.

    The parser tells no position, so a broken file is read again, line by line.
    """
    events = ijson.sendable_list()
    number = 1
    scanner = ijson.basic_parse_coro(events)
    try:
        for chunk in _chunks(file):
            for line in chunk.splitlines(keepends=True):
                scanner.send(line)
                events.clear()
                number += line.endswith(b"\n")
    except _INVALID:
        return f"line {number}: not valid JSON"
    finally:
        with suppress(*_INVALID):
            scanner.close()
    return f"line {number}: the JSON is cut short"


def lines(file: ImportFile) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A bad line gives a `BrokenFile` as its value, so that the others are kept."""
    with opened(file) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD + 1), ""), 1):
            if len(line) > MAX_RECORD:
                while line and not line.endswith("\n"):
                    line = text.readline(CHUNK)
                yield number, BrokenFile(f"longer than {MAX_RECORD:,} characters")
            elif line := line.strip("\ufeff\x1a\x1e \t\n"):  # files that were joined have a mark in the middle
                yield number, _parsed(line)


def _parsed(line: str) -> Any:
    try:
        return json.loads(line, strict=False)
    except RecursionError:
        return BrokenFile("its JSON is nested too deep")
    except ValueError:
        return BrokenFile("not valid JSON")


def string(value: object) -> str:
    """A field as text that any database takes. Some tools write ids as numbers."""
    if isinstance(value, str) and value.isascii() and "\0" not in value:
        return value
    if isinstance(value, dict | list):
        raise TypeError("not text")
    return "" if value is None else _UNSTORABLE.sub("\ufffd", str(value))


def moment(value: object) -> float:
    """Seconds since 1970, from seconds, milliseconds or ISO 8601. A time with no zone is in UTC."""
    try:
        seconds = float(string(value))
    except ValueError:
        parsed = datetime.fromisoformat(string(value))
        seconds = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    seconds = seconds / 1000 if seconds > _LAST_SECOND else seconds
    if not 0 <= seconds <= _LAST_SECOND:
        raise ValueError("not a time")
    return seconds
