"""An action applies to the version of an entry that the person saw, or is refused with what changed."""

from collections.abc import Iterator
from dataclasses import replace

from memoryhub.archive.access import Actor
from memoryhub.core.errors import ConflictError, NotFoundError
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.scope import scope_of, visible_entries
from memoryhub.distill.models import EntryChange, MemoryEntry, Status


def lock_entry(actor: Actor, entry: MemoryEntry, *statuses: Status, version: int | None = None) -> None:
    """Reload an entry and hold it. It must be as it was seen, and in one of these states."""
    try:
        entry.refresh_from_db(from_queryset=MemoryEntry.objects.select_for_update())
    except MemoryEntry.DoesNotExist:
        raise NotFoundError("There is no such entry.") from None
    if version is not None and version != entry.version:
        raise ConflictError(changes_since(actor, entry, version))
    if entry.status not in statuses:
        raise ConflictError(f"That entry is {entry.status} now.")


def changes_since(actor: Actor, entry: MemoryEntry, version: int) -> str:
    """Say who changed an entry after a version, and what each field that differs holds now."""
    if not visible_entries(actor).filter(pk=entry.pk).exists():
        raise NotFoundError("There is no such entry.")
    later = entry.history.filter(version__gt=version).order_by("pk").values_list("who", "verb")
    deeds = " and ".join(f"{who} {verb} it" for who, verb in dict.fromkeys(later))
    lead = f"Since you saw entry #{entry.pk}, {deeds or 'it has changed'}."
    return " ".join([lead, *_differences(actor, entry, _as_seen(entry, version))])


def rebased(draft: Draft, entry: MemoryEntry, version: int) -> Draft:
    """Give a draft that began at an earlier version the entry's present value in each field it left alone."""
    if not (seen := _as_seen(entry, version)):
        return draft
    kept_scope = sorted(project.pk for project in draft.scope.projects) == seen.project_ids
    return replace(
        draft,
        text=entry.text if draft.text == seen.text else draft.text,
        kind=entry.kind if draft.kind == seen.kind else draft.kind,
        route=entry.route if draft.route == seen.route else draft.route,
        scope=scope_of(entry) if kept_scope else draft.scope,
    )


def _as_seen(entry: MemoryEntry, version: int) -> EntryChange | None:
    return entry.history.filter(version__lte=version).first()


def _differences(actor: Actor, entry: MemoryEntry, seen: EntryChange | None) -> Iterator[str]:
    projects = scope_of(entry).projects
    if not seen or seen.kind != entry.kind:
        yield f"Its kind is now {entry.get_kind_display()}."
    if not seen or seen.project_ids != sorted(project.pk for project in projects):
        names = sorted(map(str, projects.intersection(actor.projects())))
        names += ["others"] * (len(names) < len(projects))
        yield f"It is now for {' and '.join(names) or 'the team'}."
    if not seen or seen.route != entry.route:
        yield f"It now goes to {entry.get_route_display()}."
    if not seen or seen.text != entry.text:
        yield f"It now reads: “{entry.text}”"
