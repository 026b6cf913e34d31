"""Score passages for a query: by their words, their session's words, their meaning and their date.

The weights were fitted on the benchmarks that docs/search.md describes, then rounded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from memoryhub.search.catalog import Catalog
from memoryhub.search.keywords import Postings
from memoryhub.search.models import Passage
from memoryhub.search.names import names_in
from memoryhub.search.periods import Period
from memoryhub.search.query import Query
from memoryhub.search.sentences import sentences_in
from memoryhub.search.stance import read_stance
from memoryhub.search.terms import terms_of

Scores = NDArray[np.float64]

# BM25
K1 = 1.2
B = 0.6
STORY_B = 0.9
TITLE_COUNT = 0.7  # a term in the titles above a passage, against one in its text
OPTIONAL_TERM_SHARE = 0.5
SYNONYM_SHARE = 0.9

# Each against the passage's own BM25, in which the best passage has 1.
STORY_WEIGHT = 0.7
MEANING_WEIGHT = 4.5
PERIOD_WEIGHT = 2.0
PAST_WEIGHT = 1.5  # a question about what happened, for a record of what did
SUBJECT_WEIGHT = 1.5
SIDE_BY_SIDE_WEIGHT = 1.5
SAME_LINES_WEIGHT = 0.7
ALL_WORDS_WEIGHT = 1.0
QUOTATION_WEIGHT = 3.0  # the whole query, word for word
REVERSAL_WEIGHT = 3.0  # a question about giving something up, for a passage that tells of just that
IDENTIFIER_WEIGHT = 4.0  # the model cannot read an identifier, so meaning must not outvote it

SIDE_BY_SIDE_TERMS = 3
# Things are written down on the day, or in the days that follow.
DAYS_TO_FADE = 7
GONE_FACTOR = 0.8

# A good match holds this share of the query's weight, is this near in meaning, or is half-way to both.
# An identifier counts twice.
GOOD_COVERAGE = 0.6
GOOD_COSINE = 0.5
NOISE_COSINE = 0.2


@dataclass(frozen=True)
class Ranking:
    scores: Scores  # 0 for a passage that does not match at all
    is_good: NDArray[np.bool_]
    term_shares: dict[str, float]  # of the query's weight
    full_score: float  # about what a perfect match would get, closeness included


class _Bm25:
    """Sums the scores of one term after another, over passages or over stories."""

    def __init__(self, lengths: NDArray[np.number], b: float) -> None:
        # A lone heading is not a better match for being short.
        self._damping = K1 * (1 - b + b * (lengths / max(lengths.mean(), 1)).clip(0.5))
        self.scores = np.zeros(len(lengths))

    def add(self, counts: NDArray[np.number], synonym_counts: NDArray[np.number], share: float) -> None:
        rows = np.flatnonzero(counts + synonym_counts)
        own, damping = counts[rows], self._damping[rows]
        either = own + synonym_counts[rows]
        self.scores[rows] += share * np.maximum(
            _rarity(np.count_nonzero(own), len(counts)) * own / (own + damping),
            SYNONYM_SHARE * _rarity(len(rows), len(counts)) * either / (either + damping),
        )


def rank_passages(
    query: Query, catalog: Catalog, postings: Sequence[Postings], cosines: Scores | None
) -> Ranking:
    """Score every passage of the catalog for a query. `cosines` is NaN for a passage with no vector yet."""
    scores, coverage, identifiers, term_shares = _score_words(query, catalog, postings)
    scores += IDENTIFIER_WEIGHT * identifiers
    full_score = 1 + STORY_WEIGHT + SIDE_BY_SIDE_WEIGHT + SAME_LINES_WEIGHT
    scores += ALL_WORDS_WEIGHT * (coverage > 0.999)
    matches = has_words = coverage > 0
    evidence = (coverage + identifiers) / GOOD_COVERAGE
    if cosines is not None:
        # Text too new to have a vector is taken to be as near in meaning as its words suggest.
        cosines = np.where(np.isnan(cosines), np.nanmax(cosines) * coverage.clip(0, 1), cosines)
        scores += MEANING_WEIGHT * cosines.clip(0)
        full_score += MEANING_WEIGHT
        matches = has_words | (cosines > NOISE_COSINE)
        evidence += (cosines - NOISE_COSINE).clip(0) / (GOOD_COSINE - NOISE_COSINE)
    if query.is_about_the_past:
        scores += PAST_WEIGHT * catalog.is_record
    if query.period:
        nearness = _nearness(catalog.days, query.period)
        scores += PERIOD_WEIGHT * nearness
        if all(term.is_optional for term in query.terms):  # "what did we do yesterday?"
            within = nearness == 1
            scores += full_score * within
            matches, evidence = within | has_words, np.where(within, 1, evidence)
    scores *= matches * np.where(catalog.is_current, 1, GONE_FACTOR)
    return Ranking(scores, matches & (evidence >= 1), term_shares, full_score)


def score_wording(passage: Passage, query: Query, term_shares: dict[str, float]) -> float:
    """What a passage gains by where the query's words stand. It reads the text, so it is for the best few."""
    lines = [terms_of(line) for line in passage.text.split("\n") if line.strip()]
    subject, asked = terms_of(passage.subject) + names_in(passage.subject), terms_of(query.text)
    in_subject = sum(term_shares[term.text] for term in query.terms if any(map(term.matches, subject)))
    is_quoted = len(asked) > 1 and f" {' '.join(asked)} " in f" {' '.join(chain(*lines))} "
    score = SUBJECT_WEIGHT * in_subject + QUOTATION_WEIGHT * is_quoted + _score_closeness(lines, term_shares)
    return score + (
        REVERSAL_WEIGHT * _share_given_up(passage, term_shares) if query.is_about_a_reversal else 0
    )


def _share_given_up(passage: Passage, term_shares: dict[str, float]) -> float:
    turns = (turn for sentence in sentences_in(passage.text) for turn in read_stance(sentence.text).turns)
    return max((sum(term_shares.get(word, 0) for word in turn.left) for turn in turns), default=0)


def _score_closeness(lines: Sequence[list[str]], term_shares: dict[str, float]) -> float:
    held = [term_shares.keys() & line for line in lines]
    same_lines = max(sum(map(term_shares.__getitem__, one | two)) for one, two in pairwise([*held, set()]))
    found = [(position, term) for position, term in enumerate(chain(*lines)) if term in term_shares]
    pairs = {
        frozenset((one, two))
        for (here, one), (there, two) in pairwise(found)
        if one != two and there - here <= SIDE_BY_SIDE_TERMS
    }
    side_by_side = min(1, sum(min(map(term_shares.__getitem__, pair)) for pair in pairs))
    return SAME_LINES_WEIGHT * same_lines + SIDE_BY_SIDE_WEIGHT * side_by_side


def _score_words(
    query: Query, catalog: Catalog, postings: Sequence[Postings]
) -> tuple[Scores, Scores, Scores, dict[str, float]]:
    """Each passage's score, its share of the query, its share in identifiers, and each term's share."""
    passages = _Bm25(catalog.lengths, B)
    stories = _Bm25(np.bincount(catalog.stories, catalog.lengths), STORY_B)
    held, identifiers = np.zeros(len(catalog)), np.zeros(len(catalog))
    weights = {}
    for term, found in zip(query.terms, postings, strict=True):
        counts = catalog.counts_of(found.body) + TITLE_COUNT * catalog.counts_of(found.title)
        synonyms = catalog.counts_of(found.synonyms)
        share = OPTIONAL_TERM_SHARE if term.is_optional else 1
        passages.add(counts, synonyms, share)
        stories.add(np.bincount(catalog.stories, counts), np.bincount(catalog.stories, synonyms), share)
        weights[term.text] = share * _rarity(np.count_nonzero(counts), len(catalog))
        held += weights[term.text] * np.maximum(counts > 0, SYNONYM_SHARE * (synonyms > 0))
        if term.is_identifier:
            identifiers += weights[term.text] * (counts > 0)

    total = sum(weights.values())
    needed = sum(weights[term.text] for term in query.terms if not term.is_optional) or total
    scores = _scaled(passages.scores, catalog)
    scores += STORY_WEIGHT * _scaled(stories.scores[catalog.stories], catalog)
    shares = {term: weight / total for term, weight in weights.items()}
    return scores, held / needed, identifiers / total, shares


def _rarity(holders: int | np.integer, total: int) -> float:
    return float(np.log(1 + (total - holders + 0.5) / (holders + 0.5)))


def _scaled(scores: Scores, catalog: Catalog) -> Scores:
    return scores / (float(scores.max(where=catalog.passes, initial=0)) or 1)


def _nearness(days: NDArray[np.int32], period: Period) -> Scores:
    late = days - period.last.toordinal()
    fading: Scores = np.where(late <= 0, 1, 0.8 * np.exp(-late.clip(0) / DAYS_TO_FADE))
    return fading * (days >= period.first.toordinal())
