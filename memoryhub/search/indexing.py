"""Bring the index up to date with the archive. When nothing changed, that is one query."""

import datetime
import math
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cache, lru_cache, partial
from typing import NamedTuple

from django.db import OperationalError, connection, transaction
from django.db.models import F, Max, Q
from django.utils.timezone import localdate

from memoryhub.archive.changes import Scope, changed_between
from memoryhub.archive.models import Blob, Commit, Project, Session
from memoryhub.archive.reading import batches, belonging_to, shown_lines
from memoryhub.core.full_disk import full_disk
from memoryhub.core.layout import markup_of
from memoryhub.core.passages import Excerpt, cut_passages
from memoryhub.formats.conversation.transcript import day_starts, repeats_title
from memoryhub.formats.header import document_date
from memoryhub.formats.registry import KINDS, find_sessions
from memoryhub.search.facets import NO_SESSION, Facet, date_from_source, story_of, write_facets
from memoryhub.search.keyword_files import follow_keywords
from memoryhub.search.leftovers import cut_leftovers
from memoryhub.search.mirror import Stamps, read_stamps, sweep
from memoryhub.search.models import (
    HEADING_SEPARATOR,
    IndexChange,
    IndexState,
    Leftover,
    Occurrence,
    Passage,
    Source,
)
from memoryhub.search.places import load_places
from memoryhub.search.rows import IDS_A_QUERY, insert, passage_ids
from memoryhub.search.sources import SessionSpan, SourceToIndex, affected_by, wanted_sources

# Raise it when passages or sources change: each hub then rebuilds its index by itself.
INDEX_VERSION = 4
# The projects whose passages in the database are up to date.
IS_INDEXED = Q(index_state__generation=F("generation"), index_state__version=INDEX_VERSION)
# SQLite has one writer, so a long build lets others in this often.
_TRANSACTION_SECONDS = 1.0
_FILES_A_BATCH = 50
# A machine whose files are further behind than this builds them again.
_CHANGES_KEPT = 200


class _Wanted(NamedTuple):
    """The contents whose sources may be out of date, and the sources that they should have."""

    scope: Scope
    by_fingerprint: dict[str, SourceToIndex]


def refresh_index(projects: Iterable[Project] | None = None, *, seconds: float = math.inf) -> list[Project]:
    """Bring the index up to date, in the database and in this machine's files.

    Returns the projects that are still behind after about so many seconds.
    """
    deadline = time.monotonic() + seconds
    chosen = None if projects is None else {project.pk for project in projects}
    states = ("generation", "version", "build", "passages_stamp", "vectors_stamp")
    rows = Project.objects.values_list("pk", "generation", *(f"index_state__{name}" for name in states))
    stamps, stale = {}, []
    for pk, generation, indexed, version, *rest in rows:
        if version:
            stamps[pk] = Stamps(pk, *rest)
        if (indexed, version) != (generation, INDEX_VERSION) and (chosen is None or pk in chosen):
            stale.append(pk)
    behind = [each.pk for each in Project.objects.filter(pk__in=stale) if not _refresh(each, deadline)]
    standing = read_stamps() if stale else list(stamps.values())
    sweep(each.build for each in standing)
    behind += follow_keywords(
        [each for each in standing if chosen is None or each.project in chosen], deadline
    )
    return list(Project.objects.filter(pk__in=behind))


def index_passages(projects: Iterable[Project]) -> None:
    """Bring the index up to date in the database alone."""
    for project in Project.objects.filter(pk__in=[project.pk for project in projects]).exclude(IS_INDEXED):
        _refresh(project, math.inf)


def drop_index(projects: Iterable[Project]) -> None:
    """Delete these projects' index, vectors too. The next refresh builds it again."""
    for project in projects:
        with transaction.atomic():
            IndexState.objects.filter(project=project).delete()
            _clear(project)
    transaction.on_commit(sweep)


def withdraw(project: Project, documents: Collection[int]) -> None:
    """Take documents out of a project's index at once, in the transaction in which they leave it."""
    if state := IndexState.objects.select_for_update().filter(project=project).first():
        held = (project.sources.filter(document__in=batch) for batch in batches(documents))
        changed = _file_again(
            _remove_sources([pk for each in held for pk in each.values_list("pk", flat=True)])
        )
        _record(state, changed)


def _clear(project: Project) -> None:
    IndexChange.objects.filter(state=project.pk).delete()
    Source.objects.filter(project=project).delete()
    Passage.objects.filter(project=project).only("pk").delete()


def _refresh(project: Project, deadline: float) -> bool:
    # Once for all the transactions of a long build, which would otherwise take quadratic time.
    @lru_cache(maxsize=1)
    def wanted_at(since: int | None, generation: int) -> _Wanted:
        scope = affected_by(changed_between(project.pk, since, generation))
        return _Wanted(scope, {each.fingerprint: each for each in wanted_sources(project.pk, scope.contents)})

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


def _advance(project: Project, wanted_at: Callable[[int | None, int], _Wanted], wait: bool) -> bool:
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

    scope, wanted = wanted_at(state.generation, generation)
    indexed = dict(scope.select(Source.objects.all()).values_list("fingerprint", "pk"))
    pause_at = time.monotonic() + _TRANSACTION_SECONDS
    new, touched = set[int](), set[int]()
    for batch in batches([source for key, source in wanted.items() if key not in indexed], _FILES_A_BATCH):
        _add_sources(project, batch, new, touched)
        if time.monotonic() > pause_at:
            break
    else:
        # Last, so that text which only moved keeps its passage and its vector.
        touched |= _remove_sources([pk for key, pk in indexed.items() if key not in wanted])
        state.generation = generation
    _record(state, new | _file_again(touched))
    return state.generation == generation


def _record(state: IndexState, changed: set[int]) -> None:
    follows, state.passages_stamp = state.passages_stamp, uuid.uuid4()
    state.save()
    state.changes.create(follows=follows, passages=" ".join(map(str, changed)))
    state.changes.filter(pk__lte=state.changes.order_by("-pk").values("pk")[_CHANGES_KEPT:][:1]).delete()


def _remove_sources(ids: Sequence[int]) -> set[int]:
    """Delete sources, and give the ids of the passages that stood in them."""
    passages: set[int] = set()
    for batch in batches(ids, IDS_A_QUERY):
        passages.update(Occurrence.objects.filter(source__in=batch).values_list("passage", flat=True))
        Source.objects.filter(pk__in=batch).delete()
    return passages


def _file_again(ids: set[int]) -> set[int]:
    """Work out these passages' facets, and delete those that stand nowhere. Gives the ids that changed."""
    changed = set()
    for batch in batches(ids, IDS_A_QUERY):
        facets, moved = defaultdict(list), defaultdict(list)
        for place in load_places(Occurrence, batch):
            facets[place.text].append(place.facet)
        for pk, before in Passage.objects.filter(pk__in=batch).values_list("pk", "facets"):
            if (now := write_facets(facets[pk])) != before or not now:
                moved[now].append(pk)
                changed.add(pk)
        Passage.objects.filter(pk__in=moved.pop("", ())).only("pk").delete()
        for now, passages in moved.items():
            Passage.objects.filter(pk__in=passages).update(facets=now)
    return changed


def _add_sources(project: Project, batch: Sequence[SourceToIndex], new: set[int], touched: set[int]) -> None:
    """Index sources. The ids of their passages are added to `new` or, if they stood already, to `touched`."""
    blobs = Blob.objects.in_bulk(
        {blob_id for source in batch for blob_id in (source.blob_id, source.successor_id)}
    )
    session_ids = {entry.session_id for source in batch for entry in source.entries}
    # A day's title is that of its first entry, and says nothing of the others.
    titles = dict(Session.objects.filter(pk__in=session_ids, day=None).values_list("pk", "title"))
    commits = Commit.objects.filter(pk__in=filter(None, (source.commit_id for source in batch)))
    committed = {pk: localdate(at) for pk, at in commits.values_list("pk", "at")}
    contents = [_read(source, blobs) for source in batch]
    sources = Source.objects.bulk_create(
        _source_row(project, source, content.date) for source, content in zip(batch, contents, strict=True)
    )

    texts: dict[str, _Text] = {}
    places, leftovers = [], []
    for source, content, row in zip(batch, contents, sources, strict=True):
        facet_of = cache(
            partial(_facet, project.pk, source, committed.get(source.commit_id or 0), content.date)
        )
        for excerpt in content.passages:
            entry, text_hash = source.entry_at(excerpt.start), excerpt.text_hash
            session_id = entry and entry.session_id
            if text_hash not in texts:
                # A conversation soon leaves the subject of its title.
                is_talk = KINDS[source.kind].is_conversation
                context = "" if is_talk else _context(titles.get(session_id or 0, ""), excerpt)
                texts[text_hash] = _Text(context, excerpt.text, [])
            texts[text_hash].facets.append(facet_of(entry, day := content.day_at(excerpt.start)))
            heading = HEADING_SEPARATOR.join(excerpt.headings)
            places.append((text_hash, row.pk, session_id, excerpt.start, excerpt.end, _iso(day), heading))
        for excerpt in content.leftovers:
            entry = source.entry_at(excerpt.start)
            span = excerpt.start, excerpt.end, _iso(content.day_at(excerpt.start))
            leftovers.append((row.pk, entry and entry.session_id, *span, excerpt.text))
    ids = passage_ids(project.pk, texts)
    touched.update(ids.values())
    added = _store_passages(project, {key: text for key, text in texts.items() if key not in ids})
    new.update(added.values())
    ids |= added
    where = ("source_id", "session_id", "start_line", "end_line", "date")
    insert(
        Occurrence,
        ("passage_id", *where, "heading"),
        [(ids[text_hash], *place) for text_hash, *place in places],
    )
    insert(Leftover, (*where, "text"), leftovers)


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _facet(
    project: int,
    source: SourceToIndex,
    committed: date | None,
    own: date | None,
    entry: SessionSpan | None,
    said_on: date | None,
) -> Facet:
    when = date_from_source(source.kind, committed, own, is_in_session=bool(entry))
    session, day, rank = (entry.session_id, entry.day, entry.rank) if entry else (None, 0, NO_SESSION)
    day = said_on.toordinal() if said_on else day or (when.toordinal() if when else 0)
    story = story_of(session, project, source.path)
    return Facet(source.state, source.tier, source.kind, day, rank, story, source.wave)


def _source_row(project: Project, source: SourceToIndex, own_date: date | None) -> Source:
    fields = vars(source) | {"fingerprint": source.fingerprint}
    del fields["entries"], fields["successor_id"]
    return Source(project=project, date=own_date, **fields)


class _Text(NamedTuple):
    context: str
    text: str
    facets: list[Facet]


class _Content(NamedTuple):
    date: date | None
    passages: list[Excerpt]
    leftovers: list[Excerpt]
    # Of a transcript: the line at which each day starts.
    days: list[tuple[int, datetime.date]]

    def day_at(self, line: int) -> datetime.date | None:
        begun = [day for start, day in self.days if start <= line] or [day for _, day in self.days[:1]]
        return begun[-1] if begun else None


def _read(source: SourceToIndex, blobs: dict[str, Blob]) -> _Content:
    lines = shown_lines(blobs[source.blob_id])
    edges = [(entry.start, entry.end) for entry in source.entries]
    is_earlier = source.successor_id or source.state == Source.State.PAST
    is_ledger = KINDS[source.kind].is_many_sessions
    if is_earlier and is_ledger:  # the archive keeps only some of its entries
        edges = [(entry.start, entry.end) for entry in find_sessions(source.path, source.kind, lines)]
    cuts = [line for start, end in edges for line in (start, end + 1)]
    days = day_starts(lines) if KINDS[source.kind].is_conversation else []
    cuts += (line for line, _ in days[1:])
    passages = cut_passages(lines, markup_of(source.path), cuts)
    if KINDS[source.kind].is_conversation and repeats_title(source.path, lines):
        passages = [excerpt for excerpt in passages if excerpt.start > 1]
    leftovers = cut_leftovers(lines, passages, cuts)
    own_date = document_date(source.path, lines[: min(cuts) - 1] if is_ledger and cuts else lines)
    if not source.successor_id:
        return _Content(own_date, passages, leftovers, days)
    kept = "\n".join(shown_lines(blobs[source.successor_id]))
    kept_lines = {line.strip() for line in kept.split("\n")} | {""}

    def is_lost(excerpt: Excerpt) -> bool:
        lost_lines = (line.strip() not in kept_lines for line in excerpt.text.split("\n"))
        return any(lost_lines) and excerpt.text not in kept

    return _Content(own_date, list(filter(is_lost, passages)), list(filter(is_lost, leftovers)), days)


def _context(session_title: str, excerpt: Excerpt) -> str:
    """The session's title, then the headings that neither it nor the passage says already."""
    above = [heading for heading in excerpt.headings if heading not in excerpt.text]
    if session_title:
        above = [session_title, *(heading for heading in above if session_title not in heading)]
    return HEADING_SEPARATOR.join(above)


def _store_passages(project: Project, texts: dict[str, _Text]) -> dict[str, int]:
    """Store new passages, by their hashes, and give their ids."""
    write = cache(write_facets)
    rows = [
        (project.pk, key, context, text, write(tuple(facets)))
        for key, (context, text, facets) in texts.items()
    ]
    last = Passage.objects.aggregate(last=Max("pk", default=0))["last"]
    insert(Passage, ("project_id", "text_hash", "context", "text", "facets"), rows)
    # Only we add to this project's, and a range of ids is read sooner than as many hashes are looked up.
    added = belonging_to(Passage.objects.filter(pk__gt=last), "project", project.pk)
    return dict(added.values_list("text_hash", "pk"))
