import re

import pytest

from bot.prompt.checks.promises import ReplyReading
from bot.prompt.checks.sources import SentenceVerdict, Verdicts
from bot.prompt.intents import IntentReading
from storage.conversation.steps import Text, blocks_in


class Helper:
    """Sets what the scripted helper says to each check."""

    def __init__(self, provider):
        self.provider = provider

    def takes_it_for(self, intent):
        self.provider.side[IntentReading] = lambda _: IntentReading(action=intent)

    def judges(self, verdict):
        self.provider.side[Verdicts] = lambda _: Verdicts(verdicts=[SentenceVerdict(sentence=1, verdict=verdict)])

    def reads(self, unbacked=(), declines_or_asks=False, only_confirms=False):
        reading = ReplyReading(unbacked=list(unbacked), declines_or_asks=declines_or_asks, only_confirms=only_confirms)
        self.provider.side[ReplyReading] = lambda _: reading

    def citing(self, reply, word):
        """A line of the script, in which {} is the reference of the message that has this word."""

        def line(request):
            shown = "\n".join(block.text for block in blocks_in(request.steps, Text))
            return reply.format(re.findall(r"\bm\d+\b", shown[: shown.index(word)])[-1])

        return line


@pytest.fixture
def helper(chat):
    return Helper(chat.model)
