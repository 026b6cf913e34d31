"""Tells what is derived from a project that it has changed and, where that is known, in which contents."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeVar

from django.db import transaction
from django.db.models import F, Model, QuerySet

from memoryhub.archive.models import ChangeNote, Project
from memoryhub.archive.reading import belonging_to

M = TypeVar("M", bound=Model)

# Whoever is further behind than these, or has more contents to look at, goes through the whole project.
NOTES_KEPT = 200
MOST_CONTENTS = 2_000


@dataclass(frozen=True)
class Scope:
    """Some of a project's contents, by their hashes, or else all of them."""

    project: int
    contents: frozenset[str] | None = None

    def select(self, rows: QuerySet[M], to_project: str = "project") -> QuerySet[M]:
        """Keep the rows of this project whose `blob` is one of these contents."""
        if self.contents is None:
            return rows.filter(**{to_project: self.project})
        return belonging_to(rows.filter(blob__in=sorted(self.contents)), to_project, self.project)

    def including(self, more: Collection[str]) -> "Scope":
        if self.contents is None or len(contents := self.contents.union(more)) > MOST_CONTENTS:
            return Scope(self.project)
        return Scope(self.project, contents)


@transaction.atomic(savepoint=False)
def note_change(project: Project, contents: Collection[str] | None = None) -> None:
    """Start a project's next generation, in the transaction that changes it.

    `contents` must have the hash of all that came to or left a path or a seal, and of all whose document,
    entries or sessions changed. If in doubt, give none.
    """
    Project.objects.filter(pk=project.pk).update(generation=F("generation") + 1)
    project.refresh_from_db(fields=["generation"])
    notes = ChangeNote.objects.filter(project=project)
    if contents is None or len(contents) > MOST_CONTENTS:
        # No reader gets past this generation by them, and after a redaction their hashes must go.
        notes.delete()
    else:
        notes.create(project=project, generation=project.generation, contents=" ".join(sorted(contents)))
        notes.filter(generation__lte=project.generation - NOTES_KEPT).delete()


def changed_between(project_id: int, since: int | None, until: int) -> Scope:
    """Give what may have changed after one generation, up to and including another."""
    if since is not None:
        notes = ChangeNote.objects.filter(project=project_id, generation__gt=since, generation__lte=until)
        if len(listed := notes.values_list("contents", flat=True)) == until - since:
            return Scope(project_id, frozenset()).including(" ".join(listed).split())
    return Scope(project_id)
