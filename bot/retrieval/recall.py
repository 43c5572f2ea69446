"""Recall: a search that looks past what only repeats itself, and keeps what passes a threshold."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, takewhile

from bot.retrieval.asking import RecallQuery
from bot.retrieval.finder import BY_WORDS, Finder, ThreadEnds
from bot.retrieval.lookup import Lookup
from bot.retrieval.ranking import Scorer, combine
from bot.retrieval.sifting import only_asks, replies_to, without_near_copies
from bot.retrieval.threshold import COVERED_OF_QUESTION, Threshold
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.index.scope import SearchScope
from storage.index.terms import shape
from storage.store import Store

DEEPER = (1, 6, 6)  # times the usual candidates, in each round. Rounds go on while most of what is found is dropped
SMALLEST_CROWD = 10  # messages that are worth another round
MOST_PASSED_OVER = 50  # kinds of message. Each slows the index
SCORED = 120  # of the candidates that are left
IN_THREAD = 20  # candidates from the asker's own thread
IN_THREAD_LENGTH = 8_000  # characters of them, past which no further round is read
REPLIES = 2

Passage = list[StoredMessage]  # a message, then the replies that answer or amend it, and its thread's ends


@dataclass(frozen=True, kw_only=True)
class PassageSearch:
    """One recall. `may_recall` has the last word on each message."""

    store: Store
    asking: RecallQuery
    may_recall: Callable[[StoredMessage], bool]

    async def passages(self, lookup: Lookup, scope: SearchScope) -> list[Passage]:
        """The passages in a scope that bear on what was asked, best first."""
        finder = Finder(self.store)
        lookup, replies = await self._candidates(lookup, scope)
        if not replies:
            return []
        talk, scores = await finder.score_messages(lookup, list(replies), self.may_recall)
        scores = {number: scores[number] for number in replies if number in scores}
        combine(list(scores.values()))
        chosen = Threshold(self.asking, lookup, Scorer(lookup)).choose(talk, scores)
        if self.asking.in_thread:
            return [[message] for message in chosen]
        threads = await finder.thread_ends([message.id for message in chosen])
        passages = []
        for message in chosen:
            ends = threads.get(message.id, ThreadEnds())
            passage = [message, *replies[message.id], *filter(None, [ends.opener, ends.latest])]
            passages.append(list({other.id: other for other in passage if self.may_recall(other)}.values()))
        return passages

    async def _candidates(self, lookup: Lookup, scope: SearchScope) -> tuple[Lookup, dict[int, list[StoredMessage]]]:
        """The lookup with its terms weighed, and the best candidates that pass the sieve, each with its replies."""
        seen: dict[int, StoredMessage] = {}
        for depth in DEEPER:
            weighed, candidates = await Finder(self.store).candidates(lookup, scope, depth)
            most = depth * BY_WORDS
            if self.asking.in_thread:  # it runs at every turn of a long thread, and brings only a few
                most = depth * IN_THREAD
                candidates = candidates[:most]
            loaded = await self.store.messages.many(set(candidates) - seen.keys())
            seen |= {number: loaded[number] for number in candidates if number in loaded}  # the best first
            replies = await self._sift(weighed, list(seen.values()))
            dropped = [seen[number] for number in candidates if number in seen and number not in replies]
            if len(candidates) < most or len(dropped) <= len(candidates) / 2:
                break
            if self.asking.in_thread and sum(len(message.text) for message in seen.values()) > IN_THREAD_LENGTH:
                break
            crowd = _crowd_among(dropped, weighed)
            if len(crowd) < SMALLEST_CROWD:
                break
            if depth == DEEPER[-1]:  # the crowd may have no end, so the index itself must pass over it
                bots = {message.author for message in crowd if message.author_kind == AuthorKind.BOT}
                counted = Counter(shape(message.text) for message in crowd)
                shapes = {digest for digest, _ in counted.most_common(MOST_PASSED_OVER)}
                scope = replace(scope, not_by=scope.not_by | bots, not_shaped=scope.not_shaped | shapes)
        kept = [number for number in seen if number in replies][:SCORED]
        return weighed, {number: replies[number] for number in kept}

    async def _sift(self, lookup: Lookup, messages: list[StoredMessage]) -> dict[int, list[StoredMessage]]:
        """The messages that are left without near copies and unanswered askings, each with its replies."""
        scorer = Scorer(lookup)
        messages = list(filter(self.may_recall, messages))
        askings = {message.id: message for message in messages if only_asks(message, self.asking, scorer)}
        statements = (message for message in messages if message.id not in askings)
        telling = without_near_copies(statements, wanted=set(lookup.weights))
        if self.asking.in_thread or not messages:
            return {message.id: [] for message in telling}
        windows = await self.store.search.around([*askings, *(message.id for message in telling)], REPLIES)
        after = {window[REPLIES]: window[REPLIES + 1 :] for window in windows}
        later = await self.store.messages.many(set(chain.from_iterable(after.values())))
        sifted = {}
        for message in [*telling, *askings.values()]:
            following = [later[number] for number in after.get(message.id, ()) if number in later]
            replies = replies_to(message, takewhile(self.may_recall, following), is_asking=message.id in askings)
            if replies or message.id not in askings:
                sifted[message.id] = replies
        return sifted


def _crowd_among(dropped: list[StoredMessage], lookup: Lookup) -> list[StoredMessage]:
    """Those that may hide an answer: copies, and what holds much of the query. Behind the others lies still less."""
    scorer = Scorer(lookup)
    enough = COVERED_OF_QUESTION * sum(lookup.weights.values())
    shapes = {message.id: shape(message.text) for message in dropped}
    copies = Counter(shapes.values())
    crowd = []
    for message in dropped:
        held = sum(lookup.weights[stem] for stem in scorer.read(message.text).counts)
        if held >= enough or copies[shapes[message.id]] > 1:
            crowd.append(message)
    return crowd
