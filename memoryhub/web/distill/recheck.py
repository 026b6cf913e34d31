"""The entries to look at again, and what bears on a statement wherever one is shown."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Any, cast
from urllib.parse import urlencode

from django import template
from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from memoryhub.archive.background import is_worker_running
from memoryhub.archive.models import Project
from memoryhub.core.errors import ConflictError, UsageError
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.lifecycle import confirm_entry, retire_entry
from memoryhub.distill.entries.scope import find_entry, reach_lookups
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.distill.recheck.doubts import Reversed
from memoryhub.distill.recheck.listing import Recheck, Rechecks
from memoryhub.distill.recheck.reach import ActiveMemory
from memoryhub.distill.recheck.reversals import without_chatter
from memoryhub.search import later
from memoryhub.search.inquiries import Subject
from memoryhub.search.models import Occurrence
from memoryhub.search.results import Later
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.distill.changes import changes_entries
from memoryhub.web.distill.parameters import number, source_key
from memoryhub.web.errors import redirect_back
from memoryhub.web.search import place_url

_SHOWN_ENTRIES = 3
_SHOWN_CLASHES = 3
_DOUBT_KEY = re.compile(r"[0-9a-f]{16}")

register = template.Library()


@signed_in
@require_POST
@changes_entries
def recheck(request: HubRequest, entry_id: int) -> HttpResponse:
    """Confirm or retire an entry, unless it has changed since it was shown."""
    actor, entry = request.actor, find_entry(request.actor, entry_id)
    action, version = request.POST.get("action"), number(request.POST, "version") or 0
    try:
        if action == "confirm":
            evidence = filter(_DOUBT_KEY.fullmatch, request.POST.get("evidence", "").split())
            confirm_entry(actor, entry, evidence, version=version)
            messages.success(request, f"Confirmed #{entry.pk}. It returns if there is new evidence.")
        elif action == "retire":
            retire_entry(actor, entry, version=version)
            messages.success(request, f"Retired #{entry.pk}. It is under Past, where it can be restored.")
        else:
            raise UsageError("An entry can be confirmed or retired here.")
    except ConflictError as error:
        messages.warning(request, f"Nothing was changed. {error}")
    return redirect_back(request)


@register.inclusion_tag("distill/recheck.html", takes_context=True)
def look_again(
    context: template.Context, project: Project | None = None, among: Iterable[Project] | None = None
) -> dict[str, Any]:
    """List the entries to look at again: a project's, those curated `among` some projects, or the team's."""
    request = context["request"]
    rechecks = Rechecks(ActiveMemory(request.actor, [project] if project else among))
    if project:
        found = rechecks.of_project(project)
    elif among is None:
        found = rechecks.of_team()
    else:
        found = [each for each in rechecks.everywhere() if each.may_curate]
    # A review's first card must stay in sight, since keys act on it.
    most = _SHOWN_ENTRIES if among is None else 1
    shown = found if request.GET.get("again") == "all" else found[:most]
    prefetch_related_objects([each.entry for each in shown], *reach_lookups(request.actor))
    # The inbox says so itself.
    is_behind = rechecks.is_behind and among is None
    return {
        "request": request,
        "project": project,
        "rows": [(each, _supersede_url(each)) for each in shown],
        "total": len(found),
        "is_behind": is_behind,
        # A worker reads for a new entry in a moment. A notice would move the list under the person's pointer.
        "says_behind": is_behind and (rechecks.has_unread_sessions or not is_worker_running()),
    }


@register.inclusion_tag("distill/recheck.html#clashes", takes_context=True)
def proposal_clashes(context: template.Context, entry: MemoryEntry) -> dict[str, Any]:
    """Name the active entries that clash with a proposal. Any other entry shows nothing."""
    found = _memory_of(context).clashes_with(entry) if entry.status == Status.PROPOSED else []
    return {"clashes": found[:_SHOWN_CLASHES]}


@register.inclusion_tag("distill/recheck.html#clashes", takes_context=True)
def text_clashes(context: template.Context, text: str, project: Project) -> dict[str, Any]:
    """Name the project's active entries that clash with a text that may become one."""
    return {"clashes": _memory_of(context).clashes_in(project, text)[:_SHOWN_CLASHES]}


@register.inclusion_tag("search/later.html")
def said_later(text: str, place: Occurrence, sources: Iterable[Project]) -> dict[str, Any]:
    """Show what later sessions said on the subject of a text that stands at this place.

    Of `sources`, which the person may read, the place's project and its companions are looked in.
    """
    project, day = place.source.project, place.session_date
    subjects = [Subject(text, project.pk, place.session_id, day)] + [
        Subject(text, each.pk, day=day)
        for each in sources
        if day and each != project and str(each) == str(project)
    ]
    found = without_chatter(chain.from_iterable(later.said_later(subjects)))
    return {"said": later.worth_showing(sorted(found, key=lambda each: not each.reverses))}


@register.filter
def later_url(later: Later) -> str:
    return place_url(later.project, later.place)


def _supersede_url(recheck: Recheck) -> str:
    """Address the editor, with the sessions that reversed the entry as its successor's sources."""
    places = [doubt.later.place for doubt in recheck.shown if isinstance(doubt, Reversed)][:_SHOWN_CLASHES]
    query = {"supersedes": recheck.entry.pk, "source": [source_key(Lines.of(place)) for place in places]}
    return f"{reverse('distil')}?{urlencode(query, doseq=True)}"


def _memory_of(context: template.Context) -> ActiveMemory:
    """Load the person's active entries once for all the rows of a page."""
    request = context["request"]
    if not hasattr(request, "active_memory"):
        request.active_memory = ActiveMemory(request.actor)
    return cast(ActiveMemory, request.active_memory)
