"""When a project's next review is due."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When
from django.utils import timezone

from memoryhub.archive.models import Document, Project
from memoryhub.distill.models import Candidate, Review, ReviewReminder
from memoryhub.formats.registry import kinds_that

# Agents load these at every start, and exported memory is written into them: they are not raw material.
UNREVIEWED_KINDS = kinds_that(lambda kind: kind.is_curated or not kind.is_text)


class ReviewCadence(NamedTuple):
    last_reviewed_at: datetime | None
    due_on: date
    # The day has come, and something was written since the last review. An old backlog is no debt.
    is_due: bool


def review_cadences(projects: Iterable[Project], person_id: int | None = None) -> dict[int, ReviewCadence]:
    """Work out when each project's review is due, by project id, in one query.

    Shared conversations count, and this person's own.
    """
    ids = projects if isinstance(projects, QuerySet) else [project.pk for project in projects]
    readable = Q(person=None) | Q(person=person_id)
    reviews = Review.objects.filter(project=OuterRef("pk"))
    written = Document.objects.filter(project=OuterRef("pk")).exclude(kind__in=UNREVIEWED_KINDS)
    said = Candidate.objects.filter(
        project=OuterRef("pk"), is_open=True, said_by=None, score__gt=0, date__isnull=False
    )
    rows = Project.objects.filter(Q(pk__in=ids) | Q(parent__in=ids) & readable).annotate(
        last=_latest(reviews, "at"),
        written_at=Case(When(parent=None, then=_latest(written, "changed_at"))),
        said_on=Case(When(parent__isnull=False, then=_latest(said, "date"))),
    )
    companions = defaultdict(list)
    for row in rows:
        companions[row.parent_id].append(row)
    return {home.pk: _cadence(home, companions.get(home.pk, [])) for home in companions[None]}


def _latest(rows: QuerySet[Any], field: str) -> Subquery:
    return Subquery(rows.order_by(f"-{field}").values(field)[:1])


def _cadence(home: Any, companions: Sequence[Any]) -> ReviewCadence:
    """The first review is due one period after the project was added, or its conversations imported.

    What was said before that import never makes one due.
    """
    now = home.now()
    last = max(filter(None, (each.last for each in (home, *companions))), default=None)
    since = last or home.created_at
    starts = [since] if home.written_at and home.written_at >= since else []
    for each in companions:
        start = max(since, each.created_at)
        if each.said_on and each.said_on > timezone.localdate(start, now.tzinfo):
            starts.append(start)
    due_on = timezone.localdate(min(starts, default=since), now.tzinfo) + timedelta(home.review_every_days)
    return ReviewCadence(last, due_on, bool(starts) and due_on <= now.date())


def due_reviews(projects: Iterable[Project]) -> dict[int, date]:
    """Give the day since which a review is due, by project id, for the projects where one is."""
    # Cron asks at every run, and none is due within a project's first period.
    old_enough = [
        each for each in projects if (timezone.now() - each.created_at).days + 1 >= each.review_every_days
    ]
    return {pk: cadence.due_on for pk, cadence in review_cadences(old_enough).items() if cadence.is_due}


def claim_reminders(due: Mapping[int, date]) -> set[int]:
    """Return the projects whose due review cron has not mentioned yet, and note that now it has."""
    told = set(ReviewReminder.objects.filter(project__in=list(due)).values_list("project", "due_on"))
    return {
        pk
        for pk, day in due.items()
        if (pk, day) not in told and ReviewReminder.objects.get_or_create(project_id=pk, due_on=day)[1]
    }
