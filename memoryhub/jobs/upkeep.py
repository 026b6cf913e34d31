"""Runs the job in checkouts on this machine, for cron, commands and buttons."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.following import follow_folder
from memoryhub.archive.ingest import require_folder, try_ingest
from memoryhub.archive.logbooks import choose_logbooks
from memoryhub.archive.models import Checkout, Project, Role
from memoryhub.archive.projects import register_folder
from memoryhub.archive.scheduling import keep_job_notices, note_cron_run
from memoryhub.core.errors import HubError
from memoryhub.core.git import read_git_state
from memoryhub.core.notices import Notice
from memoryhub.distill.review.cadence import claim_reminders, due_reviews
from memoryhub.folders.disk import ProjectBusyError, project_lock
from memoryhub.folders.disk.lock import WAIT_SECONDS
from memoryhub.folders.memory_export import Publication
from memoryhub.jobs.local_archive import LocalArchive
from memoryhub.rotation.job import note_failure, run_job
from memoryhub.rotation.result import Request, Result

EXPORT = Request(rotate=False, now=True)
_LOOK_SECONDS = 2


def run_in(
    checkout: Checkout,
    request: Request,
    actor: Actor | None = None,
    wait: float = WAIT_SECONDS,
    previewed: tuple[Publication, list[Notice]] | None = None,
) -> Result:
    """Run the job in one checkout. Whatever goes wrong in its folder is the result's `error`."""
    actor = actor or Actor.shell()
    actor.require(Role.CURATOR, checkout.project)
    if not checkout.is_local:
        raise HubError(f"This folder is on {checkout.machine}. Rotate it there, with `sync --rotate`.")
    result = Result(checkout.root, checkout.project.slug, checkout.is_primary)
    try:
        if not follow_folder(checkout):
            result.reason = "its folder is gone"
            return result
        result.root = checkout.root
        require_folder(checkout)
        run_job(LocalArchive(checkout, actor, not request.is_scheduled, previewed), request, result, wait)
        if not request.dry_run and not isinstance(result.failure, ProjectBusyError):
            told = {notice.gist for notice in checkout.last_job_notices}
            result.news = [notice for notice in result.job_notices if notice.gist not in told]
            keep_job_notices(checkout, result.notices_to_keep(request, checkout.last_job_notices))
        if result.exported:
            from memoryhub.distill.recheck.gone_files import watch_named_files

            watch_named_files(checkout.project)
    except Exception as error:
        note_failure(result, error)
    return result


def run_in_each(
    checkouts: Iterable[Checkout], request: Request, named: Collection[Path] = (), actor: Actor | None = None
) -> list[Result]:
    """`named` are the folders that a person chose by their own paths."""
    checkouts = list(checkouts)
    results = [run_in(each, replace(request, is_named=each.root in named), actor) for each in checkouts]
    if request.is_scheduled:
        note_cron_run(checkouts)
    if request.rotate:
        _note_due_reviews(dict(zip(checkouts, results, strict=True)), request)
    return results


def _note_due_reviews(results: Mapping[Checkout, Result], request: Request) -> None:
    # One checkout speaks for each project: the first, which is the primary if that is here.
    firsts = {checkout.project: result for checkout, result in reversed(list(results.items()))}
    due = due_reviews(firsts)
    untold = claim_reminders(due) if request.is_scheduled else set()
    for project, result in firsts.items():
        result.review_due_on, result.reminds_of_review = due.get(project.pk), project.pk in untold


def rotate_logbooks(root: Path, request: Request) -> Result:
    """Choose the logbooks that a person named, and rotate them if they are due."""
    with project_lock(root), transaction.atomic() if request.dry_run else nullcontext():
        checkout = register_folder(root)
        new = choose_logbooks(Actor.shell(), checkout, request.only, read_git_state(root).branch)
        result = run_in(checkout, request)
        if request.dry_run:
            # A preview chooses nothing, and leaves no file in the hub that was not memory before.
            transaction.set_rollback(True)
        else:
            result.chosen = new
    return result


def publish(actor: Actor, project: Project, stamp: str) -> list[Result]:
    """Write the very change that a person previewed under this stamp."""
    from memoryhub.distill.export.preview import preview_export
    from memoryhub.distill.export.seen import require_as_seen

    actor.require(Role.CURATOR, project)
    with ExitStack() as locks:
        for checkout in project.checkouts.local():
            if checkout.root.is_dir():
                locks.enter_context(project_lock(checkout.root))
        store_folders(project)
        preview = preview_export(project)
        require_as_seen(project, stamp, preview.shown)
        return [
            run_in(checkout, replace(EXPORT, is_named=False), actor, previewed=block)
            for checkout, block in preview.publications.items()
            if checkout.is_local
        ]


def store_folders(project: Project) -> dict[Checkout, str]:
    """Store what a project's folders on this machine hold now. Returns those that it could not, with why."""
    results = (try_ingest(checkout, wait=_LOOK_SECONDS) for checkout in project.checkouts.local())
    return {result.checkout: result.error for result in results if result.error}
