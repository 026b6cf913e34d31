"""Seals wave folders in the database."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import Exists, OuterRef, TextField, Value
from django.db.models.functions import Concat
from django.db.models.lookups import EndsWith

from memoryhub.archive.models import Checkout, ColdWave, Document, Project, WaveFile
from memoryhub.core.checksums import wave_digest
from memoryhub.core.waves import group_by_wave


@transaction.atomic
def seal_wave(checkout: Checkout, name: str, hashes: Mapping[str, str], origin: ColdWave.Origin) -> ColdWave:
    """Seal a wave's files under its name.

    `hashes` gives a stored blob for each path in the wave. The same wave is sealed only once.
    """
    wave, is_new = ColdWave.objects.get_or_create(
        project_id=checkout.project_id,
        name=name,
        digest=wave_digest(hashes),
        defaults={"origin": origin, "branch": checkout.branch},
    )
    if is_new:
        WaveFile.objects.bulk_create(WaveFile(wave=wave, path=path, blob_id=hashes[path]) for path in hashes)
    return wave


def waves_on_disk(checkout: Checkout, names: Iterable[str] | None = None) -> dict[str, dict[str, str]]:
    """Each wave folder as ingest last saw it: path in the wave to hash."""
    documents = Document.objects.in_waves().filter(checkout=checkout)
    if names is not None:
        documents = documents.filter(wave__in=names)
    return group_by_wave(dict(documents.values_list("path", "blob")))


def seal_digests(project: Project) -> dict[str, list[str]]:
    """The digests under which each wave's name is sealed."""
    digests = defaultdict(list)
    for name, digest in project.waves.values_list("name", "digest"):
        digests[name].append(digest)
    return dict(digests)


def altered_files(project_id: int) -> set[int]:
    """The documents in wave folders that no seal holds: changed since, or added."""
    seals = WaveFile.objects.filter(wave__project=project_id, wave__name=OuterRef("wave"))
    ending = Concat(Value("/"), "wave__name", Value("/"), "path", output_field=TextField())
    is_sealed = Exists(seals.filter(EndsWith(OuterRef("path"), ending), blob=OuterRef("blob")))
    in_waves = Document.objects.filter(project=project_id).exclude(wave="")
    return set(in_waves.exclude(is_sealed).values_list("pk", flat=True))


def would_seal_again(project: Project, name: str, hashes: Mapping[str, str]) -> bool:
    """Whether these files would be a further seal of that name, which is for an admin alone to accept."""
    digests = set(project.waves.filter(name=name).values_list("digest", flat=True))
    return bool(digests) and wave_digest(hashes) not in digests


def adopt_waves(checkout: Checkout, changed: set[str]) -> None:
    """Seal the changed folders whose names were never sealed. Anyone can redo a wave's own checksums."""
    new = changed - set(checkout.project.waves.values_list("name", flat=True))
    for name, hashes in sorted(waves_on_disk(checkout, new).items()):
        seal_wave(checkout, name, hashes, ColdWave.Origin.ADOPTED)
