"""Records a rotation in the database: the same run only once, whoever reports it and however late."""

from dataclasses import asdict

from django.db import transaction

from memoryhub.archive.blobs import store_blobs
from memoryhub.archive.changes import note_change
from memoryhub.archive.losses.noticing import excuse
from memoryhub.archive.models import (
    Blob,
    Checkout,
    ColdWave,
    Document,
    Event,
    Revision,
    Rotation,
    RotationFile,
)
from memoryhub.archive.reading import batches
from memoryhub.archive.waves import seal_wave, would_seal_again
from memoryhub.folders.disk import Outcome, read_file
from memoryhub.rotation.record import Record, written_contents


def record_rotation(checkout: Checkout, outcome: Outcome) -> None:
    """Record a rotation of a folder on this machine, from the note in its journal."""
    record = Record.of(outcome)
    if is_recordable(checkout, record) and _store_wave(checkout, record):
        store_blobs(written_contents(outcome).values())
        record_stored_rotation(checkout, record)


def is_recordable(checkout: Checkout, record: Record) -> bool:
    """Tell whether a rotation may be recorded.

    False if it is recorded already, or if its wave would replace another's seal.
    """
    is_new = not Rotation.objects.filter(run=record.run).exists()
    return is_new and not would_seal_again(checkout.project, record.wave.name, record.sealed)


@transaction.atomic
def record_stored_rotation(checkout: Checkout, record: Record) -> None:
    """Seal a rotation's wave, and record what it did.

    Every content that the record names must be stored already.
    """
    wave = seal_wave(checkout, record.wave.name, record.sealed, ColdWave.Origin.ROTATION)
    rotation = Rotation.objects.create(
        run=record.run, who=record.who, checkout=checkout, wave=wave, **asdict(record.figures)
    )
    RotationFile.objects.bulk_create(
        RotationFile(rotation=rotation, path=path, before_id=record.before.get(path), after_id=digest)
        for path, digest in record.after.items()
    )
    Event.objects.create(project=checkout.project, who=rotation.who, verb="rotated", subject=wave.name)
    # A version that was thought to be on another branch is now an earlier one.
    was_taken_for_switch = Revision.Cause.BRANCH in _claim_revisions(checkout, record)
    note_change(checkout.project, None if was_taken_for_switch else ())


def _claim_revisions(checkout: Checkout, record: Record) -> set[str]:
    """Put the revisions that a rotation caused down to it. Returns the causes that they had.

    An ingest that came between a kill and now took the rotation's own work for losses.
    """
    seen = Revision.objects.filter(document__checkout=checkout, seen_at__gte=record.began)
    causes = set()
    for pk, path, digest, cause in seen.values_list("pk", "document__path", "blob", "cause"):
        if (path, digest) in record.after.items():
            revision = Revision.objects.filter(pk=pk)
            revision.update(cause=Revision.Cause.ROTATION)
            causes.add(cause)
            # What went before the rotation began is still lost.
            if revision.filter(losses__before__blob=record.before.get(path)).exists():
                excuse(revision, Document.Absence.MOVED)
    return causes


def _store_wave(checkout: Checkout, record: Record) -> bool:
    """Store what the archive lacks of a wave's files, from the folder.

    The hub that began the rotation lacks only SHA256SUMS. False if the folder lacks it too.
    """
    hashes = record.sealed
    for paths in batches(hashes, 100):
        stored = set(
            Blob.objects.filter(pk__in=[hashes[path] for path in paths]).values_list("pk", flat=True)
        )
        lacking = [path for path in paths if hashes[path] not in stored]
        read = store_blobs(read_file(checkout.root, record.wave.file(path)) or b"" for path in lacking)
        if read != [hashes[path] for path in lacking]:
            return False
    return True
