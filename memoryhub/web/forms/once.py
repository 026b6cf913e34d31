"""Carries out each form once, however often a double click, a reload or Back sends it.

Django masks the CSRF token anew for every page, so that token and the form's values name one submission.
A form therefore needs nothing but its `{% csrf_token %}`.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import Resolver404, resolve

from memoryhub.accounts import links, tokens
from memoryhub.accounts.submissions import SentForm
from memoryhub.core.errors import ConflictError

SENT_ALREADY = "That form had been sent already, so nothing was done again."
OUTCOME_UNKNOWN = (
    "That form had been sent already, and the hub has not finished with it. "
    "See what came of it before you try again."
)
# A view that has done something sends the browser on, or tells the page's script.
_SIGNS_OF_A_CHANGE = ("Location", "HX-Redirect", "HX-Refresh", "HX-Trigger")

Handler = Callable[[HttpRequest], HttpResponseBase]
V = TypeVar("V", bound=Callable[..., Any])


def only_reads(view: V) -> V:
    """Mark a view whose POST changes nothing, and is asked too often to be worth a write."""
    view.only_reads = True  # type: ignore[attr-defined]
    return view


def carried_out(page: HttpResponse, *, showing: str = "") -> HttpResponse:
    """Mark a page as the result of a change. Any other page is taken for a preview or a refused form.

    `showing` is a token or a link's path in it. The page is not shown again once that has stopped working.
    """
    page.shown_secret = showing  # type: ignore[attr-defined]
    return page


def refuse_repeat(request: HttpRequest) -> None:
    """Refuse a form that was carried out before, and whose answer cannot be given again."""
    if refusal := getattr(request, "repeat_refusal", None):
        raise ConflictError(refusal)


def once(get_response: Handler) -> Handler:
    """Give a repeated form the first one's answer and cookies, which its browser may never have read."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        if not (form := _sent_form(request)):
            return get_response(request)
        if earlier := form.claim_or_await():
            if (kept := form.recent_answer(earlier)) and (answer := _Answer.read(kept)).holds_for(request):
                return answer.response()
            # The view's guard says so, since only there can a message be shown.
            request.repeat_refusal = SENT_ALREADY if earlier.answered_at else OUTCOME_UNKNOWN  # type: ignore[attr-defined]
            return get_response(request)
        response = get_response(request)
        # The change is made, so its answer must go out even if the disk has just filled.
        with suppress(DatabaseError):
            if isinstance(response, HttpResponse) and _was_carried_out(request, response):
                form.keep_answer(_Answer.of(request, response).written())
            else:
                form.release()
        return response

    return handle


@dataclass(frozen=True)
class _Answer:
    status: int
    headers: dict[str, str]
    cookies: list[str]
    text: str
    shown_secret: str
    # The browser's session and CSRF cookies, before it has read this answer and after.
    browsers: list[list[str]]

    @classmethod
    def of(cls, request: HttpRequest, response: HttpResponse) -> Self:
        given = {name: cookie.value for name, cookie in response.cookies.items()}
        return cls(
            response.status_code,
            dict(response.headers),
            [cookie.OutputString() for cookie in response.cookies.values()],
            response.text,
            getattr(response, "shown_secret", ""),
            [_browser(request.COOKIES), _browser(request.COOKIES | given)],
        )

    @classmethod
    def read(cls, written: bytes) -> Self:
        return cls(**json.loads(written))

    def written(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def holds_for(self, request: HttpRequest) -> bool:
        secret = self.shown_secret
        is_true = not secret or tokens.is_live(secret) or links.is_open(secret)
        return is_true and _browser(request.COOKIES) in self.browsers

    def response(self) -> HttpResponse:
        target = self.headers.get("Location")
        response = HttpResponseRedirect(target) if target else HttpResponse(self.text)
        response.status_code = self.status
        for name, value in self.headers.items():
            response[name] = value
        for cookie in self.cookies:
            response.cookies.load(cookie)
        return response


def _sent_form(request: HttpRequest) -> SentForm | None:
    if request.method != "POST":
        return None
    try:
        view = resolve(request.path_info).func
    except Resolver404:
        return None
    if getattr(view, "csrf_exempt", False) or getattr(view, "only_reads", False):
        return None
    if not request.POST.get("csrfmiddlewaretoken"):
        return None
    return SentForm(json.dumps([request.get_full_path(), sorted(request.POST.lists())]))


def _was_carried_out(request: HttpRequest, response: HttpResponse) -> bool:
    is_change = hasattr(response, "shown_secret") or any(name in response for name in _SIGNS_OF_A_CHANGE)
    # Someone who is still signed out has changed nothing, and must not be able to fill the table.
    user = getattr(request, "user", None)
    return is_change and user is not None and user.is_authenticated


def _browser(cookies: dict[str, str]) -> list[str]:
    return [cookies.get(name, "") for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)]
