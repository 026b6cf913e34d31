"""Text to search terms. The index sees only these."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise

import Stemmer

MAX_TERM_CHARACTERS = 64
# Shorter French stems run unrelated English words together: car and care, plan and plane.
MIN_FRENCH_STEM = 5
# Those that a term may hold: see `names`.
SYMBOLS = "#+.@$-"

# Thai, kana, Han and Hangul: no spaces to cut at, or particles glued to each word.
_UNSPACED = "\u0e00-\u0e7f\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_INDIC_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowels
SPACED_LETTER = rf"[^\W_{_UNSPACED}]|[{_INDIC_SIGNS}]"
# `C#`, `C++` and `C` are three words.
# Runs of ASCII come first, being much quicker to match.
_WORD = rf"(?:[A-Za-z](?:#|\+\+)(?![A-Za-z#+])|(?:[A-Za-z0-9]++|{SPACED_LETTER})++)"
WORD = re.compile(_WORD)
# A run of an unspaced script, or words tied by punctuation: `pre-edit`, `src/a.ts`, `don't`.
TOKEN = re.compile(rf"[{_UNSPACED}]+|{_WORD}(?:[-_./:'’]{_WORD})*")

is_unspaced = re.compile(f"[{_UNSPACED}]").match
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]")
_LIGATURES = str.maketrans(
    {"œ": "oe", "Œ": "OE", "æ": "ae", "Æ": "AE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"}
)
_CLITICS = re.compile(r"^(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu)['’]|['’](?:s|re|ve|ll|d|m)$", re.IGNORECASE)
# Most chunks, which need none of the above.
_PLAIN_WORD = re.compile(r"[(`]?([A-Za-z0-9][a-z0-9]*)[.,;:)`]*")
_PLAIN_NAME = re.compile(r"[(`]?([a-z][a-z0-9]*+(?:[-_./][a-z0-9]++)++)[.,;:)`]*")
_TIES = re.compile("[-_./]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

# What a stemmer cannot know. Forms that are also other words (saw, left, lit) are left out.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child chose:choose chosen:choose drawn:draw drew:draw
    driven:drive drove:drive eaten:eat fallen:fall fed:feed feet:foot fell:fall felt:feel flew:fly
    forgot:forget forgotten:forget found:find froze:freeze frozen:freeze gave:give given:give gone:go
    got:get gotten:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide hung:hang
    indices:index kept:keep knew:know known:know led:lead lost:lose made:make meant:mean men:man met:meet
    overridden:override overwrote:overwrite overwritten:overwrite paid:pay ran:run rebuilt:rebuild
    rewritten:rewrite rewrote:rewrite said:say seen:see sent:send shown:show slept:sleep sold:sell
    spent:spend spoke:speak spoken:speak stood:stand taken:take taught:teach thought:think threw:throw
    thrown:throw told:tell took:take understood:understand went:go women:woman won:win written:write
    wrote:write
    """.split()  # noqa: SIM905
)

_stemmers = (Stemmer.Stemmer("english", 0), Stemmer.Stemmer("french", 0))
_stemmers_lock = threading.Lock()  # a stemmer keeps state between calls


def terms_of(text: str) -> list[str]:
    """Every term of the text, in order, with repeats."""
    return list(chain.from_iterable(map(_terms_of_chunk, text.split())))


def tokens_of(text: str) -> list[str]:
    return TOKEN.findall(strip_accents(text))


def strip_accents(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_LIGATURES)


def words_of(token: str) -> list[str]:
    """The token's parts in lower case, then the parts joined: `ApiKey` and `api_key` both give `apikey`.

    Unspaced text gives its pairs of characters.
    """
    if is_unspaced(token):
        return [first + second for first, second in pairwise(token)] or [token]
    bare = _CLITICS.sub("", token) if "'" in token or "’" in token else token
    pieces = WORD.findall(bare)
    words = []
    for piece in pieces:
        humps = [piece] if piece.islower() else _CAMEL_HUMP.split(piece)
        words += [*humps, piece] if len(humps) > 1 else humps
    if len(pieces) > 1:
        # Digits stay apart, or 20.04 would be the year 2004.
        words.append(("_" if pieces[0].isdigit() else "").join(pieces))
    return [word.casefold() for word in words]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Stem a word as English, then French: agents mix the two in one sentence, so no language is guessed."""
    english, french = _stems(_IRREGULAR.get(word) or word[:MAX_TERM_CHARACTERS])
    return french if len(french) >= MIN_FRENCH_STEM else english


def french_stem(word: str) -> str:
    """Stem a word that is known to be French."""
    return _stems(word)[1]


def _stems(word: str) -> tuple[str, str]:
    if not (word.isascii() and word.isalpha()):
        return word, word
    with _stemmers_lock:
        english = _stemmers[0].stemWord(word)
        return english, _stemmers[1].stemWord(english)


def read_chunk(chunk: str) -> tuple[str, ...]:
    """Give the terms of what stands between two spaces."""
    if plain := _PLAIN_WORD.fullmatch(chunk):
        return (stem(plain[1].lower()),)
    if name := _PLAIN_NAME.fullmatch(chunk):
        words = _TIES.split(name[1])
        return (*map(stem, words), stem("".join(words)))
    terms: list[str] = []
    for token in tokens_of(chunk):
        terms += map(stem, words_of(token))
        if len(token) > 1 and is_unspaced(token):
            terms += token  # one character is a word too
    return tuple(terms)


_terms_of_chunk = lru_cache(maxsize=50_000)(read_chunk)
