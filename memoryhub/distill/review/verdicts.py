"""Keep, merge, skip and later, from the inbox or from any page, and the undoing of each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import reduce
from operator import or_

from django.db import transaction
from django.db.models import Q, QuerySet

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.archive.reading import batches
from memoryhub.core.errors import ForbiddenError, NotFoundError
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import (
    ConflictError,
    cite,
    create_entry,
    remove_citations,
    withdraw_entry,
)
from memoryhub.distill.models import Candidate, MemoryEntry, Review, Status, Step, Verdict
from memoryhub.distill.review.inbox import hold
from memoryhub.distill.review.themes import Theme
from memoryhub.search.models import Occurrence, Passage


@transaction.atomic
def keep(
    actor: Actor, draft: Draft, supersedes: MemoryEntry | None = None, *, in_batch: bool = False
) -> Step:
    """Make an entry, and settle the passages that it cites. If an entry says this already, merge into it."""
    entry, is_new = create_entry(actor, draft, supersedes=supersedes)
    if not is_new:
        if entry.status not in (Status.ACTIVE, Status.PROPOSED):
            raise ConflictError(
                f"Entry #{entry.pk} says that, and was {entry.status}. A curator can restore it."
            )
        return merge(actor, entry, draft.sources, in_batch=in_batch)
    step = Step.objects.create(user=actor.user, verdict=Verdict.KEEP, entry=entry, in_batch=in_batch)
    _settle(actor, step, _passages_at(draft.sources))
    return step


@transaction.atomic
def merge(actor: Actor, entry: MemoryEntry, sources: Sequence[Lines], *, in_batch: bool = False) -> Step:
    step = Step.objects.create(user=actor.user, verdict=Verdict.MERGE, entry=entry, in_batch=in_batch)
    step.citations.set(cite(actor, entry, sources))
    _settle(actor, step, _passages_at(sources))
    return step


@transaction.atomic
def pass_over(actor: Actor, passage: Passage, verdict: Verdict) -> Step:
    """Skip the passage on screen, or put it off until its project's next review."""
    actor.require(Role.CURATOR, passage.project)
    list(Candidate.objects.select_for_update().filter(passage=passage))
    earlier = passage.project.reviews.filter(text_hash=passage.text_hash, until=None).first()
    if earlier:
        raise ConflictError(f"{earlier.who} has already {earlier.get_verdict_display()} that passage.")
    step = Step.objects.create(user=actor.user, verdict=verdict, in_batch=True)
    _settle(actor, step, Passage.objects.filter(pk=passage.pk))
    return step


@transaction.atomic
def skip_all(actor: Actor, candidates: QuerySet[Candidate]) -> Step:
    """Skip these passages in one step. Nothing is deleted: they stay in the archive and in search."""
    step = Step.objects.create(user=actor.user, verdict=Verdict.SKIP)
    _settle(actor, step, Passage.objects.filter(pk__in=candidates.values("pk")))
    return step


def dismiss_theme(actor: Actor, theme: Theme) -> Step:
    """Skip its passages. It returns if the same thing comes up again."""
    if not any(actor.may(Role.CURATOR, Project(pk=mention.project_id)) for mention in theme.mentions):
        raise ForbiddenError("That needs the curator role in a project of the theme.")
    return skip_all(
        actor, Candidate.objects.filter(pk__in=[mention.passage_id for mention in theme.mentions])
    )


@transaction.atomic
def undo(actor: Actor, step_id: int) -> Step:
    """Undo a review step.

    Only the person who took a step can take it back. Its passages return to the inbox.
    """
    if not (step := Step.objects.select_for_update().filter(pk=step_id, user=actor.user).first()):
        raise NotFoundError("There is nothing to undo.")
    if step.entry and step.verdict == Verdict.KEEP:
        withdraw_entry(actor, step.entry)
    elif step.entry:
        remove_citations(actor, step.entry, step.citations.all())
    reopened = Q(pk__in=[])
    for project in Project.objects.filter(pk__in=step.reviews.values("project")):
        actor.require(Role.CURATOR, project)
        hashes = step.reviews.filter(project=project).values("text_hash")
        reopened |= Q(pk__in=project.passages.filter(text_hash__in=hashes).values("pk"))
    Candidate.objects.filter(reopened).update(is_open=True, held_by=None, held_until=None)
    if step.in_batch and actor.user:
        hold(actor.user, Candidate.objects.filter(reopened))
    Step.objects.filter(pk=step.pk).delete()
    return step


def _passages_at(sources: Iterable[Lines]) -> QuerySet[Passage]:
    overlaps = [
        Q(source__project=at.project, source__blob=at.blob_id, start_line__lte=at.end, end_line__gte=at.start)
        for at in sources
    ]
    places = Occurrence.objects.filter(reduce(or_, overlaps, Q(pk__in=[])))
    return Passage.objects.filter(pk__in=places.values("passage"))


def _settle(actor: Actor, step: Step, passages: QuerySet[Passage]) -> None:
    """Record a step's verdict on these passages.

    The verdict goes to the same text in every project that the actor curates: nobody reads it twice.
    """
    projects = {project.pk: project for project in actor.projects(Role.CURATOR)}
    # A passage keeps its first entry. A skip gives way only to an entry.
    stands = Q(entry__isnull=False) if step.entry else Q(until=None)
    for hashes in batches(set(passages.filter(project__in=projects).values_list("text_hash", flat=True))):
        earlier = Review.objects.filter(project__in=projects, text_hash__in=hashes)
        settled = set(earlier.filter(stands).values_list("project", "text_hash"))
        copies = Passage.objects.filter(project__in=projects, text_hash__in=hashes).exclude(
            candidate__is_memory=True
        )
        by_project: dict[int, dict[int, str]] = defaultdict(dict)
        for pk, project_id, text_hash in copies.values_list("pk", "project", "text_hash"):
            if (project_id, text_hash) not in settled:
                by_project[project_id][pk] = text_hash
        for project_id, found in by_project.items():
            _write_reviews(actor, step, projects[project_id], found)


def _write_reviews(actor: Actor, step: Step, project: Project, hashes_by_passage: dict[int, str]) -> None:
    until = _next_review(project) if step.verdict == Verdict.LATER else None
    verdict = {"verdict": step.verdict, "step": step, "entry": step.entry, "until": until, "who": actor.name}
    Review.objects.bulk_create(
        (Review(project=project, text_hash=text_hash, **verdict) for text_hash in hashes_by_passage.values()),
        update_conflicts=True,
        unique_fields=["project", "text_hash"],
        update_fields=[*verdict, "at"],
    )
    Candidate.objects.filter(pk__in=hashes_by_passage).update(
        is_open=bool(until), held_until=until, held_by=None
    )


def _next_review(project: Project) -> datetime:
    """The start of the day on which it is due."""
    day_start = project.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return day_start + timedelta(days=project.review_every_days)
