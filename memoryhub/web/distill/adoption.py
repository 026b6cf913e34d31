"""Adopt hand-written items, and take in or overrule a block that was changed."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.models import Document, Project, Role
from memoryhub.core.errors import NotFoundError
from memoryhub.core.text import count
from memoryhub.distill.export.adoption import (
    adopt_items,
    adoptable_items,
    block_changes,
    memory_documents,
    release_block,
)
from memoryhub.distill.review.cadence import UNREVIEWED_KINDS
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.distill.parameters import number, numbers


@project_role(Role.CURATOR)
def adopt(request: HubRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        document = _document(request, project)
        adopted = adopt_items(
            request.actor, document, request.POST.get("blob", ""), numbers(request.POST, "line")
        )
        if not adopted:
            messages.info(request, "Tick the items to adopt.")
            return redirect(request.path)
        messages.success(request, f"Adopted {count(len(adopted), 'item')}.")
        return redirect("memory", project.slug)
    files = [
        (document, items) for document in memory_documents(project) if (items := adoptable_items(document))
    ]
    return render(request, "distill/adopt.html", {"project": project, "files": files})


@project_role(Role.CURATOR)
def resolve_block(request: HubRequest, project: Project) -> HttpResponse:
    document = _document(request, project)
    if request.method == "POST":
        taken = [] if "overrule" in request.POST else request.POST.getlist("change")
        if not (taken or "overrule" in request.POST):
            messages.info(request, "Tick what to take in, or overrule it all.")
            return redirect(request.get_full_path())
        release_block(request.actor, document, request.POST.get("blob", ""), taken)
        messages.success(request, "Decided. The file changes when you publish, or at the next rotate.")
        return redirect("publish", project.slug)
    context = {"project": project, "document": document, "changes": block_changes(request.actor, document)}
    return render(request, "distill/block.html", context)


def _document(request: HubRequest, project: Project) -> Document:
    """Find the requested memory file, as it is on disk now.

    What a person decides about must be in the archive first.
    """
    checkout = project.checkouts.filter(pk=number(request.GET, "checkout") or 0).first()
    if checkout and checkout.is_local:
        try_ingest(checkout)
    documents = project.documents.live().filter(checkout=checkout, kind__in=UNREVIEWED_KINDS)
    if (
        document := documents.filter(path=request.GET.get("path", ""))
        .select_related("blob", "project")
        .first()
    ):
        return document
    raise NotFoundError(f"{project} has no such memory file.")
