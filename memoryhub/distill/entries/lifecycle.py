"""All that can happen to an entry. Each step checks the actor's role, and is kept in the entry's history."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.core.errors import HubError, NotFoundError
from memoryhub.core.memory_items import fingerprint
from memoryhub.distill.entries.citations import Lines, add_citations
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.scope import (
    Scope,
    entries_in,
    may_curate,
    require_curator,
    require_proposer,
    scope_of,
    visible_entries,
)
from memoryhub.distill.models import Citation, EntryChange, MemoryEntry, Status


class ConflictError(HubError):
    """Someone else changed it first. Nothing was overwritten."""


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
        _lock(supersedes, Status.ACTIVE)
    if not all(may_curate(actor, scope) for scope in _scopes_touched(draft.scope, supersedes)):
        return _propose(actor, draft, entries_in(draft.scope.projects, team=True), supersedes)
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
    nearby = visible_entries(actor) if draft.scope.is_team else entries_in(draft.scope.projects, team=True)
    return _propose(actor, draft.checked(), nearby)


@transaction.atomic
def approve_entry(actor: Actor, entry: MemoryEntry, version: int | None = None) -> None:
    """Make a proposal active. `version` is the one that the person read."""
    _begin(actor, entry, Status.PROPOSED, version=version)
    _activate(actor, entry, "approved")
    _displace(actor, entry)


@transaction.atomic
def reject_entry(actor: Actor, entry: MemoryEntry) -> None:
    _begin(actor, entry, Status.PROPOSED)
    _set_status(actor, entry, Status.REJECTED, "rejected")


@transaction.atomic
def retire_entry(actor: Actor, entry: MemoryEntry) -> None:
    _begin(actor, entry, Status.ACTIVE)
    _set_status(actor, entry, Status.RETIRED, "retired")


@transaction.atomic
def restore_entry(actor: Actor, entry: MemoryEntry) -> None:
    """Bring back an entry. A rejected one becomes a proposal again; a retired or superseded one, active."""
    _begin(actor, entry, Status.RETIRED, Status.SUPERSEDED, Status.REJECTED)
    if entry.status == Status.REJECTED:
        _set_status(actor, entry, Status.PROPOSED, "reopened")
    else:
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
    _record(actor, entry, "edited")


@transaction.atomic
def pin_entry(actor: Actor, entry: MemoryEntry, *, pinned: bool) -> None:
    _begin(actor, entry, Status.ACTIVE)
    if entry.pinned != pinned:
        entry.pinned = pinned
        entry.save()
        _record(actor, entry, "pinned" if pinned else "unpinned")


@transaction.atomic
def move_entry(actor: Actor, entry: MemoryEntry, among: QuerySet[MemoryEntry], *, up: bool) -> None:
    """Change places with the next of `among` that is pinned alike and as much the team's."""
    _begin(actor, entry, Status.ACTIVE)
    peers = among.filter(pinned=entry.pinned, is_team=entry.is_team).order_by("position").select_for_update()
    before, after = peers.filter(position__lt=entry.position), peers.filter(position__gt=entry.position)
    if neighbour := before.last() if up else after.first():
        entry.position, neighbour.position = neighbour.position, entry.position
        MemoryEntry.objects.bulk_update([entry, neighbour], ["position"])


@transaction.atomic
def cite(actor: Actor, entry: MemoryEntry, sources: Iterable[Lines]) -> list[Citation]:
    """Add sources to an entry, and return the new citations.

    Sources change nothing that is exported, so whoever could propose the entry may add them.
    """
    require_proposer(actor, scope_of(entry))
    _lock(entry, Status.ACTIVE, Status.PROPOSED)
    if added := add_citations(actor, entry, sources):
        _record(actor, entry, "added a source to")
    return added


@transaction.atomic
def remove_citations(actor: Actor, entry: MemoryEntry, citations: QuerySet[Citation]) -> None:
    require_proposer(actor, scope_of(entry))
    if citations.filter(entry=entry).delete()[0]:
        _record(actor, entry, "took a source from")


@transaction.atomic
def withdraw_entry(actor: Actor, entry: MemoryEntry) -> None:
    """Undo the actor's own making of an entry, and bring back the one that it superseded."""
    _lock(entry, Status.ACTIVE, Status.PROPOSED)
    if entry.history.exclude(who=actor.name).exists():
        raise ConflictError("Someone else has worked on that entry since. Retire it instead.")
    if entry.status == Status.ACTIVE:
        require_curator(actor, scope_of(entry))
        if entry.supersedes and entry.supersedes.status == Status.SUPERSEDED:
            restore_entry(actor, entry.supersedes)
    _tell_feed(actor, entry, "withdrew")
    entry.delete()


def _propose(
    actor: Actor, draft: Draft, nearby: QuerySet[MemoryEntry], supersedes: MemoryEntry | None = None
) -> Saved:
    if known := nearby.filter(history__fingerprint=fingerprint(draft.text)).first():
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
        entry.pinned, entry.position, old.position = old.pinned, old.position, entry.position
        entry.save()
        _set_status(actor, old, Status.SUPERSEDED, "superseded")


def _scopes_touched(scope: Scope, supersedes: MemoryEntry | None) -> list[Scope]:
    return [scope, scope_of(supersedes)] if supersedes else [scope]


def _begin(actor: Actor, entry: MemoryEntry, *statuses: Status, version: int | None = None) -> None:
    _lock(entry, *statuses, version=version)
    require_curator(actor, scope_of(entry))


def _lock(entry: MemoryEntry, *statuses: Status, version: int | None = None) -> None:
    try:
        entry.refresh_from_db(from_queryset=MemoryEntry.objects.select_for_update())
    except MemoryEntry.DoesNotExist:
        raise NotFoundError("There is no such entry.") from None
    if entry.status not in statuses:
        raise ConflictError(f"That entry is {entry.status} now.")
    if version not in (None, entry.version):
        raise ConflictError(f"{entry.history.latest('pk').who} changed this entry while you had it open.")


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
        project_ids=sorted(entry.projects.values_list("pk", flat=True)),
    )
    _tell_feed(actor, entry, verb)


def _tell_feed(actor: Actor, entry: MemoryEntry, verb: str) -> None:
    for project in scope_of(entry).projects or [None]:
        actor.record(verb, entry.text, project)
