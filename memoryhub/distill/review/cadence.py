"""When a project's next review is due."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest, TruncDate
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

    The first review is due one period after the project was added. Shared conversations count, and those of
    this person, but only from one period after their import, and only for what was said since that.
    """
    readable = Project.objects.filter(Q(person=None) | Q(person=person_id), parent=OuterRef("pk"))
    own_latest = Review.objects.filter(project=OuterRef("pk")).order_by("-at").values("at")[:1]
    spoken_latest = readable.annotate(last=Subquery(own_latest)).filter(last__isnull=False).order_by("-last")
    said = Candidate.objects.filter(
        project=OuterRef("pk"), is_open=True, said_by=None, score__gt=0, date__gt=OuterRef("quiet_until")
    )
    speaking = (
        readable.annotate(quiet_until=TruncDate(Greatest("created_at", OuterRef("since"))))
        .filter(Exists(said))
        .order_by("created_at")
    )
    written = Document.objects.filter(project=OuterRef("pk"), changed_at__gte=OuterRef("since"))
    rows = (
        Project.objects.filter(
            pk__in=projects if isinstance(projects, QuerySet) else [project.pk for project in projects]
        )
        .annotate(last=Subquery(own_latest), last_spoken=Subquery(spoken_latest.values("last")[:1]))
        .annotate(
            since=Greatest(Coalesce("last", "created_at"), Coalesce("last_spoken", "last", "created_at"))
        )
        .annotate(imported_at=Subquery(speaking.values("created_at")[:1]))
        .annotate(has_news=Exists(written.exclude(kind__in=UNREVIEWED_KINDS)))
    )
    cadences = {}
    for project in rows:
        now = project.now()
        last = max(filter(None, (project.last, project.last_spoken)), default=None)
        since = last or project.created_at
        if project.imported_at and not project.has_news:
            since = max(since, project.imported_at)
        due_on = timezone.localdate(since, now.tzinfo) + timedelta(days=project.review_every_days)
        has_news = bool(project.has_news or project.imported_at)
        cadences[project.pk] = ReviewCadence(last, due_on, has_news and due_on <= now.date())
    return cadences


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
