"""Finds every page from the routes, so that a new one is measured without being listed."""

from collections.abc import Iterator
from typing import Any

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, reverse

from benchmarks.scale.processes import note
from benchmarks.scale.workspace import LEDGER_PROJECT, LOG_PROJECT
from memoryhub.accounts.people import hub_owner
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Loss, Project
from memoryhub.distill.models import MemoryEntry
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.search.freshness import THOROUGH, catch_up

# The states of a page that do other work than its first.
_STATES = {
    "review": ["period=all", "period=all&show=noise", "period=all&wave={name}"],
    "search": ["q=why+the+invoice+cache+fails", "q=times+out&exact=1", "q=invoice&tier=cold"],
    "sessions": ["q=invoice"],
    "documents": ["q=sessions"],
    "document": ["view=source", "view=history"],
}
_IN_LOG_PROJECT = ["project", "sessions", "session", "documents", "document", "briefing", "loaded"]


def query_counts(headers: dict[str, str]) -> dict[str, tuple[str, int]]:
    """The address and the number of queries of each page, by a name that is the same in every hub."""
    client, found = Client(headers=headers | {"Host": "localhost"}), {}
    _lose_a_file(Project.objects.get(slug=LEDGER_PROJECT))
    # A process's first look at large folders is spread over several searches.
    catch_up(list(Project.objects.all()), THOROUGH)
    refresh_desk()
    for name, address in _addresses():
        # The first visit also does whatever is worked out once after a change.
        first = client.get(address)
        if first.status_code >= 500:
            raise RuntimeError(f"{address} fails")
        if first.status_code == 200 and first["Content-Type"].startswith("text/html"):
            refresh_desk()  # as the worker would, for what the page has asked of it
            with CaptureQueriesContext(connection) as queries:
                client.get(address)
            found[name] = address, len(queries)
        elif first.status_code not in (200, 302, 405):
            note(f"Not measured: {address} answers {first.status_code}")
    return found


def _lose_a_file(project: Project) -> None:
    """Give a loss's page something to show, and leave the folder with the bytes that it had."""
    if Loss.objects.filter(document__project=project).exists():
        return
    checkout = project.leading_checkout()
    path = checkout.root / checkout.documents.live().filter(kind="session").earliest("path").path
    content = path.read_bytes()
    try:
        path.unlink()
        ingest_checkout(checkout)
    finally:
        path.write_bytes(content)
    ingest_checkout(checkout)


def _addresses() -> Iterator[tuple[str, str]]:
    routes: Any = get_resolver().reverse_dict
    names = sorted(name for name in routes if isinstance(name, str) and not name.startswith("api-"))
    for slug, wanted in ((LEDGER_PROJECT, names), (LOG_PROJECT, _IN_LOG_PROJECT)):
        examples = _examples(Project.objects.get(slug=slug))
        for name in wanted:
            parameters = routes[name][0][0][1]
            values = examples | ({"path": examples["sealed"]} if "name" in parameters else {})
            if not values.keys() >= set(parameters):
                note(f"Not measured: {name}, for want of {parameters}")
                continue
            address = reverse(name, kwargs={parameter: values[parameter] for parameter in parameters})
            label = name if slug == LEDGER_PROJECT else f"{name} of logs"
            yield label, address
            for state in _STATES.get(name, []):
                yield f"{label}?{state}", f"{address}?{state.format_map(examples)}"


def _examples(project: Project) -> dict[str, Any]:
    """Values for the routes' parameters."""
    document = project.documents.filter(kind__in=["history", "log"], wave="").latest("path")
    examples = {
        "slug": project.slug,
        "key": project.sessions.all()[project.sessions.count() // 2].key,
        "path": document.path,
        "sha256": document.blob_id,
        "checkout_id": document.checkout_id,
        "revision_id": document.revisions.latest("pk").pk,
        "user_id": hub_owner().pk,
        "entry_id": MemoryEntry.objects.latest("pk").pk,
    }
    if loss := Loss.objects.filter(document__project=project).last():
        examples["loss_id"] = loss.pk
    if wave := project.waves.last():
        examples |= {"name": wave.name, "sealed": wave.files.latest("blob__size").path}
    return examples
