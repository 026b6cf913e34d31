"""The active entries of some projects, and which of those projects each one reaches."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project
from memoryhub.distill.entries.scope import TEAM, Scope, entries_in, may_curate
from memoryhub.distill.models import EntryScope, MemoryEntry, Status
from memoryhub.distill.recheck.clashes import Clash, ClashFinder


class ActiveMemory:
    """What the agents of those of `projects` that the actor reads are given, and the team's entries."""

    def __init__(self, actor: Actor, projects: Iterable[Project] | None = None) -> None:
        sources = list(actor.sources(of=projects))
        self.actor = actor
        self.projects = {project.pk: project for project in sources if not project.parent_id}
        self._companions = [project for project in sources if project.parent_id]
        self._with_team = frozenset(pk for pk, project in self.projects.items() if project.team_memory)
        active = entries_in(self.projects.values(), team=projects is None or bool(self._with_team))
        # For subqueries, which cost far less than a list of hundreds of ids.
        self.selection = active.filter(status=Status.ACTIVE)
        self.entries = list(self.selection)
        self._finder = ClashFinder(self.entries)
        # With the projects that the actor does not read, since those bear on who may curate.
        self._scopes: dict[int, list[int]] = defaultdict(list)
        scopes = EntryScope.objects.filter(entry__in=self.selection.values("pk"))
        for entry_id, project_id in scopes.values_list("entry", "project"):
            self._scopes[entry_id].append(project_id)

    def reach_of(self, entry: MemoryEntry) -> frozenset[int]:
        if entry.is_team:
            return self._with_team
        ids = self._scopes.get(entry.pk) or [project.pk for project in entry.projects.all()]
        return frozenset(pk for pk in ids if pk in self.projects)

    def may_curate(self, entry: MemoryEntry) -> bool:
        """Tell whether the actor may change one of these entries."""
        projects = [self.projects.get(pk) or Project(pk=pk) for pk in self._scopes.get(entry.pk, ())]
        return may_curate(self.actor, TEAM if entry.is_team else Scope.of(*projects))

    @cached_property
    def by_project(self) -> dict[Project, list[MemoryEntry]]:
        entries = defaultdict(list)
        for entry in self.entries:
            for pk in self.reach_of(entry):
                entries[self.projects[pk]].append(entry)
        return dict(entries)

    @cached_property
    def by_source(self) -> dict[Project, list[MemoryEntry]]:
        """As `by_project`, and each companion that the actor reads with its home's entries."""
        of_home = {project.pk: entries for project, entries in self.by_project.items()}
        companions = {each: of_home[each.parent_id] for each in self._companions if each.parent_id in of_home}
        return self.by_project | companions

    def clashes_with(self, entry: MemoryEntry) -> list[Clash]:
        """Find the entries that clash with this one, or this proposal, and that some agent gets with it."""
        return [
            clash
            for clash in self._finder.clashes_with(entry.text)
            if clash.entry.pk
            not in (entry.pk, entry.supersedes_id if entry.status == Status.PROPOSED else None)
            and (self.reach_of(entry) & self.reach_of(clash.entry) or (entry.is_team and clash.entry.is_team))
        ]

    def clashes_in(self, project: Project, text: str) -> list[Clash]:
        """Find the entries of a project that clash with a text that is no entry yet."""
        return [
            clash for clash in self._finder.clashes_with(text) if project.pk in self.reach_of(clash.entry)
        ]
