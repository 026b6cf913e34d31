"""The ways back: downloads, a changed wave's difference and remedies, restoring a revision, and undo."""

import tempfile
from io import BytesIO
from typing import IO

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.models import Checkout, Project, Revision, Role, Rotation
from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.archive.recovery.copies import zip_wave
from memoryhub.archive.recovery.repair import accept_wave, repair_wave
from memoryhub.archive.recovery.rewrite import restore_revision, undo_rotation
from memoryhub.archive.recovery.seals import Difference, checked_content, wave_difference
from memoryhub.archive.recovery.wave_states import why_unchecked
from memoryhub.core.checksums import wave_digest
from memoryhub.core.errors import ForbiddenError, NotFoundError
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.diffs import Diff, diff_lines
from memoryhub.web.forms.facts import file_as_shown
from memoryhub.web.links import document_url
from memoryhub.web.pages.waves import chosen_seal
from memoryhub.web.paging import number_in, page_of

FILES_PER_PAGE = 10


@project_role()
def download_wave(request: HubRequest, project: Project, name: str) -> FileResponse:
    wave = chosen_seal(request, project, name)
    _guard_secrets(request, project, wave.files.filter(blob__findings__isnull=False).exists())
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    zip_wave(wave, file)
    file.seek(0)
    return _download(file, f"{project.slug}-{name}.zip")


@project_role(or_companion=True)
def download_revision(request: HubRequest, project: Project, revision_id: int) -> FileResponse:
    revision = get_object_or_404(Revision.with_past, pk=revision_id, document__project=project)
    if revision.blob is None:
        raise NotFoundError("That revision marks the file's removal, and has no content.")
    _guard_secrets(request, project, bool(revision.blob.secrets))
    return _download(BytesIO(checked_content(revision.blob)), revision.document.name)


@project_role()
@require_safe
def difference(request: HubRequest, project: Project, name: str) -> HttpResponse:
    look = look_at_folders([project])
    checkout = _chosen_checkout(request, project)
    found = wave_difference(checkout, name)
    page = page_of(request, found.paths, FILES_PER_PAGE)
    context = {
        "project": project,
        "checkout": checkout,
        "difference": found,
        "unchecked": why_unchecked(checkout, name, look.unread),
        "look": look,
        "seen": wave_digest(found.found),
        "page": page,
        "rows": _compare_files(found, list(page)),
    }
    return render(request, "recovery/difference.html", context)


@project_role(Role.ADMIN)
@require_POST
def repair(request: HubRequest, project: Project, name: str) -> HttpResponse:
    repair_wave(request.actor, _chosen_checkout(request, project), name, request.POST.get("seen"))
    messages.success(
        request, "The folder matches its seal again. What it held is kept in each file's history."
    )
    return redirect("wave", project.slug, name)


@project_role(Role.ADMIN)
@require_POST
def accept(request: HubRequest, project: Project, name: str) -> HttpResponse:
    accept_wave(request.actor, _chosen_checkout(request, project), name, request.POST.get("seen"))
    messages.success(request, "Sealed as it is on disk. The earlier seal is kept too.")
    return redirect("wave", project.slug, name)


@project_role(Role.ADMIN)
@require_POST
def restore(request: HubRequest, project: Project, revision_id: int) -> HttpResponse:
    revision = get_object_or_404(Revision.with_past, pk=revision_id, document__project=project)
    with file_as_shown(request, revision.document):
        restore_revision(request.actor, revision)
    document = revision.document
    messages.success(request, f"Restored {document.name}. Its history keeps every other version.")
    return redirect(document_url(project, document.path, checkout=document.checkout_id))


@project_role(Role.ADMIN)
@require_POST
def undo(request: HubRequest, project: Project, rotation_id: int) -> HttpResponse:
    rotation = get_object_or_404(Rotation, pk=rotation_id, checkout__project=project)
    undo_rotation(request.actor, rotation.checkout, expected=rotation)
    messages.success(request, "Undone; the wave stays. Rotation is paused until you turn it on in Settings.")
    return redirect("project", project.slug)


def _chosen_checkout(request: HubRequest, project: Project) -> Checkout:
    chosen = number_in(request, "checkout")
    return get_object_or_404(project.checkouts.filter(pk=chosen) if chosen else project.checkouts.all()[:1])


def _compare_files(found: Difference, paths: list[str]) -> list[tuple[str, str, Diff | None]]:
    """Each path, how it differs and, for text that is on disk, its diff from the seal."""
    sides = {path: (found.sealed.get(path), found.found.get(path)) for path in paths}
    blobs = load_blobs(digest for pair in sides.values() if pair[1] for digest in pair if digest)
    lines: dict[str | None, list[str]] = {None: []}
    lines |= {blob.pk: shown_lines(blob) for blob in blobs if not blob.first_undecodable_line}
    return [
        (
            path,
            "missing" if not on_disk else "changed" if sealed else "extra",
            diff_lines(lines[sealed], lines[on_disk])
            if on_disk and {sealed, on_disk} <= lines.keys()
            else None,
        )
        for path, (sealed, on_disk) in sides.items()
    ]


def _guard_secrets(request: HubRequest, project: Project, holds_secrets: bool) -> None:
    """Refuse a download that holds secrets to all but admins, unless it is the person's own.

    A download is byte for byte, so nothing in it can be masked.
    """
    if holds_secrets and not project.is_private and not request.actor.may(Role.ADMIN, project):
        raise ForbiddenError("This holds a secret, so only an admin of the project may download it.")


def _download(file: IO[bytes], name: str) -> FileResponse:
    name = "".join(character if character.isprintable() else "_" for character in name)
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/octet-stream")
