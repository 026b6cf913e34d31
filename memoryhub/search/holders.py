"""Which passages of a catalog hold each word of some statements."""

from collections.abc import Collection, Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from memoryhub.search.catalog import Catalog
from memoryhub.search.keywords import find_holders
from memoryhub.search.subjects import file_name_terms, subject_words


class Holders:
    """Looks up all the words of these texts, and some more terms, in one query."""

    def __init__(self, catalog: Catalog, texts: Collection[str], terms: Iterable[str]) -> None:
        files = {word: parts for text in texts for word, parts in file_name_terms(text).items()}
        wanted = set(terms).union(*map(subject_words, texts), *files.values())
        self._rows: dict[str, NDArray[np.int32]] = {}
        for term, ids in find_holders(sorted(wanted)).items():
            rows = catalog.rows_of(np.fromstring(ids, np.int64, sep=","))
            self._rows[term] = rows[rows >= 0]
        self._rows |= {
            word: reduce(np.intersect1d, map(self.rows_of, parts)) for word, parts in files.items()
        }

    def rows_of(self, word: str) -> NDArray[np.int32]:
        return self._rows[word]
