"""Loads the tools and commands that installed packages offer under the entry point `baton.plugins`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points

from bot.commands.registry import ChatCommand
from bot.errors import SetupError
from bot.tools.tool import Tool

GROUP = "baton.plugins"


@dataclass(frozen=True, kw_only=True)
class Plugins:
    """What the installed plugins add to Baton."""

    names: list[str] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    commands: list[ChatCommand] = field(default_factory=list)


def installed_plugins() -> Plugins:
    """Load every plugin. One that is broken stops the start, since its tools would otherwise be missing unnoticed."""
    plugins = Plugins()
    # In a fixed order, since the tools are the start of the cached prompt.
    for entry_point in sorted(entry_points(group=GROUP), key=lambda point: (point.name, point.value)):
        plugins.names.append(entry_point.name)
        for offered in _load(entry_point):
            if isinstance(offered, Tool):
                plugins.tools.append(offered)
            elif isinstance(offered, ChatCommand):
                plugins.commands.append(offered)
            else:
                raise SetupError(
                    f"The plugin {entry_point.name} offers a {type(offered).__name__}. "
                    f"{entry_point.value} must be a Tool, a ChatCommand, or a list of those."
                )
    return plugins


def _load(entry_point: EntryPoint) -> list[object]:
    try:
        loaded = entry_point.load()
    except Exception as error:
        raise SetupError(
            f"The plugin {entry_point.name} cannot be loaded from {entry_point.value} "
            f"({type(error).__name__}: {error}). Mend it, or uninstall its package."
        ) from error
    return list(loaded) if isinstance(loaded, Iterable) else [loaded]
