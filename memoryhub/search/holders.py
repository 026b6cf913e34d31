"""Which passages of a catalog hold each word of some statements."""

from collections.abc import Collection
from functools import partial, reduce
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memoryhub.search.catalog import Catalog
from memoryhub.search.cues import CUE_TERMS
from memoryhub.search.keywords import find_holders
from memoryhub.search.subjects import file_name_terms, subject_words

_MAX_KEPT = 10_000
_ANY_CUE = tuple(sorted(CUE_TERMS))

# The ids of the passages that hold one of some terms, with the indexes' stamps for which that is known.
_kept: dict[tuple[str, ...], tuple[frozenset[UUID], NDArray[np.int64]]] = {}


class Holders:
    """Looks up the words of these texts in one query. Common words cost the most, so they are kept."""

    def __init__(self, catalog: Catalog, texts: Collection[str], stamps: frozenset[UUID]) -> None:
        """`stamps` are those of all the hub's indexes, the catalog's among them."""
        self._catalog = catalog
        self._files = {word: parts for text in texts for word, parts in file_name_terms(text).items()}
        words = set[str]().union(*map(subject_words, texts), *self._files.values())
        kept = {terms: _kept.get(terms) for terms in (_ANY_CUE, *((word,) for word in words))}
        self._ids = {terms: each[1] for terms, each in kept.items() if each and each[0] >= {*catalog.stamps}}
        if len(_kept) > _MAX_KEPT:
            _kept.clear()
        wanted = [terms for terms in kept if terms not in self._ids]
        for terms, ids in zip(wanted, find_holders(wanted), strict=True):
            self._ids[terms] = np.fromstring(ids, np.int64, sep=",")
            _kept[terms] = stamps, self._ids[terms]

    def rows_of(self, word: str) -> NDArray[np.int32]:
        parts = (self._rows((term,)) for term in self._files.get(word, [word]))
        return reduce(partial(np.intersect1d, assume_unique=True), parts)

    def rows_with_a_cue(self) -> NDArray[np.int32]:
        return self._rows(_ANY_CUE)

    def _rows(self, terms: tuple[str, ...]) -> NDArray[np.int32]:
        rows = self._catalog.rows_of(self._ids[terms])
        return rows[rows >= 0]
