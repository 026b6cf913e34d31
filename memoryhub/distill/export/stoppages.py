"""Tells where entries do not reach a project's files, whether or not an export has run since."""

from collections.abc import Sequence
from functools import partial

from django.core.cache import cache
from django.db.models import Count, Max

from memoryhub.archive.models import Checkout
from memoryhub.archive.status import ProjectStatus
from memoryhub.core.notices import MEMORY_STOPPAGES, Notice
from memoryhub.distill.export.facts import ExportFacts
from memoryhub.distill.export.preview import plan_checkout
from memoryhub.distill.export.publication import block_for
from memoryhub.distill.models import EntryChange, ReleasedBlock


def note_stoppages(statuses: Sequence[ProjectStatus]) -> None:
    """Replace what the job last said of held and full blocks by what holds of the stored files now.

    Its queries do not grow with the projects, and are two while nothing changes.
    """
    changes = EntryChange.objects.aggregate(Count("pk"), Max("at"))
    if not changes["pk__count"]:
        return
    desk = changes, ReleasedBlock.objects.aggregate(Max("at"))
    states = {status.primary: (desk, _state_of(status)) for status in statuses}
    known = {primary: cache.get(f"stoppages-{primary.project_id}") for primary in states}
    changed = [primary for primary, last in known.items() if not last or last[0] != states[primary]]
    facts = ExportFacts([primary.project for primary in changed], changed)
    for primary in changed:
        known[primary] = (states[primary], *_stoppages(primary, facts))
        cache.set(f"stoppages-{primary.project_id}", known[primary], timeout=None)
    for status in statuses:
        primary = status.primary
        _, notices, stored = known[primary]
        # Of a file that a teammate keeps from the hub, only the job can tell.
        kept = (
            notice
            for notice in status.job_notices
            if notice.kind not in MEMORY_STOPPAGES
            or not (primary.is_local or any(place.path in stored for place in notice.places))
        )
        status.job_notices = [*notices, *kept]


def _state_of(status: ProjectStatus) -> tuple[object, ...]:
    project = status.project
    settings = project.team_memory, project.memory_block, project.memory_max_lines, project.memory_max_bytes
    return project.created_at, project.generation, settings, project.chosen_logbooks, status.primary.pk


def _stoppages(checkout: Checkout, facts: ExportFacts) -> tuple[list[Notice], list[str]]:
    if not checkout.has_folder:
        return [], []
    publication, notices = block_for(checkout, facts)
    plans = plan_checkout(facts.live_paths[checkout.pk], publication, partial(facts.read_stored, checkout))
    notices += [notice for plan in plans for notice in plan.summary]
    stoppages = [notice for notice in notices if notice.kind in MEMORY_STOPPAGES]
    return stoppages, list(facts.block_documents[checkout.pk])
