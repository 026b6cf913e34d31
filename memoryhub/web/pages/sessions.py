from collections.abc import Callable
from dataclasses import dataclass

from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import SafeString

from memoryhub.archive.models import Project, Session, SessionPart
from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.archive.sessions import angles_of
from memoryhub.core.layout import Tier
from memoryhub.core.markup.render import render_document
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.conversations.one import conversation_page
from memoryhub.web.links import session_url
from memoryhub.web.paging import matching_words, page_of
from memoryhub.web.reading.mentions import link_mentions
from memoryhub.web.summaries.timeline import Timeline, timeline_rows

MOST_LINES_AN_ANGLE = 600
_MOST_TYPES = 30
_MOST_NAMESAKES = 3
# What the timeline can be narrowed to, by whether a project or companion holds it.
_HOLDERS: dict[str, Callable[[Project], bool]] = {
    "files": lambda source: not source.parent_id,
    "conversations": lambda source: bool(source.parent_id),
    "private": lambda source: source.is_private,
    "shared": lambda source: bool(source.parent_id) and not source.is_private,
}


class SessionFilter(forms.Form):
    q = forms.CharField(required=False)
    type = forms.CharField(required=False)
    wave = forms.CharField(required=False)
    day = forms.DateField(required=False)
    show = forms.ChoiceField(required=False, choices=[(name, name) for name in _HOLDERS])
    tier = forms.ChoiceField(required=False, choices=[(tier.value, tier.value) for tier in Tier])


@dataclass(frozen=True)
class Angle:
    part: SessionPart
    copies: list[SessionPart]
    html: SafeString
    lines_left_out: int


@project_role()
def timeline(request: HubRequest, project: Project) -> HttpResponse:
    form = SessionFilter(request.GET)
    form.full_clean()
    wanted = {name: value for name, value in form.cleaned_data.items() if value}
    sources = list(request.actor.sources(of=[project]))
    chosen = list(filter(_HOLDERS[wanted["show"]], sources)) if "show" in wanted else sources
    sessions = Session.objects.filter(project__in=chosen).filter(
        matching_words(wanted.get("q", ""), "title", "label", "type")
    )
    if "type" in wanted:
        sessions = sessions.filter(type=wanted["type"])
    if "day" in wanted:
        sessions = sessions.filter(date=wanted["day"])
    if "wave" in wanted:
        sealed = SessionPart.objects.filter(document__project=project, document__wave=wanted["wave"])
        sessions = sessions.filter(pk__in=sealed.values("session"))
    counts = dict(sessions.order_by().values_list("tier").annotate(Count("pk")))
    if "tier" in wanted:
        sessions = sessions.filter(tier=wanted["tier"])
    page = page_of(request, Timeline(project, sessions) if len(sources) > 1 else sessions)
    types = project.sessions.exclude(type="").values_list("type").annotate(uses=Count("pk"))
    context = {
        "project": project,
        "wanted": wanted,
        "page": page,
        "sessions": timeline_rows(request.actor, project, page),
        "has_conversations": len(sources) > 1,
        "total": sum(counts.values()),
        "tiers": [(tier.value, counts.get(tier, 0)) for tier in Tier],
        "types": [name for name, _ in types.order_by("-uses", "type")[:_MOST_TYPES]],
    }
    return render(request, "sessions/timeline.html", context)


@project_role(or_companion=True)
def session(request: HubRequest, project: Project, key: str) -> HttpResponse:
    if project.parent_id:
        return redirect(session_url(project, key))
    if not (session := project.sessions.filter(key=key).first()):
        return conversation_page(request, project, key)
    neighbours = list(project.sessions.values("key", "label"))
    keys = [each["key"] for each in neighbours]
    position = keys.index(key)
    namesakes = [each for each in keys if each != key and each.partition(".")[0] == key.partition(".")[0]]
    context = {
        "project": project,
        "session": session,
        "angles": _angles(project, session),
        "namesakes": project.sessions.filter(key__in=namesakes[:_MOST_NAMESAKES]),
        "later": neighbours[position - 1] if position else None,
        "earlier": neighbours[position + 1] if position + 1 < len(keys) else None,
    }
    return render(request, "sessions/session.html", context)


def _angles(project: Project, session: Session) -> list[Angle]:
    texts = angles_of(session)
    lines = {blob.pk: shown_lines(blob) for blob in load_blobs(parts[0].blob_id for parts in texts)}
    rendered = []
    for part, *_ in texts:
        path, end = part.document.path, min(part.end_line, part.start_line + MOST_LINES_AN_ANGLE - 1)
        html = render_document(
            path, lines[part.blob_id], part.start_line, end, heading_level=3, anchors=False
        )
        rendered.append((path, html))
    return [
        Angle(part, copies, html, max(part.end_line - part.start_line + 1 - MOST_LINES_AN_ANGLE, 0))
        for (part, *copies), html in zip(texts, link_mentions(project, rendered), strict=True)
    ]
