"""A preview of a project's briefing, and when its tools last asked for one."""

from datetime import datetime

from django.http import HttpResponse
from django.shortcuts import render

from memoryhub.agents.briefing import Budget
from memoryhub.agents.hooks import briefing_size
from memoryhub.agents.operations.reading import brief
from memoryhub.archive.checkout_progress import checkout_with_last_handoff
from memoryhub.archive.models import Project
from memoryhub.tools.claude_code import ClaudeCode
from memoryhub.tools.registry import TOOLS
from memoryhub.web.access import HubRequest, project_role


def last_briefings(project: Project) -> list[tuple[str, datetime | None]]:
    """Give each tool's label and when it last asked, the latest first. Empty if none has asked."""
    labels = {name: tool.label for name, tool in TOOLS.items()}
    asked = dict(project.briefing_requests.order_by("-at").values_list("tool", "at"))
    names = dict.fromkeys([*asked, *labels]) if asked else ()
    return [(labels.get(name, "Another tool"), asked.get(name)) for name in names]


@project_role()
def briefing(request: HubRequest, project: Project) -> HttpResponse:
    on_request = request.GET.get("when") == "asked"
    budget = Budget.of() if on_request else Budget.of(*briefing_size(ClaudeCode.briefing))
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
