"""A person takes in, or overrules, the changes to a block that export has left alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Document
from memoryhub.core.errors import ConflictError
from memoryhub.core.memory_block import MemoryBlock
from memoryhub.core.text import count
from memoryhub.distill.entries.lifecycle import create_entry, edit_entry, retire_entry
from memoryhub.distill.entries.scope import scope_of
from memoryhub.distill.export.adoption import draft_of, take_turn
from memoryhub.distill.export.comparison import Action, Change, block_changes
from memoryhub.distill.export.publication import block_for
from memoryhub.distill.export.releases import block_in, release
from memoryhub.distill.export.seen import require_as_seen, stamp_of, this_moment
from memoryhub.folders.memory_export import hold_on


@dataclass(frozen=True)
class Decision:
    """What a person is asked about a file. Without a block, there is nothing to decide."""

    document: Document
    moment: str
    block: MemoryBlock | None = None
    changes: Sequence[Change] = ()

    @property
    def choices(self) -> list[Change]:
        return [change for change in self.changes if change.action is not Action.NONE]

    @property
    def left_behind(self) -> list[Change]:
        return [change for change in self.changes if change.action is Action.NONE]

    @property
    def shown(self) -> object:
        changes = [
            (each.action, each.item, each.doubt, each.entry and (each.entry.pk, each.entry.version))
            for each in self.changes
        ]
        return self.document.blob_id, bool(self.block), changes

    @property
    def stamp(self) -> str:
        return stamp_of(self.shown, self.moment)


def decision_on(actor: Actor, document: Document) -> Decision:
    moment = this_moment()
    block, publication = block_in(document.blob), block_for(document.checkout)[0]
    if not (block and hold_on(block, publication)):
        return Decision(document, moment)
    return Decision(document, moment, block, block_changes(actor, document, block, publication))


@transaction.atomic
def release_block(actor: Actor, document: Document, stamp: str, taken: Collection[str] = ()) -> list[Change]:
    """Take in the changes with these keys, overrule the rest, and let export replace that very block."""
    project = document.project
    take_turn(actor, project)
    decision = decision_on(actor, document)
    require_as_seen(project, stamp, decision.shown)
    if not decision.block:
        raise ConflictError(f"The block in {document.path} needs no decision.")
    changes = [change for change in decision.choices if change.key in taken]
    for change in changes:
        _apply(actor, document, change)
    release(actor, project, decision.block)
    if overruled := len(decision.changes) - len(changes) or not changes:
        part = f"{count(overruled, 'change')} to " if changes else ""
        actor.record("overruled", f"{part}the memory block in {document.path}", project)
    return changes


def _apply(actor: Actor, document: Document, change: Change) -> None:
    item, entry = change.item, change.entry
    if item and entry:
        draft = replace(draft_of(document, item), scope=scope_of(entry))
        draft = draft if change.action is Action.MOVE else replace(draft, route=entry.route)
        if change.action is Action.PROPOSE:
            create_entry(actor, draft, supersedes=entry)
        else:
            edit_entry(actor, entry, replace(draft, sources=()), entry.version)
    elif item:
        create_entry(actor, draft_of(document, item), verb="took in")
    elif entry:
        retire_entry(actor, entry)
