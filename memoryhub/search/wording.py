"""What a passage gains by where a query's words stand in it. It is slow, so only for the best few."""

from collections.abc import Sequence
from itertools import chain, pairwise

from memoryhub.search.candidates import Candidate
from memoryhub.search.query import Query
from memoryhub.search.sentences import sentences_in
from memoryhub.search.stance import read_stance
from memoryhub.search.terms import terms_of

# Each against the passage's own BM25, as in `ranking`.
SIDE_BY_SIDE_WEIGHT = 1.5
SAME_LINES_WEIGHT = 0.7
QUOTATION_WEIGHT = 3.0  # the whole query, word for word
REVERSAL_WEIGHT = 3.0  # a question about giving something up, for a passage that tells of just that

SIDE_BY_SIDE_TERMS = 3


def score_wording(passage: Candidate, query: Query, term_shares: dict[str, float]) -> float:
    """What a passage gains by where the query's words stand. It reads the text, so it is for the best few."""
    lines = [terms_of(line) for line in passage.text.split("\n") if line.strip()]
    asked = terms_of(query.text)
    is_quoted = len(asked) > 1 and f" {' '.join(asked)} " in f" {' '.join(chain(*lines))} "
    score = QUOTATION_WEIGHT * is_quoted + _score_closeness(lines, term_shares)
    return score + (
        REVERSAL_WEIGHT * _share_given_up(passage, term_shares) if query.is_about_a_reversal else 0
    )


def _share_given_up(passage: Candidate, term_shares: dict[str, float]) -> float:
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
