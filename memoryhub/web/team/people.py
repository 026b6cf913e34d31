"""The owner's pages: everyone on the hub, and one person."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.db.models import Max, Prefetch, Q, QuerySet
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from memoryhub.accounts.models import User
from memoryhub.accounts.people import lock_person
from memoryhub.archive import team
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Membership, Project, Role
from memoryhub.web.access import HubRequest, owner_only
from memoryhub.web.forms.facts import person_as_shown, person_facts
from memoryhub.web.forms.once import carried_out
from memoryhub.web.forms.shown import merge_edits, starting_values
from memoryhub.web.team.forms import errors_on, hub_url, name_field, posted, role_field
from memoryhub.web.team.tokens import listed_tokens


class AccessForm(forms.Form):
    approves = forms.BooleanField(
        label="Approves team memory",
        help_text="Anyone may propose an entry for the whole team. Approvers make it active, and edit it.",
        required=False,
    )

    def __init__(self, data: QueryDict | None = None, user: User | None = None) -> None:
        self.projects = {f"role-{project.pk}": project for project in Actor.shell().projects()}
        held = user.memberships.values_list("project", "role") if user else []
        initial: dict[str, str | bool] = dict.fromkeys(self.projects, "")
        initial |= {f"role-{project_id}": Role(role).name.lower() for project_id, role in held}
        super().__init__(data, initial={**initial, "approves": bool(user and user.approves_team_memory)})
        self.fields.update({name: role_field(project.slug) for name, project in self.projects.items()})

    def role_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.projects]

    def roles(self) -> dict[Project, Role | None]:
        """Return the role chosen in each project, except any that came after the form was shown."""
        return {
            project: self.cleaned_data[name] for name, project in self.projects.items() if name in self.data
        }


class InvitationForm(AccessForm):
    name = name_field("One word, such as ada. They can change it when they join.", autocomplete="off")


@owner_only
@never_cache
def people(request: HubRequest) -> HttpResponse:
    form = InvitationForm(posted(request))
    if form.is_valid():
        with errors_on(form, "name"):
            user, path = team.invite(request.actor, form.cleaned_data["name"], form.roles())
            team.set_approver(request.actor, user, form.cleaned_data["approves"])
            return _link_page(request, user, path)
    return _people_page(request, form)


@owner_only
def person(request: HubRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(_everyone(), pk=user_id)
    if user.is_owner:
        return redirect("account")
    form = AccessForm(None, user)
    if request.method == "POST":
        with transaction.atomic():
            lock_person(user)
            form = AccessForm(request.POST, user)
            merge_edits(request, form)
            if form.is_valid():
                team.set_approver(request.actor, user, form.cleaned_data["approves"])
                for project, role in form.roles().items():
                    team.set_role(request.actor, user, project, role)
                messages.success(request, f"Saved what {user.username} may do.")
                return redirect("people")
    context = {
        "person": user,
        "form": form,
        "shown_roles": starting_values(form),
        "shown": person_facts(user),
        "tokens": listed_tokens(user),
    }
    return render(request, "team/person.html", context)


@owner_only
@require_POST
@never_cache
def new_link(request: HubRequest, user_id: int) -> HttpResponse:
    # The owner's own would be a way round the question for their current password.
    user = get_object_or_404(User, pk=user_id, is_owner=False)
    with person_as_shown(request, user):
        path = team.new_link(request.actor, user)
    return _link_page(request, user, path)


@owner_only
@require_POST
def deactivate(request: HubRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    with person_as_shown(request, user):
        team.deactivate(request.actor, user)
    messages.success(request, f"{user.username} can no longer sign in, by password, link or token.")
    return redirect("people")


def _everyone() -> QuerySet[User]:
    is_open = Q(sign_in_links__sets_password=True, sign_in_links__expires_at__gt=timezone.now())
    return User.objects.annotate(link_expires_at=Max("sign_in_links__expires_at", filter=is_open))


def _link_page(request: HubRequest, user: User, path: str) -> HttpResponse:
    return carried_out(_people_page(request, InvitationForm(), user, path), showing=path)


def _people_page(
    request: HubRequest, form: forms.Form, linked: User | None = None, path: str = ""
) -> HttpResponse:
    roles = Prefetch("memberships", Membership.objects.select_related("project").order_by("project__slug"))
    everyone = _everyone().order_by("-is_owner", "-is_active", "username").prefetch_related(roles)
    context = {
        "people": everyone,
        "form": form,
        "linked": linked,
        "link": hub_url(request) + path,
        "is_local": not settings.PUBLIC_URL,
    }
    return render(request, "team/people.html", context)
