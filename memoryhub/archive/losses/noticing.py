"""Opens a loss when a snapshot shows that text went."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from django.db.models import F, OuterRef, QuerySet, Subquery

from memoryhub.archive.losses.following import follow_losses, mark_absent
from memoryhub.archive.losses.holders import ONE_TIDYING, Holders
from memoryhub.archive.losses.judging import lines_of, went_nowhere
from memoryhub.archive.models import Checkout, Document, Loss, Revision, WaveFile
from memoryhub.archive.reading import batches
from memoryhub.core.git import is_object_of
from memoryhub.core.lost_text import lost_lines
from memoryhub.core.waves import locate_in_wave

Absence, Cause, State = Document.Absence, Revision.Cause, Loss.State

_MOST_STEPS_BACK = 60


class LossWatch:
    """Judges the revisions that one snapshot has just added."""

    def __init__(self, checkout: Checkout, now: datetime, revisions: Sequence[Revision]) -> None:
        self.checkout, self.now = checkout, now
        self.revisions = {revision.document_id: revision for revision in revisions}
        self.holders = Holders(checkout, now, {each.blob_id for each in revisions if each.blob_id})

    def follow_up(self) -> None:
        follow_losses(self.checkout, self.revisions, self.holders)

    def judge_edits(self, doubtful: Collection[int]) -> None:
        """Open a loss for each of these documents, by id, whose text went nowhere."""
        for before in _previous(doubtful):
            after, reported = self.revisions[before.document_id], Counter[str]()
            if (fullest := self._fullest(after)) and fullest != before and self._judge(fullest, after):
                reported = lost_lines(lines_of(fullest), lines_of(after))
            is_lost = self._judge(before, after, reported) or bool(reported)
            if not is_lost and after.cause == Cause.EDIT and after.document.path in self._newly_sealed:
                # Someone rotated, by hand or on another machine.
                Revision.objects.filter(pk=after.pk).update(cause=Cause.ROTATION)

    def judge_switch(self, doubtful: Collection[int], parted: Mapping[str, str]) -> None:
        """Judge what this branch itself has done to the files, since it parted from the one before.

        Between two looks a branch may be made, edited and committed, or checked out and merged into.
        """
        for after in map(self.revisions.__getitem__, doubtful):
            name, seen = parted.get(after.document.path), after.document.revisions
            if not name or (after.blob and is_object_of(name, after.blob.content)):
                continue
            if seen.filter(blob=after.blob_id).exclude(cause=Cause.BRANCH).exists():
                continue  # it was judged when it was first written
            versions = seen.exclude(blob=None)[:_MOST_STEPS_BACK]
            before = next(
                (one for one in versions if one.blob and is_object_of(name, one.blob.content)), None
            )
            if before and not after.document.losses.filter(before__blob=before.blob_id).exists():
                self._judge(before, after)

    def _judge(self, before: Revision, after: Revision, reported: Counter[str] | None = None) -> bool:
        """Open a loss if there is one, and say so."""
        document = after.document
        if document.wave:
            is_lost, otherwise = not after.blob_id and self._is_sealed(document), Absence.REMOVED
        else:
            is_lost, otherwise = went_nowhere(self.holders, before, after, reported), Absence.MOVED
        if not after.blob_id and (is_lost or document.absence == Absence.DELETED):
            mark_absent(document, Absence.DELETED if is_lost else otherwise)
        if is_lost:
            self._open(before, after)
        return is_lost

    def _open(self, before: Revision, after: Revision) -> None:
        # Git takes one deletion to every clone and branch, and a person need say only once that it was meant.
        places = self._dismissed.get((after.document.path, before.blob_id, after.blob_id), set())
        state = State.DISMISSED if places - {(self.checkout.pk, after.branch)} else State.OPEN
        # A merge repeats the loss that waited on the other branch.
        if (twin := self._away.get((after.document_id, before.blob_id))) is not None:
            Loss.objects.filter(pk=twin).update(after=after, state=state)
        else:
            Loss.objects.create(document=after.document, before=before, after=after, state=state)
        if after.blob_id:
            Revision.objects.filter(pk=after.pk).update(shrank=True)

    def _fullest(self, after: Revision) -> Revision | None:
        """Find the largest version of a file during a tidying, which may take many edits."""
        if not after.blob_id or after.document.wave:
            return None
        steps = after.document.revisions.annotate(size=F("blob__size"))[:_MOST_STEPS_BACK]
        fullest, size = None, -1
        for later, earlier in pairwise(steps):
            is_step = later.cause == Cause.EDIT and later.seen_at > self.now - ONE_TIDYING
            if later.shrank or not (is_step and earlier.blob_id):
                break
            if earlier.size > size:
                fullest, size = earlier, earlier.size
        return fullest

    def _is_sealed(self, document: Document) -> bool:
        place = locate_in_wave(document.path)
        return place is not None and place[1] in self._sealed_paths[document.wave]

    @cached_property
    def _away(self) -> dict[tuple[int, str | None], int]:
        losses = Loss.objects.filter(document__checkout=self.checkout, state=State.AWAY)
        return {
            (document, blob): pk
            for pk, document, blob in losses.values_list("pk", "document", "before__blob")
        }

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
    def _newly_sealed(self) -> set[str]:
        """The live paths of which a copy has just come in a wave."""
        places = (locate_in_wave(each.document.path) for each in self.revisions.values() if each.blob_id)
        return {folder.original(inner) for folder, inner in filter(None, places)}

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
