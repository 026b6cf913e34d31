"""Keeps the inbox and the themes in step with the index, and tells pages when they are not."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from memoryhub.archive.models import Project
from memoryhub.archive.totals import store_totals, with_totals_basis
from memoryhub.distill.models import Mention, StaleTheme
from memoryhub.distill.recheck.reading import read_for_reversals, reading_mark
from memoryhub.distill.recheck.reversals import IS_READ
from memoryhub.distill.review.cards import RANK_VERSION, rank_some
from memoryhub.distill.review.dropped import list_wanted_drops, wanted_drops
from memoryhub.distill.review.gathering import gather_some
from memoryhub.distill.review.known import entries_mark, set_aside_known, with_entries_mark
from memoryhub.search.indexing import IS_INDEXED, refresh_index

_IS_RANKED = Q(
    index_state__rank_state__passages_stamp=F("index_state__passages_stamp"),
    index_state__rank_state__version=RANK_VERSION,
)
_IS_SIFTED = Q(index_state__rank_state__known_passages=F("index_state__passages_stamp"))


def refresh_desk() -> None:
    """Bring the index, the inbox, the themes, the entries' reversals and the projects' totals up to date.

    Each batch is claimed, and one that another process holds is left to it. With nothing to do, this adds
    one query to the index's own.
    """
    refresh_index()
    projects = list(_with_work(Project.objects.all()))
    store_totals(projects)
    _read_unread(projects)
    unranked = [project.pk for project in projects if not project.is_ranked]
    for project_id in unranked:
        _in_batches(partial(rank_some, project_id))
    is_sifted = not unranked and all(
        each.is_sifted and each.known_entries == entries_mark(each) for each in projects
    )
    if not is_sifted:
        set_aside_known()
    if not is_sifted or any(project.has_new_mentions or project.has_stale_themes for project in projects):
        _in_batches(gather_some)
    if any(project.wants_drops for project in projects):
        list_wanted_drops()


def _in_batches(do_some: Callable[[], bool]) -> None:
    """Repeat some work until none is left. That can take minutes, so new entries are read for meanwhile."""
    while do_some():
        _read_unread(_with_work(Project.objects.all()))


def _read_unread(projects: Iterable[Any]) -> None:
    if unread := [each for each in projects if not each.is_read or each.read_entries != reading_mark(each)]:
        read_for_reversals(unread)


def is_desk_behind(projects: Iterable[Project]) -> bool:
    """Tell whether these projects hold text that the inbox and the themes do not show yet."""
    chosen = Project.objects.filter(pk__in=[project.pk for project in projects])
    done = chosen.filter(IS_INDEXED, IS_READ, _IS_RANKED, _IS_SIFTED).values("pk")
    uncompared = Exists(Mention.objects.filter(is_compared=False, project=OuterRef("pk")))
    return chosen.filter(~Q(pk__in=done) | uncompared).exists()


def _with_work(projects: QuerySet[Project]) -> QuerySet[Any]:
    annotated: QuerySet[Any] = with_totals_basis(with_entries_mark(projects)).annotate(
        is_read=IS_READ,
        read_entries=F("index_state__later_reading__entries"),
        is_ranked=_IS_RANKED,
        is_sifted=_IS_SIFTED,
        known_entries=F("index_state__rank_state__known_entries"),
        has_new_mentions=Exists(Mention.objects.filter(is_compared=False)),
        has_stale_themes=Exists(StaleTheme.objects.all()),
        wants_drops=Exists(wanted_drops()),
    )
    return annotated
