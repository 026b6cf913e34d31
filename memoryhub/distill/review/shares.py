"""Sums up each project's part in a theme, and notes where a stored sum no longer holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import fsum
from typing import Any

from django.db.models import QuerySet

from memoryhub.archive.reading import batches
from memoryhub.distill.models import Mention, Review, StaleTheme, ThemeShare


def note_changed_cards(card_ids: Iterable[int]) -> None:
    """Mark the themes of these cards as stale, after a verdict or when agents come to know them."""
    for batch in batches(card_ids):
        themed = Mention.objects.filter(pk__in=batch, theme__isnull=False).values_list("project", "theme")
        StaleTheme.objects.bulk_create(
            StaleTheme(state_id=pk, theme=theme) for pk, theme in set(themed) if theme
        )


def count_shares(mentions: QuerySet[Mention]) -> Iterator[ThemeShare]:
    """Sum up these mentions by theme and project. Nothing is stored."""
    rows = mentions.values_list(
        *("pk", "theme", "project", "occasion", "terms", "weight", "closeness"),
        *("candidate__is_open", "candidate__said_by"),
        named=True,
    )
    groups: dict[tuple[int, int], list[Any]] = defaultdict(list)
    for row in rows:
        groups[row.theme or 0, row.project].append(row)
    distilled = _distilled(row.pk for row in rows if not row.candidate__is_open)
    for (theme, project_id), own in groups.items():
        yield ThemeShare(
            state_id=project_id,
            theme=theme,
            told=len(own),
            waiting=sum(row.candidate__is_open and row.candidate__said_by is None for row in own),
            known=sum(row.candidate__said_by is not None or row.pk in distilled for row in own),
            weight=fsum(row.weight for row in own),
            closeness=fsum(row.closeness for row in own),
            occasions=sorted({row.occasion for row in own}),
            terms=Counter(" ".join(row.terms for row in own).split()),
        )


def _distilled(mention_ids: Iterable[int]) -> set[int]:
    """Keep the mentions whose statement, or whole passage, was made into an entry."""
    found: set[int] = set()
    for batch in batches(mention_ids):
        mentions = Mention.objects.filter(pk__in=batch)
        rows = list(mentions.values_list("pk", "project", "candidate__text_hash", "passage__text_hash"))
        reviews = Review.objects.filter(
            project__in={row[1] for row in rows},
            text_hash__in={text_hash for row in rows for text_hash in row[2:]},
            entry__isnull=False,
        )
        kept = set(reviews.values_list("project", "text_hash"))
        found.update(pk for pk, project, own, whole in rows if {(project, own), (project, whole)} & kept)
    return found
