"""The routes. People bookmark and cite these addresses, so none may change."""

from django.urls import URLPattern, URLResolver, include, path, register_converter
from django.urls.converters import PathConverter

from memoryhub.web.conversations import urls as conversation_urls
from memoryhub.web.pages import (
    briefing,
    document,
    documents,
    losses,
    past,
    portfolio,
    project,
    recovery,
    redaction,
    rotation,
    sessions,
    settings,
    waves,
)
from memoryhub.web.search import search_later, search_page
from memoryhub.web.team import urls as team_urls


class FilePathConverter(PathConverter):
    """A converter for any file's path. Django's own stops at a line break, which a file's name may hold."""

    regex = r"[\s\S]+"


register_converter(FilePathConverter, "file")

project_routes = [
    path("", project.overview, name="project"),
    path("sessions/", sessions.timeline, name="sessions"),
    path("sessions/<key>/", sessions.session, name="session"),
    *conversation_urls.project_routes,
    path("documents/", documents.documents, name="documents"),
    path("documents/<file:path>", document.document, name="document"),
    path("blobs/<sha256>/", document.blob, name="blob"),
    path("losses/", losses.losses, name="losses"),
    path("losses/<int:loss_id>/", losses.loss, name="loss"),
    path("losses/restore/", losses.restore, name="losses-restore"),
    path("losses/dismiss/", losses.dismiss, name="losses-dismiss"),
    path("dropped/", past.dropped, name="dropped"),
    path("commits/<sha>/", past.commit, name="commit"),
    path("waves/", waves.waves, name="waves"),
    path("waves/<name>/", waves.wave, name="wave"),
    path("waves/<name>/files/<file:path>", waves.wave_file, name="wave-file"),
    path("waves/<name>/download/", recovery.download_wave, name="wave-download"),
    path("waves/<name>/difference/", recovery.difference, name="wave-difference"),
    path("waves/<name>/repair/", recovery.repair, name="wave-repair"),
    path("waves/<name>/accept/", recovery.accept, name="wave-accept"),
    path("revisions/<int:revision_id>/download/", recovery.download_revision, name="revision-download"),
    path("revisions/<int:revision_id>/restore/", recovery.restore, name="revision-restore"),
    path("rotations/<int:rotation_id>/undo/", recovery.undo, name="rotation-undo"),
    path("rotate/", rotation.rotate, name="rotate"),
    path("rotate/stop/", rotation.stop_rotating, name="stop-rotating"),
    path("briefing/", briefing.briefing, name="briefing"),
    *team_urls.project_routes,
    path("settings/", settings.project_settings, name="project-settings"),
    path("settings/rename/", settings.rename, name="rename-project"),
    path("settings/join/", settings.join, name="join-project"),
    path("checkouts/<int:checkout_id>/primary/", settings.choose_primary, name="make-primary"),
    path("settings/redact/", redaction.redaction, name="redact"),
    path("checkouts/<int:checkout_id>/history/", past.read_history, name="read-history"),
    path("checkouts/<int:checkout_id>/drop/", settings.drop, name="drop-checkout"),
]

urlpatterns: list[URLPattern | URLResolver] = [
    path("", portfolio.portfolio, name="portfolio"),
    path("search/", search_page, name="search"),
    path("search/later/", search_later, name="search-later"),
    path("add-project/", portfolio.add_project, name="add-project"),
    *conversation_urls.routes,
    *team_urls.routes,
    path("projects/<slug>/", include(project_routes)),
    path("", include("memoryhub.web.distill.urls")),
    path("api/", include("memoryhub.web.api.urls")),
]
