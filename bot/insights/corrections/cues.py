"""The English wording of corrections. Patterns read lower case with no apostrophes."""

import re
from typing import NamedTuple

NAMES_MISTAKE = "names the mistake"
GIVES_VALUE = "gives the right value"
REPEATS = "repeats an instruction"
BARE_NO = "bare no"


class Cue(NamedTuple):
    kind: str
    pattern: re.Pattern[str]
    also: frozenset[bytes]  # if there are any, the message must hold one of these words too


_START = r"(?:^|(?<=[.!?,;:\n—-]) ?|\b(?:but|no|nope|actually|wait|hmm+|sorry|um+) )"
_IT = r"(?:that|this|it|those|these|your \w+|the (?:\w+ ){0,2}\w+)"
_IS = r"(?:s| is| are| was| were| looks?| seems?| sounds?)(?: still| all| just| completely| totally| plain)?"
_BAD = r"(?:wrong|incorrect|inaccurate|false|backwards|outdated|made up)"
_FAILED = (
    "forgot|forgotten|missed|ignored|skipped|broke|broken|misread|misunderstood|misspelled|miscounted|overlooked"
    "|dropped|deleted|removed|swapped|invented|hallucinated|omitted|overwrote"
)

_THING = r"(?:(?:that|this|those|these|your)(?: \w+)?|it)"
_NOT = r"(?:doesnt|didnt|dont|does not|did not|do not)"

# By kind, each pattern under its trigger words. It is tried only on a message that holds one, so most cost one look-up.
_PATTERNS = {
    NAMES_MISTAKE: {
        "wrong": r"\b(?:you\w*|thats|that is|this is|its)(?: \w+){0,3} the wrong \w|(?:^|[.,!] ?|\bno )wrong \w"
        r"|\byou (?:got|have) (?:\w+ ){1,3}wrong\b|\b(?:the|your) (?:\w+ ){1,3}(?:is|are) wrong",
        _FAILED.replace("|", " "): rf"(?<!if )(?<!have )\byou(?:ve| have| just| also| completely)* (?:{_FAILED})\b",
        "didnt havent not + you": r"(?<!if )\byou (?:still )?(?:didnt|did not|havent|have not|were not supposed)\b",
        "left mixed made messed": r"\byou(?:ve)? (?:left|mixed|made|messed) (?:\w+ ){0,2}(?:out|up|off)\b",
        "not isnt + what the": r"\b(?:not|isnt) (?:quite |exactly |really )?"
        r"(?:what (?:i|we)\b|the (?:one|right|correct|\w+ i)\b)",
        "never didnt": r"\b(?:i|we) (?:never|didnt) (?:ask|asked|say|said|request|requested|mean|agree)\b",
        "work compile run help fix match exist answer add parse + doesnt didnt dont not": rf"{_START}{_THING} "
        rf"(?:still )?{_NOT} "
        r"(?:work\b(?! for (?:me|us))|compile|run|help|fix|match|exist|answer|add up|parse)",
        "still": r"\bstill (?:fails|failing|broken|wrong|crashes|doesnt|isnt|missing|the same|has the|not work"
        r"|getting (?:the|an?|\d+)\b)",
        "mistake misunderstanding mix mixup confusion discrepancy": r"\b(?:theres|there(?: \w+){1,4}|must be|you made)"
        r" (?:a|an|some)(?: \w+)? (?:mistake|misunderstanding|mix.?up|confusion|discrepancy)",
        "why": r"\bwhy (?:did|would) you (?:delete|remove|change|drop|skip|ignore|touch|do that)",
        "too": rf"{_START}(?:thats |this is |its )?(?:way |far |much |still )?too (?:long|short|formal|vague|wordy)",
        "missing": r"\b(?:youre|you are|its|this is|thats) missing \w",
        "old outdated": r"\b(?:this is|thats|that is|those are) (?:the|an) (?:old|outdated) \w",
        "broke broken dead": rf"{_START}{_THING} (?:broke|is broken|is dead)\b",
        "such same": r"\b(?:there is|theres) no such \w|^same (?:error|problem|issue)\b",
    },
    GIVES_VALUE: {
        "meant": r"(?<!what )\b(?:i|we) (?:actually )?meant\b",
        "should supposed + be say read been": rf"{_START}(?:it|that|this) (?:should|was supposed to) (?:actually )?"
        r"(?:be|say|read|have been)\b(?! (?:fine|all|ok|good|enough|it\b|in my|on file|possible|easy))",
        "not": r"\w, not (?!sure|yet|now|really|a |at all|that |too |much|bad|just|only|urgent|necessar|to |right now"
        r"|\w+ing\b)\S|^(?:no\W+)?not (?!sure|yet|now|really|bad|at|right now|today|a )[^,.]{1,30}, (?!but|thank|i)\w",
        "actually": r"^actually,? (?:the|our|my) \w+(?: \w+)? (?:is|was|are|were) ",
        "anymore": r"^we dont (?:use|have|run|support) .{1,30} anymore",
    },
    REPEATS: {
        "said told asked mentioned specified requested": r"\b(?:i|we)(?:ve)? (?:already|just|clearly|specifically) "
        r"(?:said|told|asked|mentioned|specified|requested)|\b(?:as|like) i (?:said|told you)\b"
        rf"|{_START}(?:i|we) (?:said(?! hi| yes| thanks)|told you|asked (?:for|you))\b",
        "again time times": r"^(?:once )?again[,:]|\bfor the (?:second|third|last) time|\bhow many times (?:do|must) i",
        "stop keep + stop you": rf"{_START}(?:please )?stop "
        r"(?:adding|using|doing|changing|saying|making|putting|apolog)"
        r"|(?<!can )(?<!could )\byou keep \w+ing",
        "back": r"\b(?:put|change) (?:it|that|them) back\b",
    },
    BARE_NO: {
        "wrong incorrect inaccurate false backwards outdated made": rf"{_START}{_IT}{_IS} {_BAD}\b"
        r"|^(?:wrong|incorrect)\b|\byou(?:re| are) wrong",
        "not isnt cant doesnt + right correct true accurate it quite": r"\b(?:thats|that is|this is|its|that|this) "
        r"(?:still )?"
        r"(?:not|isnt|cant be|doesnt (?:look|seem|sound)) (?:quite )?(?:right|correct|true|accurate|it)\b|^not quite\b",
        "undo revert try redo": rf"{_START}(?:please )?(?:(?:undo|revert|redo) (?:that|this|it)\b|try again\W*$)",
    },
}
CUES: dict[str, list[Cue]] = {}
for _kind, _patterns in _PATTERNS.items():
    for _words, _pattern in _patterns.items():
        _triggers, _, _also = _words.partition(" + ")
        for _word in _triggers.split():
            CUES.setdefault(_word, []).append(Cue(_kind, re.compile(_pattern), frozenset(_also.encode().split())))

LONE_NO = re.compile(r"(?:(?:no+|nope|nah|👎)\W*)+")
# "No" and then what to do, or what is so. What declines an offer or answers a question goes on otherwise.
NO_AND_VALUE = re.compile(
    r"(?:no+|nope|nah)(?: no)*(?: ?[,.!:;—–-]+ ?| (?=use |the |its |thats |i want ))"
    r"(?:use|make it|put|the other|we use|we are on|were on|it should|in |the \w+(?: \w+)? (?:is|was|one)\b"
    r"|i want (?:it|them) "
    r"|(?:its|thats) (?!fine|ok|all|not|just|good|alright|no\b|it\b|everything|enough|great|perfect))"
)
# Someone who owns up, or asks whether something is wrong, is not correcting the answer.
OWN_FAULT = re.compile(
    r"\bmy (?:bad|mistake|fault|apologies)|\bi (?:\w+ ){0,3}(?:gave|given|sent|pasted|typed|provided|was wrong)\b"
    r"|\bapologi[sz]e for|\bsorry (?:for|about) the|\bon my (?:end|part|side)|\byou(?:re| are) right"
)
NOT_OWN_WORDS = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
HAS_VALUE = re.compile(
    r"\b(?:should (?:be|have)|instead|use \w|its (?:actually |called |on |in )?[\d`$]|correct \w+ is)"
)
