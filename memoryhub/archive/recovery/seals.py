"""A wave's seals, and how a folder differs from them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from memoryhub.archive.models import Blob, Checkout, ColdWave, Project, WaveFile
from memoryhub.core.checksums import format_checksums
from memoryhub.core.errors import HubError
from memoryhub.core.text import sha256
from memoryhub.core.waves import TRACKED_CHECKSUMS_FILE, WaveFolder, locate_in_wave

Hashes = Mapping[str, str]


@dataclass(frozen=True)
class Difference:
    """`sealed` and `found` map each path in the wave to its hash: in the seal, and in the folder."""

    seal: ColdWave
    sealed: Hashes
    found: Hashes

    @property
    def changed(self) -> list[str]:
        return sorted(path for path, digest in self.sealed.items() if self.found.get(path, digest) != digest)

    @property
    def missing(self) -> list[str]:
        return sorted(self.sealed.keys() - self.found.keys() - self.absent)

    @cached_property
    def absent(self) -> set[str]:
        """Of a wave that is only partly in git: what a clone never gets, or what another branch lacks."""
        if (
            not (self.found and TRACKED_CHECKSUMS_FILE in self.sealed)
            or self.sealed.keys() <= self.found.keys()
        ):
            return set()
        listed = set(
            Blob.objects.get(pk=self.sealed[TRACKED_CHECKSUMS_FILE]).content.splitlines(keepends=True)
        )
        tracked = {path for path, digest in self.sealed.items() if format_checksums({path: digest}) in listed}
        tracked.add(TRACKED_CHECKSUMS_FILE)
        halves = (tracked, self.sealed.keys() - tracked)
        return next((half for half in halves if half.isdisjoint(self.found)), set())

    @property
    def extra(self) -> list[str]:
        return sorted(self.found.keys() - self.sealed.keys())

    @property
    def paths(self) -> list[str]:
        return [*self.changed, *self.missing, *self.extra]


def load_seals(project: Project, name: str | None = None) -> dict[str, dict[ColdWave, Hashes]]:
    """Each wave's seals, oldest first, with their files."""
    waves = project.waves.all() if name is None else project.waves.filter(name=name)
    files: dict[int, dict[str, str]] = defaultdict(dict)
    for wave_id, path, digest in WaveFile.objects.filter(wave__in=waves).values_list("wave", "path", "blob"):
        files[wave_id][path] = digest
    seals: dict[str, dict[ColdWave, Hashes]] = defaultdict(dict)
    for wave in waves:
        seals[wave.name][wave] = files[wave.pk]
    return dict(seals)


def compare_with_seals(seals: Iterable[tuple[ColdWave, Hashes]], found: Hashes) -> Difference:
    """Against the seal that the folder is nearest to. For a folder that is gone, against the latest."""
    differences = [Difference(seal, sealed, found) for seal, sealed in seals][::-1]
    return min(differences, key=lambda difference: len(difference.paths)) if found else differences[0]


def wave_name(typed: str) -> str:
    """A shell completes it with its folder, or a final slash."""
    return typed.rstrip("/").rpartition("/")[2]


def wave_folder(checkout: Checkout, name: str) -> WaveFolder:
    """Where it lies in the project, in the letter case that the checkout uses."""
    path = checkout.documents.filter(wave=name).order_by("absence").values_list("path", flat=True).first()
    return place[0] if path and (place := locate_in_wave(path)) else WaveFolder(name)


def checked_content(blob: Blob) -> bytes:
    """Nothing leaves the database for a folder without this."""
    if sha256(content := blob.content) != blob.pk:
        raise HubError(f"The stored content {blob.pk[:12]} does not match its checksum. Run `verify`.")
    return content
