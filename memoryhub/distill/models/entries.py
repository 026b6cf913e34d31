from typing import Any

from django.db import models
from django.db.models.deletion import Collector
from django.utils import timezone

from memoryhub.archive.models import Blob, Project
from memoryhub.core.entry_traits import EntryKind, Route

KIND_CHOICES = [(kind.value, kind.label) for kind in EntryKind]
ROUTE_CHOICES = [(route.value, route.label) for route in Route]


class Status(models.TextChoices):
    PROPOSED = "proposed"
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    RETIRED = "retired"
    REJECTED = "rejected"  # kept, so that it is not proposed again


class MemoryEntry(models.Model):
    """One curated statement. Change it through `distill.entries`, which checks roles and keeps history."""

    kind = models.CharField(max_length=16, choices=KIND_CHOICES)
    text = models.TextField()
    status = models.CharField(max_length=16, choices=Status)
    # A team entry lists no projects.
    is_team = models.BooleanField(default=False)
    projects: "models.ManyToManyField[Project, EntryScope]" = models.ManyToManyField(
        Project, through="EntryScope", related_name="entries"
    )
    route = models.CharField(max_length=16, choices=ROUTE_CHOICES, default=Route.MEMORY.value)
    pinned = models.BooleanField(default=False)
    # Its rank, in each project that has given it no Placement.
    position = models.PositiveBigIntegerField(default=0)
    supersedes = models.ForeignKey("self", models.SET_NULL, null=True, related_name="successors")
    author = models.CharField(max_length=300)
    created_at = models.DateTimeField(default=timezone.now)
    # When a person last stood behind this wording. Over budget, the latest win.
    stated_at = models.DateTimeField(default=timezone.now)
    # Rises with each change of wording, scope, status or pin. An action names the version that it saw.
    version = models.PositiveIntegerField(default=1)

    class Meta:
        ordering = ["-pinned", "-is_team", "position", "id"]


def cascade_to_sole_entries(collector: Collector, field: Any, scopes: Any, using: str) -> None:
    """Cascade a deletion, so that forgetting a project takes along the entries that reached no other."""
    elsewhere = EntryScope.objects.exclude(pk__in=scopes).values("entry")
    collector.collect(MemoryEntry.objects.filter(scopes__in=scopes).exclude(pk__in=elsewhere))
    models.CASCADE(collector, field, scopes, using)


class EntryScope(models.Model):
    entry = models.ForeignKey(MemoryEntry, models.CASCADE, related_name="scopes")
    project = models.ForeignKey(Project, cascade_to_sole_entries, related_name="entry_scopes")

    class Meta:
        constraints = [models.UniqueConstraint("entry", "project", name="one_scope_a_project")]


class Placement(models.Model):
    """An entry's rank in one project, so that moving it there moves it nowhere else."""

    entry = models.ForeignKey(MemoryEntry, models.CASCADE, related_name="placements")
    project = models.ForeignKey(Project, models.CASCADE, related_name="placements")
    position = models.PositiveBigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("entry", "project", name="one_placement_a_project")]


class EntryChange(models.Model):
    """A line of an entry's history, with the entry as it stood afterwards."""

    entry = models.ForeignKey(MemoryEntry, models.CASCADE, related_name="history")
    verb = models.CharField(max_length=32)
    who = models.CharField(max_length=300)
    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=16, choices=KIND_CHOICES)
    text = models.TextField()
    fingerprint = models.CharField(max_length=64, db_index=True)  # memory_items.fingerprint of the text
    route = models.CharField(max_length=16, choices=ROUTE_CHOICES)
    # Empty for the team. An entry is often reworded as it is shared, so only their readers see this wording.
    project_ids = models.JSONField(default=list)
    version = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["-id"]


class Citation(models.Model):
    """Lines of exact bytes, so no rotation, edit or rename moves them. `path` is where they stood then."""

    entry = models.ForeignKey(MemoryEntry, models.CASCADE, related_name="citations")
    project = models.ForeignKey(Project, models.CASCADE, related_name="citations")
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="citations")
    path = models.TextField()
    start_line = models.PositiveIntegerField()
    end_line = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                "entry", "project", "blob", "start_line", "end_line", name="one_citation_a_range"
            )
        ]
