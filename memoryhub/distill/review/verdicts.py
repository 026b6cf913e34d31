"""Keep, merge, skip and later, from the inbox or from any page, and the undoing of each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import reduce
from operator import or_

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.archive.reading import batches
from memoryhub.core.errors import ConflictError, ForbiddenError, NotFoundError
from memoryhub.core.memory_items import one_line
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import cite, create_entry, remove_citations, withdraw_entry
from memoryhub.distill.models import Candidate, MemoryEntry, Review, Status, Step, Verdict
from memoryhub.distill.review.inbox import hold
from memoryhub.distill.review.signals import offered_statements
from memoryhub.distill.review.standing import apply_verdicts, cards_under, standing_reviews
from memoryhub.distill.review.statements import cut_statements
from memoryhub.distill.review.themes import Theme
from memoryhub.search.models import Occurrence, Passage

# A project's id, and the hash of a statement or a passage in it.
_Text = tuple[int, str]


@transaction.atomic
def keep(
    actor: Actor,
    draft: Draft,
    supersedes: MemoryEntry | None = None,
    *,
    in_batch: bool = False,
    card: str = "",
    along: Sequence[int] = (),
) -> Step:
    """Make an entry, and settle the statements that it cites. If an entry says this already, merge into it.

    `card` is the hash of the card that was on screen. That alone is then settled, and only if it still waits.
    `along` are the ids of cards that were offered as one with it.
    """
    texts = _texts_cited(draft.sources, card) + _texts_along(along)
    entry, is_new = create_entry(actor, draft, supersedes=supersedes)
    if not is_new:
        if entry.status not in (Status.ACTIVE, Status.PROPOSED):
            raise ConflictError(
                f"Entry #{entry.pk} says that, and was {entry.status}. A curator can restore it."
            )
        return merge(actor, entry, draft.sources, in_batch=in_batch, card=card, along=along)
    step = Step.objects.create(user=actor.user, verdict=Verdict.KEEP, entry=entry, in_batch=in_batch)
    _settle(actor, step, texts)
    return step


@transaction.atomic
def merge(
    actor: Actor,
    entry: MemoryEntry,
    sources: Sequence[Lines],
    *,
    in_batch: bool = False,
    card: str = "",
    along: Sequence[int] = (),
) -> Step:
    texts = _texts_cited(sources, card) + _texts_along(along)
    step = Step.objects.create(user=actor.user, verdict=Verdict.MERGE, entry=entry, in_batch=in_batch)
    step.citations.set(cite(actor, entry, sources))
    _settle(actor, step, texts)
    return step


@transaction.atomic
def pass_over(actor: Actor, project: Project, card: str, verdict: Verdict, along: Sequence[int] = ()) -> Step:
    """Skip the card with that hash, or put it off until its project's next review."""
    actor.require(Role.CURATOR, project)
    text = _claim(project, card)
    step = Step.objects.create(user=actor.user, verdict=verdict, in_batch=True)
    _settle(actor, step, [text, *_texts_along(along)])
    return step


@transaction.atomic
def skip_all(actor: Actor, candidates: QuerySet[Candidate]) -> Step:
    """Skip these cards in one step. Nothing is deleted: they stay in the archive and in search."""
    waiting = candidates.filter(is_open=True).select_for_update().order_by("pk")
    if not (texts := list(waiting.values_list("project", "text_hash"))):
        raise ConflictError("All of that has been reviewed already, so nothing changed.")
    step = Step.objects.create(user=actor.user, verdict=Verdict.SKIP)
    _settle(actor, step, texts)
    return step


def dismiss_theme(actor: Actor, theme: Theme, stamp: str) -> Step:
    """Skip its statements, if `stamp` is still that of the theme. It returns if it comes up again."""
    curated = {project.pk for project in actor.sources(Role.CURATOR)}
    if not (ids := [mention.pk for mention in theme.mentions if mention.project_id in curated]):
        raise ForbiddenError("That needs the curator role in a project of the theme.")
    if stamp != theme.stamp:
        raise ConflictError("That theme has changed since it was shown, so it was not dismissed.")
    return skip_all(actor, Candidate.objects.filter(pk__in=ids))


@transaction.atomic
def undo(actor: Actor, step_id: int) -> str:
    """Undo a review step, and say what it was.

    Only the person who took a step can take it back. Its cards return to the inbox.
    """
    if not (step := Step.objects.select_for_update().filter(pk=step_id, user=actor.user).first()):
        raise NotFoundError("There is nothing to undo: that step has been taken back already.")
    hashes = _by_project(step.reviews.values_list("project", "text_hash"))
    if not (hashes or step.entry):
        raise ConflictError("A later verdict has taken that one's place, so nothing was undone.")
    projects = list(Project.objects.filter(pk__in=hashes).select_related("parent"))
    for project in projects:
        # The verdict may have followed a teammate's conversation that is private again.
        actor.require(Role.CURATOR, project.home)
    description = describe_step(actor, step)
    if step.entry and step.verdict == Verdict.KEEP:
        withdraw_entry(actor, step.entry)
    elif step.entry:
        remove_citations(actor, step.entry, step.citations.all())
    Step.objects.filter(pk=step_id).delete()
    for project in projects:
        apply_verdicts(project, hashes[project.pk])
    if step.in_batch and actor.user:
        own = (each for each in projects if actor.may(Role.CURATOR, each))
        reopened = (Q(pk__in=cards_under(each, hashes[each.pk]).values("pk")) for each in own)
        hold(actor.user, Candidate.objects.filter(reduce(or_, reopened, Q(pk__in=[]))))
    return description


def describe_step(actor: Actor, step: Step) -> str:
    """Say what a step did, and to which statement: `Skipped “Tests need Docker”`."""
    reviews = step.reviews.filter(project__in=actor.sources())
    verb = step.get_verdict_display().capitalize()
    if not step.in_batch:
        count = reviews.values("text_hash").distinct().count()
        return f"{verb} {count:,} {'card' if count == 1 else 'cards'}" if count else verb
    cards = Candidate.objects.filter(
        project__in=reviews.values("project"), text_hash__in=reviews.values("text_hash")
    )
    card = cards.select_related("passage").order_by("-score", "pk").first()
    return f"{verb} “{Truncator(one_line(card.text or card.passage.text)).chars(60)}”" if card else verb


def _claim(project: Project, card: str) -> _Text:
    """Lock a card for a verdict, or say why it takes none."""
    copies = project.candidates.filter(text_hash=card if card.isalnum() else "", is_memory=False)
    passages = list(copies.select_for_update().order_by("pk").values_list("passage", flat=True))
    hashes = project.passages.filter(pk__in=copies.values("passage")).values_list("text_hash", flat=True)
    if not (passages and (reviews := standing_reviews(project, [(card, whole) for whole in hashes]))):
        raise ConflictError("That statement has changed since it was shown, and will come up as it is now.")
    standing = [each for each in reviews if each and not (each.until and each.until <= timezone.now())]
    if len(standing) == len(reviews):
        who, verdict = standing[0].who, standing[0].get_verdict_display()
        raise ConflictError(f"{who} has already {verdict} that statement, so nothing changed.")
    return project.pk, card


def _texts_cited(sources: Sequence[Lines], card: str) -> list[_Text]:
    """List the cards that these lines touch, ranked yet or not, or else only the one that is named."""
    if card and sources:
        return [_claim(sources[0].project, card)]
    texts: list[_Text] = []
    for at in sources:
        places = Occurrence.objects.filter(
            source__project=at.project,
            source__blob=at.blob_id,
            start_line__lte=at.end,
            end_line__gte=at.start,
        )
        for place in places.exclude(passage__candidates__is_memory=True).select_related("passage"):
            first, last = at.start - place.start_line, at.end - place.start_line
            if at.is_conversation:
                texts += ((at.project.pk, each) for each in _spoken_at(place.passage, first, last))
                continue
            statements = offered_statements(place.passage.text, place.passage.context)
            touched = [each.text_hash for each in statements if each.start <= last and each.end >= first]
            texts += (
                (at.project.pk, each) for each in (touched if statements else [place.passage.text_hash])
            )
    return texts


def _spoken_at(passage: Passage, first: int, last: int) -> set[str]:
    """Give the hashes of what some lines of a transcript's passage say, however short that is."""
    ranked = passage.candidates.filter(start__lte=last, end__gte=first).values_list("text_hash", flat=True)
    said = (each for each in cut_statements(passage.text) if each.start <= last and each.end >= first)
    return {*ranked, *(each.text_hash for each in said)}


def _texts_along(ids: Sequence[int]) -> list[_Text]:
    return list(Candidate.objects.filter(pk__in=ids, is_open=True).values_list("project", "text_hash"))


def _settle(actor: Actor, step: Step, texts: Iterable[_Text]) -> None:
    """Record a step's verdict on these texts.

    The verdict goes to the same text in every project that the actor curates: nobody reads it twice. But
    one on a private text goes only to other private ones, or a teammate would learn what that says.
    """
    projects = {project.pk: project for project in actor.sources(Role.CURATOR).select_related("parent")}
    judged = {text for text in texts if text[0] in projects}
    in_the_open = {text_hash for pk, text_hash in judged if not projects[pk].is_private}
    # A statement keeps its first entry. A skip gives way only to an entry.
    stands = Q(entry__isnull=False) if step.entry else Q(until=None)
    for hashes in batches({text_hash for _, text_hash in judged}):
        same = Q(project__in=projects, text_hash__in=hashes)
        copies = Candidate.objects.filter(same, is_memory=False).values_list("project", "text_hash")
        judged.update((pk, own) for pk, own in copies if own in in_the_open or projects[pk].is_private)
        judged.difference_update(Review.objects.filter(same, stands).values_list("project", "text_hash"))
    for project_id, own in _by_project(judged).items():
        _write_reviews(actor, step, projects[project_id], own)


def _write_reviews(actor: Actor, step: Step, project: Project, hashes: Sequence[str]) -> None:
    until = _next_review(project.home) if step.verdict == Verdict.LATER else None
    verdict = {"verdict": step.verdict, "step": step, "entry": step.entry, "until": until, "who": actor.name}
    Review.objects.bulk_create(
        (Review(project=project, text_hash=text_hash, **verdict) for text_hash in hashes),
        batch_size=500,
        update_conflicts=True,
        unique_fields=["project", "text_hash"],
        update_fields=[*verdict, "at"],
    )
    apply_verdicts(project, hashes)


def _by_project(texts: Iterable[_Text]) -> dict[int, list[str]]:
    hashes = defaultdict(list)
    for project_id, text_hash in sorted(texts):
        hashes[project_id].append(text_hash)
    return hashes


def _next_review(project: Project) -> datetime:
    """The start of the day on which it is due."""
    day_start = project.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return day_start + timedelta(days=project.review_every_days)
