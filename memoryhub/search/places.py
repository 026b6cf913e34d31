"""Where the index's texts stand, in arrays that a process keeps, and which of those places pass filters."""

import threading
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Value
from django.utils.timezone import localdate
from numpy.typing import NDArray

from memoryhub.archive.models import Session
from memoryhub.core.layout import Tier
from memoryhub.formats.registry import KINDS
from memoryhub.search.filters import Filters
from memoryhub.search.models import IndexState, Leftover, Occurrence, Source
from memoryhub.search.results import date_from_source

_STATES = {state: code for code, state in enumerate(Source.State.values)}
_TIERS = {tier.value: code for code, tier in enumerate(Tier)}
KIND_CODES = {name: code for code, name in enumerate(KINDS)}
CURRENT = _STATES[Source.State.CURRENT]
_PAST = _STATES[Source.State.PAST]
_COLD = _TIERS[Tier.COLD]

# `text` is the id of an occurrence's passage, or a leftover's own. `wave` and `path` are hashes.
# `story` is its session's id or, outside any session, its source's, negated.
# `day` is an ordinal and `turn` its session's place among the project's, or 0.
_PLACE = np.dtype(
    [(name, np.int64) for name in ("text", "id", "source", "story", "project", "wave", "path")]
    + [(name, np.int32) for name in ("line", "length", "day", "turn")]
    + [(name, np.int8) for name in ("state", "tier", "kind")]
)
Columns = dict[str, NDArray[Any]]
PlaceModel = type[Occurrence] | type[Leftover]
_TEXT_AND_LENGTH: dict[PlaceModel, tuple[Any, Any]] = {
    Occurrence: ("passage", "passage__term_count"),
    Leftover: ("id", Value(0)),
}

_held: dict[tuple[PlaceModel, int], tuple[uuid.UUID, Columns]] = {}
_loading = threading.Lock()


class Sifted(NamedTuple):
    """Which places pass the filters, and which only just fail."""

    passes: NDArray[np.bool_]
    but_cold: NDArray[np.bool_]  # only a filter on the tier keeps it out, and it is cold
    but_undated: NDArray[np.bool_]  # only the period keeps it out, and it has no date


def load_places(model: PlaceModel, states: Sequence[IndexState], filters: Filters) -> Columns:
    """Load the places of these projects. Those of one text lie together, the best first."""
    with _loading:
        stale = [state for state in states if _held.get((model, state.pk), [None])[0] != state.passages_stamp]
        if stale:
            read = _read_places(model, [state.pk for state in stale])
            for state in stale:
                own = read[read["project"] == state.pk]
                columns = {name: own[name].copy() for name in _PLACE.names or ()}
                _held[model, state.pk] = state.passages_stamp, columns
        parts = [_held[model, state.pk][1] for state in states]
    nothing = np.empty(0, _PLACE)
    places = {
        name: np.concatenate([nothing[name], *(part[name] for part in parts)]) for name in _PLACE.names or ()
    }
    # Not even the weight of a word may depend on whether git's history was read.
    return select(places, places["state"] != _PAST) if filters.current_only else places


def select(places: Columns, rows: NDArray[Any]) -> Columns:
    return {name: column[rows] for name, column in places.items()}


def sift(places: Columns, filters: Filters) -> Sifted:
    passes = np.ones(len(places["id"]), np.bool_)
    in_tier, in_period = passes.copy(), passes.copy()
    if filters.kinds:
        passes &= np.isin(places["kind"], [KIND_CODES[kind] for kind in filters.kinds])
    if filters.wave:
        passes &= places["wave"] == hash(filters.wave)
    if filters.current_only:
        passes &= places["state"] == CURRENT
    if filters.past_only:
        passes &= places["state"] != CURRENT
    if period := filters.period:
        in_period &= (places["day"] >= period.first.toordinal()) & (places["day"] <= period.last.toordinal())
    if filters.tiers:
        in_tier &= np.isin(places["tier"], [_TIERS[tier] for tier in filters.tiers])
    if filters.without_cold_of:
        in_tier &= (places["tier"] != _COLD) | ~np.isin(places["project"], list(filters.without_cold_of))
    return Sifted(
        passes & in_tier & in_period,
        passes & ~in_tier & in_period & (places["tier"] == _COLD),
        passes & in_tier & ~in_period & (places["day"] == 0),
    )


def _read_places(model: PlaceModel, project_ids: Sequence[int]) -> NDArray[np.void]:
    latest_first = Session.objects.filter(project__in=project_ids).values_list("pk", "date")
    sessions = {pk: (day, turn) for turn, (pk, day) in enumerate(latest_first.reverse(), 1)}
    sources = Source.objects.filter(project__in=project_ids).values_list(
        "pk", "project", "wave", "path", "state", "tier", "kind", "commit__at", "date"
    )
    facts = {
        pk: (
            (project, hash(wave), hash((project, path))),
            (_STATES[state], _TIERS[tier], KIND_CODES[kind]),
            (kind, at and localdate(at), own),
        )
        for pk, project, wave, path, state, tier, kind, at, own in sources
    }
    found = model.objects.filter(source__project__in=project_ids)
    rows = []
    for text, length, pk, source, session, line in found.values_list(
        *_TEXT_AND_LENGTH[model], "pk", "source", "session", "start_line"
    ):
        if source in facts:  # else it was indexed between the two queries
            where, codes, dates = facts[source]
            day, turn = sessions.get(session, (None, 0))
            day = day or date_from_source(*dates, is_in_session=bool(session))
            when = day.toordinal() if day else 0, turn
            rows.append((text, pk, source, session or -source, *where, line, length, *when, *codes))
    places = np.array(rows, _PLACE)
    return places[np.lexsort([places[name] for name in ("id", "tier", "state", "text")])]
