"""Which contents of a project's archive belong in the index, and as what."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from django.db.models import F, OuterRef, QuerySet, Subquery

from memoryhub.archive.changes import Scope
from memoryhub.archive.checkout_progress import contested_contents, outdated_documents
from memoryhub.archive.models import Checkout, ColdWave, Commit, Document, Revision, SessionPart, WaveFile
from memoryhub.archive.reading import batches
from memoryhub.archive.waves import altered_files
from memoryhub.core.limits import MAX_FILE_BYTES
from memoryhub.core.text import sha256
from memoryhub.core.waves import WaveFolder
from memoryhub.formats.registry import KINDS, MESSAGE_KIND, classify
from memoryhub.search.facets import session_rank
from memoryhub.search.models import Source

_STATE_BY_ABSENCE: dict[str, str] = {
    "": Source.State.CURRENT,
    Document.Absence.BRANCH: Source.State.BRANCH,
    Document.Absence.DELETED: Source.State.MISSING,
    Document.Absence.MOVED: Source.State.MISSING,
    Document.Absence.REMOVED: Source.State.MISSING,
    Document.Absence.DROPPED: Source.State.MISSING,
}
_LAST_POSSIBLE_LINE = MAX_FILE_BYTES
_VERSION_FIELDS = ("document", "blob", "document__path", "document__kind", "document__tier")


class SessionSpan(NamedTuple):
    start: int
    end: int
    session_id: int
    # Passages are filed under these, so a change in either indexes the source again.
    day: int  # the ordinal of the session's date, or 0
    rank: int


@dataclass(frozen=True)
class SourceToIndex:
    path: str
    blob_id: str
    kind: str
    tier: str
    wave: str
    state: str
    document_id: int | None = None
    wave_file_id: int | None = None
    commit_id: int | None = None
    entries: tuple[SessionSpan, ...] = ()
    # Of an earlier version, the content that replaced it.
    successor_id: str = ""

    @cached_property
    def fingerprint(self) -> str:
        return sha256(repr(self).encode())

    def entry_at(self, line: int) -> SessionSpan | None:
        """Find the session's entry that holds this line.

        Entries are sorted, and may nest: the innermost starts last.
        """
        started = bisect_right(self.entries, line, key=lambda entry: entry.start)
        entries = (self.entries[index] for index in reversed(range(started)))
        return next((entry for entry in entries if line <= entry.end), None)


def affected_by(changed: Scope) -> Scope:
    """Add to the contents that changed those whose sources follow from them."""
    if changed.contents is None:
        return changed
    project_id, versions = changed.project, Revision.with_past.filter(blob__isnull=False).order_by()
    holders = changed.select(versions, "document__project")
    documents = set(holders.values_list("document", "document__path", "document__kind", "document__wave"))
    more = contested_contents(project_id)
    # The last version that git gave is indexed by what the file has lost of it.
    for ids in batches(pk for pk, *_ in documents) if _has_history(project_id) else ():
        past = versions.filter(document=OuterRef("pk"), cause=Revision.Cause.HISTORY).order_by("-pk")
        last = Subquery(past.values("blob")[:1])
        more.update(filter(None, Document.with_past.filter(pk__in=ids).values_list(last, flat=True)))
    # Every version of a session's own file is filed under its session and tier, and so is a sealed one.
    for own in batches({(path, wave) for _, path, kind, wave in documents if KINDS[kind].is_one_session}):
        at_paths = _at_paths(project_id, {path for path, _ in own})
        more.update(versions.filter(document__in=at_paths).values_list("blob", flat=True))
        if waves := {wave for _, wave in own if wave}:
            sealed = WaveFile.objects.filter(wave__project=project_id, wave__name__in=waves)
            more.update(sealed.values_list("blob", flat=True))
    return changed.including(more)


def wanted_sources(project_id: int, contents: frozenset[str] | None = None) -> list[SourceToIndex]:
    """List the sources that a project's index should hold: all, or those of some contents.

    What is current comes first. No content is read. Whatever a source takes from the rows of another
    content, `affected_by` must follow.
    """
    scope = Scope(project_id, contents)
    documents = _documents(scope)
    # What a folder has in place of a sealed file is not found as that file.
    altered = altered_files(project_id, contents) if any(each.wave for each in documents.values()) else set()
    # Their contents come in as the earlier versions, or the sealed files, that they are.
    passed_over = altered | outdated_documents(project_id)
    latest = [source for pk, source in documents.items() if pk not in passed_over]
    wanted: dict[tuple[str, str], SourceToIndex] = {}
    for source in latest:
        if source.state == Source.State.CURRENT:
            wanted.setdefault((source.path, source.blob_id), source)
    for sealed in _sealed_files(scope):
        place = (sealed.path, sealed.blob_id)
        wanted[place] = replace(wanted.get(place, sealed), wave_file_id=sealed.wave_file_id)

    held = {blob_id for _, blob_id in wanted}
    git = _read_history(scope) if _has_history(project_id) else _History({}, set(), [], [])
    for source in (*latest, *_earlier_versions(scope), *git.versions):
        if source.blob_id not in held:
            held.add(source.blob_id)
            # It left with a change of branch, but git shows that this branch had it and moved on.
            is_overtaken = source.state == Source.State.BRANCH and source.blob_id in git.on_mainline
            state = Source.State.EARLIER.value if is_overtaken else source.state
            commit_id = git.commits.get(source.blob_id)
            wanted[source.path, source.blob_id] = replace(source, state=state, commit_id=commit_id)
    for source in git.messages:
        wanted.setdefault((source.path, source.blob_id), source)
    return _with_entries(scope, [source for source in wanted.values() if KINDS[source.kind].is_text])


class _History(NamedTuple):
    commits: dict[str, int]  # the first that held each content
    on_mainline: set[str]
    versions: list[SourceToIndex]
    messages: list[SourceToIndex]


def _has_history(project_id: int) -> bool:
    return Commit.objects.filter(checkout__project=project_id).exists()


def _read_history(scope: Scope) -> _History:
    committed = scope.select(Revision.with_past.in_time(), "origin__checkout__project")
    return _History(
        dict(committed.filter(is_outgrown=False).values_list("blob", "origin")),
        set(committed.filter(origin__is_mainline=True).values_list("blob", flat=True)),
        list(_past_versions(scope)),
        list(_commit_messages(scope)),
    )


def _at_paths(project_id: int, paths: Collection[str]) -> QuerySet[Document]:
    return Document.with_past.filter(checkout__in=Checkout.objects.filter(project=project_id), path__in=paths)


def _documents(scope: Scope) -> dict[int, SourceToIndex]:
    rows = scope.select(Document.objects.all()).order_by("-checkout__is_leading", "pk")
    return {
        pk: SourceToIndex(path, blob_id, kind, tier, wave, str(_STATE_BY_ABSENCE[absence]), pk)
        for pk, path, blob_id, kind, tier, wave, absence in rows.values_list(
            "pk", "path", "blob", "kind", "tier", "wave", "absence"
        )
    }


def _sealed_files(scope: Scope) -> Iterator[SourceToIndex]:
    """List the files of every seal. One that the latest seal of its wave lacks is an earlier version."""
    seals = ColdWave.objects.filter(project=scope.project, name=OuterRef("wave__name")).order_by("-pk")
    files = scope.select(WaveFile.objects.all(), "wave__project").order_by("pk")
    rows = list(
        files.values_list("pk", "wave__name", "path", "blob", "wave", Subquery(seals.values("pk")[:1]))
    )
    standing = {(name, path, blob_id) for _, name, path, blob_id, seal, latest in rows if seal == latest}
    for pk, wave, inner, blob_id, *_ in rows:
        state = Source.State.CURRENT if (wave, inner, blob_id) in standing else Source.State.EARLIER
        if file := classify(path := WaveFolder(wave).file(inner)):
            yield SourceToIndex(path, blob_id, file.kind.name, file.tier.value, wave, state.value, None, pk)


def _earlier_versions(scope: Scope) -> Iterator[SourceToIndex]:
    versions = Revision.objects.filter(blob__isnull=False)
    # What a wave's folder ever held is a seal's, or else was tampering.
    rows = scope.select(versions.filter(is_outgrown=False, document__wave=""), "document__project")
    rows = rows.exclude(document__absence=Document.Absence.PAST).order_by("document", "-pk")
    for pk, blob_id, path, kind, tier, successor, cause in rows.values_list(
        *_VERSION_FIELDS, _of_next(versions, "blob"), _of_next(versions, "cause")
    ):
        if successor:
            state = Source.State.BRANCH if cause == Revision.Cause.BRANCH else Source.State.EARLIER
            yield SourceToIndex(path, blob_id, kind, tier, "", state.value, pk, successor_id=successor)


def _past_versions(scope: Scope) -> Iterator[SourceToIndex]:
    """List the versions that git's history gave, each file's latest first. They belong to no wave."""
    versions = Revision.with_past.filter(
        cause=Revision.Cause.HISTORY, blob__isnull=False, origin__isnull=False
    )
    rows = scope.select(versions.filter(is_outgrown=False), "origin__checkout__project")
    for pk, blob_id, path, kind, tier, successor, last, absence in rows.order_by(
        "document", "-pk"
    ).values_list(*_VERSION_FIELDS, _of_next(versions, "blob"), "document__blob", "document__absence"):
        successor = successor or ("" if absence == Document.Absence.PAST else last)
        yield SourceToIndex(
            path, blob_id, kind, tier, "", Source.State.PAST.value, pk, successor_id=successor
        )


def _of_next(versions: QuerySet[Revision], field: str) -> Subquery:
    """Select a field of the next of these versions of the same document."""
    later = versions.filter(document=OuterRef("document"), pk__gt=OuterRef("pk"))
    return Subquery(later.order_by("pk").values(field)[:1])


def _commit_messages(scope: Scope) -> Iterator[SourceToIndex]:
    commits = scope.select(Commit.objects.alias(blob=F("message")), "checkout__project").order_by("pk")
    for pk, sha, message in commits.values_list("pk", "sha", "message"):
        kind = MESSAGE_KIND
        yield SourceToIndex(
            sha, message, kind.name, kind.tier.value, "", Source.State.PAST.value, commit_id=pk
        )


def _with_entries(scope: Scope, sources: list[SourceToIndex]) -> list[SourceToIndex]:
    entries: dict[tuple[str, str], dict[tuple[int, int], SessionSpan]] = defaultdict(dict)
    for path, blob_id, span in _spans(scope.select(SessionPart.objects.all(), "session__project")):
        entries[path, blob_id].setdefault((span.start, span.end), span)
    whole_files: dict[str, SessionSpan] = {}
    without_parts = (source for source in sources if (source.path, source.blob_id) not in entries)
    for paths in batches({source.path for source in without_parts if KINDS[source.kind].is_one_session}):
        for path, _, span in _spans(SessionPart.objects.filter(document__in=_at_paths(scope.project, paths))):
            whole_files.setdefault(path, span._replace(start=1, end=_LAST_POSSIBLE_LINE))

    def entries_of(source: SourceToIndex) -> tuple[SessionSpan, ...]:
        if found := entries.get((source.path, source.blob_id)):
            return tuple(sorted(found.values(), key=lambda entry: (entry.start, -entry.end)))
        if KINDS[source.kind].is_one_session and source.path in whole_files:
            return (whole_files[source.path],)
        return ()

    return [replace(source, entries=entries_of(source)) for source in sources]


def _spans(parts: QuerySet[SessionPart]) -> Iterator[tuple[str, str, SessionSpan]]:
    """Read each part's path, content and span, oldest first."""
    of_session = (f"session__{name}" for name in ("date", "is_stray", "day", "number"))
    for path, blob_id, start, end, session, when, *order in parts.order_by("pk").values_list(
        "document__path", "blob", "start_line", "end_line", "session", *of_session
    ):
        yield (
            path,
            blob_id,
            SessionSpan(start, end, session, when.toordinal() if when else 0, session_rank(*order)),
        )
