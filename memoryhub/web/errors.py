"""What a person sees when a request is refused or fails."""

import sys

from django.contrib import messages
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme

from memoryhub.core.api_errors import TOO_LARGE, UNEXPECTED
from memoryhub.core.errors import ForbiddenError, HubError, NotFoundError
from memoryhub.core.full_disk import HUB_IS_FULL, full_disk
from memoryhub.web.api.errors import error_response, is_api

_TITLES = {400: "That did not work", 403: "Not allowed", 404: "Nothing here", 507: "The disk is full"}


def refuse(request: HttpRequest, error: HubError) -> HttpResponse:
    if isinstance(error, NotFoundError):
        return _explain(request, 404, str(error))
    if isinstance(error, ForbiddenError):
        return _explain(request, 403, str(error))
    if request.method == "POST" and not _is_htmx(request):
        messages.error(request, str(error))
        return redirect_back(request)
    return _explain(request, 400, str(error))


def redirect_back(request: HttpRequest) -> HttpResponse:
    """Redirect to the page that held the form."""
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, request.get_host())
    return HttpResponseRedirect(referrer if is_ours else "/")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request was too large or malformed, or named a host that this hub does not serve."
    if is_api(request) and isinstance(exception, RequestDataTooBig):
        return error_response(413, TOO_LARGE)
    return _plain_page(request, 400, message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _explain(request, 404, "There is no such page, or it is in a project that you cannot read.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _explain(request, 403, "The form had expired, so nothing was changed. Reload it and try again.")


def server_error(request: HttpRequest) -> HttpResponse:
    if full_disk(sys.exception()):
        return (_explain if _is_htmx(request) else _plain_page)(request, 507, HUB_IS_FULL)
    return _plain_page(request, 500, UNEXPECTED)


def _explain(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if is_api(request):
        return error_response(status, message)
    if _is_htmx(request):
        # The page's script shows it in a toast.
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    context = {"status": status, "title": _TITLES[status], "message": message}
    return render(request, "error.html", context, status=status)


def _plain_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """Render an error page without the request's context: its session or the database may have failed."""
    if is_api(request):
        return error_response(status, message)
    context = {"status": status, "title": _TITLES.get(status, "Something broke"), "message": message}
    return HttpResponse(render_to_string("error.html", context), status=status)


def _is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"
