"""What a context refresh says: the goal, constraints and corrections of a thread, in their authors' words."""

from collections.abc import Iterator, Mapping

from bot.text.strings import shorten
from storage.conversation.messages import StoredMessage
from storage.conversation.turns import Restated

GOAL_LENGTH = 300  # characters
QUOTE_LENGTH = 320


def quotes(restated: Restated, messages: Mapping[int, StoredMessage]) -> Iterator[tuple[str, StoredMessage, str]]:
    """Each line of a refresh: its kind, its source and its text. `messages` lacks what is deleted or withheld."""
    goal = messages.get(restated.goal)
    if goal:
        yield "goal", goal, shorten(goal.text, GOAL_LENGTH)
    for number in sorted({*restated.rules, *restated.corrections} - {restated.goal}):
        if number in messages:
            kind = "correction" if number in restated.corrections else "constraint"
            yield kind, messages[number], shorten(messages[number].text, QUOTE_LENGTH)
