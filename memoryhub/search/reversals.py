"""Tells how a sentence bears on a statement: it repeats it, reverses it, or returns to its subject."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from memoryhub.search.cues import has_cue
from memoryhub.search.glossary import is_everyday
from memoryhub.search.stance import Stance, Turn, read_stance
from memoryhub.search.subjects import Words, proper_words, subject_words
from memoryhub.search.terms import terms_of

# Each is a share of the statement's weight that the sentence must hold.
_LEAST_SHARE = 0.12
_VAGUE_SHARE = 0.33
_SAME_SUBJECT_SHARE = 0.5
_REPEAT_SHARE = 0.8
# A word that stands once or twice in a project weighs 1.
_SAME_SUBJECT_WEIGHT = 1.6
_GIVEN_UP_WEIGHT = 0.4
# How much of what is given up the statement must name. An everyday word counts for less than a name.
_NAMED_SHARE = 0.6
_MOVED_SHARE = 0.5
_EVERYDAY_COUNT = 0.4
_PATH = re.compile(r"(?<![\w./-])((?:[\w.-]+/)+)([\w-]+\.\w+)")
# What is removed with these is only tidied away.
_LEFTOVERS = frozenset(
    terms_of(
        """
        dead debug duplicate duplicated empty extra leftover orphan redundant stale stray temporary unused
        doublon duplique mort orphelin redondant temporaire vide
        """
    )
)
# "The xz step" is xz.
_CONTAINERS = frozenset(
    terms_of(
        """
        approach based code config dependency etape feature idea integration job layer library logic package
        paquet plugin setup step support system tooling workflow
        """
    )
)


class Bearing(Enum):
    REPEATS = auto()
    REVERSES = auto()
    RETURNS = auto()


@dataclass(frozen=True)
class Statement:
    """A sentence, with the weight of each of its words: from 0, if every passage holds it, to 1."""

    text: str
    weights: Mapping[str, float]

    @cached_property
    def stance(self) -> Stance:
        return read_stance(self.text)

    @cached_property
    def weight(self) -> float:
        return self.weigh(self.stance.words)

    @cached_property
    def least_weight(self) -> float:
        """What a sentence must share with it to bear on it at all."""
        return max(_LEAST_SHARE * self.weigh(self.stance.claim), _GIVEN_UP_WEIGHT)

    @cached_property
    def close_weight(self) -> float:
        """What a sentence must share with it to be on its subject."""
        return max(_SAME_SUBJECT_SHARE * self.weight, self.least_weight)

    def weigh(self, words: Iterable[str]) -> float:
        return sum(self.weights.get(word, 0) for word in words)

    def compare(self, sentence: str) -> tuple[Bearing, float] | None:
        """Tell how a sentence bears on this statement, and the weight of the words that they share."""
        shared = self.stance.words & subject_words(sentence)
        if not shared or (weight := self.weigh(shared)) < self.least_weight:
            return None
        is_close = weight >= self.close_weight
        # Reading a stance is most of the work.
        if not (is_close or ((len(shared) > 1 or shared & proper_words(self.text)) and has_cue(sentence))):
            return None
        other = read_stance(sentence)
        if any(self._is_given_up(turn, shared) or self._is_allowed(turn, shared) for turn in other.turns):
            return Bearing.REVERSES, weight
        if weight >= _REPEAT_SHARE * self.weight and len(shared) >= _REPEAT_SHARE * len(other.words):
            agrees = bool(other.refused) == bool(self.stance.refused)
            return Bearing.REPEATS if agrees else Bearing.RETURNS, weight
        if is_close and weight >= _SAME_SUBJECT_WEIGHT:
            return Bearing.RETURNS, weight
        return None

    def only_moves(self, sentence: str, passage: str) -> bool:
        """Tell whether a sentence removes a file that its passage also has in another folder."""
        others = set(_PATH.findall(passage)).difference(own := _PATH.findall(sentence))
        names = {name for _, name in others}
        return any(name in names and folder + name not in self.text for folder, name in own)

    def _is_given_up(self, turn: Turn, shared: Words) -> bool:
        """Tell whether the turn leaves something that this statement stands by."""
        held = self.stance.held & self.stance.claim
        # A lesson about what went wrong with a thing is borne out by its removal.
        if self.stance.tells_of_trouble or turn.left & _LEFTOVERS:
            return False
        if (successor := turn.taken - turn.left) and _share_named(successor, held) >= _NAMED_SHARE:
            return False
        if turn.moved and _share_named(turn.moved, held) < _MOVED_SHARE:
            return False
        left = {word for word in turn.left - _CONTAINERS if not word.isdigit()} or turn.left - _CONTAINERS
        named = held.intersection(left)
        # "The Redis endpoint" is not Redis.
        least = 1 if turn.is_weak or len(named) == 1 else _NAMED_SHARE
        if self.weigh(named) < _GIVEN_UP_WEIGHT or _share_named(left, held) < least:
            return False
        has_context = len(named) > 1 or bool(shared - turn.left)
        if named & proper_words(self.text):
            return has_context or not turn.is_weak
        # With no name to go by, more of the statement must be there.
        is_enough = self.weigh(shared) >= _VAGUE_SHARE * self.weigh(self.stance.claim)
        return is_enough and (len(named) > 1 if turn.is_weak else has_context)

    def _is_allowed(self, turn: Turn, shared: Words) -> bool:
        """Tell whether the turn takes up something that this statement refuses."""
        if turn.is_weak or not turn.taken or self.weigh(turn.taken & shared) < _GIVEN_UP_WEIGHT:
            return False
        return any(
            _share_named(turn.taken, refused) >= _NAMED_SHARE
            and _share_named(refused, shared) >= _NAMED_SHARE
            for refused in self.stance.refused
        )


def may_reverse_or_repeat(sentence: str, statement: str) -> bool:
    """Tell, without weighing any word, whether `Statement.compare` could find either."""
    words, other = read_stance(statement).words, read_stance(sentence)
    return len(words & subject_words(sentence)) >= _REPEAT_SHARE * len(other.words) or any(
        not (words.isdisjoint(turn.left) and words.isdisjoint(turn.taken)) for turn in other.turns
    )


def _share_named(thing: Iterable[str], words: Words) -> float:
    counts = {word: _EVERYDAY_COUNT if is_everyday(word) else 1 for word in thing}
    return sum(count for word, count in counts.items() if word in words) / (sum(counts.values()) or 1)
