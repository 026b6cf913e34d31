"""Stores the themes that new mentions join, their shares, and the scores that follow from them."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Case, F, OuterRef, Subquery, When

from memoryhub.archive.claims import claim
from memoryhub.archive.reading import batches
from memoryhub.distill.models import Candidate, CountedMention, Mention, StaleTheme, ThemeShare
from memoryhub.distill.review.recurrence import MIN_OCCASIONS, Neighbourhood, merit
from memoryhub.distill.review.shares import count_shares
from memoryhub.search.models import IndexState

# The best telling of a theme rises in the inbox, and the others sink, so that a batch has it once.
BEST_TELLING_WEIGHT, OTHER_TELLING_WEIGHT = 1.3, 0.7
RETOLD_WEIGHT = 0.4

_MENTIONS_A_ROUND = 5_000
_THEMES_A_COMMIT = 200


def gather_some() -> bool:
    """Do one batch of the work on themes. False if there was none, or if another process is at it."""
    with claim("themes") as is_ours:
        return is_ours and (_settle_stale_themes() or _compare_new_mentions())


def _compare_new_mentions() -> bool:
    waiting = Mention.objects.filter(is_compared=False).order_by("pk")
    if not (new := list(waiting.values_list("pk", flat=True)[:_MENTIONS_A_ROUND])):
        return False
    around = Neighbourhood(new)
    joined, retold = around.gather(), around.retold()
    with transaction.atomic():
        _lock_indexes()
        for batch in batches(new):
            Mention.objects.filter(pk__in=batch).update(is_compared=True)
        for some in batches(joined, 200):
            rows = [Mention(pk=each.pk, theme=each.theme, closeness=each.closeness) for each in some]
            Mention.objects.bulk_update(rows, ["theme", "closeness"])
            theme = Subquery(Mention.objects.filter(pk=OuterRef("pk")).values("theme"))
            CountedMention.objects.filter(pk__in=[row.pk for row in rows]).update(theme=theme)
        themes = {(each.project, each.theme) for each in joined}
        for batch in batches(retold):
            sunk = Mention.objects.filter(pk__in=batch, is_retold=False)
            found = list(sunk.values_list("pk", "project", "theme"))
            sunk.update(is_retold=True)
            _weigh_cards([pk for pk, _, theme_id in found if not theme_id], 1)
            themes.update((project, theme_id) for _, project, theme_id in found)
        StaleTheme.objects.bulk_create(StaleTheme(state_id=pk, theme=theme) for pk, theme in themes if theme)
    return True


def _settle_stale_themes() -> bool:
    """Count some stale themes again, weigh their cards, and break up those that have too few left."""
    stale = StaleTheme.objects.values_list("theme", flat=True)
    if not (themes := list(stale.distinct()[:_THEMES_A_COMMIT])):
        return False
    with transaction.atomic():
        _lock_indexes()
        # First, so that the note of a verdict that lands meanwhile stays.
        StaleTheme.objects.filter(theme__in=themes).delete()
        mentions = Mention.objects.filter(theme__in=themes)
        members: dict[int | None, list[Any]] = defaultdict(list)
        fields = ("pk", "theme", "weight", "terms", "own_score", "is_retold", "candidate__score")
        for row in mentions.values_list(*fields, named=True):
            members[row.theme].append(row)
        moved = defaultdict(list)
        for own in members.values():
            if len(own) < MIN_OCCASIONS:
                _set_free([row.pk for row in own])
                continue
            best = max(own, key=lambda row: merit(row.weight, len(row.terms.split()), row.pk))
            for row in own:
                weight = BEST_TELLING_WEIGHT if row is best else OTHER_TELLING_WEIGHT
                if row.candidate__score != row.own_score * (RETOLD_WEIGHT if row.is_retold else 1) * weight:
                    moved[weight].append(row.pk)
        for weight, ids in moved.items():
            _weigh_cards(ids, weight)
        ThemeShare.objects.filter(theme__in=themes).delete()
        ThemeShare.objects.bulk_create(count_shares(mentions), batch_size=500)
    return True


def _lock_indexes() -> None:
    """Take turns with indexing and ranking, which delete and write these rows in another order."""
    list(IndexState.objects.select_for_update().order_by("pk").values_list("pk"))


def _set_free(ids: Collection[int]) -> None:
    Mention.objects.filter(pk__in=ids).update(theme=None, closeness=0, is_compared=False)
    CountedMention.objects.filter(pk__in=ids).update(theme=None)
    _weigh_cards(ids, 1)


def _weigh_cards(ids: Collection[int], weight: float) -> None:
    """Work out these mentions' scores in the inbox afresh, so that no weight is applied twice."""
    score = F("own_score") * Case(When(is_retold=True, then=RETOLD_WEIGHT), default=1.0) * weight
    own = Mention.objects.filter(pk=OuterRef("pk")).values(weighed=score)
    for batch in batches(ids):
        Candidate.objects.filter(pk__in=batch).update(score=Subquery(own))
