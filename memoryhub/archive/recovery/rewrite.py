"""Puts stored contents back into live files: a rotation undone, or one revision."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess
from memoryhub.archive.changes import note_change
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.losses.noticing import excuse
from memoryhub.archive.models import Checkout, Document, Project, Revision, Role, Rotation, RotationFile
from memoryhub.archive.reading import batches, load_blobs
from memoryhub.archive.recovery.seals import checked_content, wave_folder
from memoryhub.archive.rotation_record import record_rotation
from memoryhub.core.errors import HubError
from memoryhub.core.git import by_repository, read_git_state
from memoryhub.core.text import sha256
from memoryhub.folders.disk import Edit, Purpose, apply_edits, finish_interrupted, project_lock, read_file
from memoryhub.folders.disk.files import hide_as


def undo_rotation(
    actor: Actor, checkout: Checkout, expected: Rotation | None = None, logbook: str = ""
) -> Rotation:
    """Take back a rotation, by default the checkout's last, and pause the project's. The wave stays."""
    actor.require(Role.ADMIN, checkout.project)
    with project_lock(require_local(checkout)):
        finish_interrupted(checkout.root, job=Purpose.ROTATE, record=partial(record_rotation, checkout))
        ingest_checkout(checkout)
        rotations = checkout.rotations.filter(undone_at=None)
        rotation = expected or (rotations.filter(files__path=logbook) if logbook else rotations).first()
        if rotation is None:
            raise HubError(f"{logbook or checkout.project} has no rotation to undo.")
        if not undoable(rotations).filter(pk=rotation.pk).exists():
            raise HubError("That rotation is undone already, or a later one has cut its files again.")
        edits = _edits_that_undo(rotation)
        # First, so that cron does not rotate a folder that a kill left half undone.
        Project.objects.filter(pk=checkout.project_id).update(auto_rotate=False)
        rewrite_files(checkout, edits)
        _unstage(rotation)
        rotation.undone_at = timezone.now()
        rotation.save(update_fields=["undone_at"])
    actor.record("undid", f"the rotation into {rotation.wave.name}", checkout.project)
    return rotation


def undoable(rotations: QuerySet[Rotation]) -> QuerySet[Rotation]:
    """Keep the rotations that stand, and whose files no later one has cut again."""
    later = RotationFile.objects.filter(
        rotation__checkout=OuterRef("rotation__checkout"),
        rotation__gt=OuterRef("rotation"),
        rotation__undone_at=None,
        path=OuterRef("path"),
    )
    cut_again = RotationFile.objects.filter(Exists(later), rotation=OuterRef("pk"))
    return rotations.filter(~Exists(cut_again), undone_at=None)


def restore_revision(actor: Actor, revision: Revision) -> None:
    """Write a revision back to its file.

    What the file holds now is stored first, so this can be taken back in the same way.
    """
    document, checkout = revision.document, revision.document.checkout
    actor.require(Role.ADMIN, document.project)
    if revision.blob is None:
        raise HubError("That revision marks the file's removal. Choose the one before it.")
    if document.wave:
        raise HubError("A wave is only ever put back as it was sealed. Repair it from its own page.")
    require_own_name(document)
    with project_lock(require_local(checkout)):
        ingest_checkout(checkout)
        document.refresh_from_db()
        stored = None if document.absence else document.blob.content
        edit = Edit(document.path, stored, checked_content(revision.blob), revision.mode & 0o777)
        rewrite_files(checkout, [edit])
    actor.record("restored", document.path, document.project)


def rewrite_files(checkout: Checkout, edits: list[Edit]) -> None:
    """Apply edits to a checkout's folder, and ingest them as a restore.

    Each edit's `before` must be stored already.
    """
    if unfinished := read_git_state(checkout.root).unfinished:
        raise HubError(f"A git {unfinished} is in progress in {checkout.path}. Finish it first.")
    for edit in edits:
        # Text that goes back into a file must not reach more readers than it had.
        if edit.mode and None not in (edit.before, edit.after):
            hide_as(checkout.root, edit.path, edit.mode)
    outcome = apply_edits(checkout.root, edits)
    began = timezone.now()
    ingest_checkout(checkout, cause=Revision.Cause.RESTORE)
    seen = Revision.objects.filter(document__checkout=checkout, seen_at__gte=began)
    taken_for_losses = seen.filter(Q(blob=None) | Q(shrank=True))
    if own := set(outcome.changed).intersection(taken_for_losses.values_list("document__path", flat=True)):
        for paths in batches(own):
            excuse(seen.filter(document__path__in=paths), Document.Absence.REMOVED)
        note_change(checkout.project)
        assess(checkout)
    if outcome.unchanged:
        left = f"The folder changed meanwhile, so this was left as it is: {', '.join(outcome.unchanged)}"
        raise HubError("; ".join([left, *outcome.warnings]))


def require_own_name(document: Document) -> None:
    if document.path in document.project.masked_names:
        raise HubError(f"{document.path} has a token in its name. Download it, and put it back by hand.")


def require_local(checkout: Checkout) -> Path:
    if not checkout.is_local:
        raise HubError(f"{checkout.path} is on {checkout.machine}, where this hub cannot write.")
    return checkout.root


def contents_of(digests: Iterable[str | None]) -> dict[str | None, bytes | None]:
    """Load the checked content for each hash. None, for no file, maps to itself."""
    return {None: None} | {blob.pk: checked_content(blob) for blob in load_blobs(filter(None, digests))}


def _unstage(rotation: Rotation) -> None:
    """Leave git's index as it was before a rotation that was never committed."""
    folder = wave_folder(rotation.checkout, rotation.wave.name)
    created = rotation.files.filter(before=None).values_list("path", flat=True)
    staged = [*map(folder.file, rotation.wave.files.values_list("path", flat=True)), *created]
    for repository, files in by_repository(rotation.checkout.root, staged).items():
        repository.unstage(files)


def _edits_that_undo(rotation: Rotation) -> list[Edit]:
    checkout = rotation.checkout
    files = list(rotation.files.values_list("path", "before", "after"))
    contents = contents_of(before for _, before, _ in files)
    edits, edited_since = [], []
    for path, before, after in files:
        now = read_file(checkout.root, path)
        if (None if now is None else sha256(now)) not in (before, after):
            edited_since.append(path)
        revisions = Revision.objects.filter(document__checkout=checkout, document__path=path, blob=before)
        edits.append(Edit(path, now, contents[before], revisions.values_list("mode", flat=True).first()))
    if edited_since:
        raise HubError(
            f"Undo would drop later edits to {', '.join(sorted(edited_since))}, so nothing was changed. "
            f"`thaw` writes out {rotation.wave.name}, which holds the files as they were."
        )
    return edits
