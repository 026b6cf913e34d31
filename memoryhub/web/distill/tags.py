"""The desk's template tags. Like the others, they are built in."""

from functools import lru_cache
from typing import Any

from django import template
from django.db.models import Count, Q
from django.utils.safestring import SafeString, mark_safe

from memoryhub.archive.models import Project, Role
from memoryhub.core.memory_items import one_line
from memoryhub.core.statements.parts import as_html
from memoryhub.core.text import read_lines
from memoryhub.distill.entries.scope import entries_in
from memoryhub.distill.models import Status
from memoryhub.distill.review.cadence import review_cadences
from memoryhub.folders.memory_export import FilePlan
from memoryhub.web.distill.parameters import source_key

register = template.Library()
register.filter(source_key)


@register.filter
@lru_cache(maxsize=2_000)
def statement(text: str) -> SafeString:
    """Render an entry's text: as it was typed, with its code spans and bold shown."""
    return mark_safe(as_html(one_line(text)))


@register.simple_tag(takes_context=True)
def reviews_due(context: template.Context) -> set[int]:
    """The ids of the projects that the person curates and whose review is due."""
    actor = context["request"].actor
    cadences = review_cadences(actor.projects(Role.CURATOR), actor.person_id)
    return {pk for pk, cadence in cadences.items() if cadence.is_due}


@register.inclusion_tag("distill/overview_card.html", takes_context=True)
def memory_card(context: template.Context, project: Project) -> dict[str, Any]:
    counts = entries_in([project], team=project.team_memory).aggregate(
        active=Count("pk", filter=Q(status=Status.ACTIVE)),
        proposed=Count("pk", filter=Q(status=Status.PROPOSED)),
    )
    actor = context["request"].actor
    return {
        "project": project,
        "cadence": review_cadences([project], actor.person_id)[project.pk],
        "curates": actor.may(Role.CURATOR, project),
        **counts,
    }


@register.inclusion_tag("distill/budget.html")
def budget_meters(plan: FilePlan, project: Project) -> dict[str, Any]:
    content = plan.after or b""
    meters = [
        ("Lines", len(read_lines(content)), project.memory_max_lines),
        ("Bytes", len(content), project.memory_max_bytes),
    ]
    meters = [meter for meter in meters if meter[2]]
    fullest = max(meters, key=lambda meter: meter[1] / (meter[2] or 1))[0]
    return {"meters": meters, "exceeded": fullest if plan.left_out else None}
