"""Which of the places where a passage stands is shown and cited."""

from collections.abc import Iterable
from dataclasses import replace

from memoryhub.distill.entries.citations import Lines
from memoryhub.formats.registry import KINDS
from memoryhub.search.models import Occurrence, Source


def best_places(passage_ids: Iterable[int], wave: str = "") -> dict[int, Occurrence]:
    """Choose each passage's best place, by passage id, in one query.

    The best is in `wave` if one is given, current, and in its session's own file.
    """
    places = Occurrence.objects.seen().filter(passage__in=passage_ids).select_related("passage")
    best: dict[int, Occurrence] = {}
    for place in sorted(places.select_related("source__project", "session"), key=lambda p: _rank(p, wave)):
        best.setdefault(place.passage_id, place)
    return best


def lines_at(place: Occurrence, start: int, end: int) -> Lines:
    """Locate a statement's lines, which are counted from 0 at its passage's first."""
    return replace(Lines.of(place), start=place.start_line + start, end=place.start_line + end)


def _rank(place: Occurrence, wave: str) -> tuple[int, ...]:
    source = place.source
    is_own_file = KINDS[source.kind].is_one_session
    return source.wave != wave, Source.State.values.index(source.state), not is_own_file, place.pk
