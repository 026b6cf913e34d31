"""The side panel in which an entry is written, beside its sources and the entries like it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import trigger_client_event

from memoryhub.core.errors import ConflictError, ForbiddenError, HubError, NotFoundError, UsageError
from memoryhub.core.limits import MAX_ENTRY_CHARACTERS, MAX_QUERY_CHARACTERS
from memoryhub.core.memory_items import one_line
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import edit_entry
from memoryhub.distill.entries.marks import marks_in
from memoryhub.distill.entries.scope import (
    TEAM,
    Scope,
    entries_in,
    find_entry,
    may_propose,
    require_curator,
    require_proposer,
    scope_of,
    visible_entries,
    with_details,
)
from memoryhub.distill.entries.similar import similar_entries
from memoryhub.distill.entries.versions import rebased
from memoryhub.distill.models import MemoryEntry, Status, Step
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.signals import guess_kind, statements_in
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.distill.changes import changes_entries
from memoryhub.web.distill.excerpts import excerpts_of
from memoryhub.web.distill.forms import EntryForm
from memoryhub.web.distill.parameters import cards_along, number, read_sources, require_as_shown
from memoryhub.web.forms.once import only_reads
from memoryhub.web.paging import matching_words

_SUGGESTED_LINES = 8
_MERGE_CHOICES = 6
_MARKED_BLOBS = 100
_LIVING = (Status.ACTIVE, Status.PROPOSED)


@signed_in
@changes_entries
def distil(request: HubRequest) -> HttpResponse:
    """Show or save the form for a new entry, from any lines or from none.

    With `merge`, offer the choice of an entry to add them to.
    """
    data = request.POST if request.method == "POST" else request.GET
    sources = read_sources(request.actor, data)
    supersedes = _entry_in(request, data, "supersedes")
    if supersedes:
        require_proposer(request.actor, scope_of(supersedes))
    excerpts = excerpts_of(sources)
    lines = [line for excerpt in excerpts[:1] for line in statements_in(excerpt.text)][:_SUGGESTED_LINES]
    context: dict[str, Any] = {
        "heading": "Supersede" if supersedes else "Distil" if sources else "New entry",
        "excerpts": excerpts,
        "lines": lines,
        "supersedes": supersedes,
        "in_batch": "batch" in data,
        "card": data.get("batch", ""),
        "along": data.get("along", ""),
        "is_private": any(each.project.is_private for each in sources),
        "merging": "merge" in data,
        # The line that the person started from, however they have reworded it since.
        "starter": data.get("starter") or next(iter(lines), ""),
    }
    if request.method != "POST":
        text = data.get("text") or (supersedes.text if supersedes else context["starter"])
        form = EntryForm.starting_from(request.actor, _first_draft(request, text, sources, supersedes))
        return _panel(request, {**context, "form": form})

    form = EntryForm(request.actor, data)
    try:
        step = _save(request, form, sources, supersedes)
    except (NotFoundError, ForbiddenError):
        raise
    except HubError as error:
        seen = number(data, f"version-{supersedes.pk}") if supersedes else None
        again = _form_after_conflict(form, supersedes, seen) if supersedes and seen else {"form": form}
        return _panel(request, {**context, **again, "problem": error})
    if "another" not in data:
        return _saved(request, step.entry, step)
    starter = dict(pairwise(lines)).get(context["starter"], "")
    form = EntryForm.starting_from(request.actor, replace(_draft_from(form, sources), text=starter))
    response = _panel(request, {**context, "form": form, "starter": starter, "in_batch": False, "step": step})
    return trigger_client_event(response, "distilled")


@signed_in
@changes_entries
def edit(request: HubRequest, entry_id: int) -> HttpResponse:
    entry = find_entry(request.actor, entry_id)
    require_curator(request.actor, scope_of(entry))
    context = {"heading": "Edit", "entry": entry, "version": entry.version}
    if request.method != "POST":
        draft = Draft(entry.text, scope_of(entry), entry.kind, entry.route)
        return _panel(request, {**context, "form": EntryForm.starting_from(request.actor, draft)})

    form, version = EntryForm(request.actor, request.POST), number(request.POST, "version") or 0
    try:
        edit_entry(request.actor, entry, _draft_from(form), version)
    except ConflictError as error:
        entry = find_entry(request.actor, entry_id)
        context |= {"problem": error, "version": entry.version}
        return _panel(request, context | _form_after_conflict(form, entry, version))
    except UsageError as error:
        return _panel(request, {**context, "form": form, "problem": error, "version": version})
    messages.success(request, "Saved.")
    return _saved(request, entry)


@signed_in
@only_reads
def similar(request: HubRequest) -> HttpResponse:
    """Show the entries that are like the text. It is asked again as the person types, and changes nothing."""
    data, actor = request.POST, request.actor
    text = one_line(data.get("text") or data.get("passage", ""))[:MAX_ENTRY_CHARACTERS]
    living = visible_entries(actor).filter(status__in=_LIVING).order_by("-stated_at")
    others = list(living.exclude(pk=number(data, "supersedes") or 0))
    found = [match.entry.pk for match in similar_entries(others, text)]
    named: list[int] = []
    if "merge" in data:
        named, found = _merge_choices(request, living, found)
    entries = with_details(actor, living).in_bulk(found)
    context = {
        "entries": [
            (entries[pk], may_propose(actor, scope_of(entries[pk]))) for pk in found if pk in entries
        ],
        "has_sources": "source" in data,
        "merging": "merge" in data,
        "is_certain": len(named) == 1,
    }
    return render(request, "distill/similar.html", context)


@signed_in
def marks(request: HubRequest) -> HttpResponse:
    blob_ids = [each for each in request.GET.getlist("blob") if each.isalnum()][:_MARKED_BLOBS]
    found = marks_in(request.actor, blob_ids)
    return JsonResponse(
        {"marks": [{**mark._asdict(), "url": reverse("entry", args=[mark.entry])} for mark in found]}
    )


def _merge_choices(
    request: HubRequest, living: QuerySet[MemoryEntry], alike: list[int]
) -> tuple[list[int], list[int]]:
    """List the entries that hold what was typed, and all to offer for a merge.

    What is typed may be half a word. Until then, the latest that reach the passage's project follow.
    """
    named: list[int] = []
    if typed := one_line(request.POST.get("text", "")):
        holding = living.filter(matching_words(typed[:MAX_QUERY_CHARACTERS], "text"))
        named = list(holding.values_list("pk", flat=True)[:_MERGE_CHOICES])
        choices = [*named, *alike]
    else:
        projects = [lines.project.home for lines in read_sources(request.actor, request.POST)]
        nearby = living & entries_in(projects, team=True)
        choices = [*alike, *nearby.values_list("pk", flat=True)[:_MERGE_CHOICES]]
    return named, list(dict.fromkeys(choices))[:_MERGE_CHOICES]


def _first_draft(request: HubRequest, text: str, sources: Sequence[Lines], old: MemoryEntry | None) -> Draft:
    if old:
        return Draft(text, scope_of(old), old.kind, old.route, sources)
    slug = request.GET.get("project")
    projects = (
        {request.actor.project(slug, or_companion=True)} if slug else {lines.project for lines in sources}
    )
    text = one_line(text)
    kind = request.GET.get("kind") or guess_kind(text)
    return Draft(text, Scope.of(*projects) if projects else TEAM, kind, sources=sources)


@transaction.atomic
def _save(request: HubRequest, form: EntryForm, sources: Sequence[Lines], old: MemoryEntry | None) -> Step:
    actor, in_batch, card = request.actor, "batch" in request.POST, request.POST.get("batch", "")
    along = cards_along(request.POST)
    if target := _entry_in(request, request.POST, "merge_into"):
        require_as_shown(actor, request.POST, target)
        return verdicts.merge(actor, target, sources, in_batch=in_batch, card=card, along=along)
    draft = _draft_from(form, sources)
    if replaced := _entry_in(request, request.POST, "replace"):
        # Chosen from the similar entries: its successor also reaches all that it reached.
        old, draft = replaced, replace(draft, scope=draft.scope | scope_of(replaced))
    if old:
        require_as_shown(actor, request.POST, old)
    return verdicts.keep(actor, draft, old, in_batch=in_batch, card=card, along=along)


def _form_after_conflict(form: EntryForm, entry: MemoryEntry, seen: int) -> dict[str, Any]:
    """Carry someone else's changes into a refused form, so that saving it again does not revert them."""
    if entry.version == seen or entry.status not in _LIVING or not form.is_valid():
        return {"form": form}
    return {"form": EntryForm.starting_from(form.actor, rebased(form.draft(), entry, seen)), "conflict": True}


def _draft_from(form: EntryForm, sources: Sequence[Lines] = ()) -> Draft:
    if not form.is_valid():
        raise UsageError(" ".join(f"{field.label}: {error}" for field in form for error in field.errors))
    return form.draft(sources)


def _entry_in(request: HubRequest, data: QueryDict, name: str) -> MemoryEntry | None:
    pk = number(data, name)
    return None if pk is None else find_entry(request.actor, pk)


def _panel(request: HubRequest, context: dict[str, Any]) -> HttpResponse:
    return render(request, "distill/editor.html#editor" if request.htmx else "distill/editor.html", context)


def _saved(request: HubRequest, entry: MemoryEntry | None, step: Step | None = None) -> HttpResponse:
    """Answer a save by emptying the panel."""
    if not request.htmx:
        return redirect("entry", entry and entry.pk)
    return trigger_client_event(render(request, "distill/saved.html", {"step": step}), "distilled")
