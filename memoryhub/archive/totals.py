"""A project's sums: stored by the background work, and counted on the spot while that is behind."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum

from memoryhub.archive.models import Checkout, Document, Project, Session, StoredTotals
from memoryhub.core.layout import Tier
from memoryhub.formats.checklist import COMPACTION_TITLE


@dataclass
class Totals:
    bytes_by_tier: dict[str, int] = field(default_factory=lambda: {tier.value: 0 for tier in Tier})
    documents: int = 0
    sessions: int = 0
    latest_session_id: int | None = None
    # By ISO date: how many sessions it has, and how many lines its logs have.
    sessions_by_day: dict[str, int] = field(default_factory=dict)
    lines_by_day: dict[str, int] = field(default_factory=dict)


def totals_of(projects: Iterable[Project]) -> dict[int, Totals]:
    """Give each project's totals as they are now, by its id. If the stored ones hold, that is one query."""
    chosen = with_totals_basis(Project.objects.filter(pk__in=[project.pk for project in projects]))
    rows = list(chosen.only("generation").annotate(figures=F("stored_totals__figures")))
    stored = {row.pk: Totals(**row.figures) for row in rows if row.stored_basis == _basis(row)}
    return stored | _count([row.pk for row in rows if row.pk not in stored])


def with_totals_basis(projects: QuerySet[Project]) -> QuerySet[Any]:
    """Annotate what the totals were counted from, and what they would be now."""
    leader = Checkout.objects.filter(project=OuterRef("pk"), is_leading=True).order_by()
    return projects.annotate(
        stored_basis=F("stored_totals__basis"),
        leader=Subquery(leader.values("pk")[:1]),
        # Assessing marks the stray sessions, in no generation of its own.
        leader_assessed=Subquery(leader.values("assessed_from")[:1]),
    )


def store_totals(projects: Iterable[Any]) -> None:
    """Count again those of `with_totals_basis` that have changed, but for any that another process has."""
    for project in projects:
        if project.stored_basis != (basis := _basis(project)):
            _store(project.pk, basis, is_first=project.stored_basis is None)


@transaction.atomic
def _store(project_id: int, basis: str, is_first: bool) -> None:
    if is_first and Project.objects.select_for_update(skip_locked=True).filter(pk=project_id):
        StoredTotals.objects.get_or_create(project_id=project_id)
    row = StoredTotals.objects.select_for_update(skip_locked=True).filter(pk=project_id).first()
    if row and row.basis != basis:
        row.basis, row.figures = basis, asdict(_count([project_id])[project_id])
        row.save()


def _basis(project: Any) -> str:
    return f"{project.generation} {project.leader} {project.leader_assessed}"


def _count(ids: list[int]) -> dict[int, Totals]:
    totals = {pk: Totals() for pk in ids}
    if not ids:
        return totals
    present = Document.objects.present().filter(project__in=ids, checkout__is_leading=True)
    sums = Count("pk"), Sum("blob__size"), Sum("blob__line_count")
    for pk, tier, day, files, size, lines in present.values_list("project", "tier", "day").annotate(*sums):
        own = totals[pk]
        own.bytes_by_tier[tier] += int(size)
        own.documents += files
        if day:
            own.lines_by_day[str(day)] = own.lines_by_day.get(str(day), 0) + lines
    sessions = Session.objects.filter(project__in=ids).order_by()
    for pk, day, count in sessions.values_list("project", "date").annotate(Count("pk")):
        totals[pk].sessions += count
        if day:
            totals[pk].sessions_by_day[str(day)] = count
    for pk, session in _latest_sessions(ids).items():
        totals[pk].latest_session_id = session.pk
    return totals


def _latest_sessions(ids: list[int]) -> dict[int, Session]:
    """Find each project's latest session. It may keep several formats, each with a last one."""
    own = Session.objects.filter(project=OuterRef("pk"), is_stray=False)
    chosen = Project.objects.filter(pk__in=ids)
    last_ones = Q()
    for of_one_format in (Q(number__isnull=False), Q(day__isnull=False), ~Q(position="")):
        last_ones |= Q(pk__in=chosen.values(id_=Subquery(own.filter(of_one_format).values("pk")[:1])))
    latest: dict[int, Session] = {}
    for session in Session.objects.filter(last_ones).order_by(F("number").desc(nulls_last=True), "position"):
        rival = latest.get(session.project_id)
        if not rival or rival.title.endswith(COMPACTION_TITLE) or _follows(session, rival):
            latest[session.project_id] = session
    return latest


def _follows(session: Session, rival: Session) -> bool:
    if session.title.endswith(COMPACTION_TITLE):
        return False
    return bool(session.date and not (rival.date and rival.date >= session.date))
