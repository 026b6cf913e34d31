"""The passages that wait for a verdict. One queue is shared by all who curate a project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from memoryhub.accounts.models import User
from memoryhub.archive.models import Project
from memoryhub.distill.models import Candidate, Review
from memoryhub.distill.review.signals import LIKELY_SCORE
from memoryhub.search.models import Occurrence

BATCH_SIZE = 10
# How long a passage stays with the person who has it on screen.
HOLD = timedelta(minutes=15)
# Each of a person's last verdicts in a project weighs this much against its next passage.
_TURN_TAKING = 0.15
_ATTEMPTS = 5
_BEST_FIRST = ("-score", "-passage_id")


class Waiting(NamedTuple):
    likely: int
    ordinary: int
    noise: int

    @property
    def total(self) -> int:
        return sum(self)


@dataclass(frozen=True)
class Inbox:
    """The passages that wait for a user's review. `projects` are some of those that `user` curates."""

    user: User
    projects: Sequence[Project]
    since: date | None = None
    wave: str = ""

    def candidates(self) -> QuerySet[Candidate]:
        found = Candidate.objects.filter(self._is_free(), is_open=True, project__in=self.projects)
        if self.since:
            found = found.filter(date__gte=self.since)
        if self.wave:
            in_wave = Occurrence.objects.filter(source__project__in=self.projects, source__wave=self.wave)
            found = found.filter(pk__in=in_wave.values("passage"))
        return found

    def noise(self) -> QuerySet[Candidate]:
        return self.candidates().filter(score=0)

    def count(self) -> Waiting:
        counts = self.candidates().aggregate(
            likely=Count("pk", filter=Q(score__gte=LIKELY_SCORE)),
            noise=Count("pk", filter=Q(score=0)),
            total=Count("pk"),
        )
        return Waiting(
            counts["likely"], counts["total"] - counts["likely"] - counts["noise"], counts["noise"]
        )

    def has_likely(self) -> bool:
        return self.candidates().filter(score__gte=LIKELY_SCORE).exists()

    def take_next(self) -> Candidate | None:
        """The passage that the user already has on screen or else the best, which is then held for them."""
        for _ in range(_ATTEMPTS):
            candidate = self._held() or self._best()
            if candidate is None or hold(
                self.user, Candidate.objects.filter(self._is_free(), pk=candidate.pk)
            ):
                return candidate
        return None

    def _is_free(self) -> Q:
        return Q(held_until=None) | Q(held_until__lte=timezone.now()) | Q(held_by=self.user)

    def _held(self) -> Candidate | None:
        held = list(
            self.user.held_candidates.filter(held_until__gt=timezone.now()).values_list("pk", flat=True)
        )
        return self.candidates().filter(pk__in=held).select_related("passage", "project").first()

    def _best(self) -> Candidate | None:
        """Pick the passage to show next.

        Projects take turns, so that the wordiest does not fill every batch.
        """
        leaders = Candidate.objects.filter(pk__in=self._tops()).select_related("passage", "project")
        steps = self.user.steps.filter(in_batch=True).order_by("-pk").values("pk")[:BATCH_SIZE]
        turns = Counter(Review.objects.filter(step__in=steps).values_list("project", flat=True))
        return max(
            leaders.order_by("pk"),
            key=lambda top: (
                top.score >= LIKELY_SCORE,
                top.score / (1 + _TURN_TAKING * turns[top.project_id]),
            ),
            default=None,
        )

    def _tops(self) -> QuerySet[Any, Any]:
        """The id of each project's best."""
        if self.wave:  # its few passages are quicker to sort than to find in the index
            place = Window(RowNumber(), partition_by="project", order_by=_BEST_FIRST)
            return self.candidates().annotate(place=place).filter(place=1).values("pk")
        own = self.candidates().filter(project=OuterRef("pk")).order_by(*_BEST_FIRST)
        projects = Project.objects.filter(pk__in=[project.pk for project in self.projects])
        return projects.values(top=Subquery(own.values("pk")[:1]))


def hold(user: User, candidates: QuerySet[Candidate]) -> bool:
    """Keep these from everyone else for a while, and let go of the user's others."""
    user.held_candidates.exclude(pk__in=candidates.values("pk")).update(held_by=None, held_until=None)
    return bool(candidates.filter(is_open=True).update(held_by=user, held_until=timezone.now() + HOLD))
