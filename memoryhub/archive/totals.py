"""A project's sums: stored by the background work, and counted on the spot while that is behind."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Case, Count, F, OuterRef, Q, QuerySet, Subquery, Sum, When

from memoryhub.archive.changes import Scope, changed_between
from memoryhub.archive.models import Document, Project, Session, SessionPart, StoredTotals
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
    stored = {row.pk: Totals(**row.figures) for row in rows if row.stored_basis == str(row.generation)}
    return stored | _count([row.pk for row in rows if row.pk not in stored])


def with_totals_basis(projects: QuerySet[Project]) -> QuerySet[Any]:
    """Annotate the generation that the totals were counted from."""
    return projects.annotate(stored_basis=F("stored_totals__basis"))


def store_totals(projects: Iterable[Any]) -> None:
    """Count again those of `with_totals_basis` that have changed, but for any that another process has."""
    for project in projects:
        if project.stored_basis != str(project.generation):
            _store(project.pk, project.generation, is_first=project.stored_basis is None)


@transaction.atomic
def _store(project_id: int, generation: int, is_first: bool) -> None:
    if is_first and Project.objects.select_for_update(skip_locked=True).filter(pk=project_id):
        StoredTotals.objects.get_or_create(project_id=project_id)
    row = StoredTotals.objects.select_for_update(skip_locked=True).filter(pk=project_id).first()
    if row and row.basis != str(generation):
        changed = changed_between(project_id, int(row.basis) if row.basis.isdigit() else None, generation)
        totals = changed.contents is not None and _count_again(Totals(**row.figures), changed)
        row.basis, row.figures = str(generation), vars(totals or _count([project_id])[project_id])
        row.save()


def _count(ids: list[int]) -> dict[int, Totals]:
    totals = {pk: Totals() for pk in ids}
    if ids:
        _add_up(totals, Q(), Q())
    return totals


def _count_again(former: Totals, changed: Scope) -> Totals | None:
    """Count only the days that these contents are of. None if another day has lost a session."""
    logs = changed.select(Document.objects.all()).values_list("day", flat=True)
    parts = changed.select(SessionPart.objects.all(), "session__project")
    days = {str(day) for day in logs.union(parts.values_list("session__date", flat=True)) if day}
    totals = Totals(
        sessions_by_day={day: count for day, count in former.sessions_by_day.items() if day not in days},
        lines_by_day={day: count for day, count in former.lines_by_day.items() if day not in days},
    )
    _add_up({changed.project: totals}, Q(day__in=days), Q(date__in=days))
    dated = Session.objects.filter(project=changed.project, date__isnull=False)
    return totals if sum(totals.sessions_by_day.values()) == dated.count() else None


def _add_up(totals: dict[int, Totals], logs: Q, sessions: Q) -> None:
    """Fill in these projects' totals. Only those logs and sessions are counted day by day."""
    ids = list(totals)
    present = Document.objects.present().filter(project__in=ids, checkout__is_leading=True)
    sums = Count("pk"), Sum("blob__size"), Sum("blob__line_count")
    for pk, tier, day, files, size, lines in present.values_list(
        "project", "tier", _if(logs, "day")
    ).annotate(*sums):
        own = totals[pk]
        own.bytes_by_tier[tier] += int(size)
        own.documents += files
        if day:
            own.lines_by_day[str(day)] = own.lines_by_day.get(str(day), 0) + lines
    held = Session.objects.filter(project__in=ids).order_by()
    for pk, day, count in held.values_list("project", _if(sessions, "date")).annotate(Count("pk")):
        totals[pk].sessions += count
        if day:
            totals[pk].sessions_by_day[str(day)] = count
    for pk, session in _latest_sessions(ids).items():
        totals[pk].latest_session_id = session.pk


def _if(condition: Q, name: str) -> F | Case:
    return Case(When(condition, then=name)) if condition else F(name)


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
