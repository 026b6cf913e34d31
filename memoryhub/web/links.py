"""Addresses of stored text. Each is also a template tag of the same name."""

from urllib.parse import urlencode

from django.urls import reverse

from memoryhub.archive.models import Project


def document_url(
    project: Project | str,
    path: str,
    start: int | None = None,
    end: int | None = None,
    checkout: int | None = None,
) -> str:
    """Link to a file as it is now, by its path from the project's root. Lines open the source view."""
    return _with_lines(reverse("document", args=[project, path]), start, end, checkout=checkout)


def blob_url(project: Project | str, sha256: str, start: int | None = None, end: int | None = None) -> str:
    """Link to an exact content, whatever has become of its file since."""
    return _with_lines(reverse("blob", args=[project, sha256]), start, end)


def wave_file_url(
    project: Project | str, wave: str, path: str, start: int | None = None, end: int | None = None
) -> str:
    """Link to a sealed file, by its path within the wave."""
    return _with_lines(reverse("wave-file", args=[project, wave, path]), start, end)


def _with_lines(url: str, start: int | None, end: int | None, checkout: int | None = None) -> str:
    lines = f"{start}-{end}" if start and end and end != start else start
    query = urlencode({name: value for name, value in [("checkout", checkout), ("lines", lines)] if value})
    return url + (f"?{query}" if query else "") + (f"#L{start}" if start else "")
