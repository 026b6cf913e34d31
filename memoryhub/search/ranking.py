"""Scores a query's candidates: by their words, their session's words, their meaning and their date.

The weights were fitted on the benchmarks that docs/performance.md describes, then rounded.
There is no reranker: in tuning, a cross-encoder added 0.02 to hit@1, for 90 ms or more a search.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from memoryhub.formats.registry import kinds_that
from memoryhub.search.candidates import Candidate
from memoryhub.search.filters import Fit
from memoryhub.search.indexed_terms import indexed_terms, subject_terms
from memoryhub.search.keywords import rarity
from memoryhub.search.models import Source
from memoryhub.search.periods import Period
from memoryhub.search.query import Query, Term
from memoryhub.search.wording import SAME_LINES_WEIGHT, SIDE_BY_SIDE_WEIGHT

# BM25
K1 = 1.2
B = 0.6
MAX_COUNT = 4  # it has all but stopped rising by then
TITLE_COUNT = 0.7  # a term in the titles above a passage, against one in its text
OPTIONAL_TERM_SHARE = 0.5
SYNONYM_SHARE = 0.9
# A story is a session, or else a file. It holds a word about as often as so many passages do between them.
STORY_PASSAGES = 4
STORY_B = 0.9

# Each against the passage's own BM25, in which the best passage has 1.
STORY_WEIGHT = 0.7
MEANING_WEIGHT = 4.5
PERIOD_WEIGHT = 2.0
PAST_WEIGHT = 1.5  # a question about what happened, for a record of what did
SUBJECT_WEIGHT = 1.5
ALL_WORDS_WEIGHT = 1.0
IDENTIFIER_WEIGHT = 4.0  # the model cannot read an identifier, so meaning must not outvote it

# Things are written down on the day, or in the days that follow.
DAYS_TO_FADE = 7
GONE_FACTOR = 0.8

# A good match holds this share of the query's weight, is this near in meaning, or is half-way to both.
# An identifier counts twice.
GOOD_COVERAGE = 0.6
GOOD_COSINE = 0.5
NOISE_COSINE = 0.2

# These tell what was done or decided, as a session does and a manual does not.
_RECORD_KINDS = frozenset(kinds_that(lambda kind: kind.has_checkpoints or kind.is_semantic))


@dataclass(frozen=True)
class Weighed:
    """A term, with how many of all the passages searched hold it."""

    term: Term
    holders: int
    holders_with_synonyms: int
    total: int

    @cached_property
    def share(self) -> float:
        return OPTIONAL_TERM_SHARE if self.term.is_optional else 1

    @cached_property
    def rarity(self) -> float:
        return rarity(self.holders, self.total)

    @cached_property
    def rarity_with_synonyms(self) -> float:
        return rarity(self.holders_with_synonyms, self.total)

    @cached_property
    def weight(self) -> float:
        return self.share * self.rarity

    def among_stories(self) -> "Weighed":
        def stories(holders: int) -> int:
            return round(self.total * (1 - (1 - min(holders / self.total, 1)) ** STORY_PASSAGES))

        return Weighed(self.term, stories(self.holders), stories(self.holders_with_synonyms), self.total)


@dataclass(frozen=True)
class Weights:
    terms: Sequence[Weighed]

    @cached_property
    def total(self) -> float:
        return sum(each.weight for each in self.terms)

    @cached_property
    def needed(self) -> float:
        return sum(each.weight for each in self.terms if not each.term.is_optional) or self.total

    @cached_property
    def shares(self) -> dict[str, float]:
        return {each.term.text: each.weight / self.total for each in self.terms}

    def evidence(self, each: Weighed) -> float:
        """What holding a term adds towards `GOOD_COVERAGE`."""
        return each.weight / self.needed + each.term.is_identifier * each.weight / self.total


@dataclass
class Scored:
    candidate: Candidate
    score: float
    is_good: bool


class _Counts:
    """How long a passage or a story is, and how often it holds each term and each term's synonyms."""

    def __init__(self) -> None:
        self.length = 0
        # By the term's position in the query. Those that it does not hold are left out.
        self.held: dict[int, tuple[float, int]] = {}

    def add(self, other: "_Counts") -> None:
        self.length += other.length
        for position, (own, synonyms) in other.held.items():
            before = self.held.get(position, (0, 0))
            self.held[position] = before[0] + own, before[1] + synonyms


def full_score(has_meaning: bool) -> float:
    """Give about what a perfect match would get, its wording included."""
    return 1 + STORY_WEIGHT + SIDE_BY_SIDE_WEIGHT + SAME_LINES_WEIGHT + MEANING_WEIGHT * has_meaning


def rank(
    query: Query, weights: Weights, candidates: Sequence[Candidate], cosines: Mapping[int, float] | None
) -> list[Scored]:
    """Score the candidates that match at all, and give the best first. Some may have no cosine yet."""
    if not candidates:
        return []
    counts = [_count(candidate, query.terms) for candidate in candidates]
    nearest = max(cosines.values(), default=GOOD_COSINE) if cosines is not None else 0
    identifiers = {position for position, term in enumerate(query.terms) if term.is_identifier}
    is_only_a_period = all(term.is_optional for term in query.terms)  # "what did we do yesterday?"
    ranked = []
    for candidate, own, score in zip(
        candidates, counts, _score_words(weights, candidates, counts), strict=True
    ):
        coverage = in_identifiers = 0.0
        for position, (count, _) in own.held.items():
            weight = weights.terms[position].weight
            coverage += weight * (1 if count else SYNONYM_SHARE) / weights.needed
            in_identifiers += weight / weights.total if count and position in identifiers else 0
        score += IDENTIFIER_WEIGHT * in_identifiers + ALL_WORDS_WEIGHT * (coverage > 0.999)
        subject = subject_terms(candidate.context).split()
        about = (term for term in map(query.terms.__getitem__, own.held) if any(map(term.matches, subject)))
        score += SUBJECT_WEIGHT * sum(weights.shares[term.text] for term in about)
        matches, evidence = coverage > 0, (coverage + in_identifiers) / GOOD_COVERAGE
        if cosines is not None:
            # Text too new to have a vector is taken to be as near in meaning as its words suggest.
            cosine = cosines.get(candidate.id, nearest * min(coverage, 1))
            score += MEANING_WEIGHT * max(cosine, 0)
            matches = matches or cosine > NOISE_COSINE
            evidence += max(cosine - NOISE_COSINE, 0) / (GOOD_COSINE - NOISE_COSINE)
        facet = candidate.facet
        if query.is_about_the_past and (facet.session or facet.kind in _RECORD_KINDS):
            score += PAST_WEIGHT
        if query.period:
            nearness = _nearness(facet.day, query.period)
            score += PERIOD_WEIGHT * nearness
            if is_only_a_period:
                matches = nearness == 1 or coverage > 0
                if nearness == 1:
                    score, evidence = score + full_score(cosines is not None), 1
        if matches:
            factor = 1 if facet.state == Source.State.CURRENT else GONE_FACTOR
            ranked.append(Scored(candidate, score * factor, evidence >= 1))
    return sorted(ranked, key=lambda each: -each.score)


def _count(candidate: Candidate, terms: Sequence[Term]) -> _Counts:
    # Each term between spaces of its own, so that `count` finds neighbours too.
    body = f" {indexed_terms(candidate.text).replace(' ', '  ')} "
    title = f" {indexed_terms(candidate.context)} "
    counts = _Counts()
    counts.length = body.count(" ") // 2
    for position, term in enumerate(terms):
        spaced = f" {term.text}" if term.is_prefix else f" {term.text} "
        own = min(body.count(spaced), MAX_COUNT) + TITLE_COUNT * (spaced in title)
        synonyms = bool(term.synonyms) and any(
            f" {each} " in body or f" {each} " in title for each in term.synonyms
        )
        if own or synonyms:
            counts.held[position] = own, synonyms
    return counts


def _score_words(weights: Weights, candidates: Sequence[Candidate], counts: Sequence[_Counts]) -> list[float]:
    """Add each passage's BM25 and its story's. A story is known by its passages that were fetched."""
    stories: dict[int, _Counts] = defaultdict(_Counts)
    for candidate, own in zip(candidates, counts, strict=True):
        stories[candidate.facet.story].add(own)
    among_stories = [each.among_stories() for each in weights.terms]
    by_story = dict(zip(stories, _bm25(list(stories.values()), among_stories, STORY_B), strict=True))
    of_passages = _scaled(_bm25(counts, weights.terms, B), candidates)
    of_stories = _scaled([by_story[candidate.facet.story] for candidate in candidates], candidates)
    return [own + STORY_WEIGHT * story for own, story in zip(of_passages, of_stories, strict=True)]


def _bm25(texts: Sequence[_Counts], terms: Sequence[Weighed], b: float) -> list[float]:
    usual = max(fmean(text.length for text in texts), 1)
    scores = []
    for text in texts:
        # A lone heading is not a better match for being short.
        damping, score = K1 * (1 - b + b * max(text.length / usual, 0.5)), 0.0
        for position, (own, synonyms) in text.held.items():
            term, either = terms[position], own + synonyms
            score += term.share * max(
                term.rarity * own / (own + damping),
                SYNONYM_SHARE * term.rarity_with_synonyms * either / (either + damping),
            )
        scores.append(score)
    return scores


def _scaled(scores: Sequence[float], candidates: Sequence[Candidate]) -> list[float]:
    passing = (score for score, each in zip(scores, candidates, strict=True) if each.fit is Fit.PASSES)
    best = max(passing, default=0) or 1
    return [score / best for score in scores]


def _nearness(day: int, period: Period) -> float:
    late = day - period.last.toordinal()
    return 0 if day < period.first.toordinal() else 1 if late <= 0 else 0.8 * math.exp(-late / DAYS_TO_FADE)
