"""This machine's database, as the archive that the job works with."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from django.db.models import Max

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assessment_of, is_assessed
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Checkout, Revision
from memoryhub.archive.stamps import is_ingested, stamp_of
from memoryhub.archive.waves import seal_digests, waves_on_disk
from memoryhub.core.errors import HubError
from memoryhub.core.notices import OF_EXPORT, Notice
from memoryhub.core.text import sha256
from memoryhub.distill.export.publication import (
    block_for,
    hand_out,
    live_files,
    record_publication,
    unscreened_publication,
)
from memoryhub.distill.models import LastExport
from memoryhub.folders.disk import Outcome
from memoryhub.folders.memory_export import Exported, Publication, route_items
from memoryhub.folders.snapshot import signature_of
from memoryhub.rotation.port import Assessment, Cause


@dataclass
class LocalArchive:
    checkout: Checkout
    actor: Actor
    # Whether a person is there to read the answer, so that nothing is left unasked to save time.
    is_attended: bool = True
    # The block that a person previewed, which is written in place of what the entries may have become.
    previewed: tuple[Publication, list[Notice]] | None = None
    _live: dict[str, str] | None = field(default=None, init=False)
    _has_stored: bool = field(default=False, init=False)

    @property
    def root(self) -> Path:
        return self.checkout.root

    @property
    def who(self) -> str:
        return self.actor.name

    def store(self, cause: Cause) -> Assessment:
        is_first, self._has_stored, self._live = not self._has_stored, True, None
        # Later ones follow the job's own writes, or a file that was not as stored.
        if self.is_attended or not (is_first and self._is_as_stored()):
            ingest_checkout(self.checkout, cause=Revision.Cause(cause))
        return assessment_of(self.checkout)

    def _is_as_stored(self) -> bool:
        """Tell by its stamp that an ingest would find nothing. That loads no document."""
        checkout = self.checkout
        # Another process may have ingested, or changed the settings, while the job waited for the lock.
        checkout.refresh_from_db(from_queryset=Checkout.objects.select_related("project"))
        # What was skipped may become readable with no change to the folder.
        if checkout.skipped or not is_assessed(checkout):
            return False
        with suppress(HubError):  # an ingest says why
            return is_ingested(checkout, stamp_of(checkout, whole=True))
        return False

    def live_files(self) -> Mapping[str, str]:
        if self._live is None:
            self._live = live_files(self.checkout)
        return self._live

    def waves(self) -> Mapping[str, Mapping[str, str]]:
        return waves_on_disk(self.checkout)

    def seals(self) -> Mapping[str, list[str]]:
        return seal_digests(self.checkout.project)

    def record(self, outcome: Outcome) -> None:
        from memoryhub.archive.rotation_record import record_rotation

        record_rotation(self.checkout, outcome)

    def export(self, write: Callable[[Publication], Exported], circumstances: str) -> Exported:
        """Hand the entries to `write`, and remember the state that was exported.

        With nothing changed, an unattended run takes a few small queries and reads no file.
        """
        checkout = self.checkout
        # Taken before the files are read, so that a write that slips in is noticed next time.
        state = self._export_state(circumstances)
        if not self.is_attended and LastExport.objects.filter(checkout=checkout, fingerprint=state).exists():
            earlier = checkout.last_job_notices
            notices = [notice for notice in earlier if notice.kind in OF_EXPORT]
            return Exported(notices=notices, is_repeat=notices == earlier)
        publication, withheld = self.previewed or block_for(checkout)
        hand_out(checkout.project, publication)
        exported = write(publication)
        exported.notices[:0] = withheld
        fingerprint = state if exported.is_settled and not self.previewed else ""
        LastExport.objects.update_or_create(checkout=checkout, defaults={"fingerprint": fingerprint})
        if exported.changed:
            record_publication(self.actor, checkout, exported.changed, by_cron=not self.is_attended)
        return exported

    def _export_state(self, circumstances: str) -> str:
        project = self.checkout.project
        publication, paths = unscreened_publication(project), self.live_files()
        files = [
            (path, path in paths, self._signature(path))
            for path in sorted(route_items(publication.items, paths))
        ]
        decided = project.released_blocks.aggregate(Max("at"))
        state = publication, decided, files, project.generation, project.memory_block, circumstances
        return sha256(repr(state).encode())

    def _signature(self, path: str) -> str:
        with suppress(OSError):
            return signature_of((self.root / path).stat())
        return ""
