"""Stores what a teammate's machine sends, and tells it what it needs to export and to rotate."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from typing import cast

from django.db import transaction
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess, due_units
from memoryhub.archive.checkout_progress import why_rotations_wait
from memoryhub.archive.checkouts import drop_checkout
from memoryhub.archive.logbooks import choose_logbooks
from memoryhub.archive.models import Blob, Checkout, ColdWave, Project, Revision, Role
from memoryhub.archive.reading import batches
from memoryhub.archive.rotation_record import is_recordable, record_stored_rotation
from memoryhub.archive.scheduling import keep_job_notices, note_cron_run, primary_notices, with_right_to_sync
from memoryhub.archive.screening import Screen
from memoryhub.archive.store import (
    Changes,
    age_logs,
    known_files,
    refuse_other_work,
    store_snapshot,
)
from memoryhub.archive.waves import seal_digests, seal_wave
from memoryhub.core.errors import UsageError
from memoryhub.core.git import GitState
from memoryhub.core.limits import MAX_FILE_BYTES
from memoryhub.core.notices import as_json
from memoryhub.core.waves import WaveFolder
from memoryhub.distill.entries.scope import active_entries
from memoryhub.distill.export.publication import block_for, hand_out, publication_for, record_publication
from memoryhub.distill.recheck.gone_files import keep_sightings
from memoryhub.distill.review.cadence import due_reviews
from memoryhub.folders.memory_export import Publication
from memoryhub.folders.named_files import Sighting, names_in
from memoryhub.folders.snapshot import SeenFile, Snapshot
from memoryhub.folders.switching import Switch
from memoryhub.formats.registry import size_limit
from memoryhub.rotation.record import Figures, Record
from memoryhub.sync.hub.contents import lacking, outlines_for, release_uploads
from memoryhub.sync.hub.joining import join, own_checkout, project_of
from memoryhub.sync.protocol import (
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


def receive_offer(actor: Actor, given: Offer) -> Receipt:
    checkout, first_sync = join(actor, given)
    project, known = checkout.project, known_files(checkout)
    receipt: Receipt = {
        "project": project.slug,
        "first_sync": first_sync,
        "missing": [],
        "outlines": {},
        "synced": None,
    }
    if not (offer := given.completed({path: seen.sha256 for path, seen in known.items()})):
        return receipt
    named = {file.sha256 for file in offer.files.values()}.union(*(each.hashes() for each in offer.rotations))
    refuse_other_work(checkout, offer.identity, known, named)
    new = named - {seen.sha256 for seen in known.values()}
    missing = lacking(project, new)
    _refuse_oversized(offer, known, {*offer.choose, *project.chosen_logbooks})
    if missing:
        formers = {file.sha256: known[path].sha256 for path, file in offer.files.items() if path in known}
        outlines = outlines_for({digest: formers[digest] for digest in missing if digest in formers})
        return receipt | {"missing": missing, "outlines": outlines}
    changes = _store(actor, checkout, offer)
    release_uploads(project, new)
    return receipt | {"synced": _synced_folder(checkout, offer, changes)}


def receive_report(actor: Actor, report: JobReport) -> Reported:
    actor.require(Role.CURATOR, project_of(actor, report))
    if not (checkout := own_checkout(actor, report)):
        return {"is_dropped": True}
    if report.is_gone and not checkout.is_primary:
        drop_checkout(actor, checkout)
        return {"is_dropped": True}
    if report.is_gone:
        Checkout.objects.filter(pk=checkout.pk).update(error=f"{checkout.location} is gone")
    screen = Screen(checkout.project)
    keep_job_notices(checkout, [screen.notice(notice.received()) for notice in report.notices])
    if report.exported:
        record_publication(actor, checkout, map(screen.name, report.exported), by_cron=report.is_scheduled)
    if checkout.is_primary and report.named_files:
        found = {
            each.digest: Sighting(each.whereabouts, "", each.commit, each.day) for each in report.named_files
        }
        keep_sightings({checkout.project: found})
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


@transaction.atomic
def _store(actor: Actor, checkout: Checkout, offer: Offer) -> Changes:
    # In place of the lock on a folder: two offers of one project take turns.
    Project.objects.select_for_update().get(pk=checkout.project_id)
    checkout.refresh_from_db(from_queryset=Checkout.objects.select_related("project"))
    records, screen, known = [], Screen(checkout.project), known_files(checkout)
    for report in {report.run: report for report in offer.rotations}.values():
        if is_recordable(checkout, record := _record_of(actor, report, screen)):
            # Before its files arrive, or it would be adopted as a wave that was merely found.
            seal_wave(checkout, report.wave, record.sealed, ColdWave.Origin.ROTATION)
            records.append(record)
    snapshot = Snapshot(
        {path: SeenFile(file.sha256, mode=file.mode) for path, file in offer.files.items()},
        offer.skipped,
        [notice.received() for notice in offer.notices],
        GitState(offer.identity, offer.branch, offer.commit),
        Switch(offer.is_new_branch, offer.parted),
    )
    snapshot = screen.snapshot(snapshot, known, checkout.branch)
    changes = store_snapshot(checkout, snapshot, known, Revision.Cause(offer.cause))
    if offer.choose:
        choose_logbooks(actor, checkout, offer.choose, offer.branch)
    for record in records:
        # The machine's clock may be ahead of ours.
        record_stored_rotation(
            checkout, replace(record, began=min(record.began, checkout.synced_at or record.began))
        )
    checkout.synced_at = timezone.now()
    checkout.save(update_fields=["synced_at"])
    return changes


def _record_of(actor: Actor, report: RotationReport, screen: Screen) -> Record:
    wave, figures = WaveFolder(report.wave), Figures(**report.figures.model_dump())
    replaced = screen.replacements(report.hashes())
    sealed = {screen.name(path): replaced.get(digest, digest) for path, digest in report.sealed.items()}
    before = {screen.name(path): replaced.get(digest, digest) for path, digest in report.before.items()}
    after = {
        screen.name(path): digest and replaced.get(digest, digest) for path, digest in report.after.items()
    }
    return Record(report.run, report.began, actor.name, wave, figures, sealed, before, after)


def _synced_folder(checkout: Checkout, offer: Offer, changes: Changes) -> SyncedFolder:
    project = checkout.project
    age_logs(project)
    assess(checkout)
    known, screen = known_files(checkout), Screen(project)
    stored = {path: known[path].sha256 for path in offer.files if path in known}
    screened = {path: file.sha256 for path, file in offer.files.items() if stored.get(path) != file.sha256}
    replaced = screen.replacements(screened.values())
    for path, digest in screened.items():
        if (seen := known.get(screen.name(path))) and seen.sha256 == replaced.get(digest, digest):
            stored[path] = digest
    publication, withheld = block_for(checkout)
    hand_out(project, publication)
    notices = [*checkout.folder_notices, *withheld]
    if not checkout.is_primary:
        primary = with_right_to_sync(project.checkouts.all())[0]
        notices += primary_notices(primary, [checkout])
    return {
        **describe_project(project, publication),
        "terms": terms_for(project, checkout),
        "checkout": checkout.pk,
        "digest": digest_of(stored),
        "screened": sorted(screened),
        "due": due_units(checkout),
        "hot_lines": checkout.hot_lines,
        "changed": len(changes.added) + len(changes.changed) + len(changes.gone),
        "notices": cast(list[ToldNotice], as_json(notices)),
        "review_due_on": due_reviews([project]).get(project.pk),
        "named_files": names_in(active_entries(project).values_list("text", flat=True)),
    }
