"""A project's losses, as people deal with them: each file or wave once, in whichever clones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F

from memoryhub.archive.models import Checkout, Document, Loss, Project
from memoryhub.archive.models.losses import LossQuerySet
from memoryhub.core.errors import NotFoundError
from memoryhub.core.notices import Notice, NoticeKind, Place, name_some
from memoryhub.core.text import count

_REMEDY = "Restore or dismiss on the Losses page, or with `memoryhub losses`"


@dataclass(frozen=True)
class ListedLoss:
    losses: Sequence[Any]  # of Loss, as `listed` annotates them

    @property
    def first(self) -> Any:
        """The one that stands for them all: on this machine, if any is."""
        return min(self.losses, key=lambda loss: (not loss.document.checkout.is_local, loss.pk))

    @property
    def id(self) -> int:
        return int(self.first.pk)

    @property
    def ids(self) -> list[int]:
        return [loss.pk for loss in self.losses]

    @property
    def document(self) -> Document:
        document: Document = self.first.document
        return document

    @property
    def name(self) -> str:
        return self.document.wave or self.document.path

    @property
    def steps(self) -> list[Any]:
        """Those of one file, the earliest first."""
        return sorted(
            (loss for loss in self.losses if loss.document == self.document), key=lambda loss: loss.pk
        )

    @property
    def is_missing(self) -> bool:
        return bool(self.document.absence) and not self.steps[-1].after.blob_id

    @property
    def paths(self) -> list[str]:
        return sorted({loss.document.path for loss in self.losses})

    @property
    def at(self) -> datetime:
        at: datetime = min(loss.after.seen_at for loss in self.losses)
        return at

    @property
    def checkouts(self) -> list[Checkout]:
        return list(dict.fromkeys(loss.document.checkout for loss in self.losses))

    @property
    def can_be_restored(self) -> bool:
        return self.document.checkout.is_local and self.first.state in (Loss.State.OPEN, Loss.State.DISMISSED)

    @property
    def what(self) -> str:
        """Say in a few words what happened."""
        if self.document.wave:
            return f"{count(len(self.paths), 'sealed file')} deleted"
        first, *later = map(_what_happened, self.steps)
        return (
            ", then ".join([first, *later]) if len(later) < 3 else f"{first}, and {len(later):,} more losses"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "path": None if self.document.wave else self.document.path,
            "wave": self.document.wave or None,
            "what": self.what,
            "at": self.at.isoformat(timespec="seconds"),
            "folders": [checkout.location for checkout in self.checkouts],
        }


def _what_happened(loss: Any) -> str:
    had, has = loss.lines_before, loss.lines_after
    if has is None:
        return f"deleted, {count(had, 'line')}"
    return f"cut from {count(had, 'line')} to {has:,}" if has < had else f"{count(had, 'line')} overwritten"


def losses_of(projects: Iterable[Project]) -> LossQuerySet:
    return Loss.objects.filter(document__project__in=projects)


def listed(losses: LossQuerySet) -> list[ListedLoss]:
    """Group losses, the latest first."""
    described = losses.select_related("document__checkout", "before", "after").annotate(
        lines_before=F("before__blob__line_count"), lines_after=F("after__blob__line_count")
    )
    by_file = defaultdict(list)
    for loss in described:
        # A file's open losses are answered together, so that their texts go back in order.
        by_file[loss.document_id, 0 if loss.state == Loss.State.OPEN else loss.pk].append(loss)
    groups: dict[object, list[Any]] = defaultdict(list)
    for own in by_file.values():
        document, changes = own[0].document, tuple((each.before.blob_id, each.after.blob_id) for each in own)
        groups[document.project_id, own[0].state, document.wave or (document.path, changes)] += own
    rows = sorted(map(ListedLoss, groups.values()), key=lambda row: row.name)
    return sorted(rows, key=lambda row: row.at, reverse=True)


def find_loss(project: Project, loss_id: int) -> ListedLoss:
    if not (loss := losses_of([project]).filter(pk=loss_id).select_related("document").first()):
        raise NotFoundError(f"{project} has no loss {loss_id}.")
    document = loss.document
    near = {"document__wave": document.wave} if document.wave else {"document__path": document.path}
    return next(row for row in listed(losses_of([project]).filter(**near)) if loss_id in row.ids)


def loss_notices(rows: Sequence[ListedLoss]) -> Iterator[Notice]:
    files = [row for row in rows if not row.document.wave]
    if places := sorted({Place(row.name) for row in files if row.is_missing}):
        lead = f"{count(len(places), 'file')} missing from the folder, and restorable"
        yield Notice.listing(NoticeKind.MISSING, lead, places, _REMEDY)
    if waves := sorted(row.name for row in rows if row.document.wave):
        message = f"Sealed files are missing from the folder, and restorable: {name_some(waves)}"
        yield Notice(NoticeKind.MISSING, message, _REMEDY)
    if places := sorted({Place(row.name) for row in files if not row.is_missing}):
        lead = "Shrank or was overwritten; the earlier text is kept as a revision"
        yield Notice.listing(NoticeKind.SHRANK, lead, places, _REMEDY)
