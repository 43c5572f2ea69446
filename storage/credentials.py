"""Finds passwords, tokens and keys in a text, and masks them. Records do so as they are made, so none is stored."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

MASK = "[secret removed]"
REMEMBERED_LENGTH = 2_000  # characters
MOST_PASSES = 10  # so that a crafted text takes linear time
# Without one of these, the patterns below cannot match.
_HINTS = (
    "pass", "pw", "secret", "token", "key", "cred", "login", "bearer", "authorization", "contraseña", "пароль",
    "パスワード", "密码", "xox", "xapp-", "hooks", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "akia",
    "asia", "sk-", "k_live_", "k_test_", "whsec_", "aiza", "glpat-", "npm_", "hf_", "pypi-", "sg.", "eyj", "baton_",
    "@",
)  # fmt: skip
_DISCORD_HINT = re.compile(r"\.[\w-]{6}\.[\w-]{27}", re.ASCII)
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}(?:-----)?(?:(?!-----END )[\w\s+/=:,\\-]){0,20000}+"
    r"(?:-----END [A-Z ]{0,50}-----)?|PuTTY-User-Key-File-\d[\w\s+/=:@.-]{0,20000}+",
    re.ASCII,
)
_REST_OF_TOKEN = re.compile(r"[\w-]*+(?:[./+=][\w=-]++)*+", re.ASCII)

_START = r"(?<![A-Za-z0-9_-])"
_SHAPES = {
    kind: re.compile(shape, re.ASCII)
    for kind, shape in {
        "a private key": r"AGE-SECRET-KEY-1",
        "a token for Baton": _START + r"baton_(?=[\w-]{0,40}[A-Z0-9])[\w-]{32}",
        "a Slack token": _START + r"(?:xox[abeprs]|xapp)-(?:\d[\w-]{9}|(?!your|[x-]{8})[\w-]{20})",
        "a webhook's secret address": r"hooks\.slack\.com/services/T\w{2,20}/B\w{2,20}/\w{16}"
        r"|discord(?:app)?\.com/api/webhooks/\d{10,25}/[\w-]{30}",
        "a Discord token": _START + r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27}",
        "a GitHub token": _START + r"(?:gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20})",
        "an AWS access key": _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        "an API key": _START + r"(?:sk-ant-[\w-]{12}|sk-(?=[\w-]{0,60}[A-Z0-9]{2})(?:[a-z]{2,8}-)?\w{10}[\w-]{10}"
        r"|[sr]k_(?:live|test)_\w{12}|whsec_\w{16}|AIza[\w-]{35}|glpat-[\w-]{20}|(?:npm|hf)_[A-Za-z0-9]{30}"
        r"|pypi-Ag[\w-]{30}|SG\.[\w-]{22}\.[\w-]{40})",
        "a signed token": _START + r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8}",
    }.items()
}
_IN_URL = re.compile(r"://[^\s/:@]{0,100}+:([^\s/@]{1,200}+)@\w")
_LOGIN = re.compile(
    r"(?i)\b(?:creds|credentials|login)(?: is| are)?:? {1,3}[\w.@-]{1,60}(?::| / )([^\s/]{6,200}+)(?!/)"
    r"(?<!\[secret)"  # the first half of a mask
)
_HEADER = re.compile(r"\b(?:Bearer|Authorization: {0,3}Basic) ([\w.~+/=-]{16,200})", re.ASCII)
_STATED = re.compile(
    r"""(?:(?P<password>pass(?:word|wd|phrase|code|wort)|(?<![a-z])pw|(?-i:_PWD|_PASS)
        |contraseña|mot\ de\ passe|пароль|パスワード|密码)
        |secret|token|(?:api|access|secret|private)[ _-]?key)
        (?:\ (?:for|of|to|on)(?:\ [^\s:=]{1,40}){1,4}?)??["'*`]{0,2}
        (?:\ {0,3}[:=：は是]\ {0,3}|\ (?:is|was|ist|es|est|(?:changed|set|reset)\ to)(?:\ now|\ still)?:?\ {1,3})
        (?P<value>\S{1,200})(?P<ends>[ \t]{0,3}(?:\n|\Z))?""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(r"""["'`“‘]([^"'`”’\n]{4,200})["'`”’]""")
# No space need follow a value in Japanese or Chinese, or before a dash or an emoji. A digit tells it from a name.
_RUNS_ON = re.compile(r"「?((?=[\0-\x7f]*[0-9])[\0-\x7f]{6,}+)[^\0-\x7f]")
# Latin, Greek or Cyrillic with a digit after a letter, as in Grüße2024.
_WORD_AND_DIGIT = re.compile(r"(?=.*[^\W\d]\d)[!-\u04ff]+")
# Where a secret is kept, or a stand-in for it.
_POINTER = re.compile(
    r"[$<{%\[(@#~/]|\w+://|[*x.•…]+$|[A-Z]+(?:_[A-Z0-9]+)+$|(?i:1password|your|os\.|process\.|pass(?:word)?$)"
    r"|[a-z_-]+(?:[/.][a-z_-]+)+$|\d+(?:-?[a-z]+)?(?:-[a-z]+)+$|\d{1,3}[a-z]*$"
)
_DESCRIBES = re.compile(
    r"(?i)\w+(?:ed|ing|ble|al|ory|ary|less)|wrong|(?:in)?correct|(?:in)?valid|empty|blank|weak|strong|long|short|same"
    r"|secret|private|unknown|unset|none|null|true|false|lost|gone|safe|secure|fine|ready|there|here|below|above|stale"
    r"|broken|different|random|unique|case-sensitive|elsewhere|vault|bitwarden|lastpass|keepass"
)


class _Credential(NamedTuple):
    start: int
    end: int
    kind: str


def credential_in(text: str) -> str:
    """The kind of credential that a text holds or held, such as "a password", or an empty string."""
    first = next(_credentials(text), None)
    if first:
        return first.kind
    return "a password, a token or a key" if MASK in text else ""


def masked(text: str) -> str:
    """The text with a mask in place of each credential."""
    return _masked_lately(text) if len(text) <= REMEMBERED_LENGTH else _masked(text)


def _masked(text: str) -> str:
    """A mask can make the text beside it read as a credential, so this goes on until nothing changes."""
    for _ in range(MOST_PASSES):
        before, text = text, _masked_once(text)
        if text == before:
            break
    return text


def _masked_once(text: str) -> str:
    pieces = []
    done = 0
    for start, end, _ in sorted(_credentials(text)):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]]) if pieces else text


_masked_lately = lru_cache(maxsize=1_024)(_masked)  # each turn of a thread reads its earlier ones again


def _credentials(text: str) -> Iterator[_Credential]:
    lowered = text.lower()
    if any(hint in lowered for hint in _HINTS) or _DISCORD_HINT.search(text):
        yield from _by_shape(text)
        yield from _by_position(text)
        yield from _stated(text)


def _by_shape(text: str) -> Iterator[_Credential]:
    for match in _KEY_BLOCK.finditer(text):
        yield _Credential(*match.span(), "a private key")
    for kind, shape in _SHAPES.items():
        end = 0
        while found := shape.search(text, end):
            rest = _REST_OF_TOKEN.match(text, found.end())  # a shape matches only enough to be sure
            end = rest.end() if rest else found.end()
            yield _Credential(found.start(), end, kind)


def _by_position(text: str) -> Iterator[_Credential]:
    """What stands where an address, a login or a header has its secret."""
    for match in _IN_URL.finditer(text):
        if not re.match(r"[$<{%\[]|[*x.]+$|(?i:pass(?:word)?)$", match[1]):
            yield _Credential(*match.span(1), "a password in an address")
    for match in _LOGIN.finditer(text):
        if re.search(r"[A-Za-z]\d|\d[A-Za-z]", match[1]) and not _POINTER.match(match[1]):
            yield _Credential(*match.span(1), "a password")
    for match in _HEADER.finditer(text):
        if _is_random(match[1]):
            rest = _REST_OF_TOKEN.match(text, match.end())
            yield _Credential(match.start(1), rest.end() if rest else match.end(), "an access token")


def _stated(text: str) -> Iterator[_Credential]:
    """What follows words such as "the password is"."""
    position = 0
    while match := _STATED.search(text, position):
        position = match.start("value")  # minified JSON has no space before its next secret
        mask_at = text.find(MASK, position + 2, match.end("value") + len(MASK) - 1)
        written = text[position:mask_at] if mask_at > 0 else match["value"]  # a later mask is no part of it
        if runs_on := _RUNS_ON.match(written):
            written = runs_on[1]
        value = written.rstrip(".,;:)?。").strip("\"'`“”‘’*")
        quoted = _QUOTED.match(text, match.start("value"))  # a passphrase has spaces
        if len(quoted[1] if quoted else value) < 4 or _POINTER.match(value):
            continue
        start = match.start("value") + match["value"].index(value)
        span = quoted.span(1) if quoted else (start, start + len(value))
        if match["password"] and _is_password(value, match):
            yield _Credential(*span, "a password")
        elif _is_random(quoted[1] if quoted else value):
            yield _Credential(*span, "a secret key or token")


def _is_password(value: str, match: re.Match[str]) -> bool:
    """Whether the word after "password" is one.

    A plain word counts only where it is quoted or ends the statement: "is swordfish", not "is kept by Bob".
    """
    if match["value"][0] in "\"'`“‘":
        return True
    if not value.isascii():
        return _WORD_AND_DIGIT.fullmatch(value) is not None
    if _DESCRIBES.fullmatch(value) or (value.isalpha() and match["value"].endswith("?")):
        return False
    return match["ends"] is not None or not re.fullmatch(r"[A-Za-z][a-z'-]+", value)


def _is_random(value: str) -> bool:
    return len(value) >= 12 and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value)) and value.isascii()
