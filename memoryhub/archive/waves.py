"""Seals wave folders in the database."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from django.db import transaction
from django.db.models import Exists, OuterRef, TextField, Value
from django.db.models.functions import Concat
from django.db.models.lookups import EndsWith

from memoryhub.archive.changes import Scope, note_change
from memoryhub.archive.models import Checkout, ColdWave, Document, Project, WaveFile
from memoryhub.archive.reading import batches
from memoryhub.core.checksums import wave_digest
from memoryhub.core.waves import group_by_wave


@transaction.atomic
def seal_wave(checkout: Checkout, name: str, hashes: Mapping[str, str], origin: ColdWave.Origin) -> ColdWave:
    """Seal a wave's files under its name.

    `hashes` gives a stored blob for each path in the wave. The same wave is sealed only once.
    """
    Project.objects.select_for_update().get(pk=checkout.project_id)
    wave, is_new = ColdWave.objects.get_or_create(
        project_id=checkout.project_id,
        name=name,
        digest=wave_digest(hashes),
        defaults={"origin": origin, "branch": checkout.branch},
    )
    if is_new:
        WaveFile.objects.bulk_create(WaveFile(wave=wave, path=path, blob_id=hashes[path]) for path in hashes)
        # With the earlier seals of that name, which this one supersedes.
        sealed = WaveFile.objects.filter(wave__project=checkout.project_id, wave__name=name)
        note_change(checkout.project, set(sealed.values_list("blob", flat=True)))
    return wave


def waves_on_disk(checkout: Checkout, names: Iterable[str] | None = None) -> dict[str, dict[str, str]]:
    """Each wave folder as ingest last saw it: path in the wave to hash."""
    documents = Document.objects.in_waves().filter(checkout=checkout)
    if names is not None:
        documents = documents.filter(wave__in=names)
    return group_by_wave(dict(documents.values_list("path", "blob")))


class DigestsOnDisk(Mapping[str, str]):
    """The `wave_digest` of each wave folder. A wave's files are read when its digest is asked for."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._names = set(checkout.documents.in_waves().values_list("wave", flat=True).distinct())

    def __getitem__(self, name: str) -> str:
        return wave_digest(waves_on_disk(self._checkout, [name])[name])

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def waves_holding(scope: Scope) -> set[str]:
    """Name the waves that have one of these contents, in a folder or in a seal."""
    in_folders = scope.select(Document.objects.exclude(wave="")).values_list("wave", flat=True)
    sealed = scope.select(WaveFile.objects.all(), "wave__project").values_list("wave__name", flat=True)
    return set(in_folders.union(sealed))


def seal_digests(project: Project, names: Iterable[str] | None = None) -> dict[str, list[str]]:
    """The digests under which each wave's name is sealed."""
    digests = defaultdict(list)
    waves = project.waves.all() if names is None else project.waves.filter(name__in=names)
    for name, digest in waves.values_list("name", "digest"):
        digests[name].append(digest)
    return dict(digests)


def altered_files(project_id: int, contents: frozenset[str] | None = None) -> set[int]:
    """The documents in wave folders that no seal holds: changed since, or added. `contents` narrows them."""
    seals = WaveFile.objects.filter(wave__project=project_id, wave__name=OuterRef("wave"))
    ending = Concat(Value("/"), "wave__name", Value("/"), "path", output_field=TextField())
    is_sealed = Exists(seals.filter(EndsWith(OuterRef("path"), ending), blob=OuterRef("blob")))
    in_waves = Scope(project_id, contents).select(Document.objects.exclude(wave=""))
    return set(in_waves.exclude(is_sealed).values_list("pk", flat=True))


def would_seal_again(project: Project, name: str, hashes: Mapping[str, str]) -> bool:
    """Whether these files would be a further seal of that name, which is for an admin alone to accept."""
    digests = set(project.waves.filter(name=name).values_list("digest", flat=True))
    return bool(digests) and wave_digest(hashes) not in digests


def adopt_waves(checkout: Checkout, changed: set[str]) -> None:
    """Seal the changed folders whose names were never sealed. Anyone can redo a wave's own checksums."""
    new = set(changed)
    for batch in batches(changed):
        new.difference_update(checkout.project.waves.filter(name__in=batch).values_list("name", flat=True))
    for name, hashes in sorted(waves_on_disk(checkout, new).items()):
        seal_wave(checkout, name, hashes, ColdWave.Origin.ADOPTED)
