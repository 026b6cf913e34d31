"""A project's past: reading it from git, its commits, and the text that agents dropped."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from memoryhub.archive.history import ingest_history
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Checkout, Commit, Project, Revision, Role
from memoryhub.archive.reading import shown_lines
from memoryhub.core.errors import NotFoundError
from memoryhub.core.text import count
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.review.dropped import Dropped, dropped_text
from memoryhub.search.models import Occurrence
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.distill.parameters import source_key
from memoryhub.web.paging import page_of

PASSAGES_PER_PAGE = 20
# A request reads for about this long, and the page then asks for more.
READING_SECONDS = 3


class ShownDrop(NamedTuple):
    place: Occurrence
    # Each line's number and text, and whether it is gone.
    lines: list[tuple[int, str, bool]]
    distil_url: str


def history_offer(checkout: Checkout) -> dict[str, Any]:
    """Give what the card on a checkout's history shows."""
    return {"checkout": checkout, "commits": checkout.commits.count() if checkout.is_in_git else 0}


@project_role(Role.ADMIN)
@require_POST
def read_history(request: HubRequest, project: Project, checkout_id: int) -> HttpResponse:
    checkout = get_object_or_404(project.checkouts, pk=checkout_id)
    if checkout.is_local:
        ingest_checkout(checkout)
    read = ingest_history(request.actor, checkout, seconds=READING_SECONDS)
    if read.left and request.htmx:
        context = {"project": project, "history": history_offer(checkout), "read": read}
        return render(request, "past/card.html", context)
    if read.left:
        messages.info(request, f"{count(read.left, 'version')} still to read. Press the button again.")
    else:
        messages.success(
            request, f"Git's history is read: {count(read.total, 'version')} of the memory files."
        )
    return HttpResponseClientRefresh() if request.htmx else redirect("project", project.slug)


@project_role()
def commit(request: HubRequest, project: Project, sha: str) -> HttpResponse:
    commits = Commit.objects.filter(checkout__project=project, sha=sha if sha.isalnum() else "")
    if not (found := commits.order_by("-checkout__is_leading").first()):
        raise NotFoundError(f"{project} holds no such commit.")
    subject, *body = shown_lines(found.message) or [""]
    revisions = Revision.with_past.filter(origin=found).select_related("document", "renamed_from")
    context = {
        "project": project,
        "commit": found,
        "subject": subject,
        "body": "\n".join(body).strip("\n"),
        "page": page_of(request, revisions.order_by("document__path")),
    }
    return render(request, "past/commit.html", context)


@project_role()
@require_safe
def dropped(request: HubRequest, project: Project) -> HttpResponse:
    drops, is_current = dropped_text(project)
    distilled = set(project.reviews.filter(entry__isnull=False).values_list("text_hash", flat=True))
    waiting = [each for each in drops if not each.is_among(distilled)]
    page = page_of(request, waiting, PASSAGES_PER_PAGE)
    places = Occurrence.objects.select_related("passage", "source__commit", "source__project")
    found = places.in_bulk([each.occurrence_id for each in page])
    context = {
        "project": project,
        "page": page,
        "drops": [_shown(each, found[each.occurrence_id]) for each in page if each.occurrence_id in found],
        "is_behind": not is_current,
        "history": history_offer(project.leading_checkout()),
    }
    return render(request, "past/dropped.html", context)


def _shown(drop: Dropped, place: Occurrence) -> ShownDrop:
    texts = place.passage.text.split("\n")
    first, last = drop.lines[0], drop.lines[-1]
    lines = [
        (place.start_line + index, texts[index], index in drop.lines) for index in range(first, last + 1)
    ]
    source = place.source
    cited = Lines(source.project, source.blob_id, source.path, lines[0][0], lines[-1][0])
    return ShownDrop(place, lines, f"{reverse('distil')}?{urlencode({'source': source_key(cited)})}")
