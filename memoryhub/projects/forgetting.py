"""Says what forgetting projects takes from the hub, curated entries included."""

from collections import Counter
from collections.abc import Iterator, Sequence

from django.db.models import Q

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Conversation, Project
from memoryhub.core.text import count
from memoryhub.distill.entries.scope import visible_citations
from memoryhub.distill.models import Citation, EntryScope, MemoryEntry, Status


def describe_losses(projects: Sequence[Project], viewer: Actor | None = None) -> list[str]:
    """Give a sentence or three for each. An entry that only these share is counted with the last of them.

    A `viewer` is told no number that would betray another person's private conversations.
    """
    return [
        " ".join(_losses(project, projects[: position + 1], projects, viewer))
        for position, project in enumerate(projects)
    ]


def _losses(
    project: Project, so_far: Sequence[Project], forgotten: Sequence[Project], viewer: Actor | None
) -> Iterator[str]:
    taken = project.entries.exclude(pk__in=EntryScope.objects.exclude(project__in=so_far).values("entry"))
    statuses = Counter(taken.values_list("status", flat=True))
    parts = ", ".join(f"{statuses[status]:,} {status}" for status in Status.values if statuses[status])
    yield (
        f"{count(project.documents.count(), 'document')} with their revisions, "
        f"{count(project.waves.values('name').distinct().count(), 'wave')}, "
        f"{count_entries(statuses.total())}{f' ({parts})' if parts else ''}."
    )
    if viewer:
        yield "With it go any conversations, private ones included, and their exact records."
    elif number := Conversation.objects.filter(keeper__project=project, parts__gt=0).count():
        yield f"With it go {count(number, 'conversation')}, private ones included, and their exact records."
    elsewhere = EntryScope.objects.exclude(project__in=forgotten).values("entry")
    if shared := project.entries.filter(pk__in=elsewhere).count():
        yield f"Other projects keep {count_entries(shared)} that they share with it."
    staying = MemoryEntry.objects.filter(is_team=True) | MemoryEntry.objects.filter(pk__in=elsewhere)
    if (
        citations := (visible_citations(viewer) if viewer else Citation.objects)
        .filter(Q(project=project) | Q(project__parent=project), entry__in=staying)
        .count()
    ):
        yield f"Entries that stay lose {count(citations, 'citation')} of it."


def count_entries(number: int) -> str:
    return f"{number:,} {'entry' if number == 1 else 'entries'}"
