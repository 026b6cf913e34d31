"""Tells where entries do not reach a project's files, whether or not an export has run since."""

from collections.abc import Sequence
from functools import partial

from django.core.cache import cache
from django.db.models import Count, Max

from memoryhub.archive.models import Checkout
from memoryhub.archive.status import ProjectStatus
from memoryhub.core.notices import MEMORY_STOPPAGES, Notice
from memoryhub.distill.export.preview import plan_checkout, read_stored
from memoryhub.distill.export.publication import block_for, live_files
from memoryhub.distill.models import EntryChange, ReleasedBlock
from memoryhub.folders.memory_export import block_paths


def note_stoppages(statuses: Sequence[ProjectStatus]) -> None:
    """Replace what the job last said of held and full blocks by what holds of the stored files now.

    While nothing changes it takes two queries, however many the projects.
    """
    changes = EntryChange.objects.aggregate(Count("pk"), Max("at"))
    if not changes["pk__count"]:
        return
    desk = changes, ReleasedBlock.objects.aggregate(Max("at"))
    for status in statuses:
        project, primary = status.project, status.primary
        settings = (
            project.team_memory,
            project.memory_block,
            project.memory_max_lines,
            project.memory_max_bytes,
        )
        state = desk, project.created_at, project.generation, settings, project.chosen_logbooks, primary.pk
        key = f"stoppages-{project.pk}"
        known = cache.get(key)
        if not known or known[0] != state:
            cache.set(key, known := (state, *_stoppages(primary)), timeout=None)
        _, notices, stored = known
        # Of a file that a teammate keeps from the hub, only the job can tell.
        kept = (
            notice
            for notice in status.job_notices
            if notice.kind not in MEMORY_STOPPAGES
            or not (primary.is_local or any(place.path in stored for place in notice.places))
        )
        status.job_notices = [*notices, *kept]


def _stoppages(checkout: Checkout) -> tuple[list[Notice], list[str]]:
    if not checkout.has_folder:
        return [], []
    publication, notices = block_for(checkout)
    plans = plan_checkout(checkout, publication, partial(read_stored, checkout))
    notices += [notice for plan in plans for notice in plan.summary]
    return [notice for notice in notices if notice.kind in MEMORY_STOPPAGES], block_paths(
        live_files(checkout)
    )
