"""Where an entry reaches, and who may see, propose and curate it there."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import OuterRef, Prefetch, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.core.errors import ForbiddenError, NotFoundError, UsageError
from memoryhub.distill.models import Citation, EntryChange, EntryScope, MemoryEntry, Placement, Status


@dataclass(frozen=True)
class Scope:
    """Some projects or, as `TEAM`, all of them."""

    projects: frozenset[Project]

    def __post_init__(self) -> None:
        if any(project.parent_id for project in self.projects):
            raise ValueError("An entry reaches projects, never their companions.")

    @classmethod
    def of(cls, *projects: Project) -> "Scope":
        """Make the scope of these projects. A companion stands for its home."""
        if not projects:
            raise UsageError("Choose at least one project, or the team.")
        return cls(frozenset(project.home for project in projects))

    @property
    def is_team(self) -> bool:
        return not self.projects

    def covers(self, other: "Scope") -> bool:
        """Tell whether an entry of this scope reaches every project that one of the other would."""
        if self.is_team:
            return all(project.team_memory for project in other.projects)
        return not other.is_team and other.projects <= self.projects

    def __or__(self, other: "Scope") -> "Scope":
        return TEAM if self.is_team or other.is_team else Scope(self.projects | other.projects)


TEAM = Scope(frozenset())


def scope_of(entry: MemoryEntry) -> Scope:
    return TEAM if entry.is_team else Scope.of(*entry.projects.all())


def entries_in(projects: Iterable[Project], *, team: bool) -> QuerySet[MemoryEntry]:
    reached = Q(pk__in=EntryScope.objects.filter(project__in=projects).values("entry"))
    return MemoryEntry.objects.filter(reached | Q(is_team=True) if team else reached)


def entries_of(project: Project) -> QuerySet[MemoryEntry]:
    """Give the entries that reach a project, in any state, in that project's own order."""
    placed = Placement.objects.filter(project=project, entry=OuterRef("pk")).values("position")
    rank = Coalesce(Subquery(placed), "position")
    return entries_in([project], team=project.team_memory).order_by("-pinned", "-is_team", rank, "pk")


def active_entries(project: Project) -> QuerySet[MemoryEntry]:
    """What the project's agents get, in order: pinned first, then the team's, then its own."""
    return entries_of(project).filter(status=Status.ACTIVE)


def visible_entries(actor: Actor) -> QuerySet[MemoryEntry]:
    return entries_in(actor.projects(), team=True)


def visible_citations(actor: Actor) -> QuerySet[Citation]:
    return Citation.objects.filter(project__in=actor.sources()).select_related("project")


def visible_history(actor: Actor, entry: MemoryEntry) -> list[EntryChange]:
    """The changes made while the entry was within the actor's sight, latest first."""
    readable = set(actor.projects().values_list("pk", flat=True))
    return [
        change
        for change in entry.history.all()
        if actor.is_owner or not change.project_ids or readable.intersection(change.project_ids)
    ]


def with_details(actor: Actor, entries: QuerySet[MemoryEntry]) -> QuerySet[MemoryEntry]:
    """Add `visible_projects` and `visible_citations`: show those, never `projects` or `citations`."""
    return entries.prefetch_related(
        *reach_lookups(actor), Prefetch("citations", visible_citations(actor), to_attr="visible_citations")
    )


def reach_lookups(actor: Actor) -> list[Any]:
    """List what to prefetch to show where entries reach."""
    return ["projects", Prefetch("projects", actor.projects(), to_attr="visible_projects")]


def find_entry(actor: Actor, pk: int) -> MemoryEntry:
    if entry := with_details(actor, visible_entries(actor)).filter(pk=pk).first():
        return entry
    raise NotFoundError("There is no such entry.")


def may_propose(actor: Actor, scope: Scope) -> bool:
    return actor.can_write and all(actor.may(Role.CURATOR, project) for project in scope.projects)


def may_curate(actor: Actor, scope: Scope) -> bool:
    """Tell whether the actor may change entries of this scope.

    Only a person makes semantic memory, so no token does.
    """
    return actor.approves_team_memory if scope.is_team else actor.token is None and may_propose(actor, scope)


def require_proposer(actor: Actor, scope: Scope) -> None:
    if not actor.can_write:
        raise ForbiddenError("That needs a write token.")
    if not may_propose(actor, scope):
        raise ForbiddenError("That needs the curator role in each project that the entry reaches.")


def require_curator(actor: Actor, scope: Scope) -> None:
    require_proposer(actor, scope)
    if actor.token:
        raise ForbiddenError("A token can only propose memory. A person approves it.")
    if not may_curate(actor, scope):
        raise ForbiddenError("Team memory is changed by the hub's owner, or by people whom the owner names.")
