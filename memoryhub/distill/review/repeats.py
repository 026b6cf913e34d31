"""Finds the corrections that were given in several conversations.

They are gathered for each reader, from the conversations that this reader may open, and nothing of that is
stored. So no private word can bear on what a teammate sees, and sharing takes effect at once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef

from memoryhub.archive.models import Project
from memoryhub.distill.models import Mention, Review
from memoryhub.distill.review.demands import SAME_DEMAND, likeness, weights_of
from memoryhub.distill.review.recurrence import MIN_OCCASIONS

# Only so many of the latest corrections are compared, and each with so many others for each of its words.
_MOST_COMPARED, _HOLDERS_A_TERM = 10_000, 30
# One that holds the word which a whole group turns on need only be this like it.
_NEAR_DEMAND = 0.4
MOST_ALONG = 200


class Telling(NamedTuple):
    """A card, at one of its places."""

    pk: int
    project_id: int
    text_hash: str
    demand: str
    weight: float
    place: int
    conversation: int
    is_open: bool
    said_by: int | None
    is_distilled: bool
    held_by: int | None
    held_until: datetime | None

    @property
    def waits(self) -> bool:
        return self.is_open and self.said_by is None


@dataclass(frozen=True)
class Repeat:
    """One correction, as several conversations have it. The telling that makes the best entry is first."""

    tellings: Sequence[Telling]

    @cached_property
    def cards(self) -> frozenset[int]:
        return frozenset(each.pk for each in self.tellings)

    @cached_property
    def occasions(self) -> int:
        return len({each.conversation for each in self.tellings})

    @property
    def is_open(self) -> bool:
        """Whether some of it waits for review, and agents do not have it yet."""
        known = {each.conversation for each in self.tellings if each.is_distilled or each.said_by is not None}
        return 2 * len(known) < self.occasions and any(each.waits for each in self.tellings)


def find_repeats(projects: Sequence[Project]) -> list[Repeat]:
    """List the repeated corrections of the companions among these projects, the most repeated first."""
    if not (companions := [project for project in projects if project.parent_id]):
        return []
    kept = Review.objects.filter(project=OuterRef("project"), text_hash=OuterRef("text_hash"))
    of_card = ("text_hash", "is_open", "said_by", "held_by", "held_until")
    rows = (
        Mention.objects.filter(project__in=companions)
        .exclude(demand="")
        .annotate(**{name: F(f"candidate__{name}") for name in of_card})
        .annotate(place=F("passage__occurrences"), conversation=F("passage__occurrences__session"))
        .annotate(is_distilled=Exists(kept.filter(entry__isnull=False)))
        .order_by("-candidate__date", "-pk", "place")
    )
    by_demand = defaultdict(list)
    for telling in map(Telling._make, rows.values_list(*Telling._fields)[:_MOST_COMPARED]):
        by_demand[telling.demand].append(telling)
    repeats = []
    for group in _gather(tuple((demand, len(own)) for demand, own in by_demand.items())):
        merits = {each: each.weight * fit for demand, fit in group.items() for each in by_demand[demand]}
        repeats.append(Repeat(sorted(merits, key=lambda each: (-merits[each], each.pk))))
    often = (each for each in repeats if each.occasions >= MIN_OCCASIONS)
    return sorted(often, key=lambda each: (-each.occasions, -each.tellings[0].weight, min(each.cards)))


def one_card_a_text(tellings: Iterable[Telling]) -> list[int]:
    """List as few cards as a verdict needs to reach these tellings, and no more than an address can hold."""
    return list({(each.project_id, each.text_hash): each.pk for each in tellings}.values())[:MOST_ALONG]


@lru_cache(maxsize=8)
def _gather(counted: tuple[tuple[str, int], ...]) -> list[dict[str, float]]:
    """Group demands around those that most others are like. Each comes with how like that one it is."""
    counts, near = dict(counted), _neighbours([demand for demand, _ in counted])
    pull = {
        demand: sum(counts[other] * fit for other, fit in own.items() if fit >= SAME_DEMAND)
        for demand, own in near.items()
    }
    free, groups = set(counts), {}
    for seed in sorted(pull, key=lambda demand: (-pull[demand], demand)):
        group = {other: fit for other, fit in near[seed].items() if other in free and fit >= SAME_DEMAND}
        if seed in free and sum(map(counts.__getitem__, group)) > 1:
            groups[seed] = group
            free -= group.keys()
    for seed, group in groups.items():
        held = Counter(term for demand in group for term in weights_of(demand))
        core = {term for term, times in held.items() if times == len(group)}
        for other, fit in near[seed].items():
            if other in free and core and core <= weights_of(other).keys():
                group[other] = fit
                free.remove(other)
    return [group for group in groups.values() if sum(map(counts.__getitem__, group)) >= MIN_OCCASIONS]


def _neighbours(demands: Sequence[str]) -> dict[str, dict[str, float]]:
    near = {demand: {demand: 1.0} for demand in demands}
    holders: dict[str, list[str]] = defaultdict(list)
    for demand in demands:
        weights = weights_of(demand)
        others = (other for term in weights for other in holders[term][:_HOLDERS_A_TERM])
        for other in dict.fromkeys(others):
            if (fit := likeness(demand, other)) >= _NEAR_DEMAND:
                near[demand][other] = near[other][demand] = fit
        for term in weights:
            holders[term].append(demand)
    return near
