"""The decorator that makes a function an API view: token, role, arguments, errors and description."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, get_origin, get_type_hints

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import OperationalError
from django.http import HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from memoryhub import __version__
from memoryhub.accounts.tokens import TokenExpiredError, authenticate
from memoryhub.agents.arguments import Arguments, parse_arguments
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Role
from memoryhub.core.api_errors import BAD_TOKEN, NO_TOKEN, TOO_LARGE, UNEXPECTED
from memoryhub.core.errors import ForbiddenError, HubError, NotFoundError, UsageError
from memoryhub.core.full_disk import HUB_IS_FULL, full_disk
from memoryhub.folders.disk import ProjectBusyError
from memoryhub.web.access import HubRequest, Rule, View
from memoryhub.web.api.errors import error_response

logger = logging.getLogger(__name__)

# The first that fits.
_STATUSES = {NotFoundError: 404, UsageError: 400, ForbiddenError: 403, ProjectBusyError: 503, HubError: 409}


@dataclass(frozen=True)
class Endpoint:
    """An API route's method, role, arguments and answer.

    Left on each view as `view.endpoint`, from which the OpenAPI description is made.
    """

    method: str
    status: int
    role: Role
    arguments: type[Arguments]
    answer: Any


def endpoint(
    method: str, role: Role = Role.READER, status: int = 200
) -> Callable[[Callable[..., Any]], View]:
    """Make a decorator that turns a function into an API view.

    The function takes the request, `project` if the route has a slug, and `given`; it returns JSON values.
    The annotation of `given` checks the query string of a GET, or the body of anything else, which also needs
    a write token. That of the result describes the answer.
    """

    def decorate(function: Callable[..., Any]) -> View:
        hints = get_type_hints(function)
        own = Endpoint(method, status, role, hints.get("given", Arguments), hints["return"])

        def answer(request: HubRequest, parts: dict[str, Any]) -> HttpResponseBase:
            scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not (token := authenticate(secret.strip())):
                message = BAD_TOKEN if scheme.lower() == "bearer" else NO_TOKEN
                return error_response(401, message, {"WWW-Authenticate": "Bearer"})
            # The token alone counts, whoever a cookie says is signed in. That is why CSRF is no concern.
            request.actor = Actor(token.user, token)
            _require_same_version(request)
            if request.method != method:
                return error_response(405, f"Use {method}.", {"Allow": method})
            if "slug" in parts:
                parts["project"] = request.actor.project(parts.pop("slug"), role)
            if method != "GET" and not token.can_write:
                raise ForbiddenError("That needs a write token.")
            given = parse_arguments(own.arguments, _query(request, own) if method == "GET" else request.body)
            if "given" in hints:
                parts["given"] = given
            return JsonResponse(function(request, **parts), status=status)

        @csrf_exempt
        @wraps(function)
        def view(request: HubRequest, **parts: Any) -> HttpResponseBase:
            try:
                return answer(request, parts)
            except Exception as error:
                return _explain(request, error)

        view.rule = Rule("token", role, role)  # type: ignore[attr-defined]
        view.endpoint = own  # type: ignore[attr-defined]
        return view

    return decorate


def _require_same_version(request: HubRequest) -> None:
    """Refuse to sync with a client of another version.

    Only the routes of `sync` change between versions, and only our own client says which it has.
    """
    program, _, version = request.headers.get("User-Agent", "").partition("/")
    is_sync = request.resolver_match and "sync/" in request.resolver_match.route
    if is_sync and program == "memoryhub" and version != __version__:
        raise HubError(
            f"This hub runs memoryhub {__version__}, and this machine {version[:20]}. "
            "Upgrade the older one, then sync again."
        )


def _query(request: HubRequest, own: Endpoint) -> dict[str, object]:
    """Read the query string as arguments.

    A name given twice becomes a list, which only an argument that takes several accepts.
    """
    several = {
        name for name, field in own.arguments.model_fields.items() if get_origin(field.annotation) is list
    }
    return {
        name: values if name in several or values[1:] else values[0] for name, values in request.GET.lists()
    }


def _explain(request: HubRequest, error: Exception) -> HttpResponseBase:
    if full := full_disk(error):
        logger.error("%s", full)
        return error_response(507, HUB_IS_FULL)
    if isinstance(error, TokenExpiredError):
        return error_response(401, str(error), {"WWW-Authenticate": 'Bearer error="invalid_token"'})
    if isinstance(error, HubError):
        return error_response(next(s for kind, s in _STATUSES.items() if isinstance(error, kind)), str(error))
    if isinstance(error, RequestDataTooBig):
        return error_response(413, TOO_LARGE)
    if isinstance(error, SuspiciousOperation):
        return error_response(400, "The request is malformed.")
    logger.error("%s %r failed", request.method, request.path, exc_info=error)
    if isinstance(error, OperationalError):
        return error_response(503, "The database cannot be used now. Try again shortly.")
    return error_response(500, UNEXPECTED)
