"""The inbox: one statement at a time, ten to a batch."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import Max, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import replace_url, trigger_client_event

from memoryhub.archive.models import ColdWave, Role
from memoryhub.core.errors import ConflictError, UsageError
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.scope import entries_in
from memoryhub.distill.models import Candidate, Status, Verdict
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.exchanges import exchange_around
from memoryhub.distill.review.inbox import BATCH_SIZE, MOST_COUNTED, Inbox, days_since_review
from memoryhub.distill.review.places import best_places, lines_at
from memoryhub.distill.review.ranking import is_desk_behind
from memoryhub.distill.review.signals import LIKELY_SCORE, kind_for
from memoryhub.distill.review.steering import without_protest
from memoryhub.distill.review.themes import instances_of, theme_of_repeat, themes_of
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.distill.changes import changes_entries
from memoryhub.web.distill.excerpts import excerpts_of
from memoryhub.web.distill.parameters import along_key, cards_along, chosen_projects, number, source_key
from memoryhub.web.errors import redirect_back

PERIOD_DAYS = {"week": 7, "month": 30, "all": None}
_NOISE_SHOWN = 50


@signed_in
def review(request: HubRequest) -> HttpResponse:
    """Show the inbox, or take a verdict. A batch is the person's steps after the one numbered `after`."""
    inbox, period = _inbox(request)
    if request.method == "POST":
        _decide(request, inbox)
        return redirect(request.get_full_path())

    after = number(request.GET, "after")
    if after is None:
        after = request.user.steps.aggregate(last=Max("pk", default=0))["last"]
    query = request.GET.copy()
    query["period"], query["after"] = period, str(after)
    steps = list(request.user.steps.filter(pk__gt=after).select_related("entry"))
    done = Counter(step.get_verdict_display() for step in steps if step.in_batch)
    is_fresh = not is_desk_behind(inbox.projects)
    waiting = inbox.count()
    context: dict[str, Any] = {
        "inbox": inbox,
        "is_fresh": is_fresh,
        "period": period,
        "query": query,
        "address": f"{request.path}?{query.urlencode()}",
        "curated": request.actor.projects(Role.CURATOR),
        "waves": ColdWave.objects.filter(project__in=inbox.projects)
        .order_by("name")
        .values_list("name", flat=True)
        .distinct(),
        "proposals": entries_in(inbox.projects, team=True).filter(status=Status.PROPOSED).count(),
        "waiting": waiting,
        "most": MOST_COUNTED,
        "done": done.total(),
        "tally": done.most_common(),
        "size": max(done.total(), min(BATCH_SIZE, done.total() + waiting.in_reach)),
        "kept": list({step.entry: None for step in steps if step.entry}),
        "last_step": steps[-1] if steps else None,
        "last_done": verdicts.describe_step(request.actor, steps[-1]) if steps else "",
        # Skipping in bulk takes no card that arrives after the page was drawn.
        "newest": _newest_card(request),
    }
    if request.GET.get("show") == "noise":
        context["noise"] = inbox.noise().select_related("passage", "project").order_by("-pk")[:_NOISE_SHOWN]
    elif done.total() < BATCH_SIZE and (candidate := inbox.take_next()):
        context |= _card(request, inbox, candidate)
    return replace_url(render(request, "distill/review.html", context), context["address"])


@signed_in
@require_POST
@changes_entries
def undo(request: HubRequest, step_id: int) -> HttpResponse:
    messages.success(request, f"Undone: {verdicts.undo(request.actor, step_id)}")
    if not request.htmx:
        return redirect_back(request)
    return trigger_client_event(HttpResponse(), "distilled")


def _inbox(request: HubRequest) -> tuple[Inbox, str]:
    """Return the requested inbox and its period.

    Unless told otherwise, that is the shortest that reaches back to the last review, if it holds anything
    likely, so that a backlog is no debt.
    """
    projects, wave = chosen_projects(request, Role.CURATOR), request.GET.get("wave", "")

    def over(period: str) -> tuple[Inbox, str]:
        days = PERIOD_DAYS[period]
        return Inbox(
            request.user, projects, timezone.localdate() - timedelta(days) if days else None, wave
        ), period

    if (period := request.GET.get("period")) in PERIOD_DAYS:
        return over(period)
    gap = days_since_review(projects)
    recent = over(next(name for name, days in PERIOD_DAYS.items() if not days or days >= gap))
    return recent if not wave and recent[0].has_likely() else over("all")


def _decide(request: HubRequest, inbox: Inbox) -> None:
    actor, verdict = request.actor, request.POST.get("verdict")
    try:
        if verdict == "skip-noise":
            shown = inbox.noise().filter(pk__lte=number(request.POST, "newest") or 0)
            done = verdicts.describe_step(actor, verdicts.skip_all(actor, shown))
            messages.success(request, f"{done}. They are still in the archive and in search.")
        elif verdict in (Verdict.SKIP, Verdict.LATER):
            project = actor.project(request.POST.get("project", ""), Role.CURATOR, or_companion=True)
            card, along = request.POST.get("card", ""), cards_along(request.POST)
            verdicts.pass_over(actor, project, card, Verdict(verdict), along)
        else:
            raise UsageError("A card can be skipped or put off here.")
    except ConflictError as error:
        messages.info(request, str(error))


def _newest_card(request: HubRequest) -> int:
    """Give the id of the last card. A teammate's private ones would tell when they have been at work."""
    readable = Q(project__person=None) | Q(project__person=request.actor.person_id)
    return Candidate.objects.filter(readable).order_by("-pk").values_list("pk", flat=True).first() or 0


def _card(request: HubRequest, inbox: Inbox, candidate: Candidate) -> dict[str, Any]:
    if not (place := best_places([candidate.passage_id], inbox.wave).get(candidate.passage_id)):
        return {}
    lines = lines_at(place, candidate.start, candidate.end)
    [excerpt] = excerpts_of([Lines.of(place)])
    repeat = inbox.repeats.get(candidate.pk)
    themes = [theme_of_repeat(repeat)] if repeat else themes_of(list(request.actor.projects()), candidate.pk)
    others = [each for each in instances_of(themes)[themes[0].id] if each.lines != lines] if repeat else []
    sources = [lines, *(each.lines for each in others)]
    query = {"batch": candidate.text_hash, "source": list(map(source_key, sources))}
    start = {"kind": kind_for(candidate.reasons), "starter": candidate.text}
    if along := along_key(inbox.along_with(candidate)):
        query["along"] = along
    if lines.is_conversation:
        start["text"] = without_protest(candidate.text)
        shown = {"exchange": exchange_around(lines, excerpt.file_lines), "others": others[::-1]}
    else:
        shown = {"surroundings": excerpt.html(lines if candidate.text else None)}
    return {
        **shown,
        "along": along,
        "candidate": candidate,
        "place": place,
        "excerpt": replace(excerpt, lines=lines),
        "keep_url": f"{reverse('distil')}?{urlencode(query | start, doseq=True)}",
        "merge_url": f"{reverse('distil')}?merge&{urlencode(query, doseq=True)}",
        "themes": themes,
        "is_likely": candidate.score >= LIKELY_SCORE,
    }
