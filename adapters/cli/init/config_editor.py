"""Changes config.toml, even while it is not valid."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import platformdirs
import tomlkit
from tomlkit.exceptions import TOMLKitError

from bot.config import given_variables, without_paste_marks
from bot.errors import SetupError
from storage.files.decoding import decode


class ConfigEditor:
    """config.toml, edited in a way that keeps its comments and layout."""

    def __init__(self) -> None:
        self.outside = given_variables()
        home = self.outside.get("BATON_HOME") or platformdirs.user_data_path("baton")
        self.path = Path(home).expanduser() / "config.toml"
        text = _read(self.path)
        try:
            self._document = tomlkit.parse(text)
            self._unparsed = ""
        except TOMLKitError:  # new keys go above it, and the last step says which line to mend
            self._document = tomlkit.document()
            self._unparsed = text
        self._as_found = self._as_saved = self._text()

    def get(self, name: str) -> str:
        return self.outside.get(name) or str(self._document.get(self._key(name), ""))

    def set(self, name: str, value: str) -> None:
        self._document[self._key(name)] = value

    def remove(self, name: str) -> None:
        self._document.pop(self._key(name), None)

    def restore(self, name: str, value: str) -> None:
        """Go back to an earlier value, or to none."""
        if value:
            self.set(name, value)
        else:
            self.remove(name)

    def snapshot(self) -> str:
        return self._document.as_string()

    def go_back_to(self, snapshot: str) -> None:
        self._document = tomlkit.parse(snapshot)

    def set_provider(self, name: str, values: Mapping[str, str | int | list[str]]) -> None:
        """Adds to a `[providers.NAME]` table."""
        if values:
            self._document.setdefault("providers", tomlkit.table(True)).setdefault(name, tomlkit.table()).update(values)

    def remove_from_provider(self, name: str, key: str) -> None:
        self._document.get("providers", {}).get(name, {}).pop(key, None)

    def providers(self) -> object:
        return self._document.unwrap().get("providers", {})

    def save(self) -> bool:
        """Write any change, and return whether the file now differs from how it was found."""
        if self._text() != self._as_saved:
            self._write()
            self._as_saved = self._text()
        return self._as_saved != self._as_found

    def _text(self) -> str:
        return self._document.as_string() + self._unparsed

    def _write(self) -> None:
        target = self.path.resolve()  # a symbolic link stays one
        try:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=target.parent, delete=False) as file:  # owner-only from the start
                file.write(self._text().encode())
            os.replace(file.name, target)
        except OSError as error:
            raise SetupError(f"Cannot write {self.path}: {error.strerror}. Set BATON_HOME to another folder.") from None

    def _key(self, name: str) -> str:
        """The key as the file already spells it."""
        short = name.lower().removeprefix("baton_")
        return next((key for key in self._document if key.lower().replace("-", "_") in (short, name.lower())), short)


def _read(path: Path) -> str:
    try:
        return without_paste_marks(decode(path.read_bytes()))
    except (FileNotFoundError, IsADirectoryError):
        return ""
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
