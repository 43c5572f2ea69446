"""Tells the model which channels it may read from a place."""

from bot.prompt.citations import name_of
from bot.runtime.directory import Directory
from bot.text.strings import shorten
from storage.places import Channel

MOST_NAMED = 20
NAME_LENGTH = 40


async def reach_of(directory: Directory, here: Channel) -> str:
    """A sentence or two on what can be read from here, so that the model neither guesses nor gives up."""
    readable, has_more = await directory.some_readable(here, MOST_NAMED)
    names = []
    for channel in readable:
        name = shorten(name_of(channel), NAME_LENGTH)
        names.append(f"{name} (private)" if channel.id in here.also_reads else name)
    sentences = []
    if here.hides_history:
        sentences.append("Of this channel, you can read only this thread.")
    if not names:
        sentences.append("You can read no other channel from here.")
    elif has_more:
        sentences.append(f"The other channels that you can read from here include {', '.join(names)}.")
    else:
        sentences.append(f"The other channels that you can read from here: {', '.join(names)}.")
    return " ".join(sentences)
