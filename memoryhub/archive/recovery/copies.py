"""Copies made from the database alone: one wave, or a whole project."""

import stat
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from memoryhub.archive.models import Blob, Checkout, ColdWave, Document, Project, Revision
from memoryhub.archive.reading import batches
from memoryhub.archive.recovery.seals import (
    checked_content,
    compare_with_seals,
    load_seals,
    sealed_modes,
    wave_folder,
    wave_name,
)
from memoryhub.core.errors import HubError, NotFoundError
from memoryhub.core.waves import WaveFolder, group_by_wave
from memoryhub.folders.disk.copies import MARKER, CopiedFile, write_copy


@dataclass
class Restoration:
    """The files that a restore writes. `hashes` and `modes` go by path in the project."""

    hashes: dict[str, str] = field(default_factory=dict)
    modes: dict[str, int] = field(default_factory=dict)
    # Gone from the folder, and brought back as they last were.
    recovered: list[str] = field(default_factory=list)
    # Changed in a wave after its seal, and brought back as sealed.
    as_sealed: list[str] = field(default_factory=list)


def find_wave(project: Project, name: str, seal: int | None = None) -> ColdWave:
    """Find a seal of the wave with this name, by default the latest. Seals count from 1."""
    seals = load_seals(project)
    name = wave_name(name)
    if name not in seals:
        known = f"Its waves: {', '.join(sorted(seals))}." if seals else "It has none."
        raise NotFoundError(f"{project} has no wave named {name}. {known}")
    named = list(seals[name])
    if seal is not None and not 1 <= seal <= len(named):
        raise NotFoundError(f"{name} has no seal {seal}: it was sealed {len(named)} time(s).")
    return named[-1 if seal is None else seal - 1]


def thaw_wave(wave: ColdWave, destination: Path) -> int:
    """Copy a sealed wave's files into a folder, and return their number."""
    hashes = dict(wave.files.values_list("path", "blob"))
    files = _stored_files(hashes, _modes_in(wave))
    write_copy(destination, _under_real_names(files, wave.project, WaveFolder(wave.name).file("")))
    return len(hashes)


def _under_real_names(
    files: Iterator[CopiedFile], project: Project, folder: str = ""
) -> Iterator[CopiedFile]:
    """Give back their names to the files that have a token in them."""
    for file in files:
        path = project.masked_names.get(folder + file.path, file.path).removeprefix(folder)
        yield CopiedFile(path, file.data, file.mode)


def _modes_in(wave: ColdWave) -> dict[str, int]:
    return {path: mode | 0o200 for path, mode in sealed_modes(wave).items()}


def zip_wave(wave: ColdWave, file: IO[bytes]) -> None:
    hashes = dict(wave.files.values_list("path", "blob"))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:

        def add(copied: CopiedFile) -> None:
            entry = zipfile.ZipInfo(f"{wave.name}/{copied.path}", wave.sealed_at.timetuple()[:6])
            entry.external_attr = (stat.S_IFREG | (copied.mode or 0o644)) << 16
            archive.writestr(entry, copied.data, zipfile.ZIP_DEFLATED)

        add(MARKER)
        for copied in _stored_files(hashes, _modes_in(wave)):
            add(copied)


def restore_checkout(checkout: Checkout, destination: Path, as_of: datetime | None = None) -> Restoration:
    """Write a checkout's files from the archive into a folder.

    As of a moment, they are what the hub then knew, or what git held. Without one, files that went
    missing come back too.
    """
    restoration = Restoration()
    for path, digest, mode, is_missing in _last_known_files(checkout, as_of):
        restoration.hashes[path], restoration.modes[path] = digest, mode
        if is_missing:
            restoration.recovered.append(path)
    found_in_waves = group_by_wave(restoration.hashes)
    for name, seals in load_seals(checkout.project).items():
        if earlier := [
            (seal, files) for seal, files in seals.items() if seal.sealed_at <= (as_of or timezone.now())
        ]:
            difference = compare_with_seals(earlier, found_in_waves.get(name, {}))
            folder = wave_folder(checkout, name)
            restoration.as_sealed += [folder.file(path) for path in difference.changed]
            for path, digest in difference.sealed.items():
                restoration.hashes[folder.file(path)] = digest
                restoration.modes.setdefault(folder.file(path), 0o444)
    if not restoration.hashes:
        when = f" on {as_of:%Y-%m-%d at %H:%M %Z}" if as_of else ""
        raise HubError(f"The hub held no file of {checkout.project}{when}.")
    is_home = checkout.is_local and destination.resolve() == checkout.root
    files = _stored_files(restoration.hashes, restoration.modes)
    write_copy(destination, _under_real_names(files, checkout.project), marked=not is_home)
    return restoration


def _last_known_files(checkout: Checkout, as_of: datetime | None) -> Iterator[tuple[str, str, int, bool]]:
    documents, revisions = checkout.documents.all(), Revision.objects.all()
    if as_of:
        documents = Document.with_past.filter(checkout=checkout)
        revisions = Revision.with_past.filter(seen_at__lte=as_of).on_mainline().in_time()
    # Dropping a checkout took no file out of its folder.
    revisions = revisions.filter(document=OuterRef("pk")).exclude(cause=Revision.Cause.DROPPED)
    annotated = documents.order_by("path").annotate(
        content=Subquery(revisions.values("blob")[:1]),
        mode=Subquery(revisions.exclude(blob=None).values("mode")[:1]),
    )
    for path, last, absence, content, mode in annotated.values_list(
        "path", "blob", "absence", "content", "mode"
    ):
        if content or (absence == Document.Absence.DELETED and not as_of):
            yield path, content or last, mode & 0o777, not content


def _stored_files(hashes: Mapping[str, str], modes: Mapping[str, int]) -> Iterator[CopiedFile]:
    for paths in batches(sorted(hashes), 16):
        blobs = Blob.objects.in_bulk([hashes[path] for path in paths])
        for path in paths:
            yield CopiedFile(path, checked_content(blobs[hashes[path]]), modes.get(path))
