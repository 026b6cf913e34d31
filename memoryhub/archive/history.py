"""Stores a checkout's past, as git tells it. Nothing that describes the present is touched."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from django.db import transaction
from django.db.models import F, OuterRef, Subquery
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.changes import note_change
from memoryhub.archive.logbooks import logbooks_to_read
from memoryhub.archive.models import Blob, Checkout, Commit, Document, Project, Revision, Role
from memoryhub.archive.past_sizes import measure_commits
from memoryhub.archive.personal_files import personal_in
from memoryhub.archive.reading import batches
from memoryhub.archive.screening import Screen
from memoryhub.core.errors import HubError
from memoryhub.core.layout import Tier
from memoryhub.core.text import holds_every_line
from memoryhub.folders.past_reading import Content, PastCommit, PastFile, PastRead, read_past
from memoryhub.formats.registry import as_logbook, classify

HISTORY = Revision.Cause.HISTORY


def ingest_history(
    actor: Actor,
    checkout: Checkout,
    progress: Callable[[int, int], None] | None = None,
    seconds: float = math.inf,
) -> PastRead:
    """Read the history of a folder on this machine, which must have been ingested."""
    actor.require(Role.ADMIN, checkout.project)
    if not checkout.is_local:
        raise HubError(f"This folder is on {checkout.machine}. Run `memoryhub sync --history` there.")
    logbooks = logbooks_to_read(checkout, checkout.root)
    past, withhold = StoredPast(actor, checkout), partial(personal_in, checkout)
    return read_past(checkout.root, past, logbooks, withhold=withhold, progress=progress, seconds=seconds)


@dataclass
class StoredPast:
    """This hub's database, as the archive that a checkout's history is read into."""

    actor: Actor
    checkout: Checkout

    def known(self) -> dict[str, int]:
        return dict(self.checkout.commits.values_list("sha", "changes"))

    @transaction.atomic
    def keep(self, commits: Sequence[PastCommit], contents: Mapping[str, Content]) -> None:
        project = self._lock()
        screen = Screen(project)
        for content in contents.values():
            screen.add(content.data, content.former)
        screen.flush()
        recording = _Recording(self.checkout, screen, commits)
        for commit in commits:
            recording.record(commit)
        _end_with_the_present(document.pk for document in recording.documents.values())
        note_change(project)

    def finish(self, gaps: Sequence[str], mainline: Collection[str] | None) -> None:
        checkout = self.checkout
        if mainline is not None:
            self._follow(set(mainline))
        measure_commits(checkout)
        if not checkout.history_read_at:
            self.actor.record("imported", f"the git history of {checkout.location}", checkout.project)
        checkout.history_read_at = timezone.now()
        checkout.history_gaps = list(map(Screen(checkout.project).name, gaps))
        checkout.save(update_fields=["history_read_at", "history_gaps"])

    @transaction.atomic
    def _follow(self, mainline: set[str]) -> None:
        """Correct the commits that were read before a merge, a rebase or a change of branch."""
        project, commits = self._lock(), self.checkout.commits
        rows = commits.values_list("pk", "sha", "is_mainline")
        if not (changed := [pk for pk, sha, was_on_it in rows if was_on_it != (sha in mainline)]):
            return
        touched: set[int] = set()
        for batch in batches(changed):
            commits.filter(pk__in=batch).update(is_mainline=~F("is_mainline"))
            touched.update(Revision.with_past.filter(origin__in=batch).values_list("document", flat=True))
        commits.update(hot_lines=None, hot_tokens=None)
        _end_with_the_present(touched)
        note_change(project)

    def _lock(self) -> Project:
        return Project.objects.select_for_update().get(pk=self.checkout.project_id)


def _end_with_the_present(document_ids: Iterable[int]) -> None:
    """Add the state of the folder to each timeline that git's versions would otherwise end."""
    latest = Revision.with_past.filter(document=OuterRef("pk")).on_mainline().in_time()
    for batch in batches(document_ids):
        documents = Document.with_past.filter(pk__in=batch).annotate(
            last=Subquery(latest.values("blob")[:1]), mode=Subquery(latest.values("mode")[:1])
        )
        for pk, absence, digest, last, mode in documents.values_list("pk", "absence", "blob", "last", "mode"):
            if (now := None if absence else digest) != last:
                Revision.objects.create(document_id=pk, blob_id=now, cause=HISTORY, mode=mode or 0o644)


class _Recording:
    """One batch of commits, written as revisions."""

    def __init__(self, checkout: Checkout, screen: Screen, commits: Sequence[PastCommit]) -> None:
        self.checkout, self.screen = checkout, screen
        self.replaced = screen.replacements({digest for commit in commits for digest in commit.hashes()})
        self.documents: dict[str, Document] = {}
        self.content = lru_cache(maxsize=8)(lambda digest: Blob.objects.get(pk=digest).content)

    def record(self, past: PastCommit) -> None:
        commit, is_new = self.checkout.commits.get_or_create(
            sha=past.sha,
            defaults={
                "author": self.screen.scrubber.text(past.author),
                "at": min(past.at, timezone.now()),
                "message_id": self.replaced.get(past.message, past.message),
                "is_mainline": past.is_mainline,
                "changes": len(past.files),
            },
        )
        done: set[str] = set()
        if not is_new:
            done.update(Revision.with_past.filter(origin=commit).values_list("document__path", flat=True))
            Commit.objects.filter(pk=commit.pk).update(changes=max(commit.changes, len(past.files)))
            self.checkout.commits.filter(at__gte=commit.at).update(hot_lines=None, hot_tokens=None)
        for file in past.files:
            if self.screen.name(file.path) not in done:
                self._record_file(commit, file)

    def _record_file(self, commit: Commit, file: PastFile) -> None:
        digest = file.sha256 and self.replaced.get(file.sha256, file.sha256)
        if not (document := self._document(file.path, digest)):
            return
        source = self._document(file.renamed_from, None) if file.renamed_from else None
        revisions = Revision.with_past.filter(document=document)
        before = revisions.filter(seen_at__lte=commit.at).in_time().first()
        if before and before.cause != HISTORY and (before.blob_id, before.origin_id) == (digest, None):
            # The hub saw this version before it was committed.
            revisions.filter(pk=before.pk).update(origin=commit, renamed_from=source)
            return
        former = revisions.filter(origin__isnull=False, cause=HISTORY).exclude(blob=None).first()
        if digest and former and holds_every_line(self.content(digest), self.content(former.blob_id)):
            revisions.filter(pk=former.pk).update(is_outgrown=True)
        Revision.objects.create(
            document=document,
            blob_id=digest,
            cause=HISTORY,
            seen_at=commit.at,
            mode=file.mode,
            commit=commit.sha,
            origin=commit,
            renamed_from=source,
        )
        if digest and document.absence == Document.Absence.PAST:
            Document.with_past.filter(pk=document.pk).update(blob=digest, changed_at=commit.at)

    def _document(self, given: str, digest: str | None) -> Document | None:
        """Find the document at a path or, given a content, start one that only the past knows."""
        path = self.screen.name(given)
        document = (
            self.documents.get(path) or Document.with_past.filter(checkout=self.checkout, path=path).first()
        )
        if not document and digest:
            file = classify(path) or as_logbook(None)
            document = Document.objects.create(
                project_id=self.checkout.project_id,
                checkout=self.checkout,
                path=path,
                kind=file.kind.name,
                tier=Tier.COLD if file.tier is Tier.COLD else Tier.WARM,
                wave=file.wave,
                day=file.day,
                blob_id=digest,
                absence=Document.Absence.PAST,
            )
        if document:
            self.documents[path] = document
        return document
