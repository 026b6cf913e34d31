"""Writes the documents, revisions, waves, losses and sessions of the files that changed."""

from collections.abc import Mapping
from datetime import date

from django.db.models import Subquery
from django.utils import timezone

from memoryhub.archive.losses.noticing import LossWatch
from memoryhub.archive.models import (
    Blob,
    Checkout,
    Document,
    Revision,
)
from memoryhub.archive.reading import batches
from memoryhub.archive.sessions import update_sessions
from memoryhub.archive.waves import adopt_waves, altered_files
from memoryhub.core.layout import Tier, is_personal
from memoryhub.core.text import holds_every_line
from memoryhub.folders.snapshot import Snapshot
from memoryhub.formats.registry import as_logbook, classify

Cause = Revision.Cause
Absence = Document.Absence


class Recording:
    """One snapshot's changes, written in a few bulk statements."""

    def __init__(self, checkout: Checkout, snapshot: Snapshot, cause: Cause, first_hot_day: date) -> None:
        self.checkout, self.snapshot, self.cause = checkout, snapshot, cause
        self.now = timezone.now()
        self.first_hot_day = first_hot_day
        self.only_grew: set[str] = set()
        # The contents for `note_change`.
        self.touched: set[str] = set()

    def record(self, paths: list[str]) -> tuple[list[str], list[str], list[str]]:
        """Record these paths. Returns those that were added, those that changed, and those that are gone."""
        stored = {
            document.path: document
            for batch in batches(paths)
            for document in self.checkout.documents.filter(path__in=batch)
        }
        former = {path: document.blob_id for path, document in stored.items() if not document.absence}
        last_held = {path: document.blob_id for path, document in stored.items()}
        documents = [self._updated(stored.get(path) or self._new(path)) for path in paths]
        changed = [each for each in documents if former.get(each.path) != self._digest_now(each.path)]
        for document in changed:
            document.changed_at = self.now
            self.touched |= {document.blob_id, last_held.get(document.path, document.blob_id)}
        self._save(documents)
        self._touch_past([each for each in changed if each.path not in stored])
        adopt_waves(self.checkout, {document.wave for document in changed if document.wave})

        edited = [each for each in changed if each.path in former]
        self._mark_outgrown([each for each in edited if not each.absence], former)
        revisions = Revision.objects.bulk_create(
            self._revision(each, each.path not in stored) for each in changed
        )
        if revisions:
            self._watch_for_losses(revisions, edited)
        # A sealed session is told by its seal, whatever a folder has in its place.
        altered: set[int] = set()
        for contents in batches({each.blob_id for each in changed if each.wave}):
            altered |= altered_files(self.checkout.project_id, frozenset(contents))
        self.touched |= update_sessions(self.checkout, [each for each in changed if each.pk not in altered])
        return (
            [each.path for each in changed if each.path not in former],
            [each.path for each in changed if each.path in former and not each.absence],
            [each.path for each in changed if each.absence],
        )

    def _touch_past(self, new: list[Document]) -> None:
        """Touch the versions of paths that only git's history had told of, which take on their kind."""
        for batch in batches(new):
            past = Revision.with_past.filter(document__in=batch, blob__isnull=False)
            self.touched.update(past.values_list("blob", flat=True))

    def _watch_for_losses(self, revisions: list[Revision], edited: list[Document]) -> None:
        watch = LossWatch(self.checkout, self.now, revisions)
        watch.follow_up()
        doubtful = [
            each.pk for each in edited if each.path not in self.only_grew and each.absence != Absence.REMOVED
        ]
        if self.cause == Cause.BRANCH:
            watch.judge_switch(doubtful, self.snapshot.switch.parted)
        else:
            watch.judge_edits(doubtful)

    def _digest_now(self, path: str) -> str | None:
        return seen.sha256 if (seen := self.snapshot.files.get(path)) else None

    def _new(self, path: str) -> Document:
        file = classify(path) or as_logbook(None)
        is_recent_log = file.day and file.tier is Tier.WARM and file.day >= self.first_hot_day
        return Document(
            project_id=self.checkout.project_id,
            checkout=self.checkout,
            path=path,
            kind=file.kind.name,
            tier=Tier.HOT if is_recent_log else file.tier,
            wave=file.wave,
            day=file.day,
        )

    def _updated(self, document: Document) -> Document:
        if seen := self.snapshot.files.get(document.path):
            document.blob_id, document.signature, document.absence = seen.sha256, seen.signature, ""
        elif is_personal(document.path) and not document.wave:
            document.absence = Absence.REMOVED  # no loss: such files were stored once, and no longer are
        else:
            document.absence = Absence.BRANCH if self.cause == Cause.BRANCH else Absence.DELETED
        return document

    def _save(self, documents: list[Document]) -> None:
        Document.objects.bulk_create(
            documents,
            batch_size=500,
            update_conflicts=True,
            unique_fields=["checkout", "path"],
            # With the kind and tier, for a path that only git's history had told of.
            update_fields=["blob", "signature", "absence", "changed_at", "kind", "tier"],
        )

    def _mark_outgrown(self, edited: list[Document], former: Mapping[str, str]) -> None:
        for batch in batches(edited, 8):
            blobs = Blob.objects.in_bulk({pk for each in batch for pk in (each.blob_id, former[each.path])})
            for document in batch:
                if holds_every_line(blobs[document.blob_id].content, blobs[former[document.path]].content):
                    self.only_grew.add(document.path)
                    last = document.revisions.values("pk")[:1]
                    Revision.objects.filter(pk=Subquery(last)).update(is_outgrown=True)

    def _revision(self, document: Document, is_new: bool) -> Revision:
        seen = self.snapshot.files.get(document.path)
        return Revision(
            document=document,
            blob_id=seen.sha256 if seen else None,
            mode=seen.mode if seen else 0,
            cause=Cause.FOUND if is_new and self.cause == Cause.EDIT else self.cause,
            seen_at=self.now,
            branch=self.checkout.branch,
            commit=self.checkout.commit,
        )
