"""Asks the job what it would do in a folder that is stored already."""

from dataclasses import replace

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assessment_of
from memoryhub.archive.models import Checkout
from memoryhub.archive.status import ProjectStatus
from memoryhub.folders.disk import ProjectBusyError
from memoryhub.jobs.local_archive import LocalArchive
from memoryhub.rotation.job import run_job
from memoryhub.rotation.port import Assessment, Cause
from memoryhub.rotation.result import Request, Result

_LOOK_SECONDS = 2


class _AsStored(LocalArchive):
    def store(self, cause: Cause) -> Assessment:
        return assessment_of(self.checkout)


def preview_job(checkout: Checkout, request: Request, wait: float = _LOOK_SECONDS) -> Result:
    """Make a dry run that ingests nothing."""
    result = Result(checkout.root, checkout.project.slug, checkout.is_primary)
    run_job(_AsStored(checkout, Actor.shell()), replace(request, dry_run=True), result, wait)
    return result


def look_at_git(status: ProjectStatus) -> None:
    """Replace what the job last said of waiting and committing by what it would say now."""
    primary = status.primary
    is_in_git = primary.is_local and primary.is_in_git and not primary.error
    if not (is_in_git and (primary.due or status.waves or status.job_notices)):
        return
    request = Request(dry_run=True, export=False)
    result = preview_job(primary, request)
    if not isinstance(result.failure, ProjectBusyError):
        status.job_notices = result.notices_to_keep(request, status.job_notices)
