"""The two answers to a wave that changed on disk: put the sealed files back, or seal what is there too."""

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess_folders
from memoryhub.archive.changes import note_change
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Checkout, ColdWave, Loss, Role
from memoryhub.archive.recovery.rewrite import contents_of, require_local, rewrite_files
from memoryhub.archive.recovery.seals import (
    Difference,
    ignored_in_wave,
    sealed_modes,
    wave_difference,
    wave_folder,
    wave_name,
)
from memoryhub.archive.sessions import update_sessions
from memoryhub.archive.waves import seal_wave
from memoryhub.core.checksums import wave_digest
from memoryhub.core.errors import HubError
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.folders.disk import Edit, project_lock
from memoryhub.folders.disk.files import close_wave
from memoryhub.rotation.in_git.visibility import Placement


def repair_wave(actor: Actor, checkout: Checkout, name: str, seen: str | None = None) -> Difference:
    """Put a wave's folder back as it was sealed.

    What this overwrites or removes stays in the archive, as revisions of the files.
    """
    actor.require(Role.ADMIN, checkout.project)
    name = wave_name(name)
    with project_lock(require_local(checkout)):
        difference = _fresh_difference(checkout, name, seen)
        put_back_sealed(checkout, difference, difference.paths)
        if difference.paths:
            actor.record("repaired", name, checkout.project)
    return difference


def put_back_sealed(checkout: Checkout, difference: Difference, paths: list[str]) -> None:
    """Make these paths of a wave as they were sealed: read-only, or not there. Call it under the lock."""
    name, sealed, found = difference.seal.name, difference.sealed, difference.found
    contents = contents_of(side.get(path) for path in paths for side in (found, sealed))
    folder = wave_folder(checkout, name)
    modes = {path: mode & 0o555 for path, mode in sealed_modes(difference.seal).items()}
    edits = [
        Edit(folder.file(path), contents[found.get(path)], contents[sealed.get(path)], modes.get(path))
        for path in paths
    ]
    if edits:
        private = ignored_in_wave(checkout, name, set(difference.missing))
        lists = {CHECKSUMS_FILE}.intersection(difference.missing) if private else set()
        Placement(hidden=[folder.file(path) for path in private | lists]).hide(checkout.root)
        rewrite_files(checkout, edits)
        close_wave(checkout.root, folder.path, [path for path in paths if path in sealed])


def accept_wave(actor: Actor, checkout: Checkout, name: str, seen: str | None = None) -> Difference:
    """Seal what is on disk as a further seal. The earlier seals stay."""
    actor.require(Role.ADMIN, checkout.project)
    name = wave_name(name)
    difference = _fresh_difference(checkout, name, seen)
    if not difference.found:
        raise HubError(
            f"{name} is not in {checkout.path}, so there is nothing to seal. "
            "If it was meant to go, dismiss its loss with `memoryhub losses`."
        )
    if difference.paths:
        # What git keeps from this clone is still part of the wave.
        hashes = {path: difference.sealed[path] for path in difference.absent} | dict(difference.found)
        seal_wave(checkout, name, hashes, ColdWave.Origin.ACCEPTED)
        update_sessions(checkout, list(checkout.documents.present().filter(wave=name)))
        left_out = Loss.objects.open().filter(document__checkout=checkout, document__wave=name)
        left_out.update(state=Loss.State.DISMISSED)
        note_change(checkout.project)
        assess_folders(checkout.project)
        actor.record("accepted", name, checkout.project)
    return difference


def _fresh_difference(checkout: Checkout, name: str, seen: str | None) -> Difference:
    """Compare a wave with its seals afresh, and refuse if it has changed since `seen`.

    `seen` is the digest of the folder as the person saw it when they decided.
    """
    if checkout.is_local:
        ingest_checkout(checkout)
    difference = wave_difference(checkout, name)
    if seen and seen != wave_digest(difference.found):
        raise HubError(f"{name} changed again meanwhile. Look at the new difference first.")
    return difference
