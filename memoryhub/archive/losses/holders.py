"""Where the text that left a file may have gone."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet

from memoryhub.archive.models import Blob, Checkout, Document, Revision, RotationFile
from memoryhub.archive.reading import belonging_to, load_blobs
from memoryhub.core.text import read_lines

# An agent's tidying takes several edits, and an ingest may come between any two.
ONE_TIDYING = timedelta(hours=1)


class Holders:
    """The files that took over text, as of a snapshot that was just stored.

    A file that held the same text all along took nothing over: a wave has copies of files that stay live.
    """

    def __init__(self, checkout: Checkout, now: datetime, arrived: Collection[str]) -> None:
        self.checkout, self.now, self.arrived = checkout, now, arrived

    def have_whole(self, version: Revision) -> bool:
        """Tell whether a file's very bytes have since come to be at another path."""
        live = Document.objects.live().filter(blob=version.blob_id, changed_at__gt=version.seen_at)
        return version.blob_id in self.arrived or belonging_to(live, "checkout", self.checkout.pk).exists()

    def lack(self, version: Revision, path: str, lost: Counter[str]) -> Counter[str]:
        """Keep those of a version's lost lines that no file has taken over, and that no rotation sealed."""
        lost = Counter({line: times for line, times in lost.items() if not self._took(line, version.seen_at)})
        for file in self._rotated(path) if lost else ():
            if lost:
                lost -= _stripped(file.before) - _stripped(file.after)
        return lost

    def _took(self, line: str, since: datetime) -> bool:
        at = self._last_written.get(line)
        return at is not None and (at == self.now or at > since)

    @cached_property
    def _last_written(self) -> dict[str, datetime]:
        lately = Q(changed_at=self.now) | Q(wave="", changed_at__gt=self.now - ONE_TIDYING)
        documents = self.checkout.documents.present().filter(lately).order_by("changed_at")
        times = dict(documents.values_list("blob", "changed_at"))
        written: dict[str, datetime] = {}
        for blob in load_blobs(times):
            for line in _stripped(blob):
                written[line] = max(times[blob.pk], written.get(line, times[blob.pk]))
        return written

    def _rotated(self, path: str) -> QuerySet[RotationFile]:
        """What rotations did to a path. Git brings a clone the cut, and not always the wave."""
        same = Revision.objects.filter(
            document__checkout=self.checkout, document__path=OuterRef("path"), blob=OuterRef("before")
        )
        returns = same.filter(
            Exists(
                Revision.objects.filter(
                    document=OuterRef("document"), blob=OuterRef("blob"), pk__lt=OuterRef("pk")
                )
            ),
            cause__in=[Revision.Cause.EDIT, Revision.Cause.RESTORE],
            seen_at__gt=OuterRef("rotation__at"),
        )
        # A file that was put back, with git or by hand, is live again.
        files = RotationFile.objects.filter(
            ~Exists(returns), rotation__checkout__project=self.checkout.project_id, rotation__undone_at=None
        )
        return files.filter(path=path).order_by("-pk")


def _stripped(blob: Blob | None) -> Counter[str]:
    return Counter(line.strip() for line in read_lines(blob.content)) if blob else Counter()
