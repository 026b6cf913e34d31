"""What ranking and filtering need to know of every passage, in arrays."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memoryhub.formats.registry import kinds_that
from memoryhub.search.filters import Filters
from memoryhub.search.models import IndexState, Occurrence
from memoryhub.search.places import CURRENT, KIND_CODES, load_places, sift

_RECORD_KINDS = [
    KIND_CODES[name] for name in kinds_that(lambda kind: kind.has_checkpoints or kind.is_semantic)
]


@dataclass(frozen=True)
class Catalog:
    """The passages of some projects. Every array has a row for each, about its best place."""

    stamps: tuple[uuid.UUID, ...]  # they change whenever its passages do
    passage_ids: NDArray[np.int64]
    occurrence_ids: NDArray[np.int64]
    lengths: NDArray[np.int32]
    projects: NDArray[np.int64]
    sessions: NDArray[np.int64]  # ids, or less than 0
    days: NDArray[np.int32]
    turns: NDArray[np.int32]  # they order the sessions of one day, and those without a date
    stories: NDArray[np.intp]  # numbered from 0: the passages of one session, or else of one file
    is_record: NDArray[np.bool_]  # it tells what was done or decided, as a manual does not
    is_current: NDArray[np.bool_]
    passes: NDArray[np.bool_]
    # No place passes, and one only just fails: see `places.Sifted`.
    passes_but_cold: NDArray[np.bool_]
    passes_but_undated: NDArray[np.bool_]
    _rows_by_id: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.passage_ids)

    def rows_of(self, passage_ids: NDArray[np.int64]) -> NDArray[np.int32]:
        """Return the row of each passage, or -1 for the passages of other projects."""
        return self._rows_by_id.take(passage_ids, mode="clip") - 1

    def counts_of(self, passage_ids: str) -> NDArray[np.intp]:
        """How often each passage stands in a list of ids joined by commas."""
        rows = self.rows_of(np.fromstring(passage_ids, np.int64, sep=","))
        return np.bincount(rows[rows >= 0], minlength=len(self))


def load_catalog(states: Sequence[IndexState], filters: Filters) -> Catalog:
    places = load_places(Occurrence, states, filters)
    passes, but_cold, but_undated = sift(places, filters)
    # A passage's places lie together, best first. Take the first that passes, or else the first.
    firsts = np.flatnonzero(np.diff(places["text"], prepend=-1))
    count = len(passes)
    best = np.minimum.reduceat(np.arange(count) + count * ~passes, firsts) % max(count, 1)

    passage_ids = places["text"][best]
    rows_by_id = np.zeros(passage_ids.max(initial=0) + 2, np.int32)
    rows_by_id[passage_ids] = np.arange(1, len(best) + 1)
    return Catalog(
        tuple(state.passages_stamp for state in states),
        passage_ids,
        places["id"][best],
        places["length"][best],
        places["project"][best],
        places["story"][best],
        places["day"][best],
        places["turn"][best],
        np.unique(places["story"][best], return_inverse=True)[1],
        (places["story"][best] > 0) | np.isin(places["kind"][best], _RECORD_KINDS),
        places["state"][best] == CURRENT,
        passes[best],
        np.logical_or.reduceat(but_cold, firsts) & ~passes[best],
        np.logical_or.reduceat(but_undated, firsts) & ~passes[best],
        rows_by_id,
    )
