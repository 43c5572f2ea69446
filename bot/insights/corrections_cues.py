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


_START = r"(?:^|(?<=[.!?,;:\n—-]) ?|\b(?:but|no|nope|actually|wait|hmm+|sorry|um+) )"
_IT = r"(?:that|this|it|those|these|your \w+|the (?:\w+ ){0,2}\w+)"
_IS = r"(?:s| is| are| was| were| looks?| seems?| sounds?)(?: still| all| just| completely| totally| plain)?"
_BAD = r"(?:wrong|incorrect|inaccurate|false|backwards|outdated|made up)"
_FAILED = (
    "forgot|forgotten|missed|ignored|skipped|broke|broken|misread|misunderstood|misspelled|miscounted|overlooked"
    "|dropped|deleted|removed|swapped|invented|hallucinated|omitted|overwrote"
)

# Each pattern is tried only on a message that holds one of its words, so most messages cost one set look-up.
_TABLE = [
    (NAMES_MISTAKE, "wrong", r"(?:\b(?:the|a)|^|[.,!] ?|\bno) ?wrong \w+|\b(?:got|have|has) (?:\w+ ){1,3}wrong\b"),
    (NAMES_MISTAKE, _FAILED.replace("|", " "), rf"(?<!if )(?<!have )\byou(?:ve| have| just| also| completely)* (?:{_FAILED})\b"),
    (NAMES_MISTAKE, "didnt havent not", r"(?<!if )\byou (?:still )?(?:didnt|did not|havent|have not|were not supposed)\b"),
    (NAMES_MISTAKE, "left mixed made messed", r"\byou(?:ve)? (?:left|mixed|made|messed) (?:\w+ ){0,2}(?:out|up|off)\b"),
    (NAMES_MISTAKE, "not isnt", r"\b(?:not|isnt) (?:quite |exactly |really )?(?:what (?:i|we)|the (?:one|right|correct))\b"),
    (NAMES_MISTAKE, "never didnt", r"\b(?:i|we) (?:never|didnt) (?:ask|asked|say|said|request|requested|mean|agree)\b"),
    (NAMES_MISTAKE, "doesnt didnt not", rf"{_START}(?:that|this|it|your \w+) (?:still )?(?:doesnt|didnt|does not|did not) (?:work|compile|run|help|fix|match|exist|answer|add up|parse)"),
    (NAMES_MISTAKE, "still", r"\bstill (?:fails|failing|broken|wrong|crashes|not|doesnt|isnt|missing|the same|getting|has the)\b"),
    (NAMES_MISTAKE, "mistake misunderstanding mix mixup confusion discrepancy error", r"\b(?:theres|there(?: \w+){1,4}|must be|you made) (?:a|an|some)(?: \w+)? (?:mistake|misunderstanding|mix.?up|confusion|discrepancy)|\byou made an error"),
    (NAMES_MISTAKE, "why", r"\bwhy (?:did|would) you\b"),
    (NAMES_MISTAKE, "too", r"^(?:no\W+)?(?:thats |this is |its )?(?:way |far |much |still )?too (?:long|short|formal|vague|verbose|wordy|technical)"),
    (GIVES_VALUE, "meant", r"(?<!what )\b(?:i|we) (?:actually )?meant\b"),
    (GIVES_VALUE, "should supposed", rf"{_START}(?:it|that|this) (?:should|was supposed to) (?:actually )?(?:be|say|read|have been) (?!fine|all|ok|good|enough|it\b|in my|on file|possible|easy)"),
    (GIVES_VALUE, "not", r"\w, not (?!sure|yet|now|really|a |at all|that |too |much|bad|just|only|urgent|necessar|to |right now|\w+ing\b)\S|^(?:no\W+)?not [^,.]{1,30}, (?!but|thank|i |ill|just)\w"),
    (REPEATS, "said told asked mentioned specified requested", r"\b(?:i|we)(?:ve)? (?:already|just|clearly|specifically|explicitly) (?:said|told|asked|mentioned|specified|requested)|" + rf"{_START}(?:i|we) (?:said|told you|asked (?:for|you))\b|\b(?:as|like) i (?:said|told you|mentioned)\b"),
    (REPEATS, "again time times", r"^(?:once )?again[,:]|\bfor the (?:second|third|last) time|\bhow many times (?:do|must) i"),
    (REPEATS, "stop keep", rf"{_START}(?:please )?stop (?:adding|using|doing|changing|saying|making|putting|apolog)|\byou keep \w+ing"),
    (BARE_NO, "wrong incorrect inaccurate false backwards outdated made", rf"{_START}{_IT}{_IS} {_BAD}\b|^(?:wrong|incorrect)\b|\byou(?:re| are) wrong"),
    (BARE_NO, "not isnt cant doesnt", r"\b(?:thats|that is|this is|its|that|this) (?:still )?(?:not|isnt|cant be|doesnt (?:look|seem|sound)) (?:quite )?(?:right|correct|true|accurate|it)\b|^not quite\b"),
    (BARE_NO, "undo revert try redo", rf"{_START}(?:please )?(?:(?:undo|revert|redo) (?:that|this|it)\b|try again\W*$)"),
]  # fmt: skip
CUES: dict[str, list[Cue]] = {}
for _kind, _words, _pattern in _TABLE:
    for _word in _words.split():
        CUES.setdefault(_word, []).append(Cue(_kind, re.compile(_pattern)))

LONE_NO = re.compile(r"(?:(?:no+|nope|nah|👎)\W*)+")
# "No" and then what to do, or what is so. What declines an offer or answers a question goes on otherwise.
NO_AND_VALUE = re.compile(
    r"(?:no+|nope|nah)(?: no)*(?: ?[,.!:;—–-]+ ?| (?=use |the |its ))"
    r"(?:use|make it|put|the other|we use|we are on|were on|it should|in |the \w+(?: \w+)? (?:is|was|one)\b"
    r"|its (?!fine|ok|all|not|just|good|alright|no\b))"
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
