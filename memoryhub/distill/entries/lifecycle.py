"""All that can happen to an entry. Each step checks the actor's role, and is kept in the entry's history.

A step's `version` is the one that the person saw.
"""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project
from memoryhub.core.errors import ConflictError
from memoryhub.core.layout import Markup
from memoryhub.core.memory_block import line_digest
from memoryhub.core.memory_items import fingerprint, write_item
from memoryhub.distill.entries.citations import Lines, add_citations
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.scope import (
    Scope,
    active_entries,
    entries_in,
    may_curate,
    require_curator,
    require_proposer,
    scope_of,
)
from memoryhub.distill.entries.succession import refuse_rivals
from memoryhub.distill.entries.versions import lock_entry
from memoryhub.distill.models import (
    Citation,
    Confirmation,
    EntryChange,
    MemoryEntry,
    Placement,
    PublishedLine,
    Status,
)


class Saved(NamedTuple):
    entry: MemoryEntry
    # False when an entry already said this: `entry` is then that one, unchanged.
    is_new: bool


@transaction.atomic
def create_entry(
    actor: Actor, draft: Draft, *, supersedes: MemoryEntry | None = None, verb: str = "distilled"
) -> Saved:
    """Create an active entry or, for someone who may only propose there, a proposal."""
    draft = draft.checked()
    require_proposer(actor, draft.scope)
    if supersedes:
        require_proposer(actor, scope_of(supersedes))
        lock_entry(actor, supersedes, Status.ACTIVE)
    if not all(may_curate(actor, scope) for scope in _scopes_touched(draft.scope, supersedes)):
        return _propose(actor, draft, supersedes)
    if not supersedes and (twin := _active_twin(draft)):
        return Saved(twin, is_new=False)
    entry = _insert(actor, draft, Status.ACTIVE, verb, supersedes)
    _displace(actor, entry)
    return Saved(entry, is_new=True)


@transaction.atomic
def propose_entry(actor: Actor, draft: Draft) -> Saved:
    """Propose an entry, which waits for a person.

    What memory says, said or rejected before is not proposed again.
    """
    require_proposer(actor, draft.scope)
    return _propose(actor, draft.checked())


@transaction.atomic
def approve_entry(actor: Actor, entry: MemoryEntry, *, version: int | None = None) -> None:
    _begin(actor, entry, Status.PROPOSED, version=version)
    _activate(actor, entry, "approved")
    _displace(actor, entry)
    refuse_rivals(actor, entry)


@transaction.atomic
def reject_entry(actor: Actor, entry: MemoryEntry, *, version: int | None = None) -> None:
    _begin(actor, entry, Status.PROPOSED, version=version)
    _set_status(actor, entry, Status.REJECTED, "rejected")


@transaction.atomic
def retire_entry(actor: Actor, entry: MemoryEntry, *, version: int | None = None) -> None:
    _begin(actor, entry, Status.ACTIVE, version=version)
    _set_status(actor, entry, Status.RETIRED, "retired")


@transaction.atomic
def restore_entry(actor: Actor, entry: MemoryEntry, *, version: int | None = None) -> None:
    """Bring back an entry. A rejected one becomes a proposal again; a retired or superseded one, active."""
    _begin(actor, entry, Status.RETIRED, Status.SUPERSEDED, Status.REJECTED, version=version)
    if entry.status == Status.REJECTED:
        _set_status(actor, entry, Status.PROPOSED, "reopened")
    else:
        refuse_rivals(actor, entry)
        _activate(actor, entry, "restored")


@transaction.atomic
def edit_entry(actor: Actor, entry: MemoryEntry, draft: Draft, version: int) -> None:
    """Change its text, kind, scope or file, unless it has changed since `version`."""
    draft = draft.checked()
    _begin(actor, entry, Status.ACTIVE, Status.PROPOSED, version=version)
    require_curator(actor, draft.scope)
    add_citations(actor, entry, draft.sources)
    if (draft.text, draft.kind, draft.route, draft.scope) == (
        entry.text,
        entry.kind,
        entry.route,
        scope_of(entry),
    ):
        return
    is_rescoped = draft.scope != scope_of(entry)
    if draft.text != entry.text:
        entry.stated_at = timezone.now()
    entry.text, entry.kind, entry.route, entry.is_team = (
        draft.text,
        draft.kind,
        draft.route,
        draft.scope.is_team,
    )
    entry.projects.set(draft.scope.projects)
    entry.version += 1
    entry.save()
    if is_rescoped and entry.status == Status.ACTIVE:
        refuse_rivals(actor, entry)
    _record(actor, entry, "edited")


@transaction.atomic
def pin_entry(actor: Actor, entry: MemoryEntry, *, pinned: bool, version: int | None = None) -> None:
    _begin(actor, entry, Status.ACTIVE, version=version)
    if entry.pinned != pinned:
        entry.pinned = pinned
        entry.version += 1
        entry.save()
        _record(actor, entry, "pinned" if pinned else "unpinned")


@transaction.atomic
def confirm_entry(actor: Actor, entry: MemoryEntry, evidence: Iterable[str], *, version: int) -> None:
    """Record that an entry holds despite the doubts with these keys. Nothing that is exported changes."""
    _begin(actor, entry, Status.ACTIVE, version=version)
    Confirmation.objects.create(entry=entry, evidence=sorted(set(evidence)))
    _record(actor, entry, "confirmed")


@transaction.atomic
def move_entry(
    actor: Actor, entry: MemoryEntry, project: Project | None, *, up: bool, version: int | None = None
) -> None:
    """Change places with the next entry that is pinned alike and as much the team's.

    That holds in one project or, given none, in each that has not ordered the team's entries itself.
    """
    _begin(actor, entry, Status.ACTIVE, version=version)
    listed = active_entries(project) if project else entries_in([], team=True).filter(status=Status.ACTIVE)
    group = list(listed.filter(is_team=entry.is_team))
    here = group.index(entry) if entry in group else -2
    there = here - 1 if up else here + 1
    if there not in range(len(group)) or group[there].pinned != entry.pinned:
        return
    group[here], group[there] = group[there], group[here]
    for rank, each in enumerate(group):
        each.position = rank
    if project:
        Placement.objects.bulk_create(
            (Placement(project=project, entry=each, position=each.position) for each in group),
            update_conflicts=True,
            unique_fields=["entry", "project"],
            update_fields=["position"],
        )
    else:
        MemoryEntry.objects.bulk_update(group, ["position"])


@transaction.atomic
def cite(actor: Actor, entry: MemoryEntry, sources: Iterable[Lines]) -> list[Citation]:
    """Add sources to an entry, and return the new citations.

    Sources change nothing that is exported, so whoever could propose the entry may add them. A private one
    leaves no line in the history or the feed.
    """
    require_proposer(actor, scope_of(entry))
    lock_entry(actor, entry, Status.ACTIVE, Status.PROPOSED)
    added = add_citations(actor, entry, sources)
    if not all(citation.project.is_private for citation in added):
        _record(actor, entry, "added a source to")
    return added


@transaction.atomic
def remove_citations(actor: Actor, entry: MemoryEntry, citations: QuerySet[Citation]) -> None:
    require_proposer(actor, scope_of(entry))
    were_seen = citations.filter(entry=entry, project__person=None).exists()
    if citations.filter(entry=entry).delete()[0] and were_seen:
        _record(actor, entry, "took a source from")


@transaction.atomic
def withdraw_entry(actor: Actor, entry: MemoryEntry) -> None:
    """Undo the making of an entry, if nothing has happened to it, and bring back the one it superseded."""
    lock_entry(actor, entry, *Status)
    if happened := _happened_to(actor, entry):
        remedy = " Retire it, if it should go." if entry.status == Status.ACTIVE else ""
        raise ConflictError(f"Entry #{entry.pk} stays, because {happened} since.{remedy}")
    displaced = entry.supersedes if entry.status == Status.ACTIVE else None
    if entry.status == Status.ACTIVE:
        require_curator(actor, scope_of(entry))
    _tell_feed(actor, entry, "withdrew")
    entry.delete()
    if displaced and displaced.status == Status.SUPERSEDED:
        restore_entry(actor, displaced)


def _happened_to(actor: Actor, entry: MemoryEntry) -> str:
    if change := entry.history.exclude(who=actor.name, version__lte=1).first():
        return f"{change.who} has {change.verb} it"
    if entry.version > 1 or entry.successors.exists() or entry.steps.count() > 1:
        return "it has been built on"
    return "it has been published" if _is_published(entry) else ""


def _is_published(entry: MemoryEntry) -> bool:
    lines = PublishedLine.objects.filter(
        digest=line_digest(write_item(entry.kind, entry.text, Markup.MARKDOWN))
    )
    reached = lines if entry.is_team else lines.filter(project__entries=entry)
    return entry.status == Status.ACTIVE and reached.exists()


def _propose(actor: Actor, draft: Draft, supersedes: MemoryEntry | None = None) -> Saved:
    """Propose a draft, unless an entry that reaches all its projects says or said it."""
    said = MemoryEntry.objects.filter(history__fingerprint=fingerprint(draft.text))
    for known in said.exclude(pk=supersedes.pk if supersedes else 0).distinct():
        if scope_of(known).covers(draft.scope):
            return Saved(known, is_new=False)
    return Saved(_insert(actor, draft, Status.PROPOSED, "proposed", supersedes), is_new=True)


def _active_twin(draft: Draft) -> MemoryEntry | None:
    same = fingerprint(draft.text)
    alike = MemoryEntry.objects.filter(
        status=Status.ACTIVE, history__fingerprint=same, kind=draft.kind, route=draft.route
    )
    return next((e for e in alike if fingerprint(e.text) == same and scope_of(e) == draft.scope), None)


def _insert(
    actor: Actor, draft: Draft, status: Status, verb: str, supersedes: MemoryEntry | None
) -> MemoryEntry:
    entry = MemoryEntry.objects.create(
        kind=draft.kind,
        text=draft.text,
        status=status,
        is_team=draft.scope.is_team,
        route=draft.route,
        supersedes=supersedes,
        author=actor.name,
    )
    entry.position = entry.pk
    entry.save(update_fields=["position"])
    entry.projects.set(draft.scope.projects)
    add_citations(actor, entry, draft.sources)
    _record(actor, entry, verb)
    return entry


def _displace(actor: Actor, entry: MemoryEntry) -> None:
    """Give an entry that has become active the place and the pin of the one that it supersedes."""
    old = (
        MemoryEntry.objects.select_for_update()
        .filter(pk=entry.supersedes_id or 0, status=Status.ACTIVE)
        .first()
    )
    if old:
        require_curator(actor, scope_of(old))
        entry.pinned, entry.position = old.pinned, old.position
        entry.save()
        for placement in old.placements.all():
            entry.placements.get_or_create(
                project_id=placement.project_id, defaults={"position": placement.position}
            )
        _set_status(actor, old, Status.SUPERSEDED, "superseded")


def _scopes_touched(scope: Scope, supersedes: MemoryEntry | None) -> list[Scope]:
    return [scope, scope_of(supersedes)] if supersedes else [scope]


def _begin(actor: Actor, entry: MemoryEntry, *statuses: Status, version: int | None = None) -> None:
    lock_entry(actor, entry, *statuses, version=version)
    require_curator(actor, scope_of(entry))


def _activate(actor: Actor, entry: MemoryEntry, verb: str) -> None:
    entry.stated_at = timezone.now()
    _set_status(actor, entry, Status.ACTIVE, verb)


def _set_status(actor: Actor, entry: MemoryEntry, status: Status, verb: str) -> None:
    entry.status = status
    entry.version += 1
    entry.save()
    _record(actor, entry, verb)


def _record(actor: Actor, entry: MemoryEntry, verb: str) -> None:
    EntryChange.objects.create(
        entry=entry,
        verb=verb,
        who=actor.name,
        kind=entry.kind,
        text=entry.text,
        fingerprint=fingerprint(entry.text),
        route=entry.route,
        version=entry.version,
        project_ids=sorted(entry.projects.values_list("pk", flat=True)),
    )
    _tell_feed(actor, entry, verb)


def _tell_feed(actor: Actor, entry: MemoryEntry, verb: str) -> None:
    for project in scope_of(entry).projects or [None]:
        actor.record(verb, entry.text, project)
