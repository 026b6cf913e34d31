"""What a request meets first: the health check, the check of its host's name, and the log."""

import logging
import time
from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.encoding import escape_uri_path

from memoryhub.web.api.errors import error_response, is_api

logger = logging.getLogger("memoryhub.requests")

HEALTH_PATHS = ("/health", "/health/")

Handler = Callable[[HttpRequest], HttpResponseBase]


def front_door(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        # Not a route, since a load balancer asks under whatever name it knows the machine by.
        if request.path in HEALTH_PATHS:
            return _health()
        started = time.monotonic()
        response = _refuse_unknown_host(request) or get_response(request)
        actor = getattr(request, "actor", None)
        # Without the query string, which holds what people search for.
        logger.info(
            "%s %s %d %.0fms %s %s",
            request.method,
            escape_uri_path(request.path),
            response.status_code,
            (time.monotonic() - started) * 1000,
            request.META.get("REMOTE_ADDR", "-"),
            actor.name if actor else "-",
        )
        return response

    return handle


def _health() -> JsonResponse:
    headers = {"Cache-Control": "no-store"}
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM archive_hub")
    except Error as error:
        logger.error("The database cannot be used: %s", str(error).partition("\n")[0])
        return JsonResponse({"status": "unavailable"}, status=503, headers=headers)
    return JsonResponse({"status": "ok"}, headers=headers)


def _refuse_unknown_host(request: HttpRequest) -> HttpResponse | None:
    try:
        request.get_host()
    except DisallowedHost:
        known = settings.PUBLIC_URL or "localhost"
        message = (
            f"This hub answers only as {known}. To reach it by another name, set MEMORYHUB_URL on its "
            "machine to the address that people open, and start it again.\n"
        )
        if is_api(request):
            return error_response(400, message.strip())
        return HttpResponse(message, status=400, content_type="text/plain; charset=utf-8")
    return None
