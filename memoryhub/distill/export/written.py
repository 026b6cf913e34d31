"""What the hub wrote into a block before someone changed it, and which entry each line was."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from memoryhub.archive.models import Blob, Document, Hub, Revision
from memoryhub.archive.reading import shown_lines
from memoryhub.core.found_items import FoundItem
from memoryhub.core.layout import markup_of
from memoryhub.core.memory_block import MemoryBlock, items_inside, items_of_lines
from memoryhub.core.memory_items import fingerprint
from memoryhub.distill.entries.scope import entries_in
from memoryhub.distill.export.releases import block_in
from memoryhub.distill.models import EntryChange, MemoryEntry, Status
from memoryhub.folders.memory_export import Publication

_VERSIONS_SEARCHED = 100
_ESCAPES = re.compile(r"[\\+]")


class Written(NamedTuple):
    item: FoundItem
    # The entry that it was, or the one that has superseded that. None once that has left the project.
    entry: MemoryEntry | None


def written_lines(
    document: Document, block: MemoryBlock, publication: Publication, active: Mapping[str, MemoryEntry]
) -> list[Written]:
    """Give the lines that the file and the entries last had in common. `active` has those by fingerprint.

    If no stored version shows what was written, only the lines that are still intact are known.
    """
    markup, body, edits = markup_of(document.path), block.body, []
    for blob, earlier in _versions(document, block):
        if not earlier.is_edited:
            body = earlier.body
            break
        edits += items_inside(shown_lines(blob), markup)
    is_ours = block.hub == Hub.current().uuid.hex
    items = items_of_lines([line for line in body if is_ours and publication.owns(line)], markup)
    entries = _entries_by_wording(document, active.values())
    lines = {
        place: Written(item, active.get(fingerprint(item.text)) or entries.get(_loosely(item.text)))
        for place, item in enumerate(items)
    }
    places = {line.entry: place for place, line in lines.items()}
    # What was taken in from an earlier edit, and is not published yet, is common ground too.
    for item in reversed(edits):
        if (entry := active.get(fingerprint(item.text))) and (item.kind or entry.kind) == entry.kind:
            lines[places.setdefault(entry, len(lines))] = Written(item, entry)
    return list(lines.values())


def _versions(document: Document, block: MemoryBlock) -> Iterator[tuple[Blob, MemoryBlock]]:
    """Give a block's other stored versions under the same signature, this file's first, from the latest."""
    revisions = Revision.objects.filter(
        document__project=document.project, document__path=document.path, blob__isnull=False
    ).order_by("-pk")
    # However long the file was edited by hand, and wherever the export was made.
    searched = (revisions.filter(document=document), revisions.filter(cause=Revision.Cause.EXPORT))
    digests = (
        digest for each in searched for digest in each.values_list("blob", flat=True)[:_VERSIONS_SEARCHED]
    )
    for digest in dict.fromkeys(digests):
        other = block_in(blob := Blob.objects.get(pk=digest))
        is_kin = other and other.signed_hash == block.signed_hash
        if other and is_kin and not (other.is_edited and other.actual_hash == block.actual_hash):
            yield blob, other


def _entries_by_wording(document: Document, active: Collection[MemoryEntry]) -> dict[str, MemoryEntry]:
    project = document.project
    entries = entries_in([project], team=project.team_memory).exclude(
        status__in=[Status.PROPOSED, Status.REJECTED]
    )
    by_id = {entry.pk: entry for entry in (*entries.exclude(status=Status.ACTIVE), *active)}
    successors = {entry.supersedes_id: entry for entry in sorted(by_id.values(), key=lambda each: each.pk)}

    def latest(entry: MemoryEntry) -> MemoryEntry:
        while entry.status == Status.SUPERSEDED and entry.pk in successors:
            entry = successors[entry.pk]
        return entry

    wordings = EntryChange.objects.filter(entry__in=entries.values("pk")).order_by("pk")
    return {
        _loosely(text): latest(by_id[pk]) for pk, text in wordings.values_list("entry", "text") if pk in by_id
    }


def _loosely(text: str) -> str:
    """Hash a wording whatever its escapes: a backslash in a stored block may have been typed, or added."""
    return fingerprint(_ESCAPES.sub("", text))
