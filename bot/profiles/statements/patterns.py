"""The ways in which people say something lasting about themselves. All of it is matched against `Sentence.plain`."""

import re

from bot.profiles.statements.signs import TOOLS
from bot.profiles.topics import LANGUAGES, ZONES


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_OFTEN = (
    r"(?:always|usually|generally|typically|normally|mostly|mainly|primarily|exclusively|strictly|often|consistently)"
)
_I = rf"i (?:(?:{_OFTEN}|just|do|now|tend to|try to|have always|have come to|have grown to) ){{0,2}}"
_AM = rf"i (?:am|have always been|have become) (?:(?:{_OFTEN}|just|now|a bit|a little|rather) )?"
_FEW = r"(?:\w+ ){0,3}?"
_SOME = r"(?:\w+ ){1,12}?"
_CHOOSES = (
    r"(?:eat|drink|wear|buy|purchase|shop|watch|listen|read|play|travel|fly|drive|ride|stay|book|cook|consume|support"
    r"|use|work|write|code|learn|study|invest|choose|pick|opt|go|visit|dine|exercise|order|speak|take|attend|consider"
    r"|sleep|commute|rent|own|keep|participate|engage|seek|look for|rely|trust|deal|pay|follow|adopt|date|run|do)"
)
_VERDICTS = (
    r"(?:boring|dull|tedious|annoying|irritating|distracting|overwhelming|confusing|frustrating|stressful|exhausting"
    r"|draining|tiring|useless|helpful|useful|effective|easier|harder|difficult|hard|challenging|enjoyable|relaxing"
    r"|engaging|appealing|repetitive|pretentious|offputting|off putting|disgusting|repulsive|gross|distasteful|too \w+"
    r"|grating|bland|cheesy|stale|predictable|noisy|wasteful"
    r"|intimidating|disturbing|impersonal|restrictive|monotonous|creepy|a waste|over(?:rated|priced)|more \w+"
    r"|(?:un|in|dis)(?!stall)\w{3,}(?:ing|ive|able|ible|ful|ant|ent|al|ic))"
)
_DIETS = (
    r"(?:vegan|vegetarian|pesc[ae]tarian|flexitarian|teetotal\w*|co?eliac|diabetic|kosher|halal|keto|paleo"
    r"|(?:gluten|dairy|nut|sugar|grain) ?free|(?:lactose|gluten) ?intolerant|plant ?based)"
)
_ROLES = (
    r"(?:developer|dev|engineer|programmer|designer|manager|analyst|scientist|researcher|sysadmin|sre|dba|architect"
    r"|writer|teacher|student|lawyer|accountant|nurse|founder|cto|ceo|lead|learner|thinker|person|enthusiast|lover|fan"
    r"|buff|purist|minimalist|introvert|extrovert|night owl|early (?:bird|riser)|non ?(?:smoker|drinker)|\w+ eater"
    r"|speaker|advocate|believer|supporter|collector|travell?er|gamer|\w{4,}ist|\w+phile|aficionado|devotee|homebody)"
)
_AILMENTS = (
    r"(?:allerg(?:y|ies)|intolerances?|sensitivit(?:y|ies)|aversion|\w*phobia|fear of|dislike|distaste|disdain|hatred"
    r"|preference|passion|fondness|soft spot|penchant|affinity|love (?:of|for)|interest in|disinterest|commitment to"
    r"|(?:strict|personal|firm|no) (?:\w+ ){0,3}(?:policy|rule)|(?<=a )(?:policy|rule) (?:against|of|to|not"
    r"|never)|habit of|objection to|restrictions?|sweet tooth|tolerance"
    r"|co?eliac|diabetes|asthma|dyslexia|adhd|(?:motion|sea|car) ?sickness|limited mobility|disability|impairment"
    r"|(?:sensitive|oily|dry|curly) (?:skin|hair|stomach|ears|scalp)|bad (?:knees?|back)|(?:strict|tight"
    r"|limited) budget)"
)

# These need something to follow: "I like" says nothing until it is known what.
WITH_OBJECT = any_of(
    rf"{_I}(?:prefer(?:red)?|like|love|adore|enjoy|favou?r|dislike|hate|detest|loathe|despise|abhor|dread|avoid|shun"
    r"|boycott|oppose|value|prioriti[sz]e|refuse|insist on|swear by|believe in|object to|care about|gravitate \w+"
    r"|(?:steer|stay|keep|shy) (?:clear|away) (?:of|from)|stick (?:to|with)|lean towards?|abstain from|refrain from"
    r"|adhere to|thrive|speciali[sz]e in|make (?:it )?a (?:point|rule|habit)|choose not to|struggle to (?:focus|learn"
    r"|concentrate|retain|stay|absorb|remember)|(?:struggle|have (?:trouble|difficulty|a hard time)) (?:with )?"
    r"(?:focus|learn|concentrat|retain|absorb|digest|memori[sz])\w*|suffer from)",
    r"i have (?:always|never) (?:liked|loved|hated|enjoyed|disliked|been (?:a fan of|into|interested in|keen on))",
    r"i have (?:sworn off|given up(?! on| trying)|(?:vowed|decided|chosen|committed) (?:to )?(?:never|only|avoid))",
    rf"{_I}(?:do not|no longer|never) (?:like|enjoy|care for|believe in|tolerate|appreciate|do well|respond well|eat"
    r"|drink|wear|watch|listen to|drive|fly|consume|cook|travel|support|celebrate|speak|own|use|play|buy|learn well"
    r"|feel (?:comfortable|safe)|want (?:any|to own|to support|to eat)|ever|work (?:on )?(?:\w+days|weekends))",
    rf"{_I}can not (?:stand|bear|abide|tolerate|stomach|eat|drink|consume|digest|wear|handle|(?:learn|study|focus"
    r"|concentrate|sleep) (?:in|with|from|without|when))",
    rf"i (?:{_OFTEN}|only|never|rarely|seldom|tend to|no longer|regularly|will (?:only|never)|would (?:only"
    rf"|never)|will not(?= eat| drink| wear| buy| use| support| consider| watch| fly| purchase| shop| stay)"
    rf"|can only(?= eat| drink| wear| play| travel| study| stay| learn| afford)) (?:ever )?{_CHOOSES}",
    r"i (?:only|always|never) (?:want|need(?= to [a-z]+ing)|like|enjoy)(?! to (?:know|see|ask|say|get))",
    r"i (?:now |currently )?(?:use|(?:code|program|write|develop) in|indent with|speak|work (?:as|remotely))",
    rf"{_I}(?:learn|study|work|focus|think|understand|retain|remember|absorb|concentrate|process|grasp) {_FEW}"
    r"(?:best|better|most \w+|more \w+ly)(?= \w)|i learn (?:by|through|from)",
    r"i want(?= (?:\w+ ){1,2}(?:answers|replies|responses|explanations)$)",
    r"i switched(?= (?:from \w+ )?to \w+(?: now| recently| last \w+)?$)",
    r"i would (?:rather|always|prefer)(?: not)?",
    r"i (?:must|have to|need to|want to|would like to|am trying to) (?:avoid|limit|stay away from|steer clear of)"
    r"(?! (?:the|a|an|reinstall\w*|reboot\w*|losing|breaking|having) )",
    r"i (?:require|place (?:a )?(?:\w+ )?(?:value|importance|priority) on|feel (?:uncomfortable|anxious|unsafe) \w+)",
    rf"{_I}(?:opt for|seek out|reject|disapprove of|resent|cherish|relish|appreciate(?= \w+ (?:that|with|over) ))",
    r"i (?:do not|will not) (?:participate in|take part in|engage in|shop|invest in|gamble|read(?! (?:the|man|docs))"
    r"|stay (?:in|at)|pay for|work (?:for|in)|do(?= \w+s\b)|want to (?:live|wear|buy|travel|work (?:for|in)))",
    r"i can not (?:play|watch|do|sit|stand|walk|travel|be)(?= (?:\w+ ){0,3}(?:for long|around|flashing|high ?impact))",
    rf"{_AM}not (?:willing|open) to|i (?:always )?make sure to|i always (?:make sure|try) to|i have switched to",
    rf"{_I}(?:lose (?:focus|interest)|zone out|retain (?:little|nothing)) (?:in|during|with|from)",
    rf"{_I}struggle with(?= (?:\w+ ){{0,3}}(?:materials?|texts?|reading|lectures|learning|concepts|theory)\b)",
    r"i need(?= (?:\w+ ){0,2}(?:hotels|places|food|meals|products|options|accommodations?) (?:that|with|to be)\b)",
    r"my (?:skin|stomach|body) (?:reacts (?:badly )?to|is sensitive to|can not (?:handle|tolerate))",
    r"it is (?:important|essential) (?:to|for) me (?:that|to)",
    # The subject is said once: "I have small children and avoid long flights".
    rf"i (?:am|have|find|get|work|live|travel|own|care) {_SOME}(?:and|but|so|who) (?:{_OFTEN} )?"
    rf"(?:prefers?|dislikes?|avoids?|hates?|loves?|enjoys?|refuses?|can not stand|do not like|only {_CHOOSES})",
    rf"{_AM}(?:not |no longer |only )?(?:allergic|intolerant|sensitive|averse|opposed|committed|dedicated|partial|prone"
    r"|addicted|drawn|devoted|unwilling|passionate|enthusiastic|particular|picky|conscious|fond|keen|obsessed"
    r"|fascinated"
    r"|uninterested|uncomfortable|terrified|scared|wary|skeptical|sceptical|strict|crazy) (?:to|of|about|on|with|by|in"
    r"|around|\w+ing)",
    rf"{_AM}(?:(?:not |only )interested in|(?:not )?into|against|afraid of|not comfortable|bored by|put off by"
    r"|turned off by|(?:a|not a|no) (?:\w+ )?fan of|not one for|easily \w+ed|not big on|unable to (?:eat|drink"
    r"|digest))",
    rf"i find (?!out|a |an |no )(?={_SOME}{_VERDICTS}\b)(?:it \w+)?",
    rf"my {_FEW}(?:preference|favou?rite \w+|preferred \w+|go ?to \w+|main (?:language|editor)|learning style|pet peeve"
    r"|editor|shell|ide|(?:native|first) language|working hours) (?:is|are)"
    r"(?! (?:not|\w+ing|broken|slow|frozen|stuck|gone|down|dead)\b)",
)
COMPLETE = any_of(
    rf"{_AM}(?:not |no longer )?(?:an? )?(?:\w+ )??(?:{_DIETS}|colou?r ?blind|(?:left|right) ?handed|dyslexic|deaf"
    r"|\w+phobic|hard of hearing|(?:eco|health|budget|environmentally) ?conscious)",
    rf"{_AM}(?:not )?an? (?:(?!(?:of|to|with|for|in|on|bit|little|and|the) )\w+ ){{0,3}}?{_ROLES}"
    r"(?<!a fan)(?<!big fan)(?<!huge fan)(?<!a person)",
    rf"i (?:{_OFTEN} )?(?:have|have developed|maintain|hold) (?:an? |no |zero )?(?:(?!the|problem"
    rf"|question)\w+ ){{0,4}}?{_AILMENTS}"
    r"(?! (?:file|window|dialog|menu|panel|error))",
    rf"(?:{_I}(?:follow|keep|eat|maintain|observe|practi[cs]e|live|lead)|{_AM}(?:on|following)) (?:\w+ ){{0,7}}?"
    rf"(?:diet|lifestyle|regimen|philosophy|fasting|minimalism|{_DIETS})",
    rf"{_I}(?:do not|never|no longer) (?:drink|smoke|drive|fly|gamble)",
    rf"{_I}get (?:easily )?(?:(?:motion|sea|car|air) ?sick\w*|migraines|anxious|overwhelmed|distracted|bored|nauseous)",
    rf"i (?:\w+ )?(?:live|reside) (?:in|on) (?!a world|fear|hope)\w+|{_AM}(?:based|located|living) (?:in|out of) \w+",
    r"i (?:am (?:now )?(?:on|in)|moved to) the (?!same |wrong )(?:\w+ ){1,2}team",
    r"i work (?:on|in|with) the (?:\w+ ){1,2}(?:team|department|industry)",
    rf"i work (?:in|with) (?:{TOOLS})|^prefer(?= \w+ over \w+$)",
    rf"my time ?zone is \w+|{_AM}(?:in|on) (?:the )?(?:{ZONES})|my pronouns are \w+",
    r"(?:do not |never )?(?:call me|my name is|i go by|address me as|refer to me as) (?!(?:a|an|at|on|in|if"
    r"|when|back|later|tomorrow|after"
    r"|before|now|asap|crazy|old|stupid|lazy|paranoid|maybe|please|not|the|that|once|about|today|tonight|and"
    r"|\d+)\b)\w+",
)
# The thing comes first, and the person after it.
VERDICT = any_of(
    r"(?:is|are) (?:a must|essential|important|a priority|a deal ?breaker|non ?negotiable|a turn ?off) (?:for|to) me",
    r"(?:is|are) (?:just )?not (?:my (?:thing|style|cup of tea)|for me)|(?:is|are) my (?:favou?rite|preference|go ?to)",
    r"(?:is|are) my (?:top|main|number one|highest|first) priority(?= when| in| for)|matters? (?:a lot|most) to me",
    r"(?:do|does) not (?:appeal to|interest) me|works? best for me|helps? me (?:learn|focus|concentrate|remember)",
    r"(?:makes?|gives?) me (?:anxious|uncomfortable|nauseous|sick|migraines|headaches)|(?:bores?|annoys?) me",
)
# Only where the name is a known place, since "I'm in" is as often followed by a meeting, trouble or a shell.
WHEREABOUTS = re.compile(
    r"\bi (?:am (?:now )?(?:in|from)|(?:have )?(?:just )?(?:moved|relocated) to) (?=(?:the )?(.{2,40}))"
)

_SERVES = (
    r"(?:give|show|send|answer|reply|respond|use|include|add|write|explain|format|put|keep|cite|provide|suggest"
    r"|recommend"
    r"|tell|ask|ping|mention|call|address|start|end|list|link|be|assume|convert|summari[sz]e|apologi[sz]e|speak"
    r"|talk|skip)"
)
_LASTING = r"(?:from now on|going forward|in (?:the )?future|by default|from here on)"
INSTRUCTION = any_of(
    rf"(?:always|never|do not ever) {_SERVES}",
    r"do not (?:use|add|include)(?= (?:any )?(?:emojis?|jargon|disclaimers|exclamation marks))",
    rf"{_LASTING} (?:please )?(?:do not |only |always |never |just )?(?:{_SERVES}|no|i want)",
    rf"(?:do not )?{_SERVES}(?= (?:\w+ ){{1,8}}{_LASTING}\b)",
    r"(?:whenever|every time|any ?time) (?:i ask|you (?:answer|write|give|show|reply))",
    r"keep (?:all |your |my ){0,2}(?:answers|replies|responses|explanations)|stop (?:using|adding"
    r"|apologi[sz]ing|calling me)",
    rf"(?:answer|reply to|respond to|talk to|speak to|write to) me (?:only )?in(?= (?:{LANGUAGES}))",
)

# Before a statement, these make it a question, a supposition or someone else's.
UNMEANT_BEFORE = re.compile(
    r"\b(?:(?:if|whether|unless|when|whenever|until|once|while|before|after|should|shall|can|could|would|do|did"
    r"|does|may"
    r"|must|will|am|have|how|what|where|why|which|like|wish|maybe|perhaps|mean|one|ones|thing|things|all|time"
    r"|everything)"
    r"|(?:said|says|say|wrote|writes|told \w+|thinks|thought|claims?|assumes?|asked|goes|not true|not think"
    r"|doubt)(?: that)?) $"
    r"|\b(?:suppose|supposing|imagine|pretend|hypothetically|lets say|let s say|translate|rephrase|proofread|role ?play"
    r"|for example|if i (?:were|was|had)|yeah right|oh (?:great|sure|yeah|joy)|not that|sentence|said|says|wrote)\b"
)
UNMEANT_AFTER = any_of(
    r"just kidding|jk|said no ?one|s$|(?<!or )not$|sarcasm|yeah right|lol",
    r"(?:but|and) (?:it|now it|(?:i )?g[eo]t) (?:\w+ )?(?:fails?|failed|crash\w+|errors?|broke|an error|[45]\d\d)",
)
PASSING = any_of(
    r"today|tonight|tomorrow|yesterday|right now|for now|anyway|for once|at the moment|atm|(?:until"
    r"|till) \w+day|next week",
    r"this (?:time|once|week|weekend|month|morning|afternoon|evening|one|case|pr|ticket|bug|error|task)",
    r"for (?:a|the|two|three|\d+) (?:few |couple of )?(?:conference|offsite|days?|weeks?|weekend)$"
    r"|^i am in (?:\w+ ){1,3}(?:on (?:holiday|vacation|business)"
    r"|for(?! good| the (?:long|record)| what| (?:future )?reference| context| your))",
    # The choice of a time for one thing, unlike "I prefer mornings" and "I'd rather not meet on Fridays".
    r"^i (?:would )?(?:prefer|rather) (?:\w+ ){0,3}(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day(?: for the \w+)?$"
    r"|(?<!before )(?<!after )\d\d?(?: \d\d)? ?[ap]m$)",
)
# What follows the verb points into the conversation, and would mean nothing in a profile.
POINTS = re.compile(
    r" ?(?:(?:to|with|on|in|for) )?(?:(?:do|use|have|try|see|keep|get) )?(?:it|its|that|thats|this|these|those"
    r"|them|you|your|ya|him|her"
    r"|how|what|when|where|which|one(?! time| way)|both|either|so|here|there|same|and|but|or|is|i|if|know|say|admit|ask"
    r"|bother|break it|interrupt|be (?:a|the|that)|up|into|out of"
    r"|believe|(?:home|usr|etc|dev|var) \w+|the (?:(?:idea|look|sound)(?! of (?!it|th|your)\w)|way|first|second"
    r"|third|last|latter|former|other|same|new|old|\w+ one)"
    r"|(?:work|talk|chatt)ing (?:with|to) you|option \w|(?:be )?able)\b"
)
# Where a question or a request begins, with or without a comma before it.
ASKING = re.compile(
    r" (?:(?:so|and|but) )?(?:(?:can|could|would|will|do) you|(?:can|should|could) i|(?:how|where|what|which|why) "
    r"(?:do|does|can|should|would|could|to(?= do))|what (?:is|are)|(?:which|what) \w+ (?:should|would|do)"
    r"|is there|are there"
    r"|any (?:ideas?|suggestions?|tips|recommendations?|advice)|(?:does |can )?any(?:one|body) (?:know|help)"
    r"|please (?:suggest|recommend|help|find)|thanks|thank you|thx)\b"
)
# A beginning that limits the statement, and so belongs in the entry.
SETTING = any_of(
    r"when(?:ever)?|for|as an?|due to|because|since|being|in|at|on|while|during|given|after|although|if|unless|despite"
)
