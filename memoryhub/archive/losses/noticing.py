"""Opens a loss when a snapshot shows that text went, and closes it when the text is back."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from django.db.models import F, OuterRef, QuerySet, Subquery

from memoryhub.archive.losses.holders import ONE_TIDYING, Holders
from memoryhub.archive.models import Checkout, Document, Loss, Revision, WaveFile
from memoryhub.archive.reading import batches
from memoryhub.core.git import GitError, Repository, is_object_of
from memoryhub.core.lost_text import lost_lines, still_lost
from memoryhub.core.text import read_lines
from memoryhub.core.waves import locate_in_wave
from memoryhub.formats.losses import is_loss, was_carried_over

Absence, Cause, State = Document.Absence, Revision.Cause, Loss.State

_MOST_STEPS_BACK = 10


class LossWatch:
    """Judges the revisions that one snapshot has just added."""

    def __init__(self, checkout: Checkout, now: datetime, revisions: Sequence[Revision]) -> None:
        self.checkout, self.now = checkout, now
        self.revisions = {revision.document_id: revision for revision in revisions}
        self.holders = Holders(checkout, now, {each.blob_id for each in revisions if each.blob_id})

    def follow_up(self) -> None:
        """Bring the earlier losses of the changed files up to date."""
        unsettled = Loss.objects.filter(document__checkout=self.checkout, state__in=[State.OPEN, State.AWAY])
        for loss in unsettled.select_related("before", "after"):
            if revision := self.revisions.get(loss.document_id):
                was = loss.state, loss.after_id
                self._follow(loss, revision)
                if (loss.state, loss.after_id) != was:
                    loss.save(update_fields=["state", "after"])

    def judge_edits(self, doubtful: Collection[int]) -> None:
        """Open a loss for each of these documents, by id, whose text went nowhere."""
        for before in _previous(doubtful):
            after = self.revisions[before.document_id]
            if not self._judge(before, after) and (start := self._start_of_shrinking(after)):
                self._judge(start, after)

    def judge_switch(self, former_commit: str, doubtful: Collection[int]) -> None:
        """Judge the files that this branch itself has changed since it parted from the one before.

        Within one ingest a branch may be made, edited and committed, or checked out and merged into.
        """
        checkout = self.checkout
        repository = Repository.around(checkout.root) if checkout.is_local and doubtful else None
        if not (repository and former_commit and checkout.commit):
            return
        versions = {
            checkout.root / self.revisions[each.document_id].document.path: each
            for each in _previous(doubtful)
        }
        shared = {}
        with suppress(GitError):
            shared = repository.objects_in_common(former_commit, checkout.commit, versions)
        for file, before in versions.items():
            if file in shared and before.blob and is_object_of(shared[file], before.blob.content):
                after = self.revisions[before.document_id]
                judged = after.document.revisions.filter(blob=after.blob_id).exclude(cause=Cause.BRANCH)
                if not (judged.exists() or after.document.losses.filter(before__blob=before.blob).exists()):
                    self._judge(before, after)

    def _follow(self, loss: Loss, revision: Revision) -> None:
        document, is_elsewhere = revision.document, loss.after.branch != self.checkout.branch
        is_away = is_elsewhere and (loss.state == State.AWAY or revision.cause == Cause.BRANCH)
        if not revision.blob_id:
            if is_away:
                loss.state = State.AWAY
            elif loss.state == State.AWAY:
                loss.state = State.OPEN
                _mark(document, Absence.DELETED)
        elif self._is_back(loss, revision):
            loss.state = State.AWAY if is_away else State.BACK
        elif not (is_elsewhere and loss.state == State.AWAY):
            loss.state = State.OPEN
            if not loss.after.blob_id:
                # Deleted and begun again, it was as good as overwritten.
                loss.after = revision
                Revision.objects.filter(pk=revision.pk).update(shrank=True)

    def _is_back(self, loss: Loss, revision: Revision) -> bool:
        document = revision.document
        if document.wave or revision.blob_id == loss.before.blob_id:
            return True
        if loss.after.blob_id:
            return not still_lost(_lines(loss.before), _lines(loss.after), _lines(revision))
        return not self._went_nowhere(loss.before, revision)

    def _judge(self, before: Revision, after: Revision) -> bool:
        """Open a loss if there is one, and say so."""
        document = after.document
        if document.wave:
            is_lost = not after.blob_id and self._is_sealed(document)
        else:
            is_lost = self._went_nowhere(before, after)
        if not after.blob_id and (is_lost or document.absence == Absence.DELETED):
            _mark(
                document, Absence.DELETED if is_lost else Absence.REMOVED if document.wave else Absence.MOVED
            )
        if is_lost:
            self._open(before, after)
        return is_lost

    def _open(self, before: Revision, after: Revision) -> None:
        # Git takes one deletion to every clone and branch, and a person need say only once that it was meant.
        places = self._dismissed.get((after.document.path, before.blob_id, after.blob_id), set())
        state = State.DISMISSED if places - {(self.checkout.pk, after.branch)} else State.OPEN
        Loss.objects.create(document=after.document, before=before, after=after, state=state)
        if after.blob_id:
            Revision.objects.filter(pk=after.pk).update(shrank=True)

    def _went_nowhere(self, before: Revision, after: Revision) -> bool:
        document = after.document
        if after.cause == Cause.EXPORT and after.blob_id and document.traits.is_curated:
            return False  # the lines that it takes out were adopted
        if before.blob_id in self._newly_sealed:
            if after.cause == Cause.EDIT:
                # Someone rotated, by hand or on another machine.
                Revision.objects.filter(pk=after.pk).update(cause=Cause.ROTATION)
            return False
        if self.holders.have_whole(before):
            return False
        old, new = _lines(before), _lines(after)
        gone = lost_lines(old, new)
        if after.blob_id and not is_loss(document.path, document.kind, old, new, gone):
            return False
        lost = self.holders.lack(before, document.path, gone)
        if not after.blob_id:
            return not was_carried_over(document.path, document.kind, old, lost)
        return is_loss(document.path, document.kind, old, new, lost)

    def _start_of_shrinking(self, after: Revision) -> Revision | None:
        """Find where a file began to be cut, if that took several edits of one tidying."""
        if not after.blob_id or after.document.wave:
            return None
        steps = after.document.revisions.annotate(size=F("blob__size"))[:_MOST_STEPS_BACK]
        earlier_ones = []
        for later, earlier in pairwise(steps):
            is_step = (
                later.cause == Cause.EDIT and not later.shrank and later.seen_at > self.now - ONE_TIDYING
            )
            if not (is_step and earlier.blob_id and earlier.size > later.size):
                break
            earlier_ones.append(earlier)
        return earlier_ones[-1] if len(earlier_ones) > 1 else None

    def _is_sealed(self, document: Document) -> bool:
        place = locate_in_wave(document.path)
        return place is not None and place[1] in self._sealed_paths[document.wave]

    @cached_property
    def _dismissed(self) -> dict[tuple[str | None, ...], set[tuple[int, str]]]:
        """The checkouts and branches in which each change of a path was dismissed."""
        losses = Loss.objects.filter(document__project=self.checkout.project_id, state=State.DISMISSED)
        places: dict[tuple[str | None, ...], set[tuple[int, str]]] = defaultdict(set)
        for path, before, after, checkout, branch in losses.values_list(
            "document__path", "before__blob", "after__blob", "document__checkout", "after__branch"
        ):
            places[path, before, after].add((checkout, branch))
        return places

    @cached_property
    def _newly_sealed(self) -> set[str | None]:
        return {each.blob_id for each in self.revisions.values() if each.blob_id and each.document.wave}

    @cached_property
    def _sealed_paths(self) -> dict[str, set[str]]:
        paths = defaultdict(set)
        files = WaveFile.objects.filter(wave__project=self.checkout.project_id)
        for name, path in files.values_list("wave__name", "path"):
            paths[name].add(path)
        return paths


def excuse(revisions: QuerySet[Revision], absence: Document.Absence) -> None:
    """Take back the losses that these revisions opened, since the hub itself made them."""
    Loss.objects.filter(after__in=revisions).delete()
    gone = Document.objects.filter(absence=Absence.DELETED, revisions__in=revisions.filter(blob=None))
    gone.update(absence=absence)
    revisions.update(shrank=False)


def _previous(documents: Collection[int]) -> Iterator[Revision]:
    """Yield the last revision but one of each of these documents."""
    earlier = Revision.objects.filter(document=OuterRef("pk"))[1:2]
    for batch in batches(documents, 50):
        ids = Document.objects.filter(pk__in=batch).values(id_=Subquery(earlier.values("pk")))
        yield from Revision.objects.filter(pk__in=ids).select_related("blob").order_by("document__path")


def _mark(document: Document, absence: Document.Absence) -> None:
    if document.absence != absence:
        document.absence = absence
        document.save(update_fields=["absence"])


def _lines(revision: Revision) -> list[str]:
    return read_lines(revision.blob.content) if revision.blob else []
