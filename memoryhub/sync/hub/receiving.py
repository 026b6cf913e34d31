"""Stores what a teammate's machine sends, and tells it what it needs to export and to rotate."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import cast

from django.db import transaction
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess, due_units
from memoryhub.archive.blobs import store_blobs
from memoryhub.archive.checkout_progress import why_rotations_wait
from memoryhub.archive.checkouts import drop_checkout
from memoryhub.archive.logbooks import choose_logbooks
from memoryhub.archive.models import Blob, Checkout, ColdWave, Project, Revision, Role, Upload
from memoryhub.archive.reading import batches
from memoryhub.archive.rotation_record import is_recordable, record_stored_rotation
from memoryhub.archive.scheduling import keep_job_notices, note_cron_run, primary_notices, with_right_to_sync
from memoryhub.archive.store import (
    Changes,
    age_logs,
    known_files,
    note_change,
    refuse_other_work,
    store_snapshot,
)
from memoryhub.archive.waves import seal_digests, seal_wave
from memoryhub.core.errors import UsageError
from memoryhub.core.git import GitState
from memoryhub.core.limits import MAX_FILE_BYTES, MAX_LOGBOOK_BYTES
from memoryhub.core.notices import as_json
from memoryhub.core.waves import WaveFolder
from memoryhub.distill.export.publication import hand_out, publication_for
from memoryhub.folders.memory_export import Publication
from memoryhub.folders.snapshot import SeenFile, Snapshot
from memoryhub.formats.registry import size_limit
from memoryhub.rotation.record import Figures, Record
from memoryhub.sync.hub.joining import join, own_checkout, project_of
from memoryhub.sync.protocol import (
    Contents,
    GitSettings,
    JobReport,
    Memory,
    Offer,
    Receipt,
    Reported,
    RotationPolicy,
    RotationReport,
    SharedProject,
    SyncedFolder,
    Terms,
    ToldNotice,
    digest_of,
)


def receive_contents(actor: Actor, project: Project, given: Contents) -> list[str]:
    actor.require(Role.CURATOR, project)
    contents = _inflate(given.contents) if given.is_compressed else given.contents
    if not given.is_compressed and any(len(content) > MAX_FILE_BYTES for content in contents):
        raise UsageError(
            f"A file holds at most {MAX_FILE_BYTES >> 20} MiB. A larger logbook is sent compressed."
        )
    digests = store_blobs(contents)
    uploads = (Upload(project=project, blob_id=digest) for digest in sorted(set(digests)))
    Upload.objects.bulk_create(uploads, ignore_conflicts=True)
    return digests


def receive_offer(actor: Actor, offer: Offer) -> Receipt:
    checkout, first_sync = join(actor, offer)
    named = {file.sha256 for file in offer.files.values()}.union(*(each.hashes() for each in offer.rotations))
    known = known_files(checkout)
    refuse_other_work(checkout, offer.identity, known, named)
    missing = _lacking(checkout.project, named - {seen.sha256 for seen in known.values()})
    _refuse_oversized(offer, known, {*offer.choose, *checkout.project.chosen_logbooks})
    synced = None if missing else _synced_folder(checkout, offer, _store(actor, checkout, offer))
    return {
        "project": checkout.project.slug,
        "first_sync": first_sync,
        "missing": missing,
        "synced": synced,
    }


def receive_report(actor: Actor, report: JobReport) -> Reported:
    actor.require(Role.CURATOR, project_of(actor, report))
    if not (checkout := own_checkout(actor, report)):
        return {"is_dropped": True}
    if report.is_gone and not checkout.is_primary:
        drop_checkout(actor, checkout)
        return {"is_dropped": True}
    if report.is_gone:
        Checkout.objects.filter(pk=checkout.pk).update(error=f"{checkout.location} is gone")
    keep_job_notices(checkout, [notice.received() for notice in report.notices])
    if report.is_scheduled:
        note_cron_run([checkout])
    return {"is_dropped": False}


def terms_for(project: Project, checkout: Checkout | None) -> Terms:
    """Without a checkout, for a folder that has not joined the project yet."""
    return {
        "project": project.slug,
        "is_primary": bool(checkout and checkout.is_primary),
        "policy": cast(RotationPolicy, asdict(project.policy)),
        "git": cast(GitSettings, asdict(project.git_policy)),
        "paused": not project.auto_rotate,
        "behind": why_rotations_wait(checkout) if checkout else {},
        "chosen": checkout.chosen_logbooks if checkout else dict.fromkeys(project.chosen_logbooks),
        "seals": seal_digests(project),
    }


def describe_project(project: Project, publication: Publication | None = None) -> SharedProject:
    return {
        "project": project.slug,
        "time_zone": str(project.now().tzinfo),
        "memory": cast(Memory, asdict(publication or publication_for(project)[0])),
    }


def _inflate(packed: Sequence[bytes]) -> list[bytes]:
    contents, room = [], MAX_LOGBOOK_BYTES
    for data in packed:
        stream = zlib.decompressobj()
        try:
            contents.append(stream.decompress(data, room + 1))
        except zlib.error as error:
            raise UsageError("A content is not compressed with zlib.") from error
        if (room := room - len(contents[-1])) < 0 or not stream.eof:
            raise UsageError(f"The contents are cut short, or hold over {MAX_LOGBOOK_BYTES >> 20} MiB.")
    return contents


def _refuse_oversized(offer: Offer, known: Mapping[str, SeenFile], logbooks: Collection[str]) -> None:
    """Only now is it known at which path each content lies, and so which limit is its own."""
    new = {
        path: file.sha256
        for path, file in offer.files.items()
        if path not in known or known[path].sha256 != file.sha256
    }
    for paths in batches(new):
        large = dict(
            Blob.objects.filter(pk__in=[new[path] for path in paths], size__gt=MAX_FILE_BYTES).values_list(
                "pk", "size"
            )
        )
        for path in paths:
            if large.get(new[path], 0) > (limit := size_limit(path, is_logbook=path in logbooks)):
                raise UsageError(f"{path} holds over {limit >> 20} MiB, the limit.")


def _lacking(project: Project, digests: Collection[str]) -> list[str]:
    """What other projects hold is never looked at, so a hash neither reveals nor obtains their contents."""
    revisions = Revision.objects.filter(document__project=project)
    held = {
        digest
        for batch in batches(digests)
        for holders in (project.uploads.all(), revisions)
        for digest in holders.filter(blob__in=batch).values_list("blob", flat=True)
    }
    return sorted(set(digests) - held)


@transaction.atomic
def _store(actor: Actor, checkout: Checkout, offer: Offer) -> Changes:
    # In place of the lock on a folder: two offers of one project take turns.
    Project.objects.select_for_update().get(pk=checkout.project_id)
    checkout.refresh_from_db(from_queryset=Checkout.objects.select_related("project"))
    records = []
    for report in {report.run: report for report in offer.rotations}.values():
        if is_recordable(checkout, record := _record_of(actor, report)):
            # Before its files arrive, or it would be adopted as a wave that was merely found.
            seal_wave(checkout, report.wave, report.sealed, ColdWave.Origin.ROTATION)
            records.append(record)
    snapshot = Snapshot(
        {path: SeenFile(file.sha256, mode=file.mode) for path, file in offer.files.items()},
        offer.skipped,
        [notice.received() for notice in offer.notices],
        GitState(offer.identity, offer.branch, offer.commit),
    )
    changes = store_snapshot(checkout, snapshot, known_files(checkout), Revision.Cause(offer.cause))
    if offer.choose:
        choose_logbooks(actor, checkout, offer.choose, offer.branch)
    for record in records:
        # The machine's clock may be ahead of ours.
        record_stored_rotation(
            checkout, replace(record, began=min(record.began, checkout.synced_at or record.began))
        )
        note_change(checkout.project)
    checkout.synced_at = timezone.now()
    checkout.save(update_fields=["synced_at"])
    return changes


def _record_of(actor: Actor, report: RotationReport) -> Record:
    wave, figures = WaveFolder(report.wave), Figures(**report.figures.model_dump())
    return Record(
        report.run, report.began, actor.name, wave, figures, report.sealed, report.before, report.after
    )


def _synced_folder(checkout: Checkout, offer: Offer, changes: Changes) -> SyncedFolder:
    project = checkout.project
    age_logs(project)
    assess(checkout)
    stored = {path: seen.sha256 for path, seen in known_files(checkout).items() if path in offer.files}
    publication, withheld = hand_out(project)
    notices = [*checkout.folder_notices, *withheld]
    if not checkout.is_primary:
        primary = with_right_to_sync(project.checkouts.all())[0]
        notices += primary_notices(primary, [checkout])
    return {
        **describe_project(project, publication),
        "terms": terms_for(project, checkout),
        "checkout": checkout.pk,
        "digest": digest_of(stored),
        "due": due_units(checkout),
        "hot_lines": checkout.hot_lines,
        "changed": len(changes.added) + len(changes.changed) + len(changes.gone),
        "notices": cast(list[ToldNotice], as_json(notices)),
    }
