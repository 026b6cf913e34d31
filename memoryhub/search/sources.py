"""Which contents of a project's archive belong in the index, and as what."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from memoryhub.archive.checkout_progress import outdated_documents
from memoryhub.archive.models import Commit, Document, Revision, Session, SessionPart, WaveFile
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


def wanted_sources(project_id: int) -> list[SourceToIndex]:
    """List the sources that a project's index should hold.

    What is current comes first. No content is read.
    """
    # What a folder has in place of a sealed file is not found as that file.
    altered = altered_files(project_id)
    documents = {pk: source for pk, source in _documents(project_id).items() if pk not in altered}
    # Their contents come in as the earlier versions, or the sealed files, that they are.
    outdated = outdated_documents(project_id)
    latest = [source for pk, source in documents.items() if pk not in outdated]
    wanted: dict[tuple[str, str], SourceToIndex] = {}
    for source in latest:
        if source.state == Source.State.CURRENT:
            wanted.setdefault((source.path, source.blob_id), source)
    for sealed in _sealed_files(project_id):
        place = (sealed.path, sealed.blob_id)
        wanted[place] = replace(wanted.get(place, sealed), wave_file_id=sealed.wave_file_id)

    held = {blob_id for _, blob_id in wanted}
    committed = Revision.with_past.filter(origin__checkout__project=project_id).order_by("-seen_at", "-pk")
    commits = dict(committed.filter(is_outgrown=False).values_list("blob", "origin"))
    on_mainline = set(committed.filter(origin__is_mainline=True).values_list("blob", flat=True))
    for source in (*latest, *_earlier_versions(project_id, documents), *_past_versions(project_id)):
        if source.blob_id not in held:
            held.add(source.blob_id)
            # It left with a change of branch, but git shows that this branch had it and moved on.
            is_overtaken = source.state == Source.State.BRANCH and source.blob_id in on_mainline
            state = Source.State.EARLIER.value if is_overtaken else source.state
            commit_id = commits.get(source.blob_id)
            wanted[source.path, source.blob_id] = replace(source, state=state, commit_id=commit_id)
    for source in _commit_messages(project_id):
        wanted.setdefault((source.path, source.blob_id), source)
    return _with_entries(project_id, [source for source in wanted.values() if KINDS[source.kind].is_text])


def _documents(project_id: int) -> dict[int, SourceToIndex]:
    rows = Document.objects.filter(project=project_id).order_by("-checkout__is_leading", "pk")
    return {
        pk: SourceToIndex(path, blob_id, kind, tier, wave, str(_STATE_BY_ABSENCE[absence]), pk)
        for pk, path, blob_id, kind, tier, wave, absence in rows.values_list(
            "pk", "path", "blob", "kind", "tier", "wave", "absence"
        )
    }


def _sealed_files(project_id: int) -> Iterator[SourceToIndex]:
    """List the files of every seal. One that the latest seal of its wave lacks is an earlier version."""
    files = WaveFile.objects.filter(wave__project=project_id).order_by("pk")
    rows = list(files.values_list("pk", "wave", "wave__name", "path", "blob"))
    latest = {name: seal for _, seal, name, _, _ in sorted(rows, key=lambda row: row[1])}
    standing = {(name, path, blob_id) for _, seal, name, path, blob_id in rows if seal == latest[name]}
    for pk, _, wave, inner, blob_id in rows:
        state = Source.State.CURRENT if (wave, inner, blob_id) in standing else Source.State.EARLIER
        if file := classify(path := WaveFolder(wave).file(inner)):
            yield SourceToIndex(path, blob_id, file.kind.name, file.tier.value, wave, state.value, None, pk)


def _earlier_versions(project_id: int, documents: dict[int, SourceToIndex]) -> Iterator[SourceToIndex]:
    # What a wave's folder ever held is a seal's, or else was tampering.
    rows = Revision.objects.filter(document__project=project_id, document__wave="", blob__isnull=False)
    rows = rows.order_by("document", "-pk")
    for (later_document, successor_id, cause, _), (document, blob_id, _, is_outgrown) in pairwise(
        rows.values_list("document", "blob", "cause", "is_outgrown")
    ):
        if document == later_document and document in documents and not is_outgrown:
            state = Source.State.BRANCH if cause == Revision.Cause.BRANCH else Source.State.EARLIER
            yield replace(documents[document], blob_id=blob_id, state=state.value, successor_id=successor_id)


def _past_versions(project_id: int) -> Iterator[SourceToIndex]:
    """List the versions that git's history gave, each file's latest first. They belong to no wave."""
    rows = Revision.with_past.filter(
        origin__checkout__project=project_id, cause=Revision.Cause.HISTORY, blob__isnull=False
    ).order_by("document", "-pk")
    fields = ["path", "kind", "tier", "blob", "absence"]
    successors: dict[int, str] = {}
    for pk, blob_id, is_outgrown, path, kind, tier, last, absence in rows.values_list(
        "document", "blob", "is_outgrown", *(f"document__{field}" for field in fields)
    ):
        successor = successors.get(pk, "" if absence == Document.Absence.PAST else last)
        successors[pk] = blob_id
        if not is_outgrown:
            yield SourceToIndex(
                path, blob_id, kind, tier, "", Source.State.PAST.value, pk, successor_id=successor
            )


def _commit_messages(project_id: int) -> Iterator[SourceToIndex]:
    commits = Commit.objects.filter(checkout__project=project_id).order_by("pk")
    for pk, sha, message in commits.values_list("pk", "sha", "message"):
        kind = MESSAGE_KIND
        yield SourceToIndex(
            sha, message, kind.name, kind.tier.value, "", Source.State.PAST.value, commit_id=pk
        )


def _with_entries(project_id: int, sources: list[SourceToIndex]) -> list[SourceToIndex]:
    entries: dict[tuple[str, str], dict[tuple[int, int], SessionSpan]] = defaultdict(dict)
    session_by_path: dict[str, tuple[int, int, int]] = {}
    rows = Session.objects.filter(project=project_id).order_by()
    sessions = {
        pk: (pk, when.toordinal() if when else 0, session_rank(is_stray, day, number))
        for pk, when, is_stray, day, number in rows.values_list("pk", "date", "is_stray", "day", "number")
    }
    parts = SessionPart.objects.filter(session__project=project_id).order_by("pk")
    for path, blob_id, start, end, session_id in parts.values_list(
        "document__path", "blob", "start_line", "end_line", "session"
    ):
        if session := sessions.get(session_id):  # else it came between the two queries
            entries[path, blob_id].setdefault((start, end), SessionSpan(start, end, *session))
            session_by_path.setdefault(path, session)

    def entries_of(source: SourceToIndex) -> tuple[SessionSpan, ...]:
        if found := entries.get((source.path, source.blob_id)):
            return tuple(sorted(found.values(), key=lambda entry: (entry.start, -entry.end)))
        if KINDS[source.kind].is_one_session and source.path in session_by_path:
            return (SessionSpan(1, _LAST_POSSIBLE_LINE, *session_by_path[source.path]),)
        return ()

    return [replace(source, entries=entries_of(source)) for source in sources]
