"""Tells which checkouts are behind, and what they hold only for that reason.

A checkout is behind another that holds all of its sessions and waves, and more. That needs no git.
"""

from collections import defaultdict
from itertools import permutations

from django.db.models import Exists, Max, OuterRef, QuerySet, Subquery

from memoryhub.archive.changes import Scope
from memoryhub.archive.models import (
    DROPPED_PREFIX,
    Checkout,
    Document,
    Revision,
    Rotation,
    SessionPart,
    WaveFile,
)
from memoryhub.archive.reading import batches
from memoryhub.core.waves import WaveFolder
from memoryhub.formats.registry import kinds_that

# For each checkout, the ids of its sessions, or the names of its waves too.
Holdings = dict[int, set[int | str]]


def furthest_checkout(project_id: int) -> Checkout:
    """Find the checkout that should lead: the primary, unless it is behind."""
    primary, *others = Checkout.objects.filter(project=project_id)
    return _furthest(primary, others, _sessions_and_waves(project_id)) if others else primary


def checkout_with_last_handoff(project_id: int) -> Checkout:
    """Find the checkout that holds the last handoff.

    It is the leading one, unless that leads by a wave and another has gone on to a new session without it.
    """
    leader, *others = Checkout.objects.filter(project=project_id).order_by("-is_leading", "-is_primary", "pk")
    return _furthest(leader, others, _sessions(project_id)) if others else leader


def why_rotations_wait(checkout: Checkout) -> dict[str, str]:
    """Say, of each unit that is due, why rotating it here would seal again what was sealed elsewhere."""
    reasons = {
        unit.logbook: why_unit_waits(checkout, unit.logbook)
        for unit in checkout.units
        if unit.due and unit.rotates
    }
    return {logbook: reason for logbook, reason in reasons.items() if reason}


def why_unit_waits(checkout: Checkout, logbook: str) -> str:
    """Name the wave that this checkout should pull before it rotates a logbook or, given none, its folder."""
    rotations = Rotation.objects.filter(checkout__project=checkout.project_id, undone_at=None)
    rotations = rotations.filter(files__path=logbook) if logbook else rotations
    of_unit = (
        each
        for each in rotations.select_related("wave", "checkout")
        if WaveFolder(each.wave.name).holds_logbook == bool(logbook)
    )
    if not (last := next(of_unit, None)):
        return ""
    in_wave = Document.objects.present().filter(project=checkout.project_id, wave=last.wave.name)
    holders = set(in_wave.values_list("checkout", flat=True).distinct())
    if checkout.pk in holders:
        return ""
    has_not_pulled = last.checkout_id in holders and last.wave.branch == checkout.branch
    # Two clones may each have a logbook of their own under one name.
    sealed = SessionPart.objects.filter(document__project=checkout.project_id, document__wave=last.wave.name)
    own = SessionPart.objects.filter(document__checkout=checkout, document__path=logbook, is_current=True)
    is_same_logbook = own.filter(text_hash__in=sealed.values("text_hash"))
    if (
        (has_not_pulled and is_same_logbook.exists())
        if logbook
        else (has_not_pulled or _lacks_latest_session(checkout))
    ):
        branch = (
            f", on the branch {last.wave.branch}" if last.wave.branch not in ("", checkout.branch) else ""
        )
        return f"it lacks {last.wave.name}, sealed on {last.checkout.machine or 'the hub'}{branch}"
    return ""


def outdated_documents(project_id: int) -> set[int]:
    """Live files with a content that the project has moved on from, or that was sealed."""
    differing = [] if _is_alone(project_id) else list(_unlike_leader(project_id))
    if not differing:
        return set()
    leader = Checkout.objects.get(project=project_id, is_leading=True)
    newest: dict[str, str] = {}
    sealed: set[str] = set()
    for batch in batches(differing):
        same_paths = leader.documents.live().filter(path__in={one.path for one in batch})
        newest.update(same_paths.values_list("path", "blob"))
        files = Scope(project_id, frozenset(one.blob_id for one in batch)).select(
            WaveFile.objects.all(), "wave__project"
        )
        sealed.update(files.values_list("blob", flat=True))
    past = _past_contents(project_id, newest)
    held = _sessions_and_waves(project_id)

    def is_outdated(document: Document) -> bool:
        if document.path not in newest:
            return document.blob_id in sealed
        is_old_ledger = document.traits.is_many_sessions and held[document.checkout_id] < held[leader.pk]
        return is_old_ledger or document.blob_id in past[document.path]

    handoffs = list(_handoffs(project_id))
    return {document.pk for document in differing if is_outdated(document)} | _used_up(handoffs, project_id)


def contested_contents(project_id: int) -> set[str]:
    """List the contents that a change to other files can outdate, or make current again."""
    if _is_alone(project_id):
        return set()
    contested = _unlike_leader(project_id), _handoffs(project_id)
    return {digest for documents in contested for digest in documents.values_list("blob", flat=True)}


def _is_alone(project_id: int) -> bool:
    return Checkout.objects.filter(project=project_id).count() < 2


def _unlike_leader(project_id: int) -> QuerySet[Document]:
    """Select the other checkouts' live files that the leading one lacks, or holds otherwise."""
    checkouts, live = Checkout.objects.filter(project=project_id), Document.objects.live()
    leader = Subquery(checkouts.filter(is_leading=True).values("pk")[:1])
    twins = live.filter(checkout=leader, path=OuterRef("path"), blob=OuterRef("blob"))
    return live.filter(~Exists(twins), checkout__in=checkouts.filter(is_leading=False))


def _handoffs(project_id: int) -> QuerySet[Document]:
    kinds = kinds_that(lambda kind: kind.is_handoff)
    return Document.objects.live().filter(project=project_id, kind__in=kinds)


def _used_up(handoffs: list[Document], project_id: int) -> set[int]:
    """Find the handoffs for a session that has since been held in another checkout, which wrote the next."""
    held = _sessions(project_id)
    return {
        one.pk
        for one, other in permutations(handoffs, 2)
        if one.path == other.path
        and one.blob_id != other.blob_id
        and held[one.checkout_id] < held[other.checkout_id]
    }


def _furthest(first: Checkout, others: list[Checkout], held: Holdings) -> Checkout:
    ahead = [other for other in others if other.has_folder and held[first.pk] < held[other.pk]]
    return max(ahead, key=lambda other: len(held[other.pk]), default=first)


def _sessions(project_id: int) -> Holdings:
    """Map each checkout to the sessions that it holds.

    Beside numbered sessions, a day's log is a mere note.
    """
    parts = SessionPart.objects.filter(session__project=project_id, is_current=True)
    numbered = parts.filter(number__isnull=False)
    held: Holdings = defaultdict(set)
    for checkout, session in (
        (numbered if numbered.exists() else parts).values_list("document__checkout", "session").distinct()
    ):
        held[checkout].add(session)
    return held


def _sessions_and_waves(project_id: int) -> Holdings:
    held = _sessions(project_id)
    in_waves = Document.objects.in_waves().filter(project=project_id)
    for checkout, wave in in_waves.values_list("checkout", "wave").distinct():
        held[checkout].add(wave)
    return held


def _lacks_latest_session(checkout: Checkout) -> bool:
    own = SessionPart.objects.filter(document__checkout=checkout, is_current=True)
    later = SessionPart.objects.filter(
        session__project=checkout.project_id, number__gt=own.aggregate(last=Max("number"))["last"] or 0
    )
    # Nobody can pull from a dropped checkout.
    return later.exclude(document__checkout__machine__startswith=DROPPED_PREFIX).exists()


def _past_contents(project_id: int, held: dict[str, str]) -> dict[str, set[str]]:
    """What the leading checkout had, on its present branch, before it first had what it holds now.

    So when a file of it is put back, or cut short, the others' copies stay current.
    """
    revisions = Revision.objects.filter(
        document__project=project_id, document__checkout__is_leading=True, blob__isnull=False
    ).order_by("pk")
    past: dict[str, set[str]] = defaultdict(set)
    reached = set()
    for paths in batches(held):
        for path, digest, shrank, branch, present_branch in revisions.filter(
            document__path__in=paths
        ).values_list("document__path", "blob", "shrank", "branch", "document__checkout__branch"):
            if path in reached:
                continue
            if digest == held[path]:
                reached.add(path)
                if shrank:
                    past[path].clear()
            elif branch == present_branch:
                past[path].add(digest)
    return past
