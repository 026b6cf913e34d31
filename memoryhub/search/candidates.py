"""The passages that were fetched for a query, as the database has them now."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from memoryhub.search.facets import Facet, Sieve, read_facets
from memoryhub.search.filters import Fit
from memoryhub.search.models import Passage
from memoryhub.search.rows import rows_by_id


class Candidate(NamedTuple):
    id: int
    project: int
    text_hash: str
    context: str
    text: str
    facet: Facet  # of the best of the places that fit best
    fit: Fit


def load_candidates(ids: Iterable[int], sieves: Mapping[int, Mapping[Fit, Sieve]]) -> list[Candidate]:
    """Load passages in the order of their ids, less those that are gone or fit no sieve of their project."""
    rows = rows_by_id(Passage, ids, "id", "project_id", "text_hash", "context", "text", "facets")
    return [
        Candidate._make((*row, *best))
        for *row, facets in sorted(rows)
        if (best := next(_fitting(facets, sieves.get(row[1], {})), None))
    ]


def _fitting(facets: str, sieves: Mapping[Fit, Sieve]) -> Iterator[tuple[Facet, Fit]]:
    for fit, sieve in sieves.items():
        yield from ((facet, fit) for facet in read_facets(facets) if sieve.holds(facet))
