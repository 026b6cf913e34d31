"""The passages that were fetched for a query, as the database has them now."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from memoryhub.archive.reading import batches
from memoryhub.search.facets import Sieve
from memoryhub.search.filters import Fit
from memoryhub.search.models import Occurrence, Passage
from memoryhub.search.places import IDS_A_QUERY, Place, load_places


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    place: Place  # the best of those that fit best
    fit: Fit


def load_candidates(ids: Collection[int], sieves: Mapping[int, Mapping[Fit, Sieve]]) -> list[Candidate]:
    """Load passages in the order of their ids, less those that are gone or fit no sieve of their project."""
    places = defaultdict(list)
    for place in load_places(Occurrence, ids):
        places[place.text].append(place)
    best = {pk: found for pk, own in places.items() if (found := next(_fitting(own, sieves), None))}
    passages = (
        passage
        for batch in batches(sorted(best), IDS_A_QUERY)
        for passage in Passage.objects.filter(pk__in=batch).order_by("pk")
    )
    return [Candidate(passage, *best[passage.pk]) for passage in passages]


def _fitting(places: list[Place], sieves: Mapping[int, Mapping[Fit, Sieve]]) -> Iterator[tuple[Place, Fit]]:
    if len(places) > 1:
        places.sort(key=lambda place: (place.facet.preference, place.id))
    for fit, sieve in sieves.get(places[0].project, {}).items():
        yield from ((place, fit) for place in places if sieve.holds(place.facet))
