"""The routes under /api/. Clients rely on them, so none may change."""

from functools import cache

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from django.views.decorators.csrf import csrf_exempt

from memoryhub.web.access import public
from memoryhub.web.api import sync, views
from memoryhub.web.api.errors import error_response
from memoryhub.web.api.openapi import Json, describe_api

routes = [
    path("projects", views.list_projects, name="api-projects"),
    path("search", views.search, name="api-search"),
    path("projects/<slug>", views.get_project, name="api-project"),
    path("projects/<slug>/file", views.get_file, name="api-file"),
    path("projects/<slug>/brief", views.get_brief, name="api-brief"),
    path("projects/<slug>/notes", views.add_note, name="api-notes"),
    path("projects/<slug>/checkpoint", views.save_checkpoint, name="api-checkpoint"),
    path("projects/<slug>/proposals", views.add_proposal, name="api-proposals"),
    path("projects/<slug>/messages", views.archive_messages, name="api-messages"),
    path("projects/<slug>/session-status", views.get_session_status, name="api-session-status"),
    *sync.routes,
]
# The pages' addresses end in a slash, so people will type one here. A redirect would lose a POST's body.
_with_slashes = [path(f"{route.pattern}/", route.callback) for route in routes]


@cache
def _description() -> Json:
    return describe_api(routes)


@public
@csrf_exempt
def openapi(request: HttpRequest) -> HttpResponse:
    if request.method != "GET":
        return error_response(405, "Use GET.", {"Allow": "GET"})
    return JsonResponse(_description())


@public
@csrf_exempt
def unknown(request: HttpRequest, path: str = "") -> HttpResponse:
    return error_response(404, "There is no such route. /api/v1/openapi.json lists them.")


urlpatterns = [
    path("v1/openapi.json", openapi, name="api-openapi"),
    path("v1/", include([*routes, *_with_slashes])),
    path("", unknown),
    path("<path:path>", unknown),
]
