"""Things that came up again and again, as far as one person may see, and have no entry yet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet, Sum

from memoryhub.archive.models import Project
from memoryhub.distill.entries.matching import content_terms
from memoryhub.distill.entries.scope import entries_in
from memoryhub.distill.models import Mention, Review, Status
from memoryhub.distill.review.places import best_places
from memoryhub.distill.review.recurrence import CORE_TERMS, MIN_OCCASIONS, MIN_TERMS, subject_words
from memoryhub.search.models import Occurrence

MAX_THEMES = 100
MAX_PASSAGES = 24
_NAME_WORDS = 4
# An entry that holds this share of a theme's shared words covers it.
_COVERED_SHARE = 0.6


class Instance(NamedTuple):
    text: str
    place: Occurrence


class _MentionRow(NamedTuple):
    """A mention as a plain row.

    A large hub's themes hold thousands of mentions, which would be slow to load as models.
    """

    passage_id: int
    project_id: int
    occasion: str
    text: str
    terms: str
    weight: float
    closeness: float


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

    One leaves when half of it is distilled, or when all of it has been reviewed.
    """
    # Listed once. A subquery for each mention looks so costly that PostgreSQL stops to compile it.
    distilled = Review.objects.filter(
        project__in=projects, entry__isnull=False, project__passages__text_hash=F("text_hash")
    ).values("project__passages")
    rows = (
        _themed(projects)
        .values("theme")
        .annotate(
            strength=Sum(F("closeness") * F("weight") * F("weight")) + Count("project", distinct=True) / 2.0
        )
        .alias(
            told=Count("pk"),
            waiting=Count("pk", filter=Q(passage__candidate__is_open=True)),
            distilled=Count("pk", filter=Q(passage__candidate__is_open=False, passage__in=distilled)),
        )
        .filter(told__gte=MIN_OCCASIONS, waiting__gt=0, told__gt=F("distilled") * 2)
        .order_by("-strength", "theme")
    )
    entries = entries_in(projects, team=True).filter(status__in=[Status.ACTIVE, Status.PROPOSED])
    said = [content_terms(text) for text in entries.values_list("text", flat=True)]
    themes = load_themes(projects, [row["theme"] for row in rows[:MAX_THEMES] if row["theme"]])
    shown: list[Theme] = []
    for theme in themes:
        shared = frozenset(theme.shared_terms)
        if not (_is_covered(shared, said) or any(_retells(theme, other) for other in shown)):
            shown.append(theme)
            # Copies of its passages, in a cloned project or an archive, gather into a twin.
            said.append(shared)
    return shown


def load_themes(projects: Sequence[Project], ids: Sequence[int]) -> list[Theme]:
    mentions = defaultdict(list)
    rows = _themed(projects).filter(theme__in=ids).order_by("-closeness", "pk")
    for theme, *row in rows.values_list("theme", *_MentionRow._fields):
        mentions[theme].append(_MentionRow._make(row))
    return [Theme(pk, mentions[pk]) for pk in ids if len(mentions[pk]) >= MIN_OCCASIONS]


def themes_of(projects: Sequence[Project], passage_id: int) -> list[Theme]:
    ids = Mention.objects.filter(passage=passage_id, theme__isnull=False).values_list("theme", flat=True)
    return load_themes(projects, list(filter(None, ids)))


def instances_of(themes: Iterable[Theme]) -> dict[int, list[Instance]]:
    """List each theme's instances: by theme id, oldest first, in one query."""
    shown = {theme.id: theme.mentions[:MAX_PASSAGES] for theme in themes}
    places = best_places([mention.passage_id for mentions in shown.values() for mention in mentions])
    return {
        pk: sorted(
            (Instance(each.text, places[each.passage_id]) for each in mentions if each.passage_id in places),
            key=lambda instance: (instance.place.session and instance.place.session.date) or date.min,
        )
        for pk, mentions in shown.items()
    }


def _themed(projects: Sequence[Project]) -> QuerySet[Mention]:
    return Mention.objects.filter(theme__isnull=False, project__in=projects)


def _retells(theme: Theme, other: Theme) -> bool:
    """The same sessions on the same subject: once in their own files, say, and once in their history."""
    return (
        "" not in theme.occasions
        and theme.occasions <= other.occasions
        and len(theme.shared_terms & other.shared_terms) >= CORE_TERMS
    )


def _is_covered(shared: frozenset[str], said: Iterable[frozenset[str]]) -> bool:
    return any(len(shared & terms) >= max(MIN_TERMS, _COVERED_SHARE * len(shared)) for terms in said)
