"""Keeps track of the files that entries name, and tells which are gone."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from memoryhub.archive.models import Checkout, Project
from memoryhub.core.errors import HubError
from memoryhub.distill.entries.scope import active_entries
from memoryhub.distill.models import NamedFile
from memoryhub.folders.named_files import Sighting, Whereabouts, digest_of_name, look_for, names_in, stamp_of

# A page is drawn again at every key. A file that appears deep in the folder is noticed after this long.
_LOOK_SECONDS = 60


@dataclass(frozen=True)
class _Look:
    sightings: dict[str, Sighting]
    # Wherever one of them has been found.
    paths: list[str]
    stamp: str
    at: float


_looks: dict[Path, _Look] = {}


def watch_named_files(project: Project) -> None:
    """Look for the files that a project's entries name now, so that they are missed when they go."""
    look_in_folders({project: active_entries(project).values_list("text", flat=True)})


def look_in_folders(texts: Mapping[Project, Iterable[str]]) -> None:
    """Look for the files that these entries name, in the primary checkouts that are on this machine."""
    names = {project.pk: named for project, own in texts.items() if (named := names_in(own))}
    primaries = Checkout.objects.local().filter(project__in=names, is_primary=True).select_related("project")
    found = {}
    for checkout in primaries:
        # A folder that cannot be read has lost nothing that we know of, and `status` tells of it.
        with suppress(HubError, OSError):
            if not checkout.error and checkout.root.is_dir():
                sightings = _look(checkout.root, names[checkout.project_id])
                found[checkout.project] = {digest_of_name(name): each for name, each in sightings.items()}
    keep_sightings(found)


def keep_sightings(found: Mapping[Project, Mapping[str, Sighting]]) -> None:
    """Store what was found of each name, by its digest. Nothing is written unless something changed."""
    rows = {(row.project_id, row.digest): row for row in NamedFile.objects.filter(project__in=list(found))}
    dropped, added = [], []
    for project, sightings in found.items():
        for digest, sighting in sightings.items():
            old = rows.get((project.pk, digest))
            new = _row_for(project, digest, sighting, old)
            if (old and (old.gone_on, old.commit)) != (new and (new.gone_on, new.commit)):
                dropped += [old.pk] if old else []
                added += [new] if new else []
    if dropped or added:
        with transaction.atomic():
            NamedFile.objects.filter(pk__in=dropped).delete()
            NamedFile.objects.bulk_create(added, ignore_conflicts=True)


def _row_for(project: Project, digest: str, sighting: Sighting, old: NamedFile | None) -> NamedFile | None:
    if sighting.whereabouts is Whereabouts.UNTRACKED:
        return NamedFile(project=project, digest=digest)
    if sighting.whereabouts is Whereabouts.TRACKED or (
        sighting.whereabouts is Whereabouts.ABSENT and not old
    ):
        return None
    if old and old.gone_on and not sighting.commit:
        return old
    return NamedFile(
        project=project, digest=digest, gone_on=sighting.day or project.today(), commit=sighting.commit
    )


def _look(root: Path, names: list[str]) -> dict[str, Sighting]:
    last = _looks.get(root)
    is_recent = last and time.monotonic() - last.at < _LOOK_SECONDS
    if last and is_recent and last.stamp == stamp_of(root, [*names, *last.paths]):
        return last.sightings
    sightings = look_for(root, names)
    paths = sorted({sighting.path for sighting in sightings.values()}.union(last.paths if last else ()))
    _looks[root] = _Look(sightings, paths, stamp_of(root, [*names, *paths]), time.monotonic())
    return sightings
