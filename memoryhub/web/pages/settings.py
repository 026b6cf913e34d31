"""A project's Settings page, and the changes to its name and checkouts that start there."""

import json
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from memoryhub.archive.checkouts import check_drop, drop_checkout, is_gone, make_primary, may_drop
from memoryhub.archive.models import DROPPED_PREFIX, Project, Role
from memoryhub.archive.naming import rename_project
from memoryhub.archive.project_settings import SettingsForm, change_settings, values_of
from memoryhub.core.errors import UsageError
from memoryhub.projects.forgetting import describe_losses
from memoryhub.projects.joining import join_projects, plan_join
from memoryhub.web.access import HubRequest, project_role


@project_role(write=Role.ADMIN)
def project_settings(request: HubRequest, project: Project) -> HttpResponse:
    form = SettingsForm(request.POST if request.method == "POST" else None, project)
    shown = _values_shown(request, project)
    if form.is_valid():
        # Someone else may have changed the other fields since this form was drawn.
        edited = {name: value for name, value in form.cleaned_data.items() if value != shown[name]}
        change_settings(request.actor, project, edited)
        messages.success(request, "Settings saved.")
        return redirect("project-settings", project.slug)
    checkouts = list(project.checkouts.exclude(machine__startswith=DROPPED_PREFIX))
    has_spare = sum(each.has_folder for each in checkouts) > 1
    dropped = project.checkouts.filter(machine__startswith=DROPPED_PREFIX).annotate(files=Count("documents"))
    context = {
        "project": project,
        "form": form,
        "shown": json.dumps(shown),
        "checkouts": checkouts,
        "droppable": [each for each in checkouts if has_spare and may_drop(request.actor, each)],
        "dropped": dropped.filter(files__gt=0).order_by("-synced_at"),
    }
    if request.actor.may(Role.ADMIN, project):
        context["others"] = request.actor.projects(Role.ADMIN).exclude(pk=project.pk)
        context["losses"] = describe_losses([project])[0]
    return render(request, "project/settings.html", context)


@project_role(Role.ADMIN)
@require_POST
def rename(request: HubRequest, project: Project) -> HttpResponse:
    try:
        rename_project(request.actor, project, request.POST.get("slug", "").strip())
    except UsageError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"The project is now named {project}.")
    return redirect("project-settings", project.slug)


@project_role(Role.ADMIN)
@require_POST
def choose_primary(request: HubRequest, project: Project, checkout_id: int) -> HttpResponse:
    checkout = get_object_or_404(project.checkouts, pk=checkout_id)
    make_primary(request.actor, checkout)
    messages.success(request, f"{checkout.path} is now the checkout that rotates.")
    return redirect("project-settings", project.slug)


@project_role(Role.CURATOR)
def drop(request: HubRequest, project: Project, checkout_id: int) -> HttpResponse:
    checkout = get_object_or_404(project.checkouts, pk=checkout_id)
    if request.method == "POST":
        successor = drop_checkout(request.actor, checkout)
        passed = f" {successor.location} is now the primary checkout." if successor else ""
        messages.success(request, f"Dropped {checkout.path}.{passed}")
        return redirect("project-settings", project.slug)
    context = {
        "project": project,
        "checkout": checkout,
        "successor": check_drop(request.actor, checkout),
        "is_gone": is_gone(checkout),
        "files": checkout.documents.present().count(),
    }
    return render(request, "project/drop.html", context)


@project_role(Role.ADMIN)
def join(request: HubRequest, project: Project) -> HttpResponse:
    if not (slug := request.GET.get("into")):
        return redirect("project-settings", project.slug)
    into = request.actor.project(slug, Role.ADMIN)
    if request.method == "POST":
        join_projects(request.actor, project, into, request.POST.get("stamp", ""))
        messages.success(request, f"Joined {project} into {into}.")
        return redirect("project", into.slug)
    context = {"project": project, "into": into, "plan": plan_join(request.actor, project, into)}
    return render(request, "project/join.html", context)


def _values_shown(request: HubRequest, project: Project) -> dict[str, Any]:
    """Read the values that the form started from. A request that does not say is held to the present ones."""
    values = values_of(project)
    with suppress(ValueError, RecursionError):
        if isinstance(shown := json.loads(request.POST.get("shown", "")), dict):
            return {name: shown.get(name, value) for name, value in values.items()}
    return values
