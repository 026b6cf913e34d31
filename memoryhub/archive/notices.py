"""What a person should know about a checkout's stored files."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from memoryhub.archive.changes import Scope
from memoryhub.archive.losses.listing import listed, loss_notices
from memoryhub.archive.models import Blob, Checkout, Document, Findings, Loss
from memoryhub.archive.reading import batches, belonging_to, shown_lines
from memoryhub.archive.recovery.seals import wave_difference, wave_folder
from memoryhub.archive.waves import seal_digests, waves_holding, waves_on_disk
from memoryhub.core.checksums import wave_digest
from memoryhub.core.layout import markup_of
from memoryhub.core.notices import Notice, NoticeKind, Place, name_some
from memoryhub.core.text import is_text_but_for_nul
from memoryhub.core.waves import WaveFolder
from memoryhub.folders.disk import CONFLICT_PREFIX
from memoryhub.folders.disk.transaction import conflict_copy_notice
from memoryhub.formats.numbered.hand_rotation import find_hand_rotation
from memoryhub.formats.registry import kinds_that

_TEXTS = kinds_that(lambda kind: kind.is_text)


def damage_notices(checkout: Checkout) -> list[Notice]:
    """Tell of text that was lost from the folder, or that cannot be shown as it is."""
    losses = listed(Loss.objects.open().filter(document__checkout=checkout))
    return [*_undecodable(checkout), *loss_notices(losses), *_secrets(checkout)]


def upkeep_notices(checkout: Checkout, changed: Scope) -> list[Notice]:
    """Tell of what needs seeing to. `changed` is what did since the checkout's stored notices were made."""
    return [*_conflict_copies(checkout), *_changed_waves(checkout, changed), *_hand_rotation(checkout)]


def _texts_among(checkout: Checkout, rare: QuerySet[Any]) -> QuerySet[Document]:
    """Select the text files that have one of a few contents, without going through the others."""
    holders = Document.objects.present().filter(blob__in=rare.values("pk"), kind__in=_TEXTS)
    return belonging_to(holders, "checkout", checkout.pk)


def _undecodable(checkout: Checkout) -> Iterator[Notice]:
    damaged = _texts_among(checkout, Blob.objects.filter(first_undecodable_line__isnull=False))
    places = defaultdict(list)
    for document in damaged.select_related("blob").order_by("path"):
        place = Place(document.path, document.blob.first_undecodable_line or 0)
        places[is_text_but_for_nul(document.blob.content)].append(place)
    if places[False]:
        lead = "Not UTF-8, so some characters show as \ufffd (the bytes are kept)"
        yield Notice.listing(NoticeKind.NOT_UTF8, lead, places[False])
    if places[True]:
        lead = "Holds the control character NUL, which shows as \ufffd (the bytes are kept)"
        yield Notice.listing(NoticeKind.NOT_UTF8, lead, places[True])


def _secrets(checkout: Checkout) -> Iterator[Notice]:
    holders = _texts_among(checkout, Findings.objects.all())
    rows = holders.order_by("wave", "path").values_list("path", "blob__findings__secrets")
    if places := [Place(path, secrets[0][0]) for path, secrets in rows]:
        lead = "Secrets are masked in the hub, but are still in the files. Revoke them"
        yield Notice.listing(NoticeKind.SECRET, lead, places)


def _conflict_copies(checkout: Checkout) -> Iterator[Notice]:
    copies = checkout.documents.live().filter(path__contains=CONFLICT_PREFIX)
    return map(conflict_copy_notice, copies.order_by("path").values_list("path", flat=True))


def _changed_waves(checkout: Checkout, changed: Scope) -> Iterator[Notice]:
    reported = (each for each in checkout.folder_notices if each.kind == NoticeKind.WAVE_CHANGED)
    doubtful = {WaveFolder.at(each.places[0].path).name for each in reported} | waves_holding(changed)
    for names in batches(sorted(doubtful)):
        digests = seal_digests(checkout.project, names)
        for name, hashes in sorted(waves_on_disk(checkout, names).items()):
            if name not in digests or wave_digest(hashes) in digests[name]:
                continue
            if wave_difference(checkout, name).paths:
                message = f"The wave {name} has changed on disk since it was sealed"
                remedy = "`verify` says how, and an admin can repair it or accept it"
                yield Notice.about(NoticeKind.WAVE_CHANGED, wave_folder(checkout, name).path, message, remedy)


def _hand_rotation(checkout: Checkout) -> Iterator[Notice]:
    instructions = checkout.documents.live().filter(kind__in=kinds_that(lambda kind: kind.is_instructions))
    orders = {
        document.path: found
        for document in instructions.select_related("blob__findings").order_by("path")
        if (found := find_hand_rotation(shown_lines(document.blob), markup_of(document.path)))
    }
    if orders:
        first, *others = orders
        repeats = [Place(path, line) for path in others for line in orders[path].lines]
        message = orders[first].describe(first) + (
            f"\nDo the same at {name_some(repeats)}" if repeats else ""
        )
        yield Notice(
            NoticeKind.HAND_ROTATION, message, places=(Place(first, orders[first].lines[0]), *repeats[:5])
        )
