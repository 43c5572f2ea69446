"""What recall drops before it cuts: earlier askings that nobody answered, and near copies."""

from collections.abc import Iterable

from bot.retrieval.asking import SCANNED_LENGTH, RecallQuery, is_question
from bot.retrieval.ranking import Scorer
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.index.terms import terms

LATEST_VERSIONS = 3  # of messages that differ only in their numbers
DIFFERING = 0.15  # the share of its words that a near copy may lack, or add
FOLLOWS_WITHIN = 120  # seconds in which an author's next message goes on from the last


def only_asks(message: StoredMessage, asking: RecallQuery, scorer: Scorer) -> bool:
    """Whether all that a message has of the query is in its questions, as in an earlier asking."""
    if message.files:
        return False
    statement = asking.stated_in(message.text)
    if scorer.read(statement).counts:
        return False
    return not terms(statement) or bool(scorer.read(message.text).counts)


def without_near_copies(messages: Iterable[StoredMessage], wanted: set[str]) -> list[StoredMessage]:
    """Of messages that say the same, the latest. If their numbers differ they may be updates, so the latest few stay.

    One that holds a `wanted` term which the later ones lack is no copy of them.
    """
    kept: list[tuple[StoredMessage, set[str], set[str]]] = []
    for message in sorted(messages, key=lambda message: (message.time, message.id), reverse=True):
        own = set(terms(message.text[:SCANNED_LENGTH]))
        letters = set(filter(str.isalpha, own))
        own |= wanted.intersection(terms(message.author_name))
        asked = own & wanted
        differing = DIFFERING * len(letters)
        later = [
            theirs
            for _, theirs, their_letters in kept
            if asked <= theirs
            and len(letters - their_letters) <= differing
            and len(their_letters - letters) <= differing
        ]
        if message.files or (len(later) < LATEST_VERSIONS and not any(own <= theirs for theirs in later)):
            kept.append((message, own, letters))
    return [message for message, _, _ in kept]


def replies_to(message: StoredMessage, after: Iterable[StoredMessage], is_asking: bool) -> list[StoredMessage]:
    """Those of the messages right after one that answer or amend it."""
    replies: list[StoredMessage] = []
    for reply in after:
        in_thread = reply.thread == message.thread != ""
        if reply.author == message.author:
            belongs = not is_asking and (in_thread or reply.time - message.time < FOLLOWS_WITHIN)
        else:
            belongs = in_thread or (is_asking and not replies)
        if not belongs or reply.author_kind != AuthorKind.PERSON or is_question(reply.text):
            break
        replies.append(reply)
    return replies
