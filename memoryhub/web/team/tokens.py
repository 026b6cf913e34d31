import shlex
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from memoryhub.accounts.models import Token, User
from memoryhub.accounts.tokens import MAX_NAME_CHARACTERS, revoke_token
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.archive.team import issue_token
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.errors import redirect_back
from memoryhub.web.forms.once import carried_out
from memoryhub.web.team.forms import errors_on, hub_url, posted


class TokenForm(forms.Form):
    name = forms.CharField(
        help_text="The machine or agent that will hold it. The activity feed shows it beside your name.",
        max_length=MAX_NAME_CHARACTERS,
        widget=forms.TextInput({"placeholder": "laptop", "autocomplete": "off"}),
    )
    days = forms.TypedChoiceField(
        label="Expires",
        help_text="After that, whatever holds it is told to get a new one.",
        choices=[("", "Never"), *((days, f"In {days} days") for days in (7, 30, 90)), (365, "In a year")],
        coerce=int,
        empty_value=None,
        required=False,
    )
    can_write = forms.BooleanField(
        label="May write",
        help_text="To sync, take notes and propose memory, where your role allows. Otherwise it only reads.",
        required=False,
    )
    all_projects = forms.BooleanField(
        label="All my projects", help_text="Those that you join later too.", required=False
    )

    def __init__(self, actor: Actor, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.fields["projects"] = forms.ModelMultipleChoiceField(
            actor.projects(), to_field_name="slug", required=False, widget=forms.CheckboxSelectMultiple
        )

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if "projects" in given and not (given["all_projects"] or given["projects"]):
            self.add_error("projects", "Choose at least one project, or all of them.")
        return given


def listed_tokens(user: User) -> QuerySet[Token]:
    """List a user's tokens, expired ones too, each with `reach`: its projects that the user is still in."""
    reach = Prefetch("projects", Actor(user).projects(), to_attr="reach")
    return user.tokens.unrevoked().order_by("-pk").prefetch_related(reach)


@signed_in
@never_cache
def tokens(request: HubRequest) -> HttpResponse:
    form = TokenForm(request.actor, posted(request))
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form, "name"):
            projects = None if given["all_projects"] else list(given["projects"])
            secret = issue_token(
                request.user, given["name"], projects, can_write=given["can_write"], days=given["days"]
            )
            made = given | {"secret": secret} | _commands(request, secret, projects, given["can_write"])
            return carried_out(_tokens_page(request, TokenForm(request.actor), made), showing=secret)
    return _tokens_page(request, form)


@signed_in
@require_POST
def revoke(request: HubRequest, token_id: int) -> HttpResponse:
    revocable = Token.objects.all() if request.actor.is_owner else request.user.tokens.all()
    token = get_object_or_404(revocable, pk=token_id)
    revoke_token(token)
    messages.success(request, f"Revoked {token.name}.")
    return redirect_back(request)


def _tokens_page(request: HubRequest, form: TokenForm, made: dict[str, Any] | None = None) -> HttpResponse:
    context = {"form": form, "made": made, "tokens": listed_tokens(request.user)}
    return render(request, "team/tokens.html", context)


def _commands(
    request: HubRequest, secret: str, reach: list[Project] | None, can_write: bool
) -> dict[str, Any]:
    """Write the commands that put a new token to use.

    No git remote leads a folder to a project that has none, so each of those gets a command that names it.
    """
    curated = request.actor.projects(Role.CURATOR).filter(identity="", is_demo=False)
    named = [one for one in curated if can_write and (reach is None or one in reach)]
    joins = {one: f"memoryhub sync --project={one.slug} ." for one in named}
    only = named[0] if named and reach and len(reach) == 1 else None
    if only:
        use = joins.pop(only)
    else:
        use = "memoryhub sync --no-copies ." if can_write else 'memoryhub search "what did we decide"'
    exports = f"export MEMORYHUB_HUB={shlex.quote(hub_url(request))}\nexport MEMORYHUB_TOKEN={secret}"
    return {"snippet": f"{exports}\n{use}", "only": only, "joins": list(joins.items())}
