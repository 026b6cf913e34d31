"""What ranking and filtering need to know of every passage, in arrays that a process keeps."""

import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.utils.timezone import localdate
from numpy.typing import NDArray

from memoryhub.archive.models import Session
from memoryhub.core.layout import Tier
from memoryhub.formats.registry import KINDS, kinds_that
from memoryhub.search.filters import Filters
from memoryhub.search.models import IndexState, Occurrence, Source

_STATES = {state: code for code, state in enumerate(Source.State.values)}
_TIERS = {tier.value: code for code, tier in enumerate(Tier)}
_KINDS = {name: code for code, name in enumerate(KINDS)}
CURRENT = _STATES[Source.State.CURRENT]
PAST = _STATES[Source.State.PAST]
COLD = _TIERS[Tier.COLD]
_RECORD_KINDS = [_KINDS[name] for name in kinds_that(lambda kind: kind.has_checkpoints or kind.is_semantic)]

# One row for each occurrence. `story` is its session's id or, outside any session, its source's, negated.
# `day` is an ordinal and `turn` its session's place among the project's, or 0. `wave` is a hash of the name.
_PLACE = np.dtype(
    [(name, np.int64) for name in ("passage", "occurrence", "project", "story", "wave")]
    + [(name, np.int32) for name in ("length", "day", "turn")]
    + [(name, np.int8) for name in ("state", "tier", "kind")]
)
Columns = dict[str, NDArray[Any]]

_held: dict[int, tuple[uuid.UUID, Columns]] = {}
_loading = threading.Lock()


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
    passes_but_cold: NDArray[np.bool_]  # only a filter on the tier keeps it out, and it is cold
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
    places = _places_of(states)
    if filters.current_only:
        # Not even the weight of a word may depend on whether git's history was read.
        is_seen = places["state"] != PAST
        places = {name: column[is_seen] for name, column in places.items()}
    in_any_tier, in_tier = _apply(filters, places)
    passes = in_any_tier & in_tier
    # A passage's places lie together, best first. Take the first that passes, or else the first.
    firsts = np.flatnonzero(np.diff(places["passage"], prepend=-1))
    count = len(passes)
    best = np.minimum.reduceat(np.arange(count) + count * ~passes, firsts) % max(count, 1)
    is_cold = np.logical_or.reduceat(in_any_tier & (places["tier"] == COLD), firsts)

    passage_ids = places["passage"][best]
    rows_by_id = np.zeros(passage_ids.max(initial=0) + 2, np.int32)
    rows_by_id[passage_ids] = np.arange(1, len(best) + 1)
    return Catalog(
        tuple(state.passages_stamp for state in states),
        passage_ids,
        places["occurrence"][best],
        places["length"][best],
        places["project"][best],
        places["story"][best],
        places["day"][best],
        places["turn"][best],
        np.unique(places["story"][best], return_inverse=True)[1],
        (places["story"][best] > 0) | np.isin(places["kind"][best], _RECORD_KINDS),
        places["state"][best] == CURRENT,
        passes[best],
        is_cold & ~passes[best],
        rows_by_id,
    )


def _apply(filters: Filters, places: Columns) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which places pass all but the filters on the tier, and which pass those."""
    passes = np.ones(len(places["passage"]), np.bool_)
    in_tier = passes.copy()
    if filters.kinds:
        passes &= np.isin(places["kind"], [_KINDS[kind] for kind in filters.kinds])
    if filters.wave:
        passes &= places["wave"] == hash(filters.wave)
    if period := filters.period:
        passes &= (places["day"] >= period.first.toordinal()) & (places["day"] <= period.last.toordinal())
    if filters.current_only:
        passes &= places["state"] == CURRENT
    if filters.past_only:
        passes &= places["state"] != CURRENT
    if filters.tiers:
        in_tier &= np.isin(places["tier"], [_TIERS[tier] for tier in filters.tiers])
    if filters.without_cold_of:
        in_tier &= (places["tier"] != COLD) | ~np.isin(places["project"], list(filters.without_cold_of))
    return passes, in_tier


def _places_of(states: Sequence[IndexState]) -> Columns:
    with _loading:
        stale = [
            state for state in states if state.pk not in _held or _held[state.pk][0] != state.passages_stamp
        ]
        if stale:
            places = _read_places([state.pk for state in stale])
            for state in stale:
                own = places[places["project"] == state.pk]
                _held[state.pk] = (
                    state.passages_stamp,
                    {name: own[name].copy() for name in _PLACE.names or ()},
                )
        parts = [_held[state.pk][1] for state in states]
    nothing = np.empty(0, _PLACE)
    return {
        name: np.concatenate([nothing[name], *(part[name] for part in parts)]) for name in _PLACE.names or ()
    }


def _read_places(project_ids: Sequence[int]) -> NDArray[np.void]:
    latest_first = Session.objects.filter(project__in=project_ids).values_list("pk", "date")
    sessions = {
        pk: (day and day.toordinal(), turn) for turn, (pk, day) in enumerate(latest_first.reverse(), 1)
    }
    sources = Source.objects.filter(project__in=project_ids)
    facts = {
        pk: (
            project,
            hash(wave),
            _STATES[state],
            _TIERS[tier],
            _KINDS[kind],
            at and localdate(at).toordinal(),
        )
        for pk, project, wave, state, tier, kind, at in sources.values_list(
            "pk", "project", "wave", "state", "tier", "kind", "commit__at"
        )
    }
    occurrences = Occurrence.objects.filter(source__project__in=project_ids)
    rows = []
    for passage, pk, source, session, length in occurrences.values_list(
        "passage", "pk", "source", "session", "passage__term_count"
    ):
        if source in facts:  # else it was indexed between the two queries
            project, wave, state, tier, kind, committed = facts[source]
            day, turn = sessions.get(session, (0, 0))
            when = day or committed or 0, turn
            rows.append((passage, pk, project, session or -source, wave, length, *when, state, tier, kind))
    places = np.array(rows, _PLACE)
    return places[np.lexsort([places[name] for name in ("occurrence", "tier", "state", "passage")])]
