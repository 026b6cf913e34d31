"""Addresses of stored text. Each is also a template tag of the same name."""

from urllib.parse import urlencode

from django.urls import reverse

from memoryhub.archive.models import Project
from memoryhub.archive.models.projects import COMPANION_MARK
from memoryhub.formats.conversation.transcript import is_transcript, part_number, session_key


def session_url(project: Project | str, key: str) -> str:
    """Link to a session. A conversation is at its project's address, which sharing does not change."""
    return reverse("session", args=[str(project).partition(COMPANION_MARK)[0], key])


def document_url(
    project: Project | str,
    path: str,
    start: int | None = None,
    end: int | None = None,
    checkout: int | None = None,
) -> str:
    """Link to a file as it is now, by its path from the project's root. Lines open the source view."""
    slug = project if isinstance(project, str) else project.slug
    if COMPANION_MARK in slug and is_transcript(path):
        part = part_number(path)
        return _with_lines(
            session_url(project, session_key(path)), start, end, part=part if part > 1 else None
        )
    return _with_lines(reverse("document", args=[slug, path]), start, end, checkout=checkout)


def blob_url(project: Project | str, sha256: str, start: int | None = None, end: int | None = None) -> str:
    """Link to an exact content, whatever has become of its file since, and whichever companion holds it."""
    return _with_lines(reverse("blob", args=[str(project), sha256]), start, end)


def wave_file_url(
    project: Project | str, wave: str, path: str, start: int | None = None, end: int | None = None
) -> str:
    """Link to a sealed file, by its path within the wave."""
    return _with_lines(reverse("wave-file", args=[project, wave, path]), start, end)


def _with_lines(url: str, start: int | None, end: int | None, **which: int | None) -> str:
    lines = f"{start}-{end}" if start and end and end != start else start
    query = urlencode({name: value for name, value in [*which.items(), ("lines", lines)] if value})
    return url + (f"?{query}" if query else "") + (f"#L{start}" if start else "")
