"""One document: its text, its history, and any content that it ever had."""

from itertools import pairwise
from typing import Any

from django.db.models import Case, F, Q, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.losses.listing import listed
from memoryhub.archive.models import Blob, Document, Loss, Project, Revision, WaveFile
from memoryhub.archive.models.documents import RevisionQuerySet
from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.archive.waves import altered_files
from memoryhub.core.errors import NotFoundError
from memoryhub.core.waves import locate_in_wave
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.diffs import diff_lines
from memoryhub.web.links import document_url
from memoryhub.web.paging import number_in, page_of
from memoryhub.web.reading.checkpoints import read_checkpoint
from memoryhub.web.reading.reader import Reader, marked_lines

REVISIONS_PER_PAGE = 20


@project_role(or_companion=True)
@require_safe
def document(request: HubRequest, project: Project, path: str) -> HttpResponse:
    look = look_at_folders([project]) if locate_in_wave(path) else None
    document = _find(project, path, number_in(request, "checkout"))
    if document.traits.is_conversation:
        return _to_conversation(request, document)
    reader = Reader(request, project, path, document.blob)
    context: dict[str, Any] = {
        "project": project,
        "look": look,
        "document": document,
        "reader": reader,
        "view": reader.view,
        "latest": document.revisions.first(),
        "losses": listed(Loss.objects.open().filter(document=document)),
        "is_unsealed": bool(document.wave) and document.pk in altered_files(project.pk),
        "revision_count": (timeline := _timeline(document)).count(),
        "session": project.sessions.filter(parts__document=document).first()
        if document.traits.is_one_session
        else None,
    }
    view = request.GET.get("view", "review")
    if view == "history":
        return render(request, "documents/history.html", context | _history(request, timeline))
    if view == "review" and document.traits.has_checkpoints and context["latest"] and not reader.marked:
        checkpoint = read_checkpoint(document, number_in(request, "revision"))
        # A project brief, say, lists no decision or task: until it changes, it is simply read.
        if checkpoint.sections or checkpoint.total > 1 or "view" in request.GET:
            context |= {"view": view, "checkpoint": checkpoint}
            return render(request, "documents/working.html", context)
    return render(request, "documents/document.html", context)


@project_role(or_companion=True)
def blob(request: HubRequest, project: Project, sha256: str) -> HttpResponse:
    """Show a content by its hash. Blobs are shared between projects, so this one must be shown to hold it."""
    revisions = Revision.with_past.filter(
        document__project__in=request.actor.sources(of=[project]), blob=sha256
    )
    own_first = Case(When(document__project=project, then=0), default=1)
    revisions = revisions.select_related("document__project")
    revision = revisions.order_by(own_first, "document__wave", "-seen_at", "-id").first()
    sealed = WaveFile.objects.filter(wave__project=project, blob=sha256).select_related("wave").first()
    if revision and revision.document.traits.is_conversation:
        return _to_conversation(request, revision.document)
    if revision:
        project, path = revision.document.project, revision.document.path
    elif sealed:
        path = sealed.path
    else:
        raise NotFoundError(f"{project} holds no such content.")
    reader = Reader(request, project, path, Blob.objects.get(pk=sha256))
    context = {
        "project": project,
        "reader": reader,
        "view": reader.view,
        "revision": revision,
        "sealed": sealed,
    }
    return render(request, "documents/blob.html", context)


def _to_conversation(request: HubRequest, part: Document) -> HttpResponse:
    """Send on to the same lines on a conversation's page. They are those of every version of the part."""
    marked = marked_lines(request)
    return redirect(document_url(part.project, part.path, *([marked[0], marked[-1]] if marked else [])))


def _find(project: Project, path: str, checkout: int | None) -> Document:
    """Find the document at a path.

    By default it comes from a checkout that still has the file, the leading one first.
    """
    documents = Document.with_past.filter(project=project, path=path).select_related("blob", "checkout")
    if checkout is not None:
        documents = documents.filter(checkout=checkout)
    is_gone = Case(When(absence="", then=0), When(absence=Document.Absence.PAST, then=2), default=1)
    if document := documents.order_by(is_gone, "-checkout__is_leading", "checkout").first():
        return document
    raise NotFoundError(f"{project} has no document at {path}.")


def _timeline(document: Document) -> RevisionQuerySet:
    """Give a document's revisions, with those that it had under its earlier names."""
    own, followed = Q(document=document), {document.pk}
    renamings = Revision.with_past.filter(renamed_from__isnull=False).in_time()
    renaming = renamings.filter(document=document).first()
    while renaming and renaming.renamed_from_id and renaming.renamed_from_id not in followed:
        followed.add(renaming.renamed_from_id)
        earlier = Q(document=renaming.renamed_from_id, seen_at__lte=renaming.seen_at)
        own |= earlier & Q(blob__isnull=False)
        renaming = renamings.filter(earlier).first()
    return Revision.with_past.filter(own).in_time()


def _history(request: HubRequest, timeline: RevisionQuerySet) -> dict[str, Any]:
    revisions = timeline.annotate(line_count=F("blob__line_count")).select_related(
        "origin__message__findings", "renamed_from"
    )
    page = page_of(request, revisions, REVISIONS_PER_PAGE)
    chosen = number_in(request, "revision")
    # What the hub first saw is most often the last commit over again.
    changes = (later for later, earlier in pairwise(page) if later.blob_id != earlier.blob_id)
    revision = get_object_or_404(revisions, pk=chosen) if chosen else next(changes, page[0])
    previous = timeline.before(revision).exclude(blob=None).first()
    before, after = previous.blob_id if previous else None, revision.blob_id
    lines = {blob.pk: shown_lines(blob) for blob in load_blobs(filter(None, [before, after]))}
    diff = diff_lines(lines[before] if before else [], lines[after] if after else [])
    return {"view": "history", "page": page, "revision": revision, "previous": previous, "diff": diff}
