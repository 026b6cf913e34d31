from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.models import Project, Rotation, Session
from memoryhub.archive.recovery.rewrite import undoable
from memoryhub.archive.status import project_statuses
from memoryhub.core.errors import NotFoundError
from memoryhub.core.layout import Tier
from memoryhub.core.notices import OF_LOSSES
from memoryhub.distill.export.loads import what_tools_load
from memoryhub.distill.export.stoppages import note_stoppages
from memoryhub.formats.registry import kinds_that
from memoryhub.jobs.previews import look_at_git
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.conversations.keeping import OwnConversations
from memoryhub.web.pages.briefing import last_briefings
from memoryhub.web.pages.documents import with_sizes
from memoryhub.web.pages.past import history_offer
from memoryhub.web.paging import number_in
from memoryhub.web.summaries.calendar import activity_calendar
from memoryhub.web.summaries.chart import hot_chart
from memoryhub.web.summaries.notices import show_notices
from memoryhub.web.summaries.previews import with_contents
from memoryhub.web.summaries.timeline import Timeline, add_conversations, timeline_rows


@project_role()
@require_safe
def overview(request: HubRequest, project: Project) -> HttpResponse:
    look = look_at_folders([project])
    if not (statuses := project_statuses([project])):
        raise NotFoundError(f"{project} has no folder yet.")
    status = statuses[0]
    for each in status.checkouts:
        if each in look.unreadable and each not in look.elsewhere:
            each.error = look.unreadable[each]
    if not (look.is_behind or status.primary in look.elsewhere):
        look_at_git(status)
    note_stoppages(statuses)
    conversations = add_conversations(request.actor, statuses)[project.pk]
    sessions = Session.objects.filter(project__in=request.actor.sources(of=[project]))
    latest = Timeline(project, sessions)[:6] if conversations else project.sessions.all()[:6]
    notices = show_notices(status.primary, status.notices)
    checkout = status.checkout
    checkout.project = project
    hot = with_sizes(checkout.documents.present().filter(tier=Tier.HOT))
    rotations = Rotation.objects.filter(checkout__project=project).select_related("wave", "checkout")
    context = {
        "project": project,
        "look": look,
        "status": status,
        "checkout": checkout,
        "warnings": [
            notice for notice in notices if not (notice.is_about_the_job or notice.kind in OF_LOSSES)
        ],
        "job_notices": [notice for notice in notices if notice.is_about_the_job],
        "chart": hot_chart(checkout, "tokens" if request.GET.get("unit") == "tokens" else "lines"),
        "calendar": activity_calendar(project, status.totals, number_in(request, "year")),
        "sessions": timeline_rows(request.actor, project, latest),
        "conversations": conversations,
        "own": OwnConversations(request.actor, project),
        "loaded_tokens": None if checkout.hot_lines else what_tools_load(project).tokens,
        "hot_documents": hot.order_by("-size")[:8],
        "working_documents": with_contents(
            hot.filter(kind__in=kinds_that(lambda kind: kind.has_checkpoints)).order_by("path")[:12]
        ),
        "briefings": last_briefings(project),
        "history": history_offer(checkout),
        "rotations": rotations.filter(Q(pk__in=rotations[:5]) | Q(pk__in=undoable(rotations)[:5])),
        "undoable": undoable(rotations),
    }
    return render(request, "project/overview.html", context)
