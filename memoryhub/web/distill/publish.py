"""The diff before publishing, and the files that agents load."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.models import Checkout, Project, Role
from memoryhub.conversations.local import may_ask
from memoryhub.core.errors import ConflictError, ForbiddenError
from memoryhub.core.secrets import masked_lines
from memoryhub.core.text import count
from memoryhub.distill.export.loads import what_tools_load
from memoryhub.distill.export.preview import preview_exports, preview_first_export
from memoryhub.distill.export.starting import start_publishing
from memoryhub.folders.memory_export import FilePlan
from memoryhub.jobs.upkeep import publish
from memoryhub.web.access import HubRequest, project_role, signed_in
from memoryhub.web.diffs import Diff, diff_lines


class _File(NamedTuple):
    checkout: Checkout
    plan: FilePlan
    diff: Diff | None

    @property
    def needs_a_look(self) -> bool:
        return bool(self.plan.changes or self.plan.hold or self.plan.left_out)


@signed_in
def publish_all(request: HubRequest) -> HttpResponse:
    projects = list(request.actor.projects(Role.CURATOR))
    if request.method == "POST" and not projects:
        raise ForbiddenError("Publishing needs the curator role in a project.")
    return _publish_page(request, projects, None)


@project_role(write=Role.CURATOR)
def publish_project(request: HubRequest, project: Project) -> HttpResponse:
    return _publish_page(request, [project], project)


@project_role()
def loaded(request: HubRequest, project: Project) -> HttpResponse:
    loading = what_tools_load(project, with_personal=may_ask(request.actor))
    return render(request, "distill/loaded.html", {"project": project, "loading": loading})


def _publish_page(request: HubRequest, projects: Sequence[Project], project: Project | None) -> HttpResponse:
    if request.method == "POST":
        _publish(request, projects)
        return redirect(request.path)
    look = look_at_folders(projects)
    is_unasked = bool(project and not project.memory_block)
    previews = [preview_first_export(project)] if project and is_unasked else preview_exports(projects)
    files = [
        _File(checkout, plan, _diff(plan.before, plan.after))
        for each in previews
        for checkout, plan in each.files
    ]
    context = {
        "project": project,
        "look": look,
        "frame": "project_base.html" if project else "base.html",
        "previews": previews,
        "is_unasked": is_unasked,
        "may_start": project and is_unasked and request.actor.may(Role.ADMIN, project),
        "primary": previews[0].primary if project else None,
        # What waits for a decision comes first.
        "files": sorted((file for file in files if file.needs_a_look), key=lambda file: not file.plan.hold),
        "settled": [file for file in files if not file.needs_a_look],
        "left_to_pull": [file for each in previews for file in each.left_to_pull],
        "awaits_sync": any(file.plan.changes and not file.checkout.is_local for file in files),
        "pending": [
            each for each in previews if each.changes_here and request.actor.may(Role.CURATOR, each.project)
        ],
    }
    return render(request, "distill/publish.html", context)


def _publish(request: HubRequest, projects: Sequence[Project]) -> None:
    written = 0
    for project in projects:
        start = request.POST.get("start") if len(projects) == 1 else None
        if stamp := start or request.POST.get(f"stamp-{project.pk}"):
            try:
                if start:
                    start_publishing(request.actor, project, stamp)
                results = publish(request.actor, project, stamp)
            except ConflictError as error:
                messages.warning(request, str(error))
                continue
            written += sum(len(result.exported) for result in results)
            for problem in filter(None, (result.error for result in results)):
                messages.error(request, f"{project}: {problem}")
    if written:
        messages.success(request, f"Published to {count(written, 'file')}.")


@lru_cache(maxsize=64)
def _diff(before: bytes | None, after: bytes | None) -> Diff | None:
    return diff_lines(masked_lines(before), masked_lines(after)) if before != after else None
