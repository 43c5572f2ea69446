"""Text as search terms. This is done here, not by the database, so that every engine finds the same things."""

import re
import threading
import unicodedata
import zlib
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import Stemmer  # type: ignore[import-not-found]

MAX_WORD = 64  # characters that count; a longer run is a blob, found by its start
ROOT_LENGTH = 6
SHORTEST_ROOT = 3
REMEMBERED_LENGTH = 2_000  # characters of a text whose terms are kept for a while

# Scripts written without spaces, or with particles joined to the word: Thai, Lao, Myanmar, Khmer, kana, Han, Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED += "\U00020000-\U000323af"
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # of Indic scripts, which \w leaves out
_EMOJI = "\u2600-\u27bf\u2b50\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_SIGNS = r"(?:(?:\+\+|#)(?![a-z]))?"  # C++ and C#, but not page#anchor
_ASCII_WORD = re.compile(rf"[a-z0-9]+(?:'[a-z]+)?{_SIGNS}")
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])+(?:'[a-z]+)?{_SIGNS}|[{_EMOJI}]")
_MENTION = re.compile(r"(?<![\w.])@(\w+)")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0640\u00ad\u200c\u200d\ufe0f]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"})

_STOP_WORDS = """
a about after again all also am an and any are as at be because been before being both but by can could did do does
doing during each for from had has have having he her here hers herself him himself his how i if in into is it its
itself just me more most my myself no nor not of on or other our ours out over own s she should so some such than that
the their theirs them themselves then there these they this those through to too until up us very was we were what when
where which while who whom whose why will with would you your yours yourself
"""
_STOP = frozenset(_STOP_WORDS.split())
# What a stemmer cannot know. People ask "when did we buy it" about "we bought it".
_IRREGULAR_FORMS = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught child:children
choose:chose,chosen come:came draw:drew,drawn drive:drove,driven eat:ate,eaten fall:fell,fallen feel:felt find:found
fly:flew,flown forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
grow:grew,grown hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led lose:lost make:made man:men
mean:meant meet:met pay:paid run:ran say:said see:saw,seen sell:sold send:sent sing:sang,sung speak:spoke,spoken
spend:spent take:took,taken teach:taught tell:told think:thought throw:threw,thrown understand:understood win:won
woman:women write:wrote,written
"""
_BASE = {
    form: base for base, forms in (verb.split(":") for verb in _IRREGULAR_FORMS.split()) for form in forms.split(",")
}
_ENGLISH = Stemmer.Stemmer("english", 0)
_POLISH = Stemmer.Stemmer("polish", 0)
# A word's script says which stemmer it needs. The keys begin the names that Unicode gives to letters.
_STEMMERS = {
    script: Stemmer.Stemmer(language, 0)
    for script, language in {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}.items()
}
_STEMMING = threading.Lock()


class WordForm(NamedTuple):
    """The two terms under which a word is indexed."""

    stem: str
    # The Latin script does not tell a word's language. So it also has a rougher form, without its ending, which other
    # cases of a Polish, Finnish or Turkish noun share. That counts for less, since unrelated words may share it too.
    root: str


def fold(text: str) -> str:
    """A text without case, accents or differences of width."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_LETTERS)


def words(text: str) -> list[str]:
    """Every word, folded but otherwise as written."""
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


def word_forms(text: str) -> list[WordForm]:
    """The words that carry meaning, in order. An unspaced script gives its characters and their pairs."""
    return list(_recent_word_forms(text)) if len(text) <= REMEMBERED_LENGTH else _word_forms(text)


def _word_forms(text: str) -> list[WordForm]:
    if text.isascii():
        written = _ASCII_WORD.findall(text.lower())
    else:  # with their accents, which stemmers need
        written = _WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKC", text).casefold()).replace("’", "'"))
    # Ids and blobs seldom recur, and would only fill the cache.
    found = [_known_forms(word) if word.isalpha() and len(word) <= MAX_WORD else _forms(word) for word in written]
    return list(chain.from_iterable(found))


def terms(text: str) -> list[str]:
    """The stems of a text's words, in order."""
    return [form.stem for form in word_forms(text)]


def mentions(text: str) -> list[str]:
    """A term for each person who is mentioned, such as `@maya`."""
    return [f"@{fold(name)}" for name in _MENTION.findall(text)] if "@" in text else []


def index_terms(text: str) -> list[str]:
    """All the distinct terms under which a text is found."""
    return list(dict.fromkeys([*chain.from_iterable(word_forms(text)), *mentions(text)]))


def shape(text: str) -> int:
    """A digest that copies of a text share, even if their numbers and ids differ."""
    return zlib.crc32(" ".join(filter(str.isalpha, words(text))).encode(errors="replace"))


def query_forms(text: str, limit: int) -> list[WordForm]:
    """Distinct words to look up; of too many, the first and the last. A pair stands for its two characters."""
    found = {form.stem: form for form in word_forms(text)}
    paired = {character for term in found if len(term) == 2 and _IS_UNSPACED.match(term) for character in term}
    kept = [form for form in found.values() if form.stem not in paired]
    if len(kept) <= limit:
        return kept
    return kept[: limit // 2] + kept[-(limit // 2) :]


def query_terms(text: str, limit: int) -> list[str]:
    """The stems of `query_forms`."""
    return [form.stem for form in query_forms(text, limit)]


def _forms(word: str) -> tuple[WordForm, ...]:
    if _IS_UNSPACED.match(word):
        return tuple(WordForm(part, part) for part in (*word, *(word[at : at + 2] for at in range(len(word) - 1))))
    if word.endswith("n't"):
        return ()
    head, _, tail = word[:MAX_WORD].partition("'")
    parts = (head, tail) if len(tail) > 2 else (head,)  # O'Brien and l'équipe, but not we've
    with _STEMMING:
        return tuple(_form(part) for part in parts if fold(part) not in _STOP)


def _form(word: str) -> WordForm:
    stemmer = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0])
    if stemmer:
        stem = fold(stemmer.stemWord(word) or word)
        return WordForm(stem, stem[:ROOT_LENGTH] if stem.isalpha() else stem)
    base = _BASE.get(word, word)
    stem = _ENGLISH.stemWord(fold(base))
    root = fold(_POLISH.stemWord(base))[:ROOT_LENGTH]
    return WordForm(stem, root if word.isalpha() and len(root) >= SHORTEST_ROOT else stem)


_known_forms = lru_cache(maxsize=50_000)(_forms)
_recent_word_forms = lru_cache(maxsize=512)(_word_forms)  # one recall reads each of its candidates several times
