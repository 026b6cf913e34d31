"""Statements that come from a memory file: hand-written items, and changes made inside the block."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Blob, Document, Hub, Project, Role
from memoryhub.archive.reading import shown_lines
from memoryhub.core.errors import NotFoundError
from memoryhub.core.layout import Tier, markup_of
from memoryhub.core.limits import MAX_ENTRY_CHARACTERS
from memoryhub.core.memory_block import (
    DamagedBlockError,
    MemoryBlock,
    find_block,
    items_inside,
    items_outside,
)
from memoryhub.core.memory_items import EntryKind, FoundItem, fingerprint
from memoryhub.core.secrets import MASK
from memoryhub.core.text import EditableText
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import ConflictError, create_entry, edit_entry, retire_entry
from memoryhub.distill.entries.rewording import Originals
from memoryhub.distill.entries.scope import Scope, active_entries, entries_in, may_curate, scope_of
from memoryhub.distill.models import EntryChange, MemoryEntry, Status
from memoryhub.distill.review.signals import guess_kind
from memoryhub.folders.memory_export import Route
from memoryhub.formats.registry import kinds_that

_REVISIONS_SEARCHED = 20
_OPEN_TASK = "[ ]"


@dataclass(frozen=True)
class Change:
    """An item to add, an entry to retire or, with both, an entry's new wording."""

    item: FoundItem | None
    entry: MemoryEntry | None = None
    # Why it is not ticked from the start.
    doubt: str = ""

    @property
    def key(self) -> str:
        return f"line-{self.item.start}" if self.item else f"entry-{self.entry and self.entry.pk}"


def memory_documents(project: Project) -> list[Document]:
    documents = project.documents.present().filter(
        kind__in=kinds_that(lambda kind: kind.is_semantic), tier=Tier.HOT, checkout__is_leading=True
    )
    return list(documents.select_related("blob", "project").order_by("path"))


def adoptable_items(document: Document) -> list[FoundItem]:
    """What is written outside the block, and was never an entry of this project."""
    known = _known(document.project)
    items = (item for item in _hand_written(document) if not item.text.startswith(_OPEN_TASK))
    return [item for item in items if fingerprint(item.text) not in known]


def outdated_items(document: Document) -> list[FoundItem]:
    """What memory has since reworded, superseded or retired, and agents still read outside the block."""
    project = document.project
    once_active = entries_in([project], team=project.team_memory).exclude(
        status__in=[Status.PROPOSED, Status.REJECTED]
    )
    said = set(EntryChange.objects.filter(entry__in=once_active).values_list("fingerprint", flat=True))
    said -= set(map(fingerprint, active_entries(project).values_list("text", flat=True)))
    return [item for item in _hand_written(document) if fingerprint(item.text) in said]


@transaction.atomic
def adopt_items(actor: Actor, document: Document, blob_id: str, lines: Collection[int]) -> list[MemoryEntry]:
    """Make entries of the chosen items of a file.

    `lines` are where the chosen items start, in the content that the person saw.
    """
    _require_unchanged(document, blob_id)
    chosen = [item for item in adoptable_items(document) if item.start in lines]
    return [create_entry(actor, _draft(document, item), verb="adopted").entry for item in chosen]


def block_changes(actor: Actor, document: Document) -> list[Change]:
    """How an edited or foreign block differs from the project's entries."""
    project, block = document.project, _block_of(document.blob)
    items = items_inside(shown_lines(document.blob), markup_of(document.path))
    present = {fingerprint(item.text) for item in items}
    active = {
        fingerprint(entry.text): entry for entry in active_entries(project).prefetch_related("projects")
    }
    exported = {fingerprint(item.text): item for item in _as_exported(document, block)}
    dropped = [active[mark] for mark in exported if mark in active and mark not in present]
    gone = {entry.text: entry for entry in dropped if may_curate(actor, scope_of(entry))}

    known, originals, changes = _known(project), Originals(gone), []
    for item in _usable(items):
        if (mark := fingerprint(item.text)) not in active:
            original = originals.take(item.text)
            entry = gone.pop(original) if original else None
            doubt = "Memory said this before, and no longer does." if mark in known else _wider_reach(entry)
            changes.append(Change(item, entry, doubt))
        elif _is_retouched(item, active[mark], exported.get(mark)) and may_curate(
            actor, scope_of(active[mark])
        ):
            changes.append(Change(item, active[mark], _wider_reach(active[mark])))
    return changes + [Change(None, entry, _wider_reach(entry)) for entry in gone.values()]


@transaction.atomic
def release_block(actor: Actor, document: Document, blob_id: str, taken: Collection[str] = ()) -> None:
    """Take in the changes with these keys, overrule the rest, and let export replace that very block."""
    project = document.project
    actor.require(Role.CURATOR, project)
    _require_unchanged(document, blob_id)
    changes = [change for change in block_changes(actor, document) if change.key in taken]
    for change in changes:
        item, entry = change.item, change.entry
        if item and entry:
            draft = Draft(item.text, scope_of(entry), item.kind or entry.kind, entry.route)
            edit_entry(actor, entry, draft, entry.version)
        elif item:
            create_entry(actor, _draft(document, item), verb="took in")
        elif entry:
            retire_entry(actor, entry)
    block_hash = _block_of(document.blob).actual_hash
    project.released_blocks.get_or_create(block_hash=block_hash, defaults={"who": actor.name})
    if not changes:
        actor.record("overruled", f"the memory block in {document.path}", project)


def _hand_written(document: Document) -> list[FoundItem]:
    try:
        return _usable(items_outside(shown_lines(document.blob), markup_of(document.path)))
    except DamagedBlockError:
        return []


def _is_retouched(item: FoundItem, entry: MemoryEntry, exported: FoundItem | None) -> bool:
    """Tell whether an item was given another kind, case or emphasis by hand.

    None of those changes its fingerprint.
    """
    return all(
        (item.text, item.kind or other.kind) != (other.text, other.kind)
        for other in (entry, exported)
        if other
    )


def _block_of(blob: Blob) -> MemoryBlock:
    if block := find_block(EditableText.parse(blob.content).lines):
        return block
    raise NotFoundError("That file holds no memory block.")


def _as_exported(document: Document, block: MemoryBlock) -> list[FoundItem]:
    """The items that this hub wrote into the block, if a revision still shows them."""
    if block.hub != Hub.current().uuid.hex:
        return []
    revisions = document.revisions.filter(blob__isnull=False).values("blob")[:_REVISIONS_SEARCHED]
    for blob in Blob.objects.filter(pk__in=revisions):
        try:
            if _block_of(blob).actual_hash == block.signed_hash:
                return items_inside(shown_lines(blob), markup_of(document.path))
        except (DamagedBlockError, NotFoundError):
            continue
    return []


def _usable(items: Sequence[FoundItem]) -> list[FoundItem]:
    return [item for item in items if MASK not in item.text and len(item.text) <= MAX_ENTRY_CHARACTERS]


def _known(project: Project) -> set[str]:
    return set(entries_in([project], team=project.team_memory).values_list("history__fingerprint", flat=True))


def _wider_reach(entry: MemoryEntry | None) -> str:
    return "This changes other projects too." if entry and len(scope_of(entry).projects) != 1 else ""


def _draft(document: Document, item: FoundItem) -> Draft:
    route = next((route for route in Route if route.label.lower() == document.path.lower()), Route.MEMORY)
    source = Lines(document.project, document.blob_id, document.path, item.start, item.end)
    kind: EntryKind = item.kind or guess_kind(item.text)
    return Draft(item.text, Scope.of(document.project), kind, route, [source])


def _require_unchanged(document: Document, blob_id: str) -> None:
    if document.blob_id != blob_id:
        raise ConflictError(f"{document.path} changed while you were reading it. Here it is again.")
