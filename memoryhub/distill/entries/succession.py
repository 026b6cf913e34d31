"""Keeps two entries of which one took the other's place, however remotely, from both reaching agents."""

from django.db.models import Q

from memoryhub.archive.access import Actor
from memoryhub.core.errors import ConflictError
from memoryhub.distill.entries.scope import scope_of, visible_entries
from memoryhub.distill.models import MemoryEntry, Status


def refuse_rivals(actor: Actor, entry: MemoryEntry) -> None:
    """Raise ConflictError if another of an entry's line of succession is active where it reaches."""
    own = scope_of(entry)
    # Locked, so that two of one line cannot become active at the same moment.
    for rival in MemoryEntry.objects.filter(pk__in=_relatives(entry)).order_by("pk").select_for_update():
        theirs = scope_of(rival)
        if rival.status == Status.ACTIVE and (
            own.is_team or theirs.is_team or own.projects & theirs.projects
        ):
            if not visible_entries(actor).filter(pk=rival.pk).exists():
                raise ConflictError("An entry of a project that you cannot read stands in its place.")
            raise ConflictError(
                f"Entry #{rival.pk} stands in its place, and agents would get both: “{rival.text}” "
                "To have this one instead, retire that first."
            )


def _relatives(entry: MemoryEntry) -> set[int]:
    found, new = set(), {entry.pk}
    while new:
        found |= new
        linked = MemoryEntry.objects.filter(Q(supersedes__in=new) | Q(successors__in=new))
        new = set(linked.values_list("pk", flat=True)) - found
    return found - {entry.pk}
