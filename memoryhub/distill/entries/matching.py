"""Entries that share words with a query. It needs no index and no model."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from memoryhub.search.stop_words import stop_words_for
from memoryhub.search.terms import stem, terms_of, tokens_of, words_of

MIN_SHARE = 0.3


def match_entries(texts: Mapping[int, str], query: str) -> dict[int, float]:
    """Score the entries that match a query, given their texts by id. The best comes first.

    A score is the share of the query's words that an entry holds; rare words weigh more.
    """
    wanted = content_terms(query)
    held = {pk: terms for pk, text in texts.items() if (terms := wanted & _all_terms(text))}
    weight = rarity([held.get(pk, frozenset()) for pk in texts], wanted)
    whole = sum(weight.values())
    scores = ((pk, sum(weight[term] for term in terms) / whole) for pk, terms in held.items())
    return dict(sorted((each for each in scores if each[1] >= MIN_SHARE), key=lambda each: -each[1]))


@lru_cache(maxsize=10_000)
def content_terms(text: str) -> frozenset[str]:
    words = [word for token in tokens_of(text) for word in words_of(token)]
    stop_words = stop_words_for(words)
    return frozenset(stem(word) for word in words if word not in stop_words)


def rarity(texts: Sequence[frozenset[str]], terms: Iterable[str]) -> dict[str, float]:
    """Weigh each term by how few of the texts hold it.

    A term that no text holds weighs as much as one that a single text does.
    """
    counts = Counter(term for text in texts for term in text)
    return {term: math.log(1 + (len(texts) + 1) / max(counts[term], 1)) for term in terms}


@lru_cache(maxsize=10_000)
def _all_terms(text: str) -> frozenset[str]:
    return frozenset(terms_of(text))
