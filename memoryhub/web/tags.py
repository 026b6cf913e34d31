"""Template tags and filters. They are built in: no template needs to load them."""

from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe
from django.utils.timesince import timesince

from memoryhub.accounts.former_names import FormerNames, person_in
from memoryhub.archive.background import NO_WORKER, is_worker_running
from memoryhub.archive.models import Commit, Project, Role, SessionPart
from memoryhub.archive.reading import shown_lines
from memoryhub.core.text import estimate_tokens
from memoryhub.formats.registry import KINDS
from memoryhub.web import links
from memoryhub.web.forms import facts
from memoryhub.web.forms.shown import Shown
from memoryhub.web.reading import checkpoints, lines
from memoryhub.web.summaries import notices, shares

register = template.Library()
register.filter("tokens", estimate_tokens)
register.filter(shares.tier_shares)
register.filter("backticks", notices.with_code)
register.filter(facts.file_facts)
register.filter(facts.project_facts)
register.filter(facts.loss_facts)
register.simple_tag(checkpoints.with_code)
register.simple_tag(links.session_url)
register.simple_tag(links.document_url)
register.simple_tag(links.blob_url)
register.simple_tag(links.wave_file_url)
register.simple_tag(lines.source_lines)
register.simple_tag(lines.diff_view)


@register.simple_tag
@cache
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.simple_tag
def as_shown(shown: Shown) -> str:
    """Put the facts that a form relies on in it, for its view to compare."""
    return format_html('<input type="hidden" name="shown" value="{}">', str(shown))


@register.simple_tag
@cache
def tier_badge(tier: str) -> str:
    return format_html('<span class="badge {0}">{1}{0}</span>', tier, icon(tier))


@register.simple_tag
def privacy_badge(source: Project) -> str:
    """Say who reads the text of a companion. A project's own text gets no badge."""
    if source.is_private:
        return format_html(
            '<span class="badge" title="Only you can read this">{}private</span>', icon("lock")
        )
    return (
        format_html('<span class="badge accent">{}shared</span>', icon("people")) if source.parent_id else ""
    )


@register.simple_tag(takes_context=True)
def current(context: template.Context, *url_names: str) -> str:
    """Mark a link as the present page, if the present route has one of these names."""
    match = context["request"].resolver_match
    return format_html('aria-current="{}"', "page") if match and match.url_name in url_names else ""


@register.simple_tag(takes_context=True)
def may(context: template.Context, role: str, project: Project) -> bool:
    return bool(context["request"].actor.may(Role[role.upper()], project))


@register.simple_tag(takes_context=True)
def since_renamed(context: template.Context, who: str, at: datetime) -> str:
    """Follow a name in a record with its person's present one, since the old one may be someone else's."""
    request = context["request"]
    if not hasattr(request, "former_names"):
        request.former_names = FormerNames()
    now = request.former_names.present_name(who, at)
    return "" if now == person_in(who) else format_html(' <span class="muted">(now {})</span>', now)


@register.inclusion_tag("redaction/selection.html", takes_context=True)
def redact_selection(context: template.Context) -> dict[str, Any]:
    """Offer to redact selected text, in the projects of which the reader is an admin."""
    actor, project = context["request"].actor, context.get("project")
    projects = [project.home] if project else actor.projects(Role.ADMIN)
    addresses = {
        one.slug: reverse("redact", args=[one.slug]) for one in projects if actor.may(Role.ADMIN, one)
    }
    return {"addresses": addresses}


@register.filter
def number(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


@register.filter
def counted(count: int, noun: str) -> str:
    """Write a count with its noun: `1 line`, `2,087 lines`. An irregular noun is given as `entry,entries`."""
    one, _, many = noun.partition(",")
    return f"{number(count)} {one if count == 1 else many or one + 's'}"


@register.filter
def ago(moment: datetime | None) -> str:
    if not moment:
        return "never"
    return _time_tag(moment, (timezone.now() - moment) // timedelta(minutes=1))


@lru_cache(maxsize=2_000)
def _time_tag(moment: datetime, minutes_ago: int) -> str:
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        moment.isoformat(timespec="seconds"),
        date_format(timezone.localtime(moment), "j M Y, H:i T"),
        "just now" if minutes_ago < 1 else f"{timesince(moment, depth=1)} ago",
    )


@register.filter
def subject(commit: Commit) -> str:
    return next(iter(shown_lines(commit.message)), "")


@register.filter
def kind_name(kind: str) -> str:
    return KINDS[kind].label


@register.filter
def folder_of(path: str) -> str:
    """Return a path's folder, with its last slash, to stand before the file's name."""
    return path[: path.rfind("/") + 1]


@register.filter
def name_of(path: str) -> str:
    return path.rpartition("/")[2]


@register.filter
def breakable(name: str) -> str:
    """Let a long file name wrap at an underscore, not inside a word."""
    return mark_safe(escape(name).replace("_", "_<wbr>"))


@register.simple_tag
def part_url(project: Project, part: SessionPart) -> str:
    """Link to a session's part. Sealed lines, and those that have left their file, are shown as they were."""
    if part.document.wave or not part.is_current:
        return links.blob_url(project, part.blob_id, part.start_line, part.end_line)
    document = part.document
    checkout = None if document.checkout.is_leading else document.checkout_id
    if document.traits.is_one_session:
        return links.document_url(project, document.path, checkout=checkout)
    return links.document_url(project, document.path, part.start_line, part.end_line, checkout)


@register.simple_tag
def unless_no_worker(promise: str) -> str:
    """Say that the background work is catching up, if any is running."""
    return promise if is_worker_running() else notices.with_code(f"This page is behind. {NO_WORKER}")
