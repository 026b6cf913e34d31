"""Tells whether two statements say nearly the same, the opposite, or something else about the same thing.

It goes by their words alone, so that a page, a command and an agent are all told the same.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from memoryhub.distill.models import MemoryEntry
from memoryhub.search.cues import REASON
from memoryhub.search.glossary import is_everyday
from memoryhub.search.stance import Stance, read_stance
from memoryhub.search.subjects import Words, function_words_of, proper_words, subject_words, words_in

# Each is a share of both statements' words.
_NEGATION_LIKENESS = 0.85
_LOOSE_COPY_LIKENESS = 0.8  # where each has a word of its own that may matter
_COPY_LIKENESS = 0.7
_SAME_THING_LIKENESS = 0.5
_LEAST_LIKENESS = 0.4
# How much of what one refuses the other must stand by.
_REFUSED_SHARE = 0.75
_EVERYDAY_COUNT = 0.7
_VALUE_WORDS = 3
_SHORT_WORDS = 4
_REASON = re.compile(rf"{REASON.pattern}|[.;:] | [—–] ", re.IGNORECASE)


class Relation(StrEnum):
    """The gravest comes first."""

    OPPOSITE = "opposite"
    DIFFERENT = "different"
    NEAR_COPY = "near-copy"

    @property
    def wording(self) -> str:
        return {
            Relation.OPPOSITE: "seems to say the opposite",
            Relation.DIFFERENT: "says something else about the same thing",
            Relation.NEAR_COPY: "says nearly the same",
        }[self]


class Clash(NamedTuple):
    entry: MemoryEntry
    relation: Relation

    def __str__(self) -> str:
        return f"entry #{self.entry.pk} {self.relation.wording}: {self.entry.text}"


class ClashFinder:
    """Compares a text with those of some entries that share enough words with it."""

    def __init__(self, entries: Iterable[MemoryEntry]) -> None:
        self._entries = {entry.pk: entry for entry in entries}
        self._wordings = _wordings(tuple((pk, entry.text) for pk, entry in self._entries.items()))

    def clashes_with(self, text: str) -> list[Clash]:
        return [Clash(self._entries[pk], relation) for pk, relation in self._wordings.related_to(text)]


class _Wordings:
    """Some texts by their ids. Answers are kept, since a page asks of every entry at every key."""

    def __init__(self, texts: tuple[tuple[int, str], ...]) -> None:
        self._texts = dict(texts)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for pk, text in texts:
            for word in subject_words(text):
                self._holders[word].append(pk)
        self.related_to = lru_cache(maxsize=len(texts) + 200)(self._related_to)

    def _related_to(self, text: str) -> list[tuple[int, Relation]]:
        shared = Counter(pk for word in subject_words(text) for pk in self._holders.get(word, ()))
        least = _LEAST_LIKENESS * len(subject_words(_claim(text))) / 2
        others = (pk for pk, count in shared.most_common() if count >= least)
        found = [(pk, relation) for pk in others if (relation := relate(text, self._texts[pk]))]
        return sorted(found, key=lambda clash: list(Relation).index(clash[1]))


_wordings = lru_cache(maxsize=32)(_Wordings)


@lru_cache(maxsize=100_000)
def relate(first: str, second: str) -> Relation | None:
    """Compare two statements whole, then without their reasons."""
    claims = _claim(first), _claim(second)
    return _relate(first, second) or (_relate(*claims) if claims != (first, second) else None)


def _relate(first: str, second: str) -> Relation | None:
    one, two = read_stance(first), read_stance(second)
    likeness = _likeness(one.words, two.words)
    if likeness < _LEAST_LIKENESS:
        return None
    if _are_opposed(one, two, likeness) or _is_negation(first, second):
        return Relation.OPPOSITE
    if bool(one.held) != bool(two.held):
        return None
    return _relate_by_leftovers(first, second, likeness)


def _relate_by_leftovers(first: str, second: str, likeness: float) -> Relation | None:
    """Judge two statements that are not opposed by the words that only one of them has."""
    one, two = read_stance(first), read_stance(second)
    own, theirs = _leftovers(first, two.words), _leftovers(second, one.words)
    if not (own and theirs):
        return Relation.NEAR_COPY if likeness >= _COPY_LIKENESS else None
    # "Staging is on 5433" and "Production is on 5432" differ in two places, and so are about two things.
    in_one_place = len(own) == len(theirs) == 1 and max(len(own[0]), len(theirs[0])) <= _VALUE_WORDS
    # Two things may well both be forbidden.
    if in_one_place and {*own[0]} <= one.held and {*theirs[0]} <= two.held:
        # In a long statement, one ordinary word for another is a rewording.
        is_value = _holds_a_value(first, own[0]) and _holds_a_value(second, theirs[0])
        if not is_value and len(one.words & two.words) > _SHORT_WORDS and likeness >= _COPY_LIKENESS:
            return Relation.NEAR_COPY
        is_same_thing = len(one.words & two.words) > 1 and likeness >= _SAME_THING_LIKENESS
        return Relation.DIFFERENT if is_same_thing or _differ_in_one_word(first, second) else None
    have_own_names = all(any(not is_everyday(word) for run in runs for word in run) for runs in (own, theirs))
    least = _LOOSE_COPY_LIKENESS if have_own_names or in_one_place else _COPY_LIKENESS
    return Relation.NEAR_COPY if likeness >= least else None


def _is_negation(first: str, second: str) -> bool:
    """Tell whether one forbids, on a condition, the very words that the other says in the same order."""
    one, two = read_stance(first), read_stance(second)
    is_same = _leftovers(first, frozenset()) == _leftovers(second, frozenset())
    return is_same and one.forbids != two.forbids and not (one.refused or two.refused)


def _are_opposed(one: Stance, two: Stance, likeness: float) -> bool:
    if _refuses(one, two) and _refuses(two, one):
        return likeness >= _COPY_LIKENESS
    return _opposes(one, two, likeness) or _opposes(two, one, likeness)


def _opposes(one: Stance, two: Stance, likeness: float) -> bool:
    """Tell whether one is against what the other is for, and is more than another way to put it."""
    if not _refuses(one, two) or two.tells_of_trouble or any(thing & one.words for thing in two.refused):
        return False
    if likeness >= _NEGATION_LIKENESS:
        return True
    # "Use A, not B" agrees with a statement that weighs A against B.
    weighs_both = len(one.held) > 1 and _count(one.held & two.held) >= _REFUSED_SHARE * _count(one.held)
    return (one.forbids or bool(one.turns)) and likeness >= _SAME_THING_LIKENESS and not weighs_both


def _refuses(one: Stance, two: Stance) -> bool:
    """Tell whether one forbids, denies or gives up something that the other stands by."""
    held = two.held & two.claim
    return any(_count(thing & held) >= _REFUSED_SHARE * _count(thing) for thing in one.refused)


def _likeness(one: Words, two: Words) -> float:
    return 2 * _count(one & two) / (_count(one) + _count(two)) if one and two else 0


def _count(words: Words) -> float:
    return sum(_EVERYDAY_COUNT if is_everyday(word) else 1 for word in words)


def _leftovers(text: str, others: Words) -> list[list[str]]:
    """List the runs of a text's words that are not among the others."""
    words = (word for word in words_in(text, function_words_of(text)) if word in read_stance(text).words)
    return [list(run) for is_shared, run in groupby(words, others.__contains__) if not is_shared]


def _holds_a_value(text: str, run: list[str]) -> bool:
    return any(word[0].isdigit() or word in proper_words(text) for word in run)


def _differ_in_one_word(first: str, second: str) -> bool:
    one, two = (text.casefold().rstrip(".").split() for text in (first, second))
    return len(one) == len(two) > 2 and sum(a != b for a, b in zip(one, two, strict=True)) == 1


@lru_cache(maxsize=20_000)
def _claim(text: str) -> str:
    """Cut a statement before its reason or its second sentence."""
    for reason in _REASON.finditer(text):
        # So few words before a colon are a label.
        if len(subject_words(claim := text[: reason.start()])) > (2 if reason[0] == ": " else 1):
            return claim
    return text
