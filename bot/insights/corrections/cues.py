"""The English wording of corrections. Patterns read what `detection.spelt_out` gives, with a space after each word."""

import re
from functools import cache
from typing import NamedTuple

NAMES_MISTAKE = "names the mistake"
GIVES_VALUE = "gives the right value"
REPEATS = "repeats an instruction"
BARE_NO = "bare no"


class Cue(NamedTuple):
    kind: str
    pattern: re.Pattern[str]
    also: frozenset[str]  # if there are any, the message must hold one of these words too


def _any(words: str) -> str:
    """Any one of these. An underscore joins the words of a phrase."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')}) "


def _words(least: int, most: int) -> str:
    return rf"(?:\w+ ){{{least},{most}}}?"


_FILLER = _any(
    "no nope nah and yet so now actually wait hm+ um+ ugh sorry well also please seriously i_think i_believe"
    " i_am_afraid (?:i_am_)?pretty_sure (?:it_)?looks_like it_seems"
)
_START = rf"\. (?:{_FILLER}){{0,3}}"
_MERELY = f"(?:{_any('still all just only also now completely totally plain even actually definitely clearly')}){{0,2}}"
_PRODUCT = _any(
    "scripts? code quer(?:y|ies) regex functions? commands? links? tables? charts? output formula imports? snippet"
    " patch fix answer summary draft"
)
# What a clause is about: surely the answer, or else anything that might be in it.
_ANSWER = rf"{_START}(?:(?:it|they) |{_any('that this those these')}(?:\w+ )??|your {_words(1, 2)}|the {_PRODUCT})"
_ANYTHING = rf"(?:{_ANSWER}|{_START}(?:the|(?:half|some|most|all|one|two) of) (?:(?!says |said |thinks )\w+ ){{1,4}}?)"
_IS = rf"{_any('is are was were looks? seems? sounds?')}{_MERELY}"
_NOT = rf"{_MERELY}{_any('does did do will would can')}not {_MERELY}"
_YOU = rf" you (?<!if you )(?<!have you )(?<!can you )(?<!ould you )(?<!thank you )(?:have |are |were )?{_MERELY}"
_I = rf"{_START}(?:i|we) (?:have |had )?{_MERELY}"

_UNTRUE = "wrong incorrect inaccurate false backwards untrue nonsense"
_FAULTY = (
    "outdated deprecated obsolete swapped reversed flipped inverted missing misspelled misspelt duplicated duplicates"
    " truncated garbled mangled"
)
_BLUNDERS = (
    "forgot forgotten forgetting missed missing ignored ignoring skipped broke broken misread misunderstood"
    " misunderstanding misspelled miscounted miscalculated misquoted overlooked dropped deleted removed swapped"
    " invented hallucinated hallucinating omitted overwrote overwritten lost confused confusing assumed assuming"
    " rewrote renamed contradicted contradicting repeating"
)
_FAILS = (
    "fails failed crashes crashed throws threw raises errors errored hangs breaks broke wiped ignores skips omits"
    " misses leaves contradicts introduced introduces"
)
_SERVES = (
    "work compile run build render load open parse help fix match exist answer add line apply handle include cover"
    " make scale"
)
_SLIPS = "error errors exception 404 500 traceback typo mistake bug misunderstanding mixup confusion discrepancy"
_EXCESS = "long short formal informal casual vague wordy verbose generic stiff technical complicated detailed high low"
_TOLD = "said told asked mentioned specified requested tried"
_REWRITES = "rename rewrite reformat reword remove delete"
_THAT_IS_NOT = "|".join(
    f"(?<={lead} not )" for lead in (r"\.", "no", "still", "that is", "this is", "it is", "that was", "se are")
)

# By kind, each pattern under its trigger words. It is tried only on a message that holds one, and one of those after
# any "+", so most cost nothing.
_PATTERNS: dict[str, dict[str, str]] = {
    NAMES_MISTAKE: {
        # What is wrong with the answer.
        "wrong": rf"{_START}wrong \w|(?:{_YOU}|{_ANYTHING}){_words(0, 4)}the wrong \w|{_YOU}{_words(2, 4)}wrong "
        rf"|{_ANYTHING}(?<!that )(?<!this )(?<!it ){_IS}wrong ",
        _FAULTY: rf"{_ANYTHING}{_IS}{_any(_FAULTY)}(?!from (?:our|my) )",
        "messed mixed made + up": rf"{_ANYTHING}{_IS}(?:messed|mixed|made) up ",
        "off empty blank broken dead": rf"{_ANSWER}{_IS}{_any('off empty blank broken dead')}(?!topic)"
        rf"|{_ANYTHING}{_IS}(?:way )?off (?:by |\.)",
        "date + out": rf"{_ANYTHING}{_IS}out of date ",
        "too": rf"(?:{_ANYTHING}{_IS}|{_START})(?:way |far |much |a bit )?too {_any(_EXCESS)}",
        "higher lower": rf"{_ANYTHING}{_IS}(?:much )?(?:higher|lower) than (?:it should|what|you) ",
        "old different last previous": rf"{_START}(?:this|that|those|these) (?:is|are) (?:from |for )?(?:the |an? )?"
        r"(?:old |previous |last \w+s |different (?!question|story|topic|matter))\w",
        "not + what how the my valid real there in": rf" not (?:{_THAT_IS_NOT})(?:quite |exactly |really |even )?"
        r"(?:what (?!i expected)|how |the (?!end|worst|best)|(?:an? )?(?:valid|real) |there |in (?:the|that|my) "
        r"|my (?!call|problem|job|area|concern|fault|decision|thing))",
        "sense + no": rf"{_ANSWER}makes no sense ",
        "such + no": rf"{_START}there is no such ",
        "think + not": rf"{_I}do not think (?:that|this|it|those) {_words(0, 2)}(?:exists?|works?) ",
        # What happened when they tried it.
        _FAILS: rf"{_ANSWER}{_MERELY}{_any(_FAILS)}(?!on \w+day|at \d)",
        f"{_SERVES} + not": rf"(?:{_ANSWER}|{_START}){_NOT}{_any(_SERVES)}"
        rf"(?!for (?:me|us) |(?<=make )(?!any |sense )|(?<=add )(?!up))|{_ANYTHING}{_NOT}(?:match|\w+ up|exist) ",
        "none + work": rf"{_START}none of (?:these|those|the|your) {_words(0, 2)}work (?!for )",
        f"{_SLIPS} mix": rf"(?:{_ANSWER}(?:gives|returns|shows) |{_I}(?:get|got|am getting) |{_YOU}made "
        rf"|{_START}there {_words(0, 3)}(?:is|be|been) (?=an? |some ))(?!no ){_words(0, 3)}{_any(f'{_SLIPS} mix_up')}",
        "duplicates blank twice nothing": rf"{_ANSWER}(?:returns|gives|shows|prints|has|counts|lists|goes to) "
        rf"{_words(0, 2)}(?<!no )(?:duplicates|blank|twice|nothing \.)|{_START}nothing happens ",
        "still": rf" still (?:{_any(f'{_FAILS} failing crashing timing_out broken wrong missing red the_same')}"
        rf"|{_any('seeing shows says returns gives happens happening uses has_(?:no|the) no_(?:luck|good)')}"
        rf"|getting (?!used)|(?:does |is )?not (?!sure|yet))|{_ANSWER}is still in \w+ \.",
        "same": rf"{_START}(?:exact |the )?same {_any('error problem issue result output crash thing_happens')}",
        "change luck + no": rf"{_START}no (?:change|luck) \.",
        "worse": rf"{_ANSWER}(?:(?:made|makes) (?:it|things)|is(?: even)?) worse ",
        "now + fail fails failing failed crashes crashing broken red gone missing": r" (?:fail\w*|broken|crashes) now "
        rf"|\. now (?:the|it|my) {_words(0, 3)}(?:fail\w*|crash\w*|broken|red|gone|missing) ",
        "where happened": rf"{_START}(?:where did (?:the|my) {_words(1, 3)}go |what happened to (?:the|my) )",
        "see find + not": rf"{_I}(?:do|can) not (?:see|find) (?:that |(?:the|any) {_words(1, 3)}you )",
        # What the assistant did.
        _BLUNDERS: rf"{_YOU}{_any(_BLUNDERS)}",
        "left mixed made messed cut screwed + you": rf"{_YOU}(?:(?:mixed|made|messed|cut|screwed) {_words(0, 2)}"
        rf"(?:up|off) |left {_words(0, 4)}(?:out|off|in) )",
        "only": rf" you (?:have )?only (?:\w+[^e]ed|did|done|gave|sent|got|wrote) "
        rf"|{_ANSWER}(?:only (?:handles|covers|shows|lists|works|does|has)|is only (?:half|part)) ",
        "used using describing looking wrote put counted did gave added + you": rf"{_YOU}\w+ (?:{_words(0, 4)}"
        rf"{_any('old outdated deprecated instead same again never')}|{_words(1, 5)}\. (?:i|we) (?:need|want|use|run))",
        "not + you": rf"{_YOU}(?:(?:did |(?<=have ))not (?!have to|need to)"
        r"|not (?:listening|answering|following|supposed to) |should not have \w)",
        "should + you": rf"{_YOU}should have (?:\w+ed|kept|left|told|sent|put|done|made) ",
        "said told quoted + you": rf"{_START}(?:you (?:just )?(?:said|told me) {_words(1, 6)}earlier|who told you) "
        r"| (?:yet|(?:more|less|higher|lower) than(?: what)?) you (?:said|told me|quoted) ",
        "why": rf"{_START}why (?:(?:did|would|have) you (?!pick|choose|go|recommend|suggest|decide)"
        r"|are you (?:still|using) |is (?:it|this|that) (?:still|in) )",
        "ask asked say said request requested mean agree agreed mentioned book order want + not never": (
            rf"{_I}(?:never|did not) (?:ask|say|said|request|mean|agree|mentioned|book|order|want (?:you|it|that|the) )"
        ),
    },
    GIVES_VALUE: {
        "meant mean asking talking referring": rf"{_I}(?:meant (?!to )|(?:was|am|were|are) "
        rf"(?:asking|talking|referring) (?:about|to|for) )|{_START}you meant? (?!well)\w",
        "wanted needed requested": rf"{_I}(?:wanted|needed|requested) (?!to |that |this )\w",
        "should supposed + be say read return have": rf"(?:{_ANSWER}|{_START}(?:there )?){_MERELY}"
        rf"(?:should|(?:is|was) supposed to) {_MERELY}(?:be|say|read|return|have \w+) "
        r"(?!fine|all |ok|good|enough|it |[io]n my|on file|under my|possible|easy|ready|done|able|doable|quick|safe"
        r"|simple|there |back |fun|interesting|straightforward|eligible|saved|stored|linked|listed|\.)",
        "not": r" not (?<=\w \. not )(?!sure|yet|now|really|an? (?:problem|big|bad|good|rush|prior)|at all|as |that "
        r"|too |much|bad|just|only|urgent|necessar|to |right now|today|ideal|good|great|perfect|likely|any|what"
        r"|\w+ing )\w| not (?<=\. not )(?:(?:that|this) one |(?!sure|yet|now|really|bad|today)\w+ \. (?!thanks)\w+ \.)",
        "use said + not": rf"{_START}(?:use|i said) {_words(1, 3)}not (?!sure|yet|\w+ing )\w",
        "instead": rf"{_ANSWER}(?:returns|says|shows|uses|gives|prints|has) {_words(1, 4)}instead of ",
        "actually though": rf"\. actually (?:\. )?(?:(?:the|our|my) {_words(1, 2)}|it )(?:is|was|are|were) "
        rf"(?!fine|ok|good)|{_ANYTHING}(?:is|are) (?:actually (?:on|in|at|called|the|\d+) "
        r"|(?:in |on |at )?(?!fine|good|ok|nice|great|perfect|better)\w+ (?:actually|though) \.)",
        "spelled spelt called correction": rf"{_ANYTHING}is (?:spelled|spelt|called) |\. correction \.",
        "anymore longer removed deprecated": rf"{_START}we (?:do not|no longer) (?:use|have|run|support) "
        rf"|{_ANSWER}(?:(?:was|has been) (?:removed|deprecated)|no longer (?:exists|works|applies)) ",
        "way opposite": rf"(?:{_START}|{_ANSWER}is )(?:the )?(?:other way (?:a?round )?|opposite )\.",
        "say says + sure": rf"\. are you sure \. (?:the|our|my) {_words(1, 2)}says? ",
    },
    REPEATS: {
        _TOLD: rf" (?:i|we) (?:have )?{_any('already just clearly specifically explicitly literally')}{_any(_TOLD)}"
        rf"|{_I}(?:said (?!hi |yes |thanks |id |ill |i will )|told you |asked (?:for|you) |tried that already )"
        r"| (?:as|like) i (?:said|told you) ",
        "again": rf"^\. (?:once )?again \.|{_START}(?:re ?)?read (?:my \w+|the question|what i \w+) again ",
        "time times + second third fourth last many": r" (?:for the (?:second|third|fourth|last) time \."
        r"|how many times (?:do|must) i )",
        "even + you": r" did you even ",
        "stop keep": rf"{_START}stop (?:with the |(?!\w*thing )\w+ing )|{_YOU}keep \w+ing ",
        f"{_REWRITES} + not": rf"{_START}do not {_any(_REWRITES)}my ",
        "back": rf" (?:put|change) (?:it|that|them) back |{_START}go back to the (?:previous|first|original|old) ",
    },
    BARE_NO: {
        _UNTRUE: rf"{_ANYTHING}{_IS}{_any(_UNTRUE)}|{_START}{_any(_UNTRUE)}\."
        rf"|{_YOU}(?:(?:have|got) )?(?:it |that |this )?{_any(_UNTRUE)}",
        "right correct true accurate quite close + not": rf"(?:{_ANYTHING}{_MERELY}(?:(?:is|are) {_MERELY}not "
        rf"|can not be |(?:does|do) not (?:look|seem|sound) )|{_START}(?:not |i do not think (?:that|this|it) is ))"
        r"(?:quite |even |entirely )?(?:right(?! now| away)|correct|true|accurate|close|quite \.)",
        "not + it": r" not it \.",
        "undo revert redo again over": rf"{_START}(?:(?:undo|revert|redo) (?:that|this|it|the last|your) "
        r"|(?:try again|start over) (?:\. )+$)",
        "check recheck + your sure certain positive": r"\. i am (?:sure|certain|positive) .* (?:double check|recheck"
        rf"|check (?:\w+ )?again) |{_START}(?:double |re ?)?check your (?:maths?|arithmetic|work|numbers) ",
    },
}
_KEYED = [(kind, *key.partition(" + ")[::2], text) for kind, cues in _PATTERNS.items() for key, text in cues.items()]
TRIGGERS = frozenset(word for _, triggers, _, _ in _KEYED for word in triggers.split())


@cache
def triggered_by(word: str) -> list[Cue]:
    """Compiled when first needed, so that Baton's start does not wait for them all."""
    return [
        Cue(kind, re.compile(pattern), frozenset(also.split()))
        for kind, triggers, also, pattern in _KEYED
        if word in triggers.split()
    ]


NO = re.compile(r"(?:\. |ugh |um+ |hm+ )++(?:(?:no+|nope|nah) (?:\. )*)+")
# What to do, or what is so. A "no" that declines an offer or answers a question goes on otherwise.
AFTER_NO = re.compile(
    r"(?:use|make it|put|keep the|we use|we are on|it should|in|i want (?:it|them)) "
    r"|the (?:other|\w+ (?:\w+ )?(?:is|was|one)) (?!fine|ok|good)|\w+er than "
    r"|(?:it|that) is (?!fine|ok|all|not|just|good|alright|no |it |everything|enough|great|perfect)"
)
# Someone who owns up is not correcting the answer.
OWN_FAULT = re.compile(
    r" (?:my (?:bad|mistake|fault|apologies)|i (?:\w+ ){0,3}(?:gave(?! you)|given|sent(?! \.)|pasted|typed|provided"
    r"|was wrong|gave you the wrong)|apologi[sz]e for|sorry (?:for|about) the|on my (?:end|part|side)"
    r"|you (?:are|were) right|oops|whoops) "
)
HAS_VALUE = re.compile(
    r" (?:should (?:be|have) |instead |use \w|it is (?:actually |called |on |in )?\d|correct \w+ is )"
)
