"""Entries that share words with a query. It needs no index and no model."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memoryhub.distill.models import MemoryEntry
from memoryhub.search.stop_words import stop_words_for
from memoryhub.search.terms import stem, terms_of, tokens_of, words_of

MIN_SHARE = 0.3


class Match(NamedTuple):
    entry: MemoryEntry
    score: float  # from 0 to 1


def match_entries(entries: Iterable[MemoryEntry], query: str, limit: int = 5) -> list[Match]:
    """Find the entries that match a query, the best first.

    They are scored by the share of the query's words that they hold; rare words weigh more.
    """
    entries = list(entries)
    wanted = content_terms(query)
    held = [wanted & _all_terms(entry.text) for entry in entries]
    weight = rarity(held, wanted)
    whole = sum(weight.values())
    matches = [
        Match(entry, sum(weight[term] for term in terms) / whole)
        for entry, terms in zip(entries, held, strict=True)
        if terms
    ]
    return sorted((match for match in matches if match.score >= MIN_SHARE), key=lambda m: -m.score)[:limit]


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
