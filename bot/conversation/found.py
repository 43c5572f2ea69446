"""Gives people the messages that were found to read while the model is still reading them."""

from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from itertools import chain
from typing import Protocol, runtime_checkable

from bot.audience import may_use
from bot.core import Core
from bot.events import Message
from bot.prompt.builder import Prompt
from bot.prompt.citations import SourcedMessage, sourced
from bot.retrieval.asking import RecallQuery
from bot.runtime.jobs import JobContext
from bot.text.times import zone

FIRST_PASSAGES = 3


@runtime_checkable
class ShowsFound(Protocol):
    """A platform with room for text that leaves no trace, as the terminal has."""

    def show_found(self, lines: Sequence[str]) -> None:
        """Show these until the answer has come."""


def show_found(prompt: Prompt) -> None:
    """Show the messages that were recalled for a turn's prompt, where the platform can."""
    if not isinstance(prompt.platform, ShowsFound):
        return
    loaded = prompt.loaded
    exchange = loaded.exchanges[-1]
    found = [loaded.sources[number] for number in exchange.turn.notes.recalled if number in loaded.sources]
    prompt.platform.show_found(_lines(found, loaded.zone_of(exchange)))


async def show_first_finds(core: Core, job: JobContext, message: Message) -> bool:
    """Show the best messages at once, since a slow model first reads what kind of request this is.

    It is a hook for messages, and leaves each to be handled as usual.
    """
    place = message.place
    query = RecallQuery(message.text)
    if not isinstance(job.platform, ShowsFound) or not core.model.main(place.channel).is_local or not query.wanted:
        return False
    here = await core.directory.channel(place.workspace, place.channel)
    asker = await core.directory.person(place.workspace, message.author)
    known = await core.directory.channels(place.workspace)
    channels = {channel.id: channel.name for channel in known if may_use(channel, here)}
    own_zone = zone(asker, core.settings.timezone)
    passages = await core.retriever.recall(query, place, channels, [], datetime.fromtimestamp(job.now(), own_zone))
    found = await sourced(core.directory, chain.from_iterable(passages[:FIRST_PASSAGES]), here)
    job.platform.show_found(_lines(found.values(), own_zone))
    return False


def _lines(found: Iterable[SourcedMessage], own_zone: tzinfo) -> list[str]:
    lines = []
    for source in sorted(found, key=lambda source: source.message.time):
        message = source.message
        day = datetime.fromtimestamp(message.time, own_zone)
        who = " in ".join(filter(None, [message.author_name, source.channel]))
        lines.append(f"{who}, {day.day} {day:%b}: {message.text}")
    return lines
