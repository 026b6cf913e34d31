"""A project's losses: the list, what each took, and the two answers."""

import re

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.losses.listing import ListedLoss, find_loss, listed, losses_of
from memoryhub.archive.models import Loss, Project, Role
from memoryhub.archive.recovery.losses import dismiss_losses, preview_restore, restore_losses
from memoryhub.core.text import count
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.diffs import diff_lines
from memoryhub.web.forms.facts import loss_facts
from memoryhub.web.paging import page_of


@project_role()
@require_safe
def losses(request: HubRequest, project: Project) -> HttpResponse:
    look = look_at_folders([project])
    every = losses_of([project])
    shows_settled = request.GET.get("show") == "settled"
    waiting = listed(every.open())
    rows = listed(every.exclude(state=Loss.State.OPEN)) if shows_settled else waiting
    context = {
        "project": project,
        "look": look,
        "shows_settled": shows_settled,
        "waiting": waiting,
        "waiting_ids": [pk for row in waiting for pk in row.ids],
        "can_restore_any": any(row.can_be_restored for row in waiting),
        "checkouts": project.checkouts.with_folder(),
        "page": page_of(request, rows),
    }
    return render(request, "losses/list.html", context)


@project_role()
@require_safe
def loss(request: HubRequest, project: Project, loss_id: int) -> HttpResponse:
    look = look_at_folders([project])
    row = find_loss(project, loss_id)
    context = {"project": project, "look": look, "row": row, "loss": row.first, "document": row.document}
    if not row.document.wave:
        context["diff"] = diff_lines(*preview_restore(row))
    return render(request, "losses/loss.html", context)


@project_role(Role.ADMIN)
@require_POST
def restore(request: HubRequest, project: Project) -> HttpResponse:
    ids = _ids(request)
    if ids.intersection(losses_of([project]).filter(state=Loss.State.DISMISSED).values_list("pk", flat=True)):
        loss_facts(Loss.State.DISMISSED).require(request)
    _tell(request, "Restored", restore_losses(request.actor, project, ids), "Nothing newer was removed.")
    return redirect("losses", project.slug)


@project_role(Role.ADMIN)
@require_POST
def dismiss(request: HubRequest, project: Project) -> HttpResponse:
    _tell(
        request, "Dismissed", dismiss_losses(request.actor, project, _ids(request)), "The hub keeps the text."
    )
    return redirect("losses", project.slug)


def _ids(request: HubRequest) -> set[int]:
    """Read the losses that the page showed, so that none that came since is settled unseen."""
    return set(map(int, re.findall(r"\b[0-9]{1,15}\b", request.POST.get("losses", ""))))


def _tell(request: HubRequest, verb: str, rows: list[ListedLoss], comfort: str) -> None:
    if rows:
        subject = rows[0].name if len(rows) == 1 else count(len(rows), "loss", "losses")
        messages.success(request, f"{verb} {subject}. {comfort}")
    else:
        messages.info(request, "That has been dealt with already, so nothing was changed.")
