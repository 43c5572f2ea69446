"""What a question gets when no model answers it: the best of what was found for it, in people's own words."""

from bot.prompt.checks.claims import READ_LENGTH
from bot.prompt.citations import QUOTE_LENGTH, with_links
from bot.prompt.loaded import LoadedContext
from bot.text.strings import plain, shorten
from storage.conversation.messages import AuthorKind
from storage.index.terms import terms
from storage.memory.entries import EntryKind

MESSAGES = 5
ENTRIES = 2
HEADING = "This is what I found, as it was written:"


def best_messages(loaded: LoadedContext, least_shared: int = 0) -> str:
    """Quotations with their links, oldest first, so that the last word comes last. Nothing if nothing was found.

    `least_shared` is how many of the question's words a message's thread must have.
    """
    exchange = loaded.exchanges[-1]
    wanted = set(terms(exchange.asked[:READ_LENGTH]))

    def shared(text: str) -> int:
        return len(wanted.intersection(terms(text[:READ_LENGTH])))

    # A question that is asked again finds its messages in the thread already.
    earlier = [message.id for message in loaded.brought_in if shared(message.text)]
    numbers = exchange.turn.notes.recalled or earlier
    found = [loaded.sources[number] for number in dict.fromkeys(numbers) if number in loaded.sources]
    found = [source for source in found if source.message.author_kind != AuthorKind.BATON]
    # A reply seldom has the question's words, so it counts as much as the best message of its thread.
    by_thread = {source.message.place: 0 for source in found}
    for source in found:
        by_thread[source.message.place] = max(by_thread[source.message.place], shared(source.message.text))
    found = [source for source in found if by_thread[source.message.place] >= least_shared]
    found.sort(key=lambda source: (by_thread[source.message.place], source.message.time), reverse=True)
    best = sorted(found[:MESSAGES], key=lambda source: source.message.time)
    entries = [entry for entry in loaded.entries.values() if entry.kind == EntryKind.MEMORY]
    entries = [entry for entry in entries if wanted and shared(entry.text) >= len(wanted) / 2]
    entries.sort(key=lambda entry: shared(entry.text), reverse=True)
    lines = [f"- Memory #{entry.id}: “{plain(shorten(entry.text, QUOTE_LENGTH))}”" for entry in entries[:ENTRIES]]
    lines += [f"- {source.in_own_words(exchange.asked)}" for source in best]
    if not lines:
        return ""
    return with_links("\n".join([HEADING, *lines]), loaded.sources, loaded.zone_of(exchange))
