"""Writes each project's keyword index, which is tantivy's, from the passages in the database.

There is one for each project because tantivy keeps a deleted word until a merge that it chooses, so a
redaction deletes the whole folder. It also makes access a matter of which indexes are opened.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache

import tantivy

from memoryhub.archive.reading import batches
from memoryhub.core.errors import HubError
from memoryhub.core.full_disk import NO_ROOM
from memoryhub.search.facets import read_facets
from memoryhub.search.indexed_terms import indexed_terms, subject_terms
from memoryhub.search.mirror import Manifest, Mirror, Stamps, changed_since, index_folder, read_stamps
from memoryhub.search.models import Passage
from memoryhub.search.rows import IDS_A_QUERY, rows_by_id

# Raise it when the schema or the terms change: each machine then builds its files again.
VERSION = "2"
_WRITER_BYTES = 50_000_000
_RANKS_A_DAY = 1 << 21
# tantivy multiplies a score by log2(2 + favour), which is 1 / ranking.GONE_FACTOR for this.
_CURRENT_FAVOUR = 0.38


def _schema() -> tantivy.Schema:
    fields = tantivy.SchemaBuilder()
    fields.add_unsigned_field("id", indexed=True, fast=True)
    fields.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    fields.add_text_field("subject", tokenizer_name="whitespace", index_option="basic")
    # For exact search: runs of letters and digits, as they are written but for their case.
    fields.add_text_field("spelled", tokenizer_name="spelled", index_option="basic")
    # These have a value for each place. A sort is its state, tier and kind, which must hold together.
    for name in ("sort", "wave"):
        fields.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name in ("day", "rank"):
        fields.add_unsigned_field(name, fast=True)
    # These are of the best place.
    fields.add_unsigned_field("recency", fast=True)
    fields.add_float_field("favour", fast=True)
    return fields.build()


SCHEMA = _schema()


def keyword_mirrors(stamps: Sequence[Stamps]) -> list[Mirror]:
    root = index_folder()
    return [Mirror(root / each.build.hex / "keywords", VERSION) for each in stamps]


def is_current(manifest: Manifest | None, stamps: Stamps) -> bool:
    return bool(manifest and manifest["stamp"] == stamps.passages.hex and manifest["is_whole"])


def follow_keywords(stamps: Sequence[Stamps], deadline: float) -> list[int]:
    """Bring these projects' keywords up to date. Gives the ids of those that are behind at the deadline."""
    return [
        each.project
        for each, mirror in zip(stamps, keyword_mirrors(stamps), strict=True)
        if not (is_current(mirror.manifest(), each) or _follow(mirror, each, deadline))
    ]


def _follow(mirror: Mirror, known: Stamps, deadline: float) -> bool:
    if time.monotonic() > deadline:
        return False
    with mirror.writing(deadline) as is_writer:
        # Read again: the writer before may have got further than what was known.
        stamps = next(iter(read_stamps([known.project])), None)
        if not (is_writer and stamps and stamps.build == known.build):
            return False
        try:
            with suppress(ValueError):  # all of tantivy's errors
                return _catch_up(mirror, stamps, deadline)
            mirror.discard()
            # Without its folder, it was swept: its build has been dropped.
            return mirror.folder.exists() and _catch_up(mirror, stamps, deadline)
        except FileNotFoundError:
            return False
        except ValueError as error:
            if full := next((code for code in NO_ROOM if os.strerror(code) in str(error)), None):
                raise OSError(full, str(error)) from error
            raise HubError(f"The search index in {mirror.folder} cannot be written: {error}") from error


def _catch_up(mirror: Mirror, stamps: Stamps, deadline: float) -> bool:
    manifest = mirror.manifest()
    if is_current(manifest, stamps):
        return True
    changed = changed_since(manifest["stamp"], stamps.project) if manifest else None
    if not manifest or changed is None:
        mirror.empty()
        manifest, changed = {"last": 0, "is_whole": False}, set()
    # A project's passages get their ids in the order of their commits, so those above `last` are all new.
    last: int = manifest["last"]
    replaced = sorted(pk for pk in changed if pk <= last)
    if manifest["is_whole"]:
        added = sorted(changed.difference(replaced))
    else:
        added = sorted(
            Passage.objects.filter(project=stamps.project, pk__gt=last).values_list("pk", flat=True)
        )
    written = _write(mirror, replaced, added, deadline) if replaced or added or not last else []
    mirror.seal(stamp=stamps.passages.hex, last=max(written, default=last), is_whole=written == added)
    return written == added


def _write(mirror: Mirror, replaced: Sequence[int], added: Sequence[int], deadline: float) -> list[int]:
    """Replace some passages, and add others until the deadline. Gives the ids of those that were added."""
    index = tantivy.Index(SCHEMA, str(mirror.folder))
    index.config_reader("manual")
    spelled = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    index.register_tokenizer("spelled", spelled.build())
    writer = index.writer(_WRITER_BYTES, num_threads=1)
    for pk in replaced:
        writer.delete_documents_by_query(tantivy.Query.term_query(SCHEMA, "id", pk, "basic"))
    for row in _rows(replaced):
        writer.add_document(_document(*row))
    written = []
    for batch in batches(added, IDS_A_QUERY):
        for row in _rows(batch):
            writer.add_document(_document(*row))
        written += batch
        if time.monotonic() > deadline:
            break
    writer.commit()
    writer.wait_merging_threads()
    return written


def _rows(ids: Iterable[int]) -> Iterator[tuple[int, str, str, str]]:
    for batch in batches(ids, IDS_A_QUERY):
        yield from sorted(rows_by_id(Passage, batch, "id", "context", "text", "facets"))


def _document(pk: int, context: str, text: str, facets: str) -> tantivy.Document:
    document = copy(_where(facets))
    document.add_unsigned("id", pk)
    document.add_text("terms", f"{indexed_terms(text)} {indexed_terms(context)}")
    document.add_text("subject", subject_terms(context))
    document.add_text("spelled", text)
    return document


@lru_cache(maxsize=64)
def _where(written: str) -> tantivy.Document:
    """Make the part of a document that the passages of one file mostly share."""
    document, facets = tantivy.Document(), read_facets(written)
    for sort in {"/".join(facet[:3]) for facet in facets}:
        document.add_text("sort", sort)
    for wave in {facet.wave for facet in facets if facet.wave}:
        document.add_text("wave", wave)
    for day in {facet.day for facet in facets}:
        document.add_unsigned("day", day)
    for rank in {facet.rank for facet in facets}:
        document.add_unsigned("rank", rank)
    if best := next(iter(facets), None):
        document.add_unsigned("recency", best.day * _RANKS_A_DAY + best.rank)
        document.add_float("favour", _CURRENT_FAVOUR * (best.state == "current"))
    return document
