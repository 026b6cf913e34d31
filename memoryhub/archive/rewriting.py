"""Puts other contents and names in place of stored ones, throughout a project's history and its seals."""

from collections.abc import Callable, Mapping
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.models import QuerySet

from memoryhub.archive.erasing import HOLDERS
from memoryhub.archive.models import ColdWave, Project, Rotation, WaveFile
from memoryhub.archive.reading import batches
from memoryhub.core.checksums import wave_digest
from memoryhub.core.errors import HubError
from memoryhub.core.waves import WaveFolder

Rewording = Callable[[str], str]

_PATH_HOLDERS = ["archive.Document", "archive.RotationFile", "distill.Citation"]


def replace_in_project(project: Project, replaced: Mapping[str, str], rename: Rewording) -> None:
    """Point all that holds a content at its replacement, and rename paths. Call it while `erasing`."""
    _seal_again(project, replaced, rename)
    for (label, field), to_project in HOLDERS.items():
        rows = apps.get_model(label)._base_manager.filter(**{to_project: project})
        if rows.model is WaveFile:
            continue
        for batch in batches(replaced):
            for digest in set(rows.filter(**{f"{field}__in": batch}).values_list(field, flat=True)):
                _repoint(rows, field, digest, replaced[digest])
        if label in _PATH_HOLDERS:
            reword(rows, ["path"], rename)


def reword(rows: QuerySet[Any], fields: list[str], change: Rewording) -> int:
    """Apply a change to the text in these fields, JSON ones too. Returns how many rows it changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {change(key): changed(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    count = 0
    for pk, *values in list(rows.order_by().values_list("pk", *fields)):
        if (new := changed(values)) != values:
            count += rows.model._base_manager.filter(pk=pk).update(**dict(zip(fields, new, strict=True)))
    return count


def _repoint(rows: QuerySet[Any], field: str, old: str, new: str) -> None:
    """Move rows from one content to another. A row whose twin holds the new one already goes."""
    for constraint in rows.model._meta.constraints:
        key = [each.name for each in constraint.expressions]
        if field in key:
            for twin in rows.filter(**{field: new}).values(*key):
                rows.filter(**twin | {field: old}).delete()
    rows.filter(**{field: old}).update(**{field: new})


def _seal_again(project: Project, replaced: Mapping[str, str], rename: Rewording) -> None:
    """Seal each wave that changes again, under its own id and date."""
    for wave in list(project.waves.all()):
        sealed, folder = dict(wave.files.values_list("path", "blob")), WaveFolder(wave.name)
        hashes = {
            rename(folder.file(path)).removeprefix(folder.file("")): replaced.get(digest, digest)
            for path, digest in sealed.items()
        }
        if hashes == sealed:
            continue
        if len(hashes) < len(sealed):
            raise HubError(f"Two files of {wave.name} would have the same name, so nothing was changed.")
        wave.files.all().delete()
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM archive_coldwave WHERE id = %s", [wave.pk])
        wave.digest = wave_digest(hashes)
        if twin := project.waves.filter(name=wave.name, digest=wave.digest).first():
            Rotation.objects.filter(wave=wave.pk).update(wave=twin)
        else:
            ColdWave.objects.bulk_create([wave])
            WaveFile.objects.bulk_create(
                WaveFile(wave=wave, path=path, blob_id=hashes[path]) for path in hashes
            )
