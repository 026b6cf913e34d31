"""Every view wears one of these decorators, which says who may use it and answers for refusals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from memoryhub.accounts.models import User
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.core.errors import HubError
from memoryhub.web.errors import refuse
from memoryhub.web.forms.once import refuse_repeat

View = Callable[..., HttpResponseBase]


class HubRequest(HttpRequest):
    """A request with what the decorators and the middleware add to it, for annotations."""

    user: User
    actor: Actor
    project: Project
    htmx: HtmxDetails


@dataclass(frozen=True)
class Rule:
    """Who may use a view. Left on each view as `view.rule`, so that a test can walk every route."""

    who: Literal["public", "token", "signed in", "member", "owner"]
    # For members: the role needed to GET, and to do anything else.
    read: Role = Role.READER
    write: Role = Role.READER
    # Whether the slug may be that of a companion, which holds conversations.
    or_companion: bool = False


def public(view: View) -> View:
    return _guard(Rule("public"), view)


def signed_in(view: View) -> View:
    return _guard(Rule("signed in"), view)


def owner_only(view: View) -> View:
    return _guard(Rule("owner"), view)


def project_role(
    read: Role = Role.READER, *, write: Role | None = None, or_companion: bool = False
) -> Callable[[View], View]:
    """Make a decorator that requires a role in the project.

    The route has a `slug`, and the view gets the `project` in its place. Outsiders get 404.
    """
    return lambda view: _guard(Rule("member", read, write or read, or_companion), view)


def _guard(rule: Rule, view: View) -> View:
    @wraps(view)
    def guarded(request: HubRequest, **arguments: Any) -> HttpResponseBase:
        if rule.who != "public" and not request.user.is_authenticated:
            return _ask_to_sign_in(request)
        try:
            if rule.who == "owner":
                request.actor.require_owner()
            if rule.who == "member":
                role = rule.read if request.method in ("GET", "HEAD") else rule.write
                request.project = arguments["project"] = request.actor.project(
                    arguments.pop("slug"), role, or_companion=rule.or_companion
                )
            refuse_repeat(request)
            return view(request, **arguments)
        except HubError as error:
            return refuse(request, error)

    guarded.rule = rule  # type: ignore[attr-defined]
    return guarded


def _ask_to_sign_in(request: HubRequest) -> HttpResponseBase:
    if request.htmx:
        return HttpResponseClientRedirect(redirect_to_login(request.htmx.current_url_abs_path or "/").url)
    return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")
