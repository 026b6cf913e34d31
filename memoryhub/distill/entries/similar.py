"""Entries like the one being written: by their words and, where the model is at hand, by their meaning."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memoryhub.distill.entries.matching import content_terms, rarity
from memoryhub.distill.models import MemoryEntry

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MIN_OVERLAP = 0.25
MIN_COSINE = 0.5
# Entries are embedded as they are first compared, for this long in one request.
_EMBEDDING_SECONDS = 0.15
_MAX_VECTORS = 20_000

_vectors: dict[tuple[str, str], "NDArray[np.float32]"] = {}


class Match(NamedTuple):
    entry: MemoryEntry
    score: float  # from 0 to 1


def similar_entries(entries: Sequence[MemoryEntry], text: str, limit: int = 4) -> list[Match]:
    if not (entries and text.strip()):
        return []
    texts = [entry.text for entry in entries]
    matches = [
        Match(entry, (overlap + max(cosine, 0)) / 2)
        for entry, overlap, cosine in zip(entries, _overlaps(texts, text), _cosines(texts, text), strict=True)
        if overlap >= MIN_OVERLAP or cosine >= MIN_COSINE
    ]
    return sorted(matches, key=lambda match: -match.score)[:limit]


def _overlaps(texts: Sequence[str], text: str) -> list[float]:
    """The weight of the shared words, as a share of the shorter text's."""
    held, wanted = [content_terms(each) for each in texts], content_terms(text)
    weight = rarity(held, wanted.union(*held))

    def total(terms: frozenset[str]) -> float:
        return math.fsum(weight[term] for term in terms)

    # One word in common is chance, unless it is all that has been typed.
    enough = 2 if len(wanted) > 1 else 1
    return [
        total(shared) / min(total(terms), total(wanted)) if len(shared := terms & wanted) >= enough else 0
        for terms in held
    ]


def _cosines(texts: Sequence[str], text: str) -> list[float]:
    """Measure how near each of `texts` is to `text` in meaning.

    Zeros without the model, and for the entries that there was no time to embed yet.
    """
    from memoryhub.search.embedder import load_embedder
    from memoryhub.search.model_files import ModelUnavailableError

    try:
        embedder = load_embedder()
    except ModelUnavailableError:
        return [0] * len(texts)
    if len(_vectors) > _MAX_VECTORS:
        _vectors.clear()
    query, deadline = embedder.embed([text])[0], time.monotonic() + _EMBEDDING_SECONDS
    cosines = []
    for each in texts:
        vector = _vectors.get((embedder.key, each))
        if vector is None and time.monotonic() < deadline:
            vector = _vectors[embedder.key, each] = embedder.embed([each])[0]
        cosines.append(0 if vector is None else float(vector @ query))
    return cosines
