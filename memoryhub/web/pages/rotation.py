"""Preview a rotation, then run exactly that one."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryhub.archive.assess import plan_for
from memoryhub.archive.models import Checkout, Project, Role
from memoryhub.core.errors import HubError, NotFoundError
from memoryhub.core.notices import Notice, NoticeKind, Severity
from memoryhub.core.secrets import masked_lines
from memoryhub.jobs.upkeep import run_in
from memoryhub.rotation.plan import Plan
from memoryhub.rotation.result import Request
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.diffs import diff_lines
from memoryhub.web.summaries.notices import show_notices

_PREVIEW_SECONDS = 5


@project_role(write=Role.CURATOR)
def rotate(request: HubRequest, project: Project) -> HttpResponse:
    if not (checkout := project.checkouts.first()):
        raise NotFoundError(f"{project} has no folder yet.")
    if request.method == "POST":
        return _run(request, checkout)
    context: dict[str, Any] = {"project": project, "checkout": checkout}
    try:
        context |= _preview(checkout, _plan(request, checkout))
    except HubError as error:
        blocked = (notice for notice in checkout.folder_notices if str(notice) == str(error))
        context["obstacle"] = show_notices(checkout, [next(blocked, Notice(NoticeKind.FAILED, str(error)))])[
            0
        ].message
    return render(request, "project/rotate.html", context)


def _plan(request: HubRequest, checkout: Checkout) -> Plan:
    """For whoever can run it, by the job itself: a preview of anything else could never be run."""
    if not (checkout.is_local and request.actor.may(Role.CURATOR, checkout.project)):
        return plan_for(checkout, manual=True)
    result = run_in(checkout, Request(now=True, dry_run=True), request.actor, _PREVIEW_SECONDS)
    if not result.plan:
        raise HubError(result.error or f"{result.reason[:1].upper()}{result.reason[1:]}.")
    return result.plan


def _preview(checkout: Checkout, plan: Plan) -> dict[str, Any]:
    before = plan.wave.originals if plan.wave else {}
    return {
        "plan": plan,
        "fingerprint": plan.fingerprint,
        "warnings": show_notices(checkout, plan.notices),
        "leaving": [path for path, after in plan.edits.items() if after is None],
        "diffs": [
            (path, diff_lines(masked_lines(before.get(path)), masked_lines(after)))
            for path, after in plan.edits.items()
            if after is not None
        ],
    }


def _run(request: HubRequest, checkout: Checkout) -> HttpResponse:
    if not (expected := request.POST.get("plan")):
        raise HubError("Preview the rotation first.")
    result = run_in(checkout, Request(export=False, now=True, expected=expected), request.actor)
    if not result.rotated:
        raise HubError(result.error or f"Nothing was rotated: {result.reason}.")
    for problem in (
        *(one for one in result.news if one.severity is not Severity.NOTE),
        *filter(None, [result.error]),
    ):
        messages.warning(request, str(problem))
    sizes = f"{result.hot_lines_before:,} to {result.hot_lines_after:,}"
    messages.success(request, f"Sealed {result.wave}. Hot lines went from {sizes}.")
    return redirect("wave", checkout.project.slug, result.wave)
