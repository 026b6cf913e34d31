"""A project's briefing, as its agents get it."""

from django.http import HttpResponse
from django.shortcuts import render

from memoryhub.agents.briefing import Budget
from memoryhub.agents.hooks import OUTPUT_CHARACTERS
from memoryhub.agents.operations.reading import brief
from memoryhub.archive.checkout_progress import checkout_with_last_handoff
from memoryhub.archive.models import Project
from memoryhub.web.access import HubRequest, project_role


@project_role()
def briefing(request: HubRequest, project: Project) -> HttpResponse:
    on_request = request.GET.get("when") == "asked"
    budget = Budget.of() if on_request else Budget.of(max_characters=OUTPUT_CHARACTERS)
    checkout = checkout_with_last_handoff(project.pk)
    answer = brief(request.actor, checkout, budget)
    context = {
        "project": project,
        "checkout": checkout,
        "briefing": answer,
        "lines": answer["text"].split("\n"),
        "on_request": on_request,
    }
    return render(request, "briefing/briefing.html", context)
