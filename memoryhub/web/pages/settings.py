"""A project's Settings page, and the changes to its name and checkouts that start there."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from memoryhub.archive.checkouts import check_drop, drop_checkout, is_gone, make_primary, may_drop
from memoryhub.archive.models import DROPPED_PREFIX, Project, Role
from memoryhub.archive.naming import rename_project
from memoryhub.archive.project_settings import SettingsForm, change_settings, lock_project
from memoryhub.core.errors import UsageError
from memoryhub.projects.forgetting import describe_losses
from memoryhub.projects.joining import join_projects, plan_join
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.forms.facts import pause_facts, primary_facts, project_facts, successor_facts
from memoryhub.web.forms.shown import merge_edits, starting_values


@project_role(write=Role.ADMIN)
def project_settings(request: HubRequest, project: Project) -> HttpResponse:
    if request.method != "POST":
        return _settings_page(request, project, SettingsForm(None, project))
    with transaction.atomic():
        lock_project(project)
        project_facts(project).require(request)
        form = SettingsForm(request.POST, project)
        merge_edits(request, form)
        if form.is_valid() and form.cleaned_data["auto_rotate"] and not project.auto_rotate:
            for news in pause_facts(project).changes(request).values():
                form.add_error("auto_rotate", f"{news} Save again to end that pause.")
        if form.is_valid():
            change_settings(request.actor, project, form.cleaned_data)
            messages.success(request, "Settings saved.")
            return redirect("project-settings", project.slug)
    return _settings_page(request, project, form)


@project_role(Role.ADMIN)
@require_POST
def rename(request: HubRequest, project: Project) -> HttpResponse:
    project_facts(project).require(request)
    try:
        rename_project(request.actor, project, slug := request.POST.get("slug", "").strip())
    except UsageError as error:
        form = SettingsForm(None, project)
        return _settings_page(request, project, form, typed_slug=slug, slug_problem=str(error))
    messages.success(request, f"The project is now named {project}.")
    return redirect("project-settings", project.slug)


@project_role(Role.ADMIN)
@require_POST
def choose_primary(request: HubRequest, project: Project, checkout_id: int) -> HttpResponse:
    checkout = get_object_or_404(project.checkouts, pk=checkout_id)
    with transaction.atomic():
        lock_project(project)
        primary_facts(project).require(request)
        make_primary(request.actor, checkout)
    messages.success(request, f"{checkout.path} is now the checkout that rotates.")
    return redirect("project-settings", project.slug)


@project_role(Role.CURATOR)
def drop(request: HubRequest, project: Project, checkout_id: int) -> HttpResponse:
    checkout = get_object_or_404(project.checkouts, pk=checkout_id)
    successor = check_drop(request.actor, checkout)
    shown = primary_facts(project) | successor_facts(successor)
    if request.method == "POST":
        shown.require(request)
        successor = drop_checkout(request.actor, checkout)
        passed = f" {successor.location} is now the primary checkout." if successor else ""
        messages.success(request, f"Dropped {checkout.path}.{passed}")
        return redirect("project-settings", project.slug)
    context = {
        "project": project,
        "checkout": checkout,
        "successor": successor,
        "shown": shown,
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


def _settings_page(request: HubRequest, project: Project, form: SettingsForm, **more: str) -> HttpResponse:
    checkouts = list(project.checkouts.exclude(machine__startswith=DROPPED_PREFIX))
    has_spare = sum(each.has_folder for each in checkouts) > 1
    dropped = project.checkouts.filter(machine__startswith=DROPPED_PREFIX).annotate(files=Count("documents"))
    context = {
        "project": project,
        "form": form,
        "shown": project_facts(project) | pause_facts(project) | starting_values(form),
        "shown_primary": primary_facts(project),
        "checkouts": checkouts,
        "droppable": [each for each in checkouts if has_spare and may_drop(request.actor, each)],
        "dropped": dropped.filter(files__gt=0).order_by("-synced_at"),
        **more,
    }
    if request.actor.may(Role.ADMIN, project):
        context["others"] = request.actor.projects(Role.ADMIN).exclude(pk=project.pk)
        context["losses"] = describe_losses([project], request.actor)[0]
    return render(request, "project/settings.html", context)
