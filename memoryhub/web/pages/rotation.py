"""Preview a rotation, then run exactly that one."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from memoryhub.archive.assess import assess_folders, plan_for
from memoryhub.archive.logbooks import choose_logbooks, release_logbooks
from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.models import Checkout, Project, Role
from memoryhub.archive.models.projects import UnitSize
from memoryhub.core.errors import HubError, NotFoundError
from memoryhub.core.notices import Notice, NoticeKind, Severity
from memoryhub.core.secrets import masked_lines
from memoryhub.formats.plan import Fate, Plan
from memoryhub.jobs.previews import preview_job
from memoryhub.jobs.upkeep import run_in
from memoryhub.rotation.result import Request, Result
from memoryhub.rotation.rotating import NOT_DUE
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.diffs import diff_lines
from memoryhub.web.forms.facts import logbook_facts, pause_facts, project_facts
from memoryhub.web.summaries.notices import show_notices
from memoryhub.web.summaries.outline import stretches_of

_PREVIEW_SECONDS = 5


@project_role(write=Role.CURATOR)
def rotate(request: HubRequest, project: Project) -> HttpResponse:
    look = look_at_folders([project] if request.method != "POST" else [])
    if not (checkout := project.checkouts.first()):
        raise NotFoundError(f"{project} has no folder yet.")
    logbook = _logbook_meant(request, checkout)
    shown = project_facts(project) | pause_facts(project)
    if logbook:
        shown |= logbook_facts(project, logbook.logbook)
    if request.method == "POST":
        shown.require(request)
        return _run(request, checkout, logbook)
    context: dict[str, Any] = {"project": project, "checkout": checkout, "logbook": logbook, "shown": shown}
    context["look"] = look
    try:
        context |= _preview(checkout, _plan(request, checkout, logbook, look.unread.get(checkout)))
    except HubError as error:
        blocked = (notice for notice in checkout.folder_notices if str(notice) == str(error))
        [obstacle] = show_notices(checkout, [next(blocked, Notice(NoticeKind.FAILED, str(error)))])
        context["obstacle"] = obstacle.message
    return render(request, "project/rotate_logbook.html" if logbook else "project/rotate.html", context)


@project_role(Role.CURATOR)
@require_POST
def stop_rotating(request: HubRequest, project: Project) -> HttpResponse:
    project_facts(project).require(request)
    release_logbooks(request.actor, project, [path := request.POST.get("logbook", "")])
    assess_folders(project)
    messages.success(request, f"{path} is no longer rotated.")
    return redirect(reverse("project-settings", args=[project.slug]) + "#logbooks")


def _logbook_meant(request: HubRequest, checkout: Checkout) -> UnitSize | None:
    """Only one that the hub has stored can be named. A project without ledgers means its heaviest."""
    if (path := request.GET.get("logbook")) is None:
        return None if checkout.has_ledgers else max(checkout.logbooks, key=lambda each: each.tokens)
    if logbook := next((each for each in checkout.logbooks if each.logbook == path), None):
        return logbook
    raise NotFoundError(f"The primary checkout of {checkout.project} has no such logbook.")


def _request_for(logbook: UnitSize | None) -> Request:
    """The ledgers rotate whether or not they are due. A logbook under its limits is only chosen."""
    return Request(export=False, now=not logbook, only=[logbook.logbook if logbook else ""])


def _plan(request: HubRequest, checkout: Checkout, logbook: UnitSize | None, why_unread: str | None) -> Plan:
    """For whoever can run it, by the job itself: a preview of anything else could never be run."""
    job = _request_for(logbook)
    if not (checkout.is_local and request.actor.may(Role.CURATOR, checkout.project)):
        return plan_for(checkout, job.only[0], manual=job.now)
    if why_unread:
        raise HubError(why_unread)
    result = preview_job(checkout, job, _PREVIEW_SECONDS)
    if not (plan := result.plans.get(job.only[0])):
        raise HubError(result.error or f"{result.reason[:1].upper()}{result.reason[1:]}.")
    return plan


def _preview(checkout: Checkout, plan: Plan) -> dict[str, Any]:
    before = plan.wave.originals if plan.wave else {}
    fates = Counter(item.fate for item in plan.outline)
    return {
        "plan": plan,
        "fingerprint": plan.fingerprint,
        "warnings": show_notices(checkout, plan.notices),
        "stretches": stretches_of(plan),
        "has_entries": fates[Fate.STAYS] > 0,
        "staying": fates[Fate.STAYS],
        "leaving_entries": fates[Fate.LEAVES],
        "leaving": [path for path, after in plan.edits.items() if after is None],
        "diffs": [
            (path, diff_lines(masked_lines(before.get(path)), masked_lines(after)))
            for path, after in plan.edits.items()
            if after is not None and not plan.outline
        ],
    }


def _run(request: HubRequest, checkout: Checkout, logbook: UnitSize | None) -> HttpResponse:
    if not (expected := request.POST.get("plan")):
        raise HubError("Preview the rotation first.")
    result = Result(Path(checkout.path))
    if checkout.is_local or not logbook:
        result = run_in(checkout, replace(_request_for(logbook), expected=expected), request.actor)
    if not result.rotated and (result.error or not logbook or result.reason not in ("", NOT_DUE)):
        raise HubError(result.error or f"Nothing was rotated: {result.reason}.")
    if logbook:
        choose_logbooks(request.actor, checkout, [logbook.logbook], checkout.branch)
        assess_folders(checkout.project)
        if not result.rotated:
            messages.success(request, f"From now on, cron keeps {logbook.logbook} small.")
            return redirect("project", checkout.project.slug)
    for problem in (
        *(one for one in result.news if one.severity is not Severity.NOTE),
        *filter(None, [result.error]),
    ):
        messages.warning(request, str(problem))
    sizes = f"{result.hot_lines_before:,} to {result.hot_lines_after:,}"
    change = f"{logbook.logbook} went from {sizes} lines" if logbook else f"Hot lines went from {sizes}"
    messages.success(request, f"Sealed {result.wave}. {change}.")
    return redirect("wave", checkout.project.slug, result.wave)
