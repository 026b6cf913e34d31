"""The memory of a project and of the team, and one entry with its sources and history."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Prefetch, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import Truncator

from memoryhub.archive.models import Project
from memoryhub.core.errors import ConflictError, UsageError
from memoryhub.distill.entries import lifecycle as entries
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.scope import (
    entries_of,
    find_entry,
    may_curate,
    may_propose,
    require_curator,
    scope_of,
    visible_citations,
    visible_entries,
    visible_history,
    with_details,
)
from memoryhub.distill.export.adoption import adoptable_items, memory_documents, outdated_items
from memoryhub.distill.export.preview import preview_export
from memoryhub.distill.models import EntryChange, MemoryEntry, Status
from memoryhub.web.access import HubRequest, project_role, signed_in
from memoryhub.web.distill.changes import changes_entries
from memoryhub.web.distill.excerpts import excerpts_of
from memoryhub.web.distill.parameters import number, require_as_shown
from memoryhub.web.errors import redirect_back
from memoryhub.web.paging import matching_words, page_of

_SHOWN = {
    "active": Q(status=Status.ACTIVE),
    "proposed": Q(status=Status.PROPOSED),
    "past": Q(status__in=[Status.SUPERSEDED, Status.RETIRED, Status.REJECTED]),
}
_DONE = {
    "approve": "Approved {}",
    "reject": "Rejected {} It is under Past, and will not be proposed again.",
    "retire": "Retired {} It is under Past, where it can be restored.",
    "restore": "Restored {}",
}
_NAMED_CHARACTERS = 60


@signed_in
def team_memory(request: HubRequest) -> HttpResponse:
    """Show the team's entries, with every proposal that the person can see: one page clears them all."""
    listed = visible_entries(request.actor).filter(Q(is_team=True) | _SHOWN["proposed"])
    counted = Count("entries", filter=Q(entries__status=Status.ACTIVE))
    projects = (
        Project.objects.filter(pk__in=request.actor.projects()).annotate(active=counted).order_by("slug")
    )
    return render(request, "distill/team_memory.html", {**_listing(request, listed), "projects": projects})


@project_role()
def project_memory(request: HubRequest, project: Project) -> HttpResponse:
    preview = preview_export(project)
    plans = [plan for checkout, plan in preview.files if checkout.is_leading]
    documents = memory_documents(project)
    context = {
        **_listing(request, entries_of(project)),
        "project": project,
        "preview": preview,
        "plans": plans,
        "left_out": {item.id for plan in plans for item in plan.left_out},
        "adoptable": sum(len(adoptable_items(document)) for document in documents),
        "outdated": [(document, item) for document in documents for item in outdated_items(document)],
    }
    return render(request, "distill/project_memory.html", context)


@signed_in
@changes_entries
def entry(request: HubRequest, entry_id: int) -> HttpResponse:
    actor = request.actor
    found = find_entry(actor, entry_id)
    if request.method == "POST":
        try:
            _act(request, found)
        except ConflictError as error:
            # With the page drawn again, so that the next try is on what is there now.
            messages.warning(request, f"Nothing was changed. {error}")
        return redirect_back(request)
    citations = list(visible_citations(actor).filter(entry=found))
    sources = [
        Lines(each.project, each.blob_id, each.path, each.start_line, each.end_line) for each in citations
    ]
    context = {
        "entry": found,
        "can_curate": may_curate(actor, scope_of(found)),
        "can_propose": may_propose(actor, scope_of(found)),
        "sources": list(zip(citations, excerpts_of(sources), strict=True)),
        "history": _with_differences(visible_history(actor, found)),
        "predecessor": visible_entries(actor).filter(successors=found).first(),
        "successors": visible_entries(actor).filter(supersedes=found).exclude(status=Status.REJECTED),
    }
    return render(request, "distill/entry.html", context)


def _listing(request: HubRequest, listed: QuerySet[MemoryEntry]) -> dict[str, Any]:
    shown = request.GET.get("show", "")
    shown = shown if shown in _SHOWN else "active"
    matching = listed.filter(_SHOWN[shown], matching_words(request.GET.get("q", ""), "text"))
    if shown == "proposed":
        standing = visible_entries(request.actor).filter(_SHOWN["active"])
        matching = matching.prefetch_related(Prefetch("supersedes", standing, to_attr="would_supersede"))
    page = page_of(request, with_details(request.actor, matching))
    return {
        "shown": shown,
        "counts": listed.aggregate(**{name: Count("pk", filter=status) for name, status in _SHOWN.items()}),
        "page": page,
        "rows": [(each, may_curate(request.actor, scope_of(each))) for each in page],
    }


@transaction.atomic
def _act(request: HubRequest, entry: MemoryEntry) -> None:
    actor, data = request.actor, request.POST
    require_curator(actor, scope_of(entry))
    project = actor.project(slug) if (slug := data.get("project")) else None
    actions: dict[str, Callable[..., None]] = {
        "approve": entries.approve_entry,
        "reject": entries.reject_entry,
        "retire": entries.retire_entry,
        "restore": entries.restore_entry,
        "pin": partial(entries.pin_entry, pinned=True),
        "unpin": partial(entries.pin_entry, pinned=False),
        "up": partial(entries.move_entry, project=project, up=True),
        "down": partial(entries.move_entry, project=project, up=False),
    }
    action = data.get("action", "")
    if action == "approve" and entry.supersedes and entry.supersedes.status == Status.ACTIVE:
        require_as_shown(actor, data, entry.supersedes)
    if citation := number(data, "uncite"):
        entries.remove_citations(actor, entry, visible_citations(actor).filter(pk=citation))
    elif action in actions:
        actions[action](actor, entry, version=number(data, "version"))
    else:
        raise UsageError("That cannot be done to an entry.")
    if action in _DONE:
        messages.success(request, _DONE[action].format(f"“{Truncator(entry.text).chars(_NAMED_CHARACTERS)}”"))


def _with_differences(changes: list[EntryChange]) -> list[tuple[EntryChange, list[str]]]:
    """Each change, with the fields in which it differs from the one before."""
    fields = ("text", "kind", "route", "project_ids")
    return [
        (change, [name for name in fields if not earlier or getattr(change, name) != getattr(earlier, name)])
        for change, earlier in zip_longest(changes, changes[1:])
    ]
