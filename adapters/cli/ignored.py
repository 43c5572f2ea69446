"""Finds what an operator has set that has no effect. Baton cannot refuse it: other programs share these variables."""

import difflib
import io
import os
import sys
from contextlib import suppress
from pathlib import Path

from dotenv.parser import parse_stream

from adapters.terminal.text import inert
from bot.config import config_file, given_settings, given_variables, without_paste_marks
from bot.errors import SetupError
from bot.model.names import LOCAL, named_models
from bot.model.prices import own_price
from bot.settings import TABLES, Settings, variable
from storage.files.decoding import decode

_KNOWN = [variable(name) for name in Settings.model_fields if name not in TABLES]
_OURS = ("BATON_", "SLACK_", "DISCORD_", "ALLOW_")
# What other programs call a setting, where the spelling alone would mislead.
_OTHER_NAMES = {
    "ANTHROPIC_MODEL": "BATON_MODEL",
    "CLAUDE_API_KEY": "ANTHROPIC_API_KEY",
    "OPENAI_API_BASE": "OPENAI_BASE_URL",
    "OPENAI_MODEL": "BATON_MODEL",
    "OPENROUTER_API_KEY": "OPENAI_API_KEY",
    "SLACK_TOKEN": "SLACK_BOT_TOKEN",
}
# Libraries read these from the environment themselves, so they never see .env.
_FOR_LIBRARIES = ("HF_TOKEN", "HF_ENDPOINT", "HTTP_PROXY", "HTTPS_PROXY", "AWS_ACCESS_KEY_ID", "AWS_PROFILE")
_LIKENESS = 0.82


def near_misses() -> list[str]:
    """A sentence for each variable, in the environment or in .env, that is nearly a setting.

    A line of .env that cannot be read, and a file of settings in the wrong folder, are named too.
    """
    lines = [*_unread_lines(), *_misplaced_files(), *_home_in_config()]
    given: dict[str, str] = {}
    with suppress(SetupError):  # loading the settings reports a .env that cannot be opened
        given = given_variables()
    for name in sorted(given.keys() - _KNOWN):
        is_exported = name in os.environ
        if name in _FOR_LIBRARIES and not is_exported:
            lines.append(f"{name} has no effect in .env. Set it in the environment.")
        meant = _meant(name.upper())
        is_ours = name.upper().startswith(_OURS) or name.upper() in _KNOWN
        if meant and (is_ours or not is_exported):
            lines.append(f"{name} is no setting, and is ignored. Did you mean {meant}?")
    return lines


def _unread_lines() -> list[str]:
    path = Path(".env")
    if not os.access(path, os.R_OK) or not path.is_file():
        return []
    lines = []
    for binding in parse_stream(io.StringIO(without_paste_marks(decode(path.read_bytes())))):
        if binding.error or (binding.key and binding.value is None):
            statement = binding.original.string
            number = binding.original.line + statement.removesuffix(statement.lstrip()).count("\n")
            lines.append(f"Line {number} of .env is ignored. Write NAME=value, and close any quotes.")
    return lines


def _misplaced_files() -> list[str]:
    home: Path = given_settings(skip_unreadable=True)["home"]
    if home.resolve() == Path.cwd():
        return []
    lines = []
    if os.path.isfile(home / ".env"):
        lines.append(f"{home / '.env'} is ignored: .env is read from the folder in which Baton starts.")
    with suppress(SetupError):
        keys = config_file(Path("config.toml")).keys()
        if keys and keys <= Settings.model_fields.keys():  # or it is another program's
            lines.append(f"The config.toml in this folder is ignored. Baton reads {home / 'config.toml'}.")
    return lines


def _home_in_config() -> list[str]:
    """The file is found through the home, so it cannot name another."""
    home: Path = given_settings(skip_unreadable=True)["home"]
    path = home / "config.toml"
    with suppress(SetupError):
        named = config_file(path).get("home")
        if named and os.path.realpath(os.path.expanduser(str(named))) != os.path.realpath(home):
            return [f"The home in {path} is ignored. Set BATON_HOME in the environment or .env."]
    return []


def _meant(name: str) -> str:
    if name in _OTHER_NAMES:
        return _OTHER_NAMES[name]
    by_short_name = {known.removeprefix("BATON_"): known for known in _KNOWN}
    likeness = 0 if name.startswith("BATON_") else _LIKENESS
    close = difflib.get_close_matches(name.removeprefix("BATON_"), by_short_name, n=1, cutoff=likeness)
    return by_short_name[close[0]] if close else ""


def unused_model_settings(settings: Settings) -> list[str]:
    """A sentence for each model, price or key that is set and not used."""
    names = named_models(settings)
    providers = {name.provider for name in names}
    lines = []
    if settings.local_model != Settings.model_fields["local_model"].default and LOCAL not in providers:
        lines.append(f"BATON_LOCAL_MODEL is not used, since the model is {names[0]}. Set BATON_MODEL=local to use it.")
    for table, price in settings.prices.items():
        if not any(own_price(str(name), {table: price}) for name in names):
            lines.append(f'[prices."{table}"] names no model in use. Those are: {", ".join(map(str, names))}.')
    if providers != {LOCAL} or "model" in settings.model_fields_set:
        return lines
    # Baton falls back on the local model, though a server is set up.
    embedder = settings.embedding_model.partition("/")[0]
    for name in settings.providers:
        if name != embedder:
            lines.append(f"[providers.{name}] is not used until BATON_MODEL names a model, as {name}/NAME.")
    if settings.anthropic_base_url:
        lines.append(
            "ANTHROPIC_BASE_URL is not used until ANTHROPIC_API_KEY is set, or BATON_MODEL names a model there."
        )
    if (settings.openai_api_key or settings.openai_base_url) and embedder != "openai":
        lines.append(
            "OPENAI_API_KEY and OPENAI_BASE_URL are not used until BATON_MODEL names a model, as openai/NAME. "
            "`baton init` lists them."
        )
    return lines


def ignored_settings(settings: Settings) -> list[str]:
    return [*near_misses(), *unused_model_settings(settings)]


def warn_of(lines: list[str]) -> None:
    for line in lines:
        print(inert(f"baton: {line}"), file=sys.stderr)
