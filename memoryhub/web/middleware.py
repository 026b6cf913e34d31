"""What every page gets: an actor on the way in, and headers and toasts on the way out."""

from collections.abc import Callable

from django.contrib.messages import get_messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.cache import patch_vary_headers

from memoryhub.archive.access import Actor
from memoryhub.web.access import HubRequest
from memoryhub.web.api.errors import is_api

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

Handler = Callable[[HubRequest], HttpResponseBase]


def pages(get_response: Handler) -> Handler:
    def handle(request: HubRequest) -> HttpResponseBase:
        # PostgreSQL refuses a NUL in a query, and no name or filter can hold one.
        if "\0" in request.path or "%00" in request.GET.urlencode():
            raise BadRequest("NUL in the address")
        # Someone signed out gets no actor at all: one without a user is the all-powerful shell.
        # The API goes by its token alone, so no session is loaded for it.
        if not is_api(request) and request.user.is_authenticated:
            request.actor = Actor(request.user)
        response = get_response(request)
        if request.htmx and isinstance(response, HttpResponse):
            _append_toasts(request, response)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        # With no-cache, Back would still show a page after its reader has signed out.
        response.headers.setdefault("Cache-Control", "no-store")
        patch_vary_headers(response, ["HX-Request"])
        return response

    return handle


def _append_toasts(request: HubRequest, response: HttpResponse) -> None:
    """Append the waiting messages to an htmx fragment.

    A fragment has no shell to show the messages, so they travel out of band.
    """
    leaves_page = "HX-Redirect" in response or "HX-Refresh" in response
    is_fragment = response.status_code == 200 and response["Content-Type"].startswith("text/html")
    if is_fragment and not leaves_page and (messages := list(get_messages(request))):
        toasts = render_to_string("shell/toasts.html", {"messages": messages})
        response.write(f'<div hx-swap-oob="beforeend:#toasts">{toasts}</div>')
