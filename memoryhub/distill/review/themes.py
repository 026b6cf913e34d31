"""Things that came up again and again, as far as one person may see, and that agents do not have yet."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import F, QuerySet, Sum

from memoryhub.archive.models import Project
from memoryhub.core.text import sha256
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.models import Mention, StaleTheme, ThemeShare
from memoryhub.distill.review.demands import as_typed, term_of, weights_of
from memoryhub.distill.review.known import KnownLine, known_lines
from memoryhub.distill.review.places import best_places, lines_at
from memoryhub.distill.review.recurrence import CORE_TERMS, MIN_OCCASIONS, MIN_TERMS, subject_words
from memoryhub.distill.review.repeats import Repeat, find_repeats
from memoryhub.distill.review.shares import count_shares
from memoryhub.distill.review.steering import without_protest
from memoryhub.search.models import Occurrence
from memoryhub.search.terms import tokens_of

MAX_THEMES = 100
MAX_PASSAGES = 24
_NAME_WORDS = 4
# An entry or a loaded line that holds this share of a theme's shared words covers it. A passage needs more.
_COVERED_SHARE, _COVERED_BY_PASSAGE_SHARE = 0.6, 0.75
# Tellings that score less on average are only a routine that is reported each time.
_LEAST_SCORE = 2.5


class Instance(NamedTuple):
    text: str
    place: Occurrence
    lines: Lines


class _MentionRow(NamedTuple):
    """A mention as a plain row.

    A large hub's themes hold thousands of mentions, which would be slow to load as models.
    """

    pk: int
    passage_id: int
    project_id: int
    occasion: str
    text: str
    terms: str
    weight: float
    closeness: float
    start: int
    end: int


@dataclass(frozen=True)
class Theme:
    id: int
    mentions: Sequence[_MentionRow]

    @cached_property
    def shared_terms(self) -> dict[str, int]:
        counts = Counter(" ".join(mention.terms for mention in self.mentions).split())
        return _shared(counts, len(self.mentions))

    @property
    def stamp(self) -> str:
        """A hash of its tellings, by which a form says what it showed."""
        return sha256("\n".join(sorted(mention.text for mention in self.mentions)).encode())[:16]

    @property
    def name(self) -> str:
        """The most shared words, in its leading mention's order. `GitHub` keeps its capitals."""
        shared, words = self.shared_terms, subject_words(self.mentions[0].text)
        best = sorted(filter(shared.get, words), key=lambda term: (-shared[term], -len(term)))[:_NAME_WORDS]
        named = (word for term, word in words.items() if term in best)
        return " · ".join(dict.fromkeys(word.lower() if word.istitle() else word for word in named))

    @property
    def wording(self) -> str:
        """The mention that an entry could start from: a lesson or a rule rather than a symptom."""
        return max(self.mentions, key=lambda mention: mention.weight * mention.closeness).text

    @property
    def reach(self) -> str:
        sessions = sum(bool(mention.occasion) for mention in self.mentions)
        projects = len({mention.project_id for mention in self.mentions})
        told = f"{sessions} sessions" if sessions == len(self.mentions) else f"{len(self.mentions)} places"
        return f"{told}, {projects} projects" if projects > 1 else told


@dataclass(frozen=True)
class RepeatedCorrection(Theme):
    """A theme of conversations. It has a mention for each telling of its repeat, in the same order."""

    repeat: Repeat

    @property
    def name(self) -> str:
        tellings = self.repeat.tellings
        held = Counter(term[1:] for each in tellings for term in weights_of(each.demand))
        words = {term_of(word): word for word in tokens_of(as_typed(self.mentions[0].text))}
        shared = [word for term, word in words.items() if 2 * held[term] >= len(tellings)]
        return " · ".join(shared[:_NAME_WORDS]) or self.wording

    @property
    def wording(self) -> str:
        return without_protest(self.mentions[0].text)

    @property
    def reach(self) -> str:
        return f"{self.repeat.occasions} conversations"

    @cached_property
    def shown(self) -> dict[int, _MentionRow]:
        """The best mention of each conversation, by the id of its place."""
        best: dict[int, tuple[int, _MentionRow]] = {}
        for telling, mention in zip(self.repeat.tellings, self.mentions, strict=True):
            best.setdefault(telling.conversation, (telling.place, mention))
        return dict(list(best.values())[:MAX_PASSAGES])


class _Outline(NamedTuple):
    """As much of a theme as tells whether it is worth showing."""

    id: int
    # How many of its mentions each project has.
    told: dict[int, int]
    occasions: frozenset[str]
    shared_terms: frozenset[str]


def open_themes(projects: Sequence[Project]) -> list[int]:
    """List the ids of the themes that wait for review, the strongest first, from these projects' shares.

    Repeated corrections come before all others. One leaves when agents load it, when half of it is
    distilled, or when all of it has been reviewed.
    """
    repeated = [min(each.cards) for each in find_repeats(projects) if each.is_open]
    return repeated[:MAX_THEMES] + _open_shared_themes([each for each in projects if not each.parent_id])


def _open_shared_themes(projects: Sequence[Project]) -> list[int]:
    ids = [project.pk for project in projects]
    stale = list(StaleTheme.objects.filter(state__in=ids).values_list("theme", flat=True).distinct())
    counted_now = list(count_shares(_themed(projects).filter(theme__in=stale)))
    stored = ThemeShare.objects.filter(state__in=ids).exclude(theme__in=stale)
    strongest = _strongest(stored, counted_now)

    parts = defaultdict(list)
    for share in counted_now:
        parts[share.theme].append((share.state_id, share.told, share.occasions, share.terms))
    rows = stored.filter(theme__in=strongest).values_list("theme", "state", "told", "occasions", "terms")
    for row in rows:
        parts[row[0]].append(row[1:])
    said = known_lines(projects)
    shown: list[_Outline] = []
    for outline in (_outline(pk, parts[pk]) for pk in strongest if parts[pk]):
        if not (_is_known(outline, said) or any(_retells(outline, other) for other in shown)):
            shown.append(outline)
    return [outline.id for outline in shown]


def load_themes(projects: Sequence[Project], ids: Sequence[int]) -> list[Theme]:
    mentions = defaultdict(list)
    rows = _themed(projects).filter(theme__in=ids).order_by("-closeness", "pk")
    for theme, *row in _rows(rows, "theme"):
        mentions[theme].append(_MentionRow._make(row))
    found = {pk: Theme(pk, own) for pk, own in mentions.items() if len(own) >= MIN_OCCASIONS}
    if others := set(ids) - found.keys():
        for repeat in find_repeats(projects):
            found |= {pk: theme_of_repeat(repeat) for pk in others & repeat.cards}
    return [found[pk] for pk in ids if pk in found and found[pk].mentions]


def theme_of_repeat(repeat: Repeat) -> RepeatedCorrection:
    rows = {row.pk: row for row in map(_MentionRow._make, _rows(Mention.objects.filter(pk__in=repeat.cards)))}
    tellings = [each for each in repeat.tellings if each.pk in rows]
    mentions = [rows[each.pk] for each in tellings]
    return RepeatedCorrection(min(repeat.cards), mentions, Repeat(tellings))


def themes_of(projects: Sequence[Project], candidate_id: int) -> list[Theme]:
    ids = Mention.objects.filter(pk=candidate_id, theme__isnull=False).values_list("theme", flat=True)
    return load_themes(projects, list(filter(None, ids)))


def instances_of(themes: Sequence[Theme]) -> dict[int, list[Instance]]:
    """List each theme's instances: by theme id, oldest first, in two queries at most."""
    repeated = {theme.id: theme.shown for theme in themes if isinstance(theme, RepeatedCorrection)}
    others = {theme.id: theme.mentions[:MAX_PASSAGES] for theme in themes if theme.id not in repeated}
    best = best_places([mention.passage_id for mentions in others.values() for mention in mentions])
    places = Occurrence.objects.select_related("passage", "source__project", "session")
    exact = places.in_bulk([pk for shown in repeated.values() for pk in shown])
    placed = {pk: [(each, best.get(each.passage_id)) for each in own] for pk, own in others.items()}
    placed |= {pk: [(each, exact.get(at)) for at, each in own.items()] for pk, own in repeated.items()}
    return {
        pk: sorted(
            (
                Instance(each.text, place, lines_at(place, each.start, each.end))
                for each, place in own
                if place
            ),
            key=lambda instance: instance.place.session_date or date.min,
        )
        for pk, own in placed.items()
    }


def _rows(mentions: QuerySet[Mention], *before: str) -> Iterable[tuple[Any, ...]]:
    placed = mentions.annotate(start=F("candidate__start"), end=F("candidate__end"))
    return placed.values_list(*before, *_MentionRow._fields)


def _themed(projects: Sequence[Project]) -> QuerySet[Mention]:
    return Mention.objects.filter(theme__isnull=False, project__in=projects)


def _strongest(stored: QuerySet[ThemeShare], counted_now: Iterable[ThemeShare]) -> list[int]:
    """Add up each theme's shares, and keep the strongest of those that wait."""
    fields = ("told", "waiting", "known", "weight", "closeness")
    sums = (
        stored.values_list("theme")
        .annotate(*(Sum(name) for name in fields))
        .filter(told__sum__gte=MIN_OCCASIONS)
    )
    totals: dict[int, list[float]] = {theme: own for theme, *own in sums}
    for share in counted_now:
        before = totals.get(share.theme, [0] * len(fields))
        totals[share.theme] = [each + getattr(share, name) for each, name in zip(before, fields, strict=True)]
    strengths = {
        theme: weight / told * (closeness / told) ** 1.5 * math.log(told)
        for theme, (told, waiting, known, weight, closeness) in totals.items()
        if told >= MIN_OCCASIONS and weight / told >= _LEAST_SCORE and waiting and told > 2 * known
    }
    return sorted(strengths, key=lambda theme: (-strengths[theme], theme))[:MAX_THEMES]


def _outline(theme: int, parts: Sequence[tuple[int, int, list[str], dict[str, int]]]) -> _Outline:
    told = {project_id: count for project_id, count, _, _ in parts}
    occasions = frozenset(chain.from_iterable(own for _, _, own, _ in parts))
    # What half of all the mentions hold, half of some project's do.
    likely = {term for _, count, _, terms in parts for term, held in terms.items() if 2 * held >= count}
    counts = {term: sum(terms.get(term, 0) for *_, terms in parts) for term in likely}
    return _Outline(theme, told, occasions, frozenset(_shared(counts, sum(told.values()))))


def _shared(counts: Mapping[str, int], told: int) -> dict[str, int]:
    """Keep the terms that half of a theme's mentions hold."""
    enough = max(2, told / 2)
    return {term: count for term, count in counts.items() if count >= enough}


def _is_known(theme: _Outline, said: dict[int, list[KnownLine]]) -> bool:
    """Tell whether the agents have it already, in the projects where it mostly came up."""
    covered = sum(count for pk, count in theme.told.items() if _is_covered(theme.shared_terms, said[pk]))
    return 2 * covered >= sum(theme.told.values())


def _retells(theme: _Outline, other: _Outline) -> bool:
    """Tell whether a theme is another's twin: from a cloned project, or from the same sessions' history."""
    common = len(theme.shared_terms & other.shared_terms)
    if "" not in theme.occasions and theme.occasions <= other.occasions:
        return common >= CORE_TERMS
    return common >= max(MIN_TERMS, min(len(theme.shared_terms), len(other.shared_terms)) / 2)


def _is_covered(shared: frozenset[str], said: Iterable[KnownLine]) -> bool:
    return len(shared) >= MIN_TERMS and any(
        common >= (_COVERED_BY_PASSAGE_SHARE if line.is_passage else _COVERED_SHARE) * len(shared)
        for line in said
        if (common := len(shared & line.terms)) >= MIN_TERMS
    )
