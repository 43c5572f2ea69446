"""Reads the settings: from the environment, then `.env`, then `$BATON_HOME/config.toml`."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import BaseModel, ValidationError
from pydantic_settings import (
    BaseSettings,
    DotEnvSettingsSource,
    EnvSettingsSource,
    SettingsConfigDict,
)

from bot.errors import SetupError
from bot.settings import TABLES, ChannelSettings, McpServer, ModelSettings, Price, ProviderSettings, Settings, variable
from bot.text.strings import nearest
from storage.files.decoding import decode, encoding_of

CODE_FENCE = re.compile(r"^[^\S\n]*```[a-z]{0,10}[^\S\n]*$", re.MULTILINE)
# In .env a # after a space starts a comment, and a list that loses all its names would allow every channel.
_CHANNEL_AS_COMMENT = re.compile(
    r"""^[ \t]*(?:export )?BATON_ALLOW_CHANNELS[ \t]*=(?:#?[^\s"'][^\n"']*,)?[ \t]+(#[\w-]+)""", re.MULTILINE
)
# Pages and word processors put these into what is copied from them, and nobody can see them.
_UNSEEN = str.maketrans("\u00a0\u2007\u202f", "   ", "\u200b\u2060\ufeff")


class _Variables(Settings, BaseSettings):
    """The settings under their names in the environment. `Settings` itself reads nothing, so a program can make one."""

    model_config = SettingsConfigDict(
        alias_generator=variable, case_sensitive=True, enable_decoding=False, extra="allow"
    )


def load_settings() -> Settings:
    try:
        return Settings(**given_settings())
    except ValidationError as error:
        raise SetupError("\n".join(_explain(e["loc"], e["type"], e["msg"]) for e in error.errors())) from None


def given_settings(skip_unreadable: bool = False) -> dict[str, Any]:
    """What the environment and the files say, unchecked. Where the home is must be known before its file is read."""
    passed_over = (SetupError,) if skip_unreadable else ()
    values = _settings_among(EnvSettingsSource(_Variables)())
    with suppress(*passed_over):
        values = _settings_among(_dot_env()) | values
    home = Path(values.get("home") or platformdirs.user_data_path("baton")).expanduser()
    with suppress(*passed_over):
        values = config_file(home / "config.toml") | values
    return values | {"home": home}


def given_variables() -> dict[str, str]:
    """The variables of the environment and of .env that have a value, whether they are settings or not."""
    variables: dict[str, str] = {}
    for layer in (_dot_env(), os.environ):
        variables |= {name: _value(text) for name, text in layer.items() if _value(text)}
    return variables


def without_paste_marks(text: str) -> str:
    """The text without code fences and invisible characters. Its lines keep their numbers."""
    return CODE_FENCE.sub("", re.sub(r"\r\n?", "\n", text).translate(_UNSEEN))


def _value(text: str | None) -> str:
    return without_paste_marks(text or "").strip().strip("`")


def _dot_env() -> dict[str, Any]:
    path = Path(".env")
    with _reading(path):
        if not path.is_file():
            return {}
        data = path.read_bytes()
        lost = _CHANNEL_AS_COMMENT.search(decode(data))
        if lost:
            raise SetupError(f"In .env, {lost[1]} in BATON_ALLOW_CHANNELS starts a comment. Put the value in quotes.")
        return DotEnvSettingsSource(_Variables, path, encoding_of(data))()


def _settings_among(variables: dict[str, Any]) -> dict[str, str]:
    """The settings that these variables give, by field. A blank one gives none."""
    texts = {name: _value(variables.get(variable(name))) for name in Settings.model_fields if name not in TABLES}
    return {name: text for name, text in texts.items() if text}


def config_file(path: Path) -> dict[str, Any]:
    """What one config.toml says, by field and unchecked."""
    with _reading(path):
        if not path.is_file():
            return {}
        table = _field_names(tomllib.loads(without_paste_marks(decode(path.read_bytes()))))
    channels = table.get("channels")
    if isinstance(channels, dict):
        for key, own in channels.items():
            if isinstance(own, dict):
                channels[key] = _field_names(own)
    return table


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is not valid {'TOML' if path.suffix else 'text'}: {error}.") from None


def _field_names(table: dict[str, Any]) -> dict[str, Any]:
    """Turn a table's keys into the names of fields. People write a key either as the variable or as the short name."""
    return {key.lower().replace("-", "_").removeprefix("baton_"): value for key, value in table.items()}


def _explain(location: tuple[int | str, ...], kind: str, message: str) -> str:
    message = message.removeprefix("Value error, ")
    if not location:
        return f"{message}."
    path = ".".join(str(part) for part in location if part != "[key]")
    if kind == "extra_forbidden":
        tables: dict[object, type[BaseModel]] = {
            "channels": ChannelSettings,
            "mcp": McpServer,
            "models": ModelSettings,
            "prices": Price,
            "providers": ProviderSettings,
        }
        known = tables.get(location[0], Settings)
        word = str(location[-1])
        guess = nearest(word, known.model_fields) or nearest(word.partition("_")[0], known.model_fields)
        return f"config.toml has an unknown setting, {path}." + (f" Did you mean {guess}?" if guess else "")
    name = f"{path} in config.toml" if location[0] in TABLES else variable(str(location[0]))
    return f"{name} is not valid: {message[0].lower()}{message[1:]}."
