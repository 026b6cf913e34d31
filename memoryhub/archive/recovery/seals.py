"""A wave's seals, and how a folder differs from them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace

from memoryhub.archive.models import Blob, Checkout, ColdWave, Document, Project, Revision, WaveFile
from memoryhub.archive.models.contents import DamagedContentError, stored_content
from memoryhub.archive.waves import waves_on_disk
from memoryhub.core.errors import NotFoundError
from memoryhub.core.git import GitError, ignored_paths
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.text import sha256
from memoryhub.core.waves import WaveFolder, group_by_wave, locate_in_wave

Hashes = Mapping[str, str]


@dataclass(frozen=True)
class Difference:
    """How a wave's folder differs from a seal.

    `sealed` and `found` map each path in the wave to its hash: in the seal, and in the folder.
    """

    seal: ColdWave
    sealed: Hashes
    found: Hashes
    # Not in the folder, and not lost either: git keeps them from this clone or branch.
    absent: Set[str] = frozenset()

    @property
    def changed(self) -> list[str]:
        return sorted(path for path, digest in self.sealed.items() if self.found.get(path, digest) != digest)

    @property
    def missing(self) -> list[str]:
        return sorted(self.sealed.keys() - self.found.keys() - self.absent)

    @property
    def extra(self) -> list[str]:
        return sorted(self.found.keys() - self.sealed.keys())

    @property
    def paths(self) -> list[str]:
        return [*self.changed, *self.missing, *self.extra]


def load_seals(project: Project, names: Iterable[str] | None = None) -> dict[str, dict[ColdWave, Hashes]]:
    """Each wave's seals, oldest first, with their files."""
    waves = project.waves.all() if names is None else project.waves.filter(name__in=names)
    files: dict[int, dict[str, str]] = defaultdict(dict)
    for wave_id, path, digest in WaveFile.objects.filter(wave__in=waves).values_list("wave", "path", "blob"):
        files[wave_id][path] = digest
    seals: dict[str, dict[ColdWave, Hashes]] = defaultdict(dict)
    for wave in waves:
        seals[wave.name][wave] = files[wave.pk]
    return dict(seals)


def wave_difference(checkout: Checkout, name: str) -> Difference:
    """Compare a wave's folder with its seals, as of the last ingest."""
    seals = load_seals(checkout.project, [name])
    if not seals:
        raise NotFoundError(f"{checkout.project} has no wave named {name}.")
    found = waves_on_disk(checkout, [name]).get(name, {})
    return allow_for_git(checkout, compare_with_seals(seals[name].items(), found))


def compare_with_seals(seals: Iterable[tuple[ColdWave, Hashes]], found: Hashes) -> Difference:
    """Compare a wave's folder with the seal that it is nearest to or, if it is gone, with the latest."""
    differences = [Difference(seal, sealed, found) for seal, sealed in seals][::-1]
    return min(differences, key=lambda difference: len(difference.paths)) if found else differences[0]


def allow_for_git(checkout: Checkout, difference: Difference) -> Difference:
    """Tell what is absent from what is missing, in a wave that git ignores in part."""
    if not (missing := set(difference.missing)):
        return difference
    name, found = difference.seal.name, difference.found.keys()
    documents = checkout.documents.filter(wave=name).values_list("path", "absence")
    if not (held := group_by_wave(dict(documents)).get(name, {})) and not found:
        return difference
    ignored = ignored_in_wave(checkout, name, missing | found)
    # A clone never gets the ignored files. If SHA256SUMS is among them, nothing says which the others are.
    never_held = missing - held.keys()
    absent = never_held if CHECKSUMS_FILE in never_held else never_held & ignored
    # Another branch has nothing but them.
    if found and found <= ignored:
        absent |= missing - ignored
    elif (
        found and not checkout.is_local and all(held.get(path) == Document.Absence.BRANCH for path in missing)
    ):
        absent = missing
    return replace(difference, absent=absent)


def ignored_in_wave(checkout: Checkout, name: str, paths: Set[str]) -> set[str]:
    """Those of a wave's files that git ignores, or whose originals it would. Known of this machine only."""
    folder, rules = wave_folder(checkout, name), {}
    if checkout.is_local:
        with suppress(GitError):
            rules = ignored_paths(checkout.root, [*map(folder.file, paths), *map(folder.original, paths)])
    return {path for path in paths if folder.file(path) in rules or folder.original(path) in rules}


def sealed_modes(wave: ColdWave) -> dict[str, int]:
    """The mode that each file of a wave was first seen with. Where that is not known, its owner's alone."""
    seen = Revision.objects.filter(document__project=wave.project_id, document__wave=wave.name).exclude(
        blob=None
    )
    modes = group_by_wave(dict(seen.values_list("document__path", "mode"))).get(wave.name, {})
    return {path: modes.get(path, 0) & 0o777 | 0o400 for path in wave.files.values_list("path", flat=True)}


def wave_name(typed: str) -> str:
    """Take a wave's name from what was typed. A shell completes it with its folder, or a final slash."""
    return typed.rstrip("/").rpartition("/")[2]


def wave_folder(checkout: Checkout, name: str) -> WaveFolder:
    """Find where a wave lies in the project, in the letter case that the checkout uses."""
    path = checkout.documents.filter(wave=name).order_by("absence").values_list("path", flat=True).first()
    return place[0] if path and (place := locate_in_wave(path)) else WaveFolder(name)


def checked_content(blob: Blob) -> bytes:
    """Return a blob's content, checked against its hash.

    Nothing leaves the database for a folder without this.
    """
    if blob.base_id:
        return stored_content(blob.pk)
    if sha256(content := blob.content) != blob.pk:
        raise DamagedContentError(blob.pk)
    return content
