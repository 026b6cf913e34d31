"""The cards that wait for a verdict. One queue is shared by all who curate a project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Max, OuterRef, Q, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from memoryhub.accounts.models import User
from memoryhub.archive.models import Project
from memoryhub.distill.models import Candidate, Review
from memoryhub.distill.review.repeats import Repeat, Telling, find_repeats, one_card_a_text
from memoryhub.distill.review.signals import LIKELY_SCORE
from memoryhub.search.models import Occurrence

BATCH_SIZE = 10
# A backlog is counted no further, so that it does not slow the page.
MOST_COUNTED = 1_000
# How long a card stays with the person who has it on screen.
HOLD = timedelta(minutes=15)
_STILL_HELD = HOLD - timedelta(minutes=1)
# Each of a person's last verdicts in a project weighs this much against its next card.
_TURN_TAKING = 0.08
_ATTEMPTS = 5
_SPARE_CARDS = 1_000
_BEST_FIRST = ("-score", "-passage_id", "pk")


class Waiting(NamedTuple):
    # Each of these two is one more than MOST_COUNTED if there are more than that.
    likely: int
    noise: int
    # How many cards the next batch can have.
    in_reach: int
    # Whether likely cards are left from a first import of conversations. Those are not counted.
    has_imported: bool = False


@dataclass(frozen=True)
class Inbox:
    """The cards that wait for a user's review. `projects` are some of the sources that `user` curates."""

    user: User
    projects: Sequence[Project]
    since: date | None = None
    wave: str = ""

    @cached_property
    def repeats(self) -> dict[int, Repeat]:
        """The repeated corrections that wait, of any period and the strongest first, by the card for each.

        That card is a shared one if any waits, since a verdict on a private one must not reach a teammate.
        """
        private = {project.pk for project in self.projects if project.is_private}
        found = {}
        for repeat in () if self.wave else find_repeats(self.projects):
            if repeat.is_open and (free := list(filter(self._may_take, repeat.tellings))):
                found[min(free, key=lambda each: each.project_id in private).pk] = repeat
        return found

    def along_with(self, card: Candidate) -> list[int]:
        """List the cards that are offered as one with this card, and that its verdict settles too."""
        repeat = self.repeats.get(card.pk)
        return one_card_a_text(filter(self._may_take, repeat.tellings)) if repeat else []

    def candidates(self) -> QuerySet[Candidate]:
        found = Candidate.objects.filter(
            self._is_free(), is_open=True, said_by=None, project__in=self.projects
        )
        if retold := [pk for lead, repeat in self.repeats.items() for pk in repeat.cards - {lead}]:
            found = found.exclude(pk__in=retold)
        if self.since:
            found = found.filter(Q(date__gte=self.since) | Q(was_put_off=True) | Q(pk__in=list(self.repeats)))
        if self.wave:
            in_wave = Occurrence.objects.filter(source__project__in=self.projects, source__wave=self.wave)
            found = found.filter(passage__in=in_wave.values("passage"))
        return found

    def noise(self) -> QuerySet[Candidate]:
        return self.candidates().filter(score=0)

    def count(self) -> Waiting:
        """Count what waits. Copies of a statement share a verdict, and count once."""
        cards = self.candidates()
        alone, imported = cards.filter(score__gte=LIKELY_SCORE).exclude(pk__in=list(self.repeats)), Q()
        for each in self.projects:
            if each.parent_id:
                imported |= Q(project=each) & (
                    Q(date=None) | Q(date__lte=timezone.localdate(each.created_at))
                )
        likely = _count_distinct(alone.exclude(imported), "shape", MOST_COUNTED + 1)
        likely = min(likely + len(self.repeats), MOST_COUNTED + 1)
        return Waiting(
            likely,
            self.noise().values("pk")[: MOST_COUNTED + 1].count(),
            BATCH_SIZE if likely >= BATCH_SIZE else _count_distinct(cards, "text_hash", BATCH_SIZE),
            bool(imported) and alone.filter(imported).exists(),
        )

    def has_likely(self) -> bool:
        likely = self.candidates().filter(score__gte=LIKELY_SCORE)
        return likely.exclude(pk__in=list(self.repeats)).exists() or self._put_off().exists()

    def take_next(self) -> Candidate | None:
        """Give the card that the user has on screen, a repeated correction, one back from Later, or the best.

        It is then held for them.
        """
        for _ in range(_ATTEMPTS):
            card = _first(self._held()) or self._most_repeated() or _first(self._put_off()) or self._best()
            if card is None:
                return None
            # Held a moment ago: to draw the page again need not write.
            if (
                card.held_by_id == self.user.pk
                and card.held_until
                and card.held_until > timezone.now() + _STILL_HELD
            ):
                return card
            copies = Candidate.objects.filter(project=card.project, text_hash=card.text_hash)
            if repeat := self.repeats.get(card.pk):
                copies = Candidate.objects.filter(pk__in=repeat.cards)
            if hold(self.user, copies.filter(self._is_free())):
                return card
        return None

    def _most_repeated(self) -> Candidate | None:
        return _first(self.candidates().filter(pk__in=list(self.repeats)[:1]))

    def _may_take(self, telling: Telling) -> bool:
        is_held = telling.held_until and telling.held_until > timezone.now()
        return telling.waits and (not is_held or telling.held_by == self.user.pk)

    def _is_free(self) -> Q:
        return Q(held_until=None) | Q(held_until__lte=timezone.now()) | Q(held_by=self.user)

    def _held(self) -> QuerySet[Candidate]:
        return self._among(self.user.held_candidates.filter(held_until__gt=timezone.now()))

    def _put_off(self) -> QuerySet[Candidate]:
        return self._among(Candidate.objects.filter(was_put_off=True, is_open=True))

    def _among(self, few: QuerySet[Candidate]) -> QuerySet[Candidate]:
        # Listed first, or the database would walk the whole inbox to find them.
        return self.candidates().filter(pk__in=list(few.values_list("pk", flat=True)))

    def _best(self) -> Candidate | None:
        """Pick the card to show next.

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


def days_since_review(projects: Sequence[Project]) -> int:
    """Count the days since any of these projects was last reviewed, before today. 0 if none ever was."""
    today = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    latest = Review.objects.filter(project=OuterRef("pk"), at__lt=today).order_by("-at").values("at")[:1]
    rows = Project.objects.filter(pk__in=[project.pk for project in projects])
    last = rows.aggregate(last=Max(Subquery(latest)))["last"]
    return (today.date() - timezone.localdate(last)).days if last else 0


def _count_distinct(cards: QuerySet[Candidate], field: str, most: int) -> int:
    """Count a field's values, up to `most`. PostgreSQL reads every row for a DISTINCT, whatever its limit."""
    values = cards.values_list(field, flat=True)
    sample = list(values[: most + _SPARE_CARDS])
    if len(set(sample)) < most and len(sample) == most + _SPARE_CARDS:
        return values.distinct()[:most].count()
    return min(len(set(sample)), most)


def _first(cards: QuerySet[Candidate]) -> Candidate | None:
    return min(cards.select_related("passage", "project"), key=_place_in_order, default=None)


def _place_in_order(card: Candidate) -> tuple[float, int, int]:
    return -card.score, -card.passage_id, card.pk


def hold(user: User, candidates: QuerySet[Candidate]) -> bool:
    """Keep these from everyone else for a while, and let go of the user's others."""
    user.held_candidates.exclude(pk__in=candidates.values("pk")).update(held_by=None, held_until=None)
    return bool(candidates.filter(is_open=True).update(held_by=user, held_until=timezone.now() + HOLD))
