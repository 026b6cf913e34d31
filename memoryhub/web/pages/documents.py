"""The list of a checkout's documents."""

from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from memoryhub.archive.models import Checkout, Document, Loss, Project, Role
from memoryhub.core.errors import NotFoundError
from memoryhub.core.layout import Tier
from memoryhub.formats.registry import PERSONAL_KIND, kinds_that
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.paging import in_reading_order, matching_words, number_in, page_of

Absence = Document.Absence

_PRESENT = Q(absence="")
_SHOWN = {
    "all": Q(absence__in=["", Absence.DELETED, Absence.DROPPED]),
    **{tier.value: Q(absence__in=["", Absence.DROPPED], tier=tier) for tier in Tier},
    "private": Q(kind=PERSONAL_KIND.name),
    "missing": Q(absence=Absence.DELETED),
    "shrunk": Q(shrank=True),
    "moved": Q(absence__in=[Absence.MOVED, Absence.REMOVED, Absence.BRANCH]),
    "past": Q(absence=Absence.PAST),
    "secrets": _PRESENT & Q(blob__findings__isnull=False),
}


def with_sizes(documents: QuerySet[Document]) -> QuerySet[Any]:
    """Annotate `size` and `line_count`, without loading the bytes."""
    return documents.annotate(size=F("blob__size"), line_count=F("blob__line_count"))


@project_role()
def documents(request: HubRequest, project: Project) -> HttpResponse:
    checkouts = list(project.checkouts.order_by("-is_leading", "pk"))
    wanted = number_in(request, "checkout")
    checkout = next((each for each in checkouts if wanted in (None, each.pk)), None)
    if checkout is None:
        raise NotFoundError(f"{project} has no such checkout.")
    is_admin = request.actor.may(Role.ADMIN, project)
    filters = {name: condition for name, condition in _SHOWN.items() if is_admin or name != "secrets"}
    show = name if (name := request.GET.get("show", "")) in filters else "all"

    holders = [checkout]
    if checkout.is_leading:
        holders += Checkout.objects.filter(
            project__in=request.actor.sources(of=[project]).exclude(person=None)
        )
    found = Document.with_past.filter(matching_words(request.GET.get("q", ""), "path"), checkout__in=holders)
    found = found.exclude(kind__in=kinds_that(lambda kind: kind.is_conversation))
    cuts = Loss.objects.open().filter(document__checkout=checkout, document__absence="")
    found = found.annotate(shrank=Q(pk__in=list(cuts.values_list("document", flat=True))))
    counts = found.aggregate(**{f"n_{name}": Count("pk", filter=each) for name, each in filters.items()})
    warmth = {tier.value: rank for rank, tier in enumerate(Tier)}
    rows = found.filter(filters[show]).values_list("pk", "tier", "path")
    page = page_of(request, sorted(rows, key=lambda row: (warmth[row[1]], in_reading_order(row[2]))))
    detailed = with_sizes(found).annotate(secrets=F("blob__findings__secrets")).select_related("project")
    listed = detailed.in_bulk([row[0] for row in page])
    context = {
        "project": project,
        "checkout": checkout,
        "checkouts": [each for each in checkouts if each == checkout or not each.is_dropped],
        "show": show,
        "counts": [(name, counts[f"n_{name}"]) for name in filters],
        "flags_secrets": is_admin,
        "page": page,
        "documents": [listed[row[0]] for row in page],
    }
    return render(request, "documents/list.html", context)
