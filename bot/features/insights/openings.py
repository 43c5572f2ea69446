"""What a first message holds, judged by its English wording."""

import re

GOAL = "states a goal"
CONSTRAINTS = "gives constraints"
EXAMPLE = "gives an example"
DONE = "defines done"
READ = 1500  # characters

# Searching for plain phrases is many times quicker than one pattern with alternatives.
_PHRASES = {
    GOAL: "goal|objective|so that|in order to|i need to|we need to|i want to|we want to|d like to|would like to"
    "|trying to|looking to|the aim",
    CONSTRAINTS: "constraint| must | without |at most|no more than|no later than|deadline|budget| avoid |only use"
    "|use only|don't change|do not change|don't touch|do not touch|don't use|do not use",
    EXAMPLE: "example|e.g.|for instance|such as|like this|sample |```",
    DONE: "done when|done means|definition of done|finished when|complete when|acceptance criteria|success is"
    "|success means|success looks|should pass|expected result|expected output",
}
OPENINGS = {habit: phrases.split("|") for habit, phrases in _PHRASES.items()}
_BLANKS = re.compile(r"[\n\t]")


def habits_in(opening: str) -> list[str]:
    text = " " + _BLANKS.sub(" ", opening[:READ].lower().replace("’", "'"))
    return [habit for habit, phrases in OPENINGS.items() if any(map(text.__contains__, phrases))]
