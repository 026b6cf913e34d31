"""Adopt hand-written items, and take in or overrule a block that was changed."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.models import Document, Project, Role
from memoryhub.core.errors import NotFoundError
from memoryhub.core.text import count
from memoryhub.distill.export.adoption import adopt_items, memory_documents, offer_for
from memoryhub.distill.export.take_in import decision_on, release_block
from memoryhub.distill.review.cadence import UNREVIEWED_KINDS
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.distill.changes import changes_entries
from memoryhub.web.distill.parameters import number, numbers


@project_role(Role.CURATOR)
@changes_entries
def adopt(request: HubRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        data = request.POST
        document, stamp = _document(request, project), data.get("stamp", "")
        corrected = {name: numbers(data, name) for name in ("reworded", "kept")}
        adopted = adopt_items(request.actor, document, stamp, numbers(data, "line"), **corrected)
        if not adopted:
            messages.info(request, "Tick the items to adopt.")
            return redirect(request.path)
        messages.success(request, f"Adopted {count(len(adopted), 'item')}.")
        return redirect("memory", project.slug)
    look = look_at_folders([project])
    offers = [offer_for(document) for document in memory_documents(project)]
    context = {
        "project": project,
        "look": look,
        "offers": [offer for offer in offers if offer.items or offer.corrections],
        "unusable": [(offer.document, item) for offer in offers for item in offer.unusable],
    }
    return render(request, "distill/adopt.html", context)


@project_role(Role.CURATOR)
@changes_entries
def resolve_block(request: HubRequest, project: Project) -> HttpResponse:
    look = look_at_folders([project] if request.method != "POST" else [])
    document = _document(request, project)
    if request.method == "POST":
        taken = [] if "overrule" in request.POST else request.POST.getlist("change")
        if not (taken or "overrule" in request.POST):
            messages.info(request, "Tick what to take in, or overrule it all.")
            return redirect(request.get_full_path())
        changes = release_block(request.actor, document, request.POST.get("stamp", ""), taken)
        done = f"Took in {count(len(changes), 'change')}" if changes else "Overruled"
        messages.success(request, f"{done}. The block is written afresh at the next export.")
        return redirect("publish", project.slug)
    decision = decision_on(request.actor, document)
    context = {"project": project, "look": look, "document": document, "decision": decision}
    return render(request, "distill/block.html", context)


def _document(request: HubRequest, project: Project) -> Document:
    """Find the requested memory file.

    What a person decides about must be in the archive first.
    """
    checkout = project.checkouts.filter(pk=number(request.GET, "checkout") or 0).first()
    if request.method == "POST" and checkout and checkout.is_local:
        try_ingest(checkout)
    documents = project.documents.live().filter(checkout=checkout, kind__in=UNREVIEWED_KINDS)
    if (
        document := documents.filter(path=request.GET.get("path", ""))
        .select_related("blob", "project", "checkout__project")
        .first()
    ):
        return document
    raise NotFoundError(f"{project} has no such memory file.")
