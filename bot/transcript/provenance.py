"""Whether what a turn once fetched may still be shown: a channel can turn private, and a message can be deleted."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from bot.audience import may_use, whole_workspace
from bot.text.words import keywords
from bot.transcript.exchanges import answer_of
from bot.transcript.repeats import long_words_shared, takes_from
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.steps import Step, Text
from storage.conversation.turns import Retracted, Turn
from storage.places import Channel, Place, Visibility
from storage.sources import Source
from storage.store import Store

LookUp = Callable[[str, str], Awaitable[Channel]]
TURNS_LOOKED_AT = 50
WITHDRAWN = "(withdrawn)"


async def sources_are_readable(turn: Turn, here: Channel, store: Store, look_up: LookUp) -> bool:
    sources = turn.sources
    if not await _channels_are_readable(turn, here, look_up):
        return False
    messages = await store.messages.many(sources.messages)
    entries = await store.entries.many(sources.entries)
    kept = sum(bool(message.text) and not message.withheld for message in messages.values())
    kept += sum(entry.active for entry in entries.values())
    kept += sum(bool(thread.result) for thread in (await store.threads.many(sources.results)).values())
    kept += len(await store.blobs.outlines(sources.files)) if sources.files else 0
    return turn.retracted != Retracted.DELETED and kept == len(sources.all)


async def _channels_are_readable(turn: Turn, here: Channel, look_up: LookUp) -> bool:
    for name in turn.sources.channels - {here.id}:
        if not may_use(await look_up(here.workspace, name) if name else whole_workspace(here.workspace), here):
            return False
    return True


async def as_shown(turn: Turn, here: Channel, store: Store, look_up: LookUp) -> Turn:
    """The turn, or only what it posted, which everyone here can read anyway.

    In a DM the answer goes too, since it may repeat a private channel that its person has left.
    """
    if here.visibility is Visibility.DIRECT and not await _channels_are_readable(turn, here, look_up):
        return replace(turn, steps=[Step("assistant", [Text(WITHDRAWN)])])
    if (len(turn.steps) < 2 and not turn.retracted) or await sources_are_readable(turn, here, store, look_up):
        return turn
    text = answer_of(turn) if turn.retracted != Retracted.DELETED else ""
    return replace(turn, steps=[Step("assistant", [Text(text or WITHDRAWN)])])


async def messages_behind(store: Store, place: Place, text: str, request: str = "") -> set[Source]:
    """The messages in a thread's context whose words the model has put in a text.

    What the asker's own `request` says is theirs, whoever else has said it too.
    """
    thread = await store.threads.at(place)
    if not thread or keywords(text) <= keywords(request):
        return set()
    ids: set[int] = set()
    for turn in (await store.turns.many(thread.context.turns[-TURNS_LOOKED_AT:])).values():
        ids.update(turn.messages, turn.notes.recalled, turn.notes.above, turn.notes.replies_to, turn.sources.messages)
    behind = set()
    for message in (await store.messages.many(ids)).values():
        if message.text == request:
            continue
        if takes_from(text, message.text) or await _has_word_of_its_own(store, message, text, request):
            behind.add(Source("message", message.id))
    return behind


async def _has_word_of_its_own(store: Store, message: StoredMessage, text: str, request: str) -> bool:
    """Whether a text holds a name or a code that only this message has."""
    if message.author_kind == AuthorKind.BATON:
        return False
    words = long_words_shared(text, message.text) - long_words_shared(request, message.text)
    return bool(words and words - await store.history.said_by_others(message.workspace, words, but={message.id}))
