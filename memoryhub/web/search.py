"""The search page. All of its state is in the URL."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from memoryhub.archive.models import ColdWave, Project
from memoryhub.core.errors import UsageError
from memoryhub.core.layout import Tier
from memoryhub.core.limits import MAX_QUERY_CHARACTERS
from memoryhub.core.waves import locate_in_wave
from memoryhub.formats.conversation.transcript import is_transcript, read_sections
from memoryhub.search.engine import search
from memoryhub.search.filters import KIND_NAMES, Filters
from memoryhub.search.follow_ups import later_of_result, with_later
from memoryhub.search.highlight import Line, best_lines, mark_title
from memoryhub.search.models import Occurrence
from memoryhub.search.periods import read_period
from memoryhub.search.results import MAX_RESULTS, Answer, Hit
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.distill.parameters import number
from memoryhub.web.links import blob_url, document_url, wave_file_url

PAGE_SIZE = 20
SHOWN_LINES = 4
# On a whole page, so many results come with what was said later. The others ask for it once they are seen,
# so that typing does not wait for it.
_IN_SIGHT = 3
WHEN_SUGGESTIONS = [
    "today",
    "yesterday",
    "last Tuesday",
    "this week",
    "last week",
    "last 30 days",
    "last month",
]


@dataclass(frozen=True)
class ShownHit:
    hit: Hit
    url: str
    title: list[tuple[str, bool]]
    lines: list[Line]
    elsewhere: list[tuple[Occurrence, str]]


@signed_in
@require_safe
@vary_on_headers("HX-Request")
def search_page(request: HubRequest) -> HttpResponse:
    asked = request.GET
    project = request.actor.project(asked["project"]) if asked.get("project") else None
    context: dict[str, Any] = {"asked": asked}
    if asked.get("q", "").strip():
        try:
            context |= _results(request, project)
        except UsageError as error:  # a date half typed: the form must stay
            context["problem"] = str(error)

    waves = ColdWave.objects.filter(project__in=[project] if project else request.actor.projects())
    context["waves"] = waves.order_by("name").values_list("name", flat=True).distinct()
    if request.htmx and request.htmx.target == "results":
        return render(request, "search/results.html", context)
    choices = {"tiers": list(Tier), "kinds": KIND_NAMES, "whens": WHEN_SUGGESTIONS}
    return render(request, "search/search.html", context | choices | {"max_length": MAX_QUERY_CHARACTERS})


@signed_in
@require_safe
def search_later(request: HubRequest) -> HttpResponse:
    asked = request.GET
    place_id, is_exact = number(asked, "place") or 0, bool(asked.get("exact"))
    said = later_of_result(request.actor, place_id, asked.get("q", ""), is_exact=is_exact)
    return render(request, "search/later.html", {"said": said})


def _results(request: HubRequest, project: Project | None) -> dict[str, Any]:
    asked = request.GET
    limit = min(_whole_number(asked, "limit") or PAGE_SIZE, MAX_RESULTS)
    offset = _whole_number(asked, "offset") if asked.get("exact") else 0
    answer = search(
        request.actor,
        asked["q"],
        projects=[project] if project else None,
        filters=_filters(asked, project),
        mode="exact" if asked.get("exact") else "hybrid",
        sort="date" if asked.get("sort") == "date" else "relevance",
        limit=limit,
        offset=offset,
        ignore_case=bool(asked.get("ignore_case")),
        typing=True,
        hurry=True,
    )
    return {
        "answer": answer,
        "shown": [_shown(hit, answer) for hit in with_later(answer, 0 if request.htmx else _IN_SIGHT).hits],
        "next_limit": min(2 * limit, MAX_RESULTS) if answer.has_more and limit < MAX_RESULTS else None,
        "offset": offset,
        "next_offset": offset + limit if answer.has_more and answer.total else None,
        "shown_lines": sum(len(hit.lines) for hit in answer.hits),
    }


def _whole_number(asked: QueryDict, name: str) -> int:
    written = asked.get(name, "")
    return int(written) if written.isdecimal() and len(written) < 10 else 0


def _filters(asked: QueryDict, project: Project | None) -> Filters:
    when = asked.get("when", "").strip()
    return Filters(
        tiers=list(filter(None, asked.getlist("tier"))),
        kinds=list(filter(None, asked.getlist("kind"))),
        wave=asked.get("wave", ""),
        past_only=bool(asked.get("past")),
        period=read_period(when, project.today() if project else timezone.localdate()) if when else None,
    )


def _shown(hit: Hit, answer: Answer) -> ShownHit:
    title, lines, source = hit.title, best_lines(hit, answer, SHOWN_LINES), hit.place.source
    if hit.project.parent_id and is_transcript(source.path):
        # The headings between turns are the transcript's own, and nobody's words.
        title = hit.place.session.title if hit.place.session else title
        lines = [line for line in lines if hit.lines or not read_sections([line.text])] or lines
    return ShownHit(
        hit,
        place_url(hit.project, hit.place, hit.lines),
        mark_title(title, answer),
        lines,
        [(place, place_url(hit.project, place)) for place in hit.elsewhere],
    )


def place_url(project: Project, place: Occurrence, matching: Sequence[int] = ()) -> str:
    """Link to a place or, if they are given, to its matching lines."""
    source = place.source
    lines = (matching[0], matching[-1]) if matching else (place.start_line, place.end_line)
    if source.is_message:
        return reverse("commit", args=[project, source.path])
    if source.is_gone or not source.document:
        return blob_url(project, source.blob_id, *lines)
    if source.wave_file_id and (in_wave := locate_in_wave(source.path)):
        return wave_file_url(project, source.wave, in_wave[1], *lines)
    return document_url(project, source.path, *lines, checkout=source.document.checkout_id)
