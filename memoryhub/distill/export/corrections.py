"""Adopted entries whose hand-written line now says something else."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from memoryhub.archive.models import Blob, Checkout, Document
from memoryhub.archive.reading import shown_lines
from memoryhub.core.found_items import FoundItem
from memoryhub.core.layout import markup_of
from memoryhub.core.memory_block import DamagedBlockError, items_in, items_outside
from memoryhub.core.memory_items import fingerprint
from memoryhub.distill.entries.rewording import pair_rewordings
from memoryhub.distill.export.facts import ExportFacts
from memoryhub.distill.models import MemoryEntry

_VERSIONS_SEARCHED = 50


class Correction(NamedTuple):
    entry: MemoryEntry
    document: Document
    # The version of the file that holds the item: an earlier one, if the corrected line was deleted since.
    blob_id: str
    item: FoundItem

    @property
    def is_of_context(self) -> bool:
        """Whether the entry has the line's own words, and lacks only what stands above it."""
        return fingerprint(self.entry.text) == fingerprint(self.item.own_text)


def corrections_in(checkout: Checkout, facts: ExportFacts) -> list[Correction]:
    """Compare the lines that a project's entries were adopted from with what a checkout has in their place.

    A line that was only deleted is no correction, and neither is one whose entry has been reworded since.
    """
    if not (adoptions := facts.adoptions[checkout.project_id]):
        return []
    documents = facts.block_documents[checkout.pk]
    # By hand, or because the block has taken over.
    said = {
        fingerprint(item.text)
        for path, document in documents.items()
        for item in items_in(shown_lines(document.blob), markup_of(path))
    }
    by_version: dict[tuple[str, str], dict[int, tuple[MemoryEntry, str]]] = defaultdict(dict)
    by_entry = {each.entry_id: (each, mark) for each, mark in adoptions if each.path in documents}
    for each, adopted_as in by_entry.values():
        if fingerprint(each.entry.text) not in said:
            by_version[each.path, each.blob_id][each.start_line] = each.entry, adopted_as
    found = [
        correction
        for (path, blob_id), entries in by_version.items()
        for correction in _follow(documents[path], blob_id, entries)
    ]
    # A person has kept both.
    kept = {fingerprint(each.entry.text) for each, _ in adoptions}
    found = [each for each in found if each.is_of_context or fingerprint(each.item.text) not in kept]
    return sorted(found, key=lambda each: (each.document.path, each.item.start))


def hand_written(blob: Blob, path: str) -> list[FoundItem]:
    try:
        return items_outside(shown_lines(blob), markup_of(path))
    except DamagedBlockError:
        return []


def _follow(
    document: Document, blob_id: str, adopted: Mapping[int, tuple[MemoryEntry, str]]
) -> Iterator[Correction]:
    """Find what last stood for some lines of a version. `adopted` has their entries and first wordings."""
    before, entries = hand_written(Blob.objects.get(pk=blob_id), document.path), {}
    for place, item in enumerate(before):
        if item.start in adopted:
            entry, adopted_as = adopted[item.start]
            if fingerprint(entry.text) in (adopted_as, fingerprint(item.text)):
                entries[place] = entry
    revisions = document.revisions.filter(blob__isnull=False).order_by("-pk")
    versions = list(revisions.values_list("blob", flat=True)[:_VERSIONS_SEARCHED])
    # Where the adopted version is not among them, the others may be older than it.
    for version in versions[: versions.index(blob_id) + 1] if blob_id in versions else [document.blob_id]:
        if not entries:
            return
        after = hand_written(Blob.objects.get(pk=version), document.path)
        for place, item in _successors(before, after, list(entries)):
            if fingerprint((entry := entries.pop(place)).text) != fingerprint(item.text):
                yield Correction(entry, document, version, item)


def _successors(
    before: Sequence[FoundItem], after: Sequence[FoundItem], wanted: Collection[int]
) -> Iterator[tuple[int, FoundItem]]:
    """Follow some items of an earlier version: to the same words, to like ones, or else to their place."""
    old, new = ([fingerprint(item.text) for item in items] for items in (before, after))
    kept, places = set(old), {mark: place for place, mark in enumerate(new)}
    successors = {place: places[mark] for place, mark in enumerate(old) if mark in places}
    gone = {place: item.own_text for place, item in enumerate(before) if place not in successors}
    come = {place: item.own_text for place, item in enumerate(after) if new[place] not in kept}
    successors |= pair_rewordings(gone, come)
    successors |= _in_place(old, new, successors, come)
    yield from ((place, after[successors[place]]) for place in wanted if place in successors)


def _in_place(
    old: Sequence[str], new: Sequence[str], paired: Mapping[int, int], come: Collection[int]
) -> dict[int, int]:
    free = set(come) - set(paired.values())
    pairs: dict[int, int] = {}
    for _, *ranges in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        gone = (place for place in range(*ranges[:2]) if place not in paired)
        pairs.update(zip(gone, (place for place in range(*ranges[2:]) if place in free), strict=False))
    return pairs
