"""Things that came up again and again, as far as one person may see, and that agents do not have yet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from django.db.models import Avg, Count, F, Q, QuerySet
from django.db.models.functions import Ln

from memoryhub.archive.models import Project
from memoryhub.core.text import sha256
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.models import Mention, Review
from memoryhub.distill.review.known import KnownLine, known_lines
from memoryhub.distill.review.places import best_places, lines_at
from memoryhub.distill.review.recurrence import CORE_TERMS, MIN_OCCASIONS, MIN_TERMS, subject_words
from memoryhub.search.models import Occurrence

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
    def occasions(self) -> set[str]:
        return {mention.occasion for mention in self.mentions}

    @cached_property
    def shared_terms(self) -> Counter[str]:
        counts = Counter(" ".join(mention.terms for mention in self.mentions).split())
        enough = max(2, len(self.mentions) / 2)
        return Counter({term: count for term, count in counts.items() if count >= enough})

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


def open_themes(projects: Sequence[Project]) -> list[Theme]:
    """List the themes that wait for review, the strongest first.

    One leaves when agents load it, when half of it is distilled, or when all of it has been reviewed.
    """
    # Listed once. A subquery for each mention looks so costly that PostgreSQL stops to compile it.
    kept = Review.objects.filter(project__in=projects, entry__isnull=False)
    distilled = Q(
        pk__in=kept.filter(project__candidates__text_hash=F("text_hash")).values("project__candidates")
    )
    distilled |= Q(
        passage__in=kept.filter(project__passages__text_hash=F("text_hash")).values("project__passages")
    )
    rows = (
        _themed(projects)
        .values("theme")
        .annotate(strength=Avg("weight") * Avg("closeness") ** 1.5 * Ln(Count("pk")))
        .alias(
            told=Count("pk"),
            score=Avg("weight"),
            waiting=Count("pk", filter=Q(candidate__is_open=True, candidate__said_by=None)),
            known=Count(
                "pk", filter=Q(candidate__said_by__isnull=False) | Q(distilled, candidate__is_open=False)
            ),
        )
        .filter(told__gte=MIN_OCCASIONS, score__gte=_LEAST_SCORE, waiting__gt=0, told__gt=F("known") * 2)
        .order_by("-strength", "theme")
    )
    said = known_lines(projects)
    shown: list[Theme] = []
    for theme in load_themes(projects, [row["theme"] for row in rows[:MAX_THEMES] if row["theme"]]):
        if not (_is_known(theme, said) or any(_retells(theme, other) for other in shown)):
            shown.append(theme)
    return shown


def load_themes(projects: Sequence[Project], ids: Sequence[int]) -> list[Theme]:
    mentions = defaultdict(list)
    rows = _themed(projects).filter(theme__in=ids).order_by("-closeness", "pk")
    rows = rows.annotate(start=F("candidate__start"), end=F("candidate__end"))
    for theme, *row in rows.values_list("theme", *_MentionRow._fields):
        mentions[theme].append(_MentionRow._make(row))
    return [Theme(pk, mentions[pk]) for pk in ids if len(mentions[pk]) >= MIN_OCCASIONS]


def themes_of(projects: Sequence[Project], candidate_id: int) -> list[Theme]:
    ids = Mention.objects.filter(pk=candidate_id, theme__isnull=False).values_list("theme", flat=True)
    return load_themes(projects, list(filter(None, ids)))


def instances_of(themes: Iterable[Theme]) -> dict[int, list[Instance]]:
    """List each theme's instances: by theme id, oldest first, in one query."""
    shown = {theme.id: theme.mentions[:MAX_PASSAGES] for theme in themes}
    places = best_places([mention.passage_id for mentions in shown.values() for mention in mentions])
    return {
        pk: sorted(
            (
                Instance(each.text, place, lines_at(place, each.start, each.end))
                for each in mentions
                if (place := places.get(each.passage_id))
            ),
            key=lambda instance: (instance.place.session and instance.place.session.date) or date.min,
        )
        for pk, mentions in shown.items()
    }


def _themed(projects: Sequence[Project]) -> QuerySet[Mention]:
    return Mention.objects.filter(theme__isnull=False, project__in=projects)


def _is_known(theme: Theme, said: dict[int, list[KnownLine]]) -> bool:
    """Tell whether the agents have it already, in the projects where it mostly came up."""
    told = Counter(mention.project_id for mention in theme.mentions)
    return 2 * sum(count for pk, count in told.items() if _is_covered(theme, said[pk])) >= told.total()


def _retells(theme: Theme, other: Theme) -> bool:
    """Tell whether a theme is another's twin: from a cloned project, or from the same sessions' history."""
    common = len(theme.shared_terms & other.shared_terms)
    if "" not in theme.occasions and theme.occasions <= other.occasions:
        return common >= CORE_TERMS
    return common >= max(MIN_TERMS, min(len(theme.shared_terms), len(other.shared_terms)) / 2)


def _is_covered(theme: Theme, said: Iterable[KnownLine]) -> bool:
    shared = frozenset(theme.shared_terms)
    return any(
        common >= (_COVERED_BY_PASSAGE_SHARE if line.is_passage else _COVERED_SHARE) * len(shared)
        for line in said
        if (common := len(shared & line.terms)) >= MIN_TERMS
    )
