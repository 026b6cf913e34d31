from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryhub.accounts.models import User
from memoryhub.accounts.people import lock_person
from memoryhub.archive.models import Project, Role
from memoryhub.archive.team import set_role
from memoryhub.core.errors import UsageError
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.forms.facts import role_facts
from memoryhub.web.team.forms import role_field


class MemberForm(forms.Form):
    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True, is_owner=False),
        error_messages={"invalid_choice": "That person is no longer on the hub, or now owns it."},
    )
    role = role_field("Role")


@project_role(Role.ADMIN)
def members(request: HubRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        return _change(request, project)
    active = User.objects.filter(is_active=True).order_by("username")
    memberships = project.memberships.filter(user__is_active=True, user__is_owner=False)
    others = active.filter(is_owner=False).exclude(memberships__project=project)
    context = {
        "project": project,
        "owners": active.filter(is_owner=True),
        "memberships": [
            (one, role_facts(project, {one.user: one.role}))
            for one in memberships.select_related("user").order_by("user__username")
        ],
        "others": others,
        "shown_others": role_facts(project, dict.fromkeys(others)),
        "roles": list(Role),
    }
    return render(request, "team/members.html", context)


def _change(request: HubRequest, project: Project) -> HttpResponse:
    form = MemberForm(request.POST)
    if not form.is_valid():
        raise UsageError(
            str(form.errors["user"][0])
            if form.has_error("user", "invalid_choice")
            else "Choose a person and a role."
        )
    user, role = form.cleaned_data["user"], None if "remove" in request.POST else form.cleaned_data["role"]
    with transaction.atomic():
        lock_person(user)
        held = project.memberships.filter(user=user).values_list("role", flat=True).first()
        role_facts(project, {user: held}).require(request)
        set_role(request.actor, user, project, role)
    messages.success(
        request, f"{user.username} has {f'the {role.name.lower()}' if role else 'no'} role here."
    )
    stepped_down = user == request.user and role != Role.ADMIN
    return redirect("portfolio") if stepped_down else redirect("members", project.slug)
