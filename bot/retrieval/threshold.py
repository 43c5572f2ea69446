"""The threshold that recall puts on top of the scorer. Nobody asked for these messages, so each must earn its place."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from bot.retrieval.asking import RecallQuery, is_question
from bot.retrieval.lookup import Lookup
from bot.retrieval.ranking import Neighbourhood, Score, Scorer, combine
from storage.conversation.messages import StoredMessage
from storage.index.terms import terms, words

# A message bears on a sentence if it holds this much of the sentence's weight.
COVERED_OF_QUESTION = 0.25
COVERED_OF_STATEMENT = 0.45
FRAMED = 5  # words in a sentence that may have a frame around its subject
# Or if it is close in meaning. A large history has something a little like anything, so a lesser likeness counts only
# if it leads that of the message at the rank of CROWD.
CLOSE = 0.55
STANDING_OUT = 0.35
LEAD = 0.1
CROWD = 10
NEAR_BEST = 0.35  # none is recalled that has less than this share of the best score
OUTDATED = 0.1  # what a message loses to each later one that scores about as well
ABOUT_AS_WELL = 0.7
PASSAGES = 30


@dataclass(frozen=True)
class Threshold:
    """Decides which of the scored messages bear on what was asked, and in which order they get their room."""

    asking: RecallQuery
    lookup: Lookup
    scorer: Scorer

    def choose(self, talk: Neighbourhood, scores: Mapping[int, Score]) -> list[StoredMessage]:
        """Best first. "The date, the budget and the owner" are three questions, and each gets its answers in turn."""
        closest = sorted((score.likeness or 0 for score in scores.values()), reverse=True)
        crowd = closest[CROWD] if len(closest) > CROWD else 0
        close = min(CLOSE, max(STANDING_OUT, crowd + LEAD))
        bearing = {n: score for n, score in scores.items() if self._bears(talk.messages[n], score, close)}
        rankings = [_latest_word_first(bearing, talk)]
        for part in self.asking.parts:
            rankings.append(_latest_word_first(self._scored_for(part, talk, bearing), talk))
        in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*rankings)))
        return [talk.messages[number] for number in in_turn if number][:PASSAGES]

    def _scored_for(self, part: set[str], talk: Neighbourhood, scores: Mapping[int, Score]) -> dict[int, Score]:
        """The scores of the messages that hold any of these stems, with the query's other words counting for less."""
        scorer = Scorer(self.lookup.stressing(part | self.asking.names))
        rescored = {}
        for number, score in scores.items():
            message = talk.messages[number]
            if not part.isdisjoint(self.scorer.read(message.text).counts):
                rescored[number] = replace(score, by_words=scorer.text(message.text, message.author_name, message.time))
        combine(list(rescored.values()))
        return rescored

    def _bears(self, message: StoredMessage, score: Score, close: float) -> bool:
        if self.asking.is_request and (score.likeness or 0) >= close:
            return True
        text = score.passage.text if score.passage else self.asking.stated_in(message.text)
        reading = self.scorer.read(text)
        if not reading.counts:  # it only asks, and is recalled for its answer
            reading = self.scorer.read(message.text)
        said = reading.counts.keys() - self.lookup.earlier
        named = {stem for stem, channels in self.lookup.channels.items() if message.channel in channels}
        named |= set(terms(message.author_name))
        covered = (line for line in self.asking.terms if self._covers(line, said, named, reading.pairs))
        return any(not self._is_echoed(line, text) for line in covered)

    def _is_echoed(self, line: str, text: str) -> bool:
        """Whether a line is a set phrase, such as a greeting, that a text has too."""
        if is_question(line) or not self.asking.names.isdisjoint(self.asking.terms[line]):
            return False
        return " ".join(words(line)) in " ".join(words(text))

    def _covers(self, line: str, said: set[str], named: set[str], pairs: set[tuple[str, str]]) -> bool:
        """Whether a message that has `said` these terms, by an author or in a channel so `named`, is about a line."""
        weights = {stem: self.lookup.weights.get(stem, 0) for stem in self.asking.terms[line]}
        if said.isdisjoint(weights):
            return False
        held = weights.keys() & (said | named)
        share = sum(weights[stem] for stem in held) / (sum(weights.values()) or 1)
        is_asked = is_question(line)
        if not self.asking.in_thread and self.asking.is_request:
            has_name = not held.isdisjoint(self.asking.names)
            if (has_name and len(held) > 1) or (is_asked and any(held.issuperset(pair) for pair in pairs)):
                return True
            # In "did anyone say something about the kiln?", nobody has written the words before the subject.
            *frame, subject = weights
            if subject in said and len(words(line)) >= FRAMED and self.lookup.unknown.issuperset(frame):
                return True
            if has_name and not is_asked:  # as in "tell me about Heron"
                return share >= COVERED_OF_QUESTION
        if is_asked:
            return share >= COVERED_OF_QUESTION
        # What is said all the time, such as "thanks a lot", is about nothing.
        return (
            len(held - self.lookup.common) > 1
            and not held.isdisjoint(self.lookup.rare)
            and share >= COVERED_OF_STATEMENT
        )


def _latest_word_first(scores: Mapping[int, Score], talk: Neighbourhood) -> list[int]:
    """Rank the messages that score near the best. An earlier one gives way, since a later one may be its update."""
    least = NEAR_BEST * max((score.total for score in scores.values()), default=0)
    passed: list[float] = []
    worth = {}
    for number in sorted(scores, key=lambda number: (talk.messages[number].time, number), reverse=True):
        total = scores[number].total
        if total >= least:
            worth[number] = total / (1 + OUTDATED * sum(later >= ABOUT_AS_WELL * total for later in passed))
            passed.append(total)
    return sorted(worth, key=worth.__getitem__, reverse=True)
