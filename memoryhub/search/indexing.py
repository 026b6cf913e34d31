"""Bring the index up to date with the archive. When nothing changed, that is one query."""

import math
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from django.db import OperationalError, connection, transaction
from django.db.models import F

from memoryhub.archive.models import Blob, Project, Session
from memoryhub.archive.reading import batches, shown_lines
from memoryhub.core.full_disk import full_disk
from memoryhub.core.layout import markup_of
from memoryhub.core.passages import Excerpt, cut_passages
from memoryhub.formats.header import document_date
from memoryhub.formats.registry import KINDS, find_sessions
from memoryhub.search.keywords import tokens_for
from memoryhub.search.leftovers import cut_leftovers
from memoryhub.search.models import (
    HEADING_SEPARATOR,
    IndexState,
    Keywords,
    Leftover,
    Occurrence,
    Passage,
    Source,
)
from memoryhub.search.names import names_in
from memoryhub.search.sources import SourceToIndex, wanted_sources
from memoryhub.search.terms import terms_of

# Raise it when passages, terms or tokens change: each hub then rebuilds its index by itself.
INDEX_VERSION = 4
# SQLite has one writer, so a long build lets others in this often.
_TRANSACTION_SECONDS = 1.0
_FILES_A_BATCH = 50
_IDS_A_QUERY = 5_000


def refresh_index(projects: Iterable[Project] | None = None, *, seconds: float = math.inf) -> list[Project]:
    """Bring the index up to date. Returns the projects that are still behind after about so many seconds."""
    deadline = time.monotonic() + seconds
    stale = Project.objects.exclude(
        index_state__generation=F("generation"), index_state__version=INDEX_VERSION
    )
    if projects is not None:
        stale = stale.filter(pk__in=[project.pk for project in projects])
    return [project for project in list(stale) if not _refresh(project, deadline)]


def drop_index(projects: Iterable[Project]) -> None:
    """Delete these projects' index, vectors too. The next refresh builds it again."""
    for project in projects:
        with transaction.atomic():
            IndexState.objects.filter(project=project).delete()
            _clear(project)


def _clear(project: Project) -> None:
    Source.objects.filter(project=project).delete()
    Passage.objects.filter(project=project).only("pk").delete()


def _refresh(project: Project, deadline: float) -> bool:
    # Once for all the transactions of a long build, which would otherwise take quadratic time.
    @lru_cache(maxsize=1)
    def wanted_at(generation: int) -> dict[str, SourceToIndex]:
        return {source.fingerprint: source for source in wanted_sources(project.pk)}

    while time.monotonic() < deadline:
        try:
            with _waiting_until(deadline), transaction.atomic():
                if _advance(project, wanted_at, wait=deadline == math.inf):
                    return True
        except OperationalError as error:
            if deadline == math.inf or full_disk(error):
                raise
            break  # another process is writing
    return False


@contextmanager
def _waiting_until(deadline: float) -> Iterator[None]:
    """Limit SQLite's wait for a lock to the time left.

    A search would rather say that it is behind than wait long for SQLite's one write lock.
    """
    if connection.vendor != "sqlite" or deadline == math.inf:
        yield
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {int((deadline - time.monotonic()) * 1000)}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")


def _advance(project: Project, wanted_at: Callable[[int], dict[str, SourceToIndex]], wait: bool) -> bool:
    """Do one transaction's worth of indexing. True when none is left."""
    # Read first: a change that lands while we work leaves the index stale rather than wrong.
    generation = Project.objects.filter(pk=project.pk).values_list("generation", flat=True).first()
    if generation is None:
        return True
    states = IndexState.objects.select_for_update(nowait=not wait and connection.vendor != "sqlite")
    state, _ = states.get_or_create(project=project, defaults={"version": INDEX_VERSION})
    if state.version != INDEX_VERSION:
        _clear(project)
        state = IndexState(project=project, version=INDEX_VERSION)
    if state.generation == generation:
        return True

    wanted = wanted_at(generation)
    indexed = dict(Source.objects.filter(project=project).values_list("fingerprint", "pk"))
    pause_at = time.monotonic() + _TRANSACTION_SECONDS
    for batch in batches([source for key, source in wanted.items() if key not in indexed], _FILES_A_BATCH):
        _add_sources(project, batch)
        if time.monotonic() > pause_at:
            break
    else:
        # Last, so that text which only moved keeps its passage and its vector.
        _remove_sources([pk for key, pk in indexed.items() if key not in wanted], project)
        state.generation = generation
    state.passages_stamp = uuid.uuid4()
    state.save()
    return state.generation == generation


def _remove_sources(ids: Sequence[int], project: Project) -> None:
    for batch in batches(ids, _IDS_A_QUERY):
        Source.objects.filter(pk__in=batch).delete()
    if ids:
        Passage.objects.filter(project=project, occurrences=None).only("pk").delete()


def _add_sources(project: Project, batch: Sequence[SourceToIndex]) -> None:
    blobs = Blob.objects.in_bulk(
        {blob_id for source in batch for blob_id in (source.blob_id, source.successor_id)}
    )
    session_ids = {entry.session_id for source in batch for entry in source.entries}
    # A day's title is that of its first entry, and says nothing of the others.
    titles = dict(Session.objects.filter(pk__in=session_ids, day=None).values_list("pk", "title"))
    contents = [_read(source, blobs) for source in batch]
    sources = Source.objects.bulk_create(
        _source_row(project, source, content.date) for source, content in zip(batch, contents, strict=True)
    )

    texts: dict[str, tuple[str, str]] = {}
    places, leftovers = [], []
    for source, content, row in zip(batch, contents, sources, strict=True):
        for excerpt in content.passages:
            session_id, text_hash = source.session_at(excerpt.start), excerpt.text_hash
            texts.setdefault(text_hash, (_context(titles.get(session_id or 0, ""), excerpt), excerpt.text))
            heading = HEADING_SEPARATOR.join(excerpt.headings)
            places.append((text_hash, row.pk, session_id, excerpt.start, excerpt.end, heading))
        for excerpt in content.leftovers:
            leftovers.append(
                (row.pk, source.session_at(excerpt.start), excerpt.start, excerpt.end, excerpt.text)
            )
    ids = _store_passages(project, texts)
    where = ("source_id", "session_id", "start_line", "end_line")
    _insert(
        Occurrence._meta.db_table,
        ("passage_id", *where, "heading"),
        [(ids[text_hash], *place) for text_hash, *place in places],
    )
    _insert(Leftover._meta.db_table, (*where, "text"), leftovers)


def _source_row(project: Project, source: SourceToIndex, own_date: date | None) -> Source:
    fields = dict(vars(source))
    del fields["entries"], fields["successor_id"]
    return Source(project=project, fingerprint=source.fingerprint, date=own_date, **fields)


class _Content(NamedTuple):
    date: date | None
    passages: list[Excerpt]
    leftovers: list[Excerpt]


def _read(source: SourceToIndex, blobs: dict[str, Blob]) -> _Content:
    lines = shown_lines(blobs[source.blob_id])
    edges = [(entry.start, entry.end) for entry in source.entries]
    is_earlier = source.successor_id or source.state == Source.State.PAST
    is_ledger = KINDS[source.kind].is_many_sessions
    if is_earlier and is_ledger:  # the archive keeps only some of its entries
        edges = [(entry.start, entry.end) for entry in find_sessions(source.path, source.kind, lines)]
    cuts = [line for start, end in edges for line in (start, end + 1)]
    passages = cut_passages(lines, markup_of(source.path), cuts)
    leftovers = cut_leftovers(lines, passages, cuts)
    own_date = document_date(source.path, lines[: min(cuts) - 1] if is_ledger and cuts else lines)
    if not source.successor_id:
        return _Content(own_date, passages, leftovers)
    kept = "\n".join(shown_lines(blobs[source.successor_id]))
    kept_lines = {line.strip() for line in kept.split("\n")} | {""}

    def is_lost(excerpt: Excerpt) -> bool:
        lost_lines = (line.strip() not in kept_lines for line in excerpt.text.split("\n"))
        return any(lost_lines) and excerpt.text not in kept

    return _Content(own_date, list(filter(is_lost, passages)), list(filter(is_lost, leftovers)))


def _context(session_title: str, excerpt: Excerpt) -> str:
    """The session's title, then the headings that neither it nor the passage says already."""
    above = [heading for heading in excerpt.headings if heading not in excerpt.text]
    if session_title:
        above = [session_title, *(heading for heading in above if session_title not in heading)]
    return HEADING_SEPARATOR.join(above)


def _store_passages(project: Project, texts: dict[str, tuple[str, str]]) -> dict[str, int]:
    """Store the passages that are new. Takes each hash's context and text, and gives its passage's id."""
    ids = _passage_ids(project, list(texts))
    new = {text_hash: found for text_hash, found in texts.items() if text_hash not in ids}
    rows, tokens = [], []
    for text_hash, (context, text) in new.items():
        terms = terms_of(text)
        rows.append((project.pk, text_hash, len(terms), context, text))
        tokens.append(tokens_for(terms + names_in(text), terms_of(context) + names_in(context)))
    _insert(Passage._meta.db_table, ("project_id", "text_hash", "term_count", "context", "text"), rows)
    ids |= _passage_ids(project, list(new))
    keywords = sorted(zip(map(ids.get, new), tokens, strict=True))
    _insert(Keywords._meta.db_table, ("passage_id", "tokens"), keywords)
    return ids


def _passage_ids(project: Project, hashes: Sequence[str]) -> dict[str, int]:
    passages = Passage.objects.filter(project=project).values_list("text_hash", "pk")
    return dict(
        row for batch in batches(hashes, _IDS_A_QUERY) for row in passages.filter(text_hash__in=batch)
    )


def _insert(table: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Insert rows as `bulk_create` does, without the model instances.

    Those cost more than all the rest of indexing.
    """
    placeholders = f"({', '.join(['%s'] * len(columns))})"
    with connection.cursor() as cursor:
        for batch in batches(rows, _IDS_A_QUERY // len(columns)):
            values = ", ".join([placeholders] * len(batch))
            flat = [value for row in batch for value in row]
            cursor.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES {values}", flat)  # type: ignore[arg-type]
