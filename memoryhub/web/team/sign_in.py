import secrets
from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from memoryhub.accounts.attempts import TooManyAttemptsError, check_password
from memoryhub.accounts.links import find_link, use_up
from memoryhub.accounts.models import User
from memoryhub.accounts.people import person_named
from memoryhub.archive.team import accept_link
from memoryhub.web.access import HubRequest, public
from memoryhub.web.team.forms import CredentialsForm, errors_on, name_field, password_field, posted

# Says that someone once signed in with this browser. It lets nobody in: see `check_password`.
BROWSER_COOKIE = "memoryhub_browser"
BROWSER_COOKIE_AGE = timedelta(days=365)
LINK_IS_SPENT = "That link has been used, has expired or was withdrawn."


class SignInForm(forms.Form):
    name = name_field()
    password = password_field("Password", "current-password")


@public
@never_cache
@sensitive_post_parameters()
def sign_in(request: HubRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return HttpResponseRedirect(_destination(request))
    form, status = SignInForm(posted(request)), 200
    if form.is_valid():
        name, password = form.cleaned_data["name"], form.cleaned_data["password"]
        try:
            user = check_password(name, password, request.META["REMOTE_ADDR"], _known_browser(request, name))
        except TooManyAttemptsError as error:
            form.add_error(None, str(error))
            status = 429
        else:
            if user:
                return _let_in(request, user)
            form.add_error(None, "That name and password do not match.")
    return _sign_in_page(request, form, status)


@public
@require_safe
def follow_link(request: HubRequest, secret: str) -> HttpResponse:
    if request.method == "HEAD":
        # A link checker must not use the link up.
        return HttpResponse()
    if (link := find_link(secret, sets_password=False)) and use_up(link):
        return _let_in(request, link.user)
    return _spent(request)


@public
@never_cache
@sensitive_post_parameters()
def join(request: HubRequest, secret: str) -> HttpResponse:
    if not (link := find_link(secret, sets_password=True)):
        return _spent(request)
    form = CredentialsForm(link.user, posted(request))
    if form.is_valid():
        with errors_on(form, "name"):
            accept_link(link, form.cleaned_data["name"], form.cleaned_data["password"])
            response = _let_in(request, link.user)
            messages.success(request, f"Your password is set. You sign in as {link.user.username}.")
            return response
    return render(request, "team/join.html", {"form": form, "link": link})


@public
@require_POST
def sign_out(request: HubRequest) -> HttpResponse:
    logout(request)
    return redirect("sign-in")


def remember_browser(response: HttpResponse, user: User) -> HttpResponse:
    response.set_signed_cookie(
        BROWSER_COOKIE,
        secrets.token_urlsafe(16),
        salt=_browser_salt(user),
        max_age=BROWSER_COOKIE_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _known_browser(request: HubRequest, name: str) -> str | None:
    if not (user := person_named(name)):
        return None
    return request.get_signed_cookie(BROWSER_COOKIE, None, _browser_salt(user), BROWSER_COOKIE_AGE)


def _browser_salt(user: User) -> str:
    """Return the salt for a known browser's cookie.

    A new password forgets the browsers that knew the old one.
    """
    return f"{user.pk} {user.get_session_auth_hash()}"


def _let_in(request: HubRequest, user: User) -> HttpResponse:
    SessionStore.clear_expired()
    login(request, user)
    return remember_browser(HttpResponseRedirect(_destination(request)), user)


def _destination(request: HubRequest) -> str:
    wanted = request.GET.get("next", "")
    is_ours = (
        wanted.startswith("/") and wanted.isprintable() and url_has_allowed_host_and_scheme(wanted, None)
    )
    return wanted if is_ours else "/"


def _spent(request: HubRequest) -> HttpResponse:
    if request.user.is_authenticated:
        messages.warning(request, f"{LINK_IS_SPENT} You are still signed in as {request.user.username}.")
        return redirect("portfolio")
    return _sign_in_page(request, SignInForm(), 403)


def _sign_in_page(request: HubRequest, form: SignInForm, status: int) -> HttpResponse:
    form.fields["password" if form.is_bound else "name"].widget.attrs["autofocus"] = True
    context = {"form": form, "spent_link": LINK_IS_SPENT if status == 403 else ""}
    return render(request, "team/sign_in.html", context, status=status)
