"""French and English words for the same things.

Agents who write French name half of what they do in English ("fix du build"), and the default model
knows little French. So a word also finds its translations, and a French question is embedded in English too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from memoryhub.search.stop_words import FRENCH, is_french
from memoryhub.search.terms import french_stem, stem, strip_accents

_LONGEST_PHRASE = 4
_ELIDED = ("d", "l")
_ALSO_ENGLISH = frozenset(
    """
    aspect but cadence court double invite lecture lit lot notation notice pile place police portable
    principal resume sensible signature suit tiers trace
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Sense:
    french: tuple[str, ...]
    english: tuple[str, ...]


def gloss(words: Sequence[str], *, in_french: bool = True) -> str:
    """Put French words into English, without their function words. Those that it does not know stay."""
    return " ".join(
        sense.english[0] if sense else run[0]
        for run, sense in _read_french(words, in_french)
        if sense or not (in_french and run[0] in FRENCH)
    )


def gloss_title(title: str) -> str:
    words = [word for word in re.findall(r"\w+", strip_accents(title).casefold()) if word not in _ELIDED]
    return gloss(words, in_french=is_french(words))


def find_synonyms(words: Sequence[str], *, in_french: bool) -> dict[str, tuple[str, ...]]:
    """The terms that may stand for each word."""
    others: dict[str, list[str]] = defaultdict(list)
    for run, sense in _read_french(words, in_french):
        for word in run:
            if sense:
                others[word] += [*sense.english, *sense.french]
            elif not in_french:
                others[word] += [each for one in _by_english().get(stem(word), ()) for each in one.french]
    return {
        word: tuple(sorted({stem(other) for other in found if other.isalnum()} - {stem(word)}))
        for word, found in others.items()
    }


def is_everyday(term: str) -> bool:
    """Tell whether a term is of the working vocabulary, in either language, rather than a name."""
    return term in _everyday_terms()


@cache
def _everyday_terms() -> frozenset[str]:
    return frozenset(stem(word) for sense in _senses() for word in (*sense.french, *sense.english))


def _read_french(words: Sequence[str], in_french: bool) -> Iterator[tuple[Sequence[str], Sense | None]]:
    """The words, in the longest runs that the glossary knows, each with its sense."""
    start = 0
    while start < len(words):
        runs = (words[start : start + length] for length in range(_LONGEST_PHRASE, 0, -1))
        run = next((run for run in runs if _key(run) in _by_french()), words[start : start + 1])
        sense = _by_french().get(_key(run))
        yield run, sense if sense and (in_french or len(run) > 1 or _is_only_french(run[0], sense)) else None
        start += len(run)


def _is_only_french(word: str, sense: Sense) -> bool:
    """Where the language is in doubt, a shared stem is not enough: REST is not "rester"."""
    forms = {word, word.removesuffix("s")}
    return bool(forms & {*sense.french}) and not forms & _ALSO_ENGLISH and stem(word) not in _by_english()


def _key(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word if word in FRENCH else french_stem(word) for word in words)


@cache
def _senses() -> list[Sense]:
    lines = strip_accents(Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")).splitlines()
    sides = (line.split(" = ") for line in lines if not line.startswith("#"))
    return [Sense(tuple(french.split(", ")), tuple(english.split(", "))) for french, english in sides]


@cache
def _by_french() -> dict[tuple[str, ...], Sense]:
    # A query's words have lost their elisions: d'écran, s'identifier.
    return {
        _key([part.rpartition("'")[2] for part in phrase.replace("-", " ").split()]): sense
        for sense in reversed(_senses())
        for phrase in sense.french
    }


@cache
def _by_english() -> dict[str, list[Sense]]:
    senses = defaultdict(list)
    for sense in _senses():
        for word in sense.english:
            senses[stem(word)].append(sense)
    return senses
