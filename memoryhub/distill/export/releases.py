"""The edited and foreign blocks that a person has decided about, and that an export may therefore replace."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Blob, Checkout, Document, Project, Revision
from memoryhub.archive.reading import load_blobs
from memoryhub.core.errors import HubError
from memoryhub.core.memory_block import MemoryBlock, find_block
from memoryhub.core.text import EditableText
from memoryhub.distill.export.facts import ExportFacts


def block_in(blob: Blob) -> MemoryBlock | None:
    """Find the block of a stored content. A damaged one is none."""
    try:
        return find_block(EditableText.parse(blob.content).lines)
    except HubError:
        return None


def release(actor: Actor, project: Project, block: MemoryBlock) -> None:
    decision = {"who": actor.name, "at": timezone.now()}
    project.released_blocks.update_or_create(block_hash=block.actual_hash, defaults=decision)


def released_in(checkout: Checkout, facts: ExportFacts) -> Iterator[str]:
    """Give the hashes of a checkout's blocks that were decided about.

    A decision holds in every checkout, but once only: whoever makes the same edit again is heard again.
    """
    if decided := facts.released[checkout.project_id]:
        for document in facts.block_documents[checkout.pk].values():
            block = block_in(document.blob)
            if block and (at := decided.get(block.actual_hash)) and not _is_made_again(document, block, at):
                yield block.actual_hash


def _is_made_again(document: Document, block: MemoryBlock, decided_at: datetime) -> bool:
    since = document.revisions.filter(seen_at__gt=decided_at, blob__isnull=False).order_by("-pk")
    versions = list(since.values_list("blob", "cause"))
    same = {
        blob.pk
        for blob in load_blobs(digest for digest, _ in versions)
        if (other := block_in(blob)) and other.actual_hash == block.actual_hash
    }
    returns = (cause for (_, cause), (earlier, _) in pairwise(versions) if earlier not in same)
    # Checking out an old branch is nobody's edit.
    return next(returns, Revision.Cause.BRANCH) != Revision.Cause.BRANCH
