"""Clients that keep their connections and never pause, while new sessions are ingested.

Six requests in ten are for a page, three are hybrid searches, and one writes. The clients share the
machine with the server, its worker and the database.
"""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPException

from benchmarks.scale.case import Bench, Case
from benchmarks.scale.processes import note, p95
from benchmarks.scale.prose import Prose
from benchmarks.scale.server import TIMEOUT_SECONDS, Server, search_address, serving
from benchmarks.scale.serving import find_pages
from benchmarks.scale.table import number
from benchmarks.scale.workspace import LOG_PROJECT

CLIENTS = 200
SECONDS = 60


@dataclass
class _Outcomes:
    seconds: list[float] = field(default_factory=list)
    # The moments at which answers were complete.
    answered_at: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    timed_out: list[str] = field(default_factory=list)


def load(bench: Bench, cases: list[Case]) -> None:
    """Ask every version for the same mix: the pages that all of them have, searches and writes."""
    if bench.database != "postgresql":
        return
    found = [find_pages(case) for case in cases]
    common = sorted(set(found[0]).intersection(*found))
    for case, pages in zip(cases, found, strict=True):
        _measure(case, [pages[name][0] for name in common])


def _measure(case: Case, pages: list[str]) -> None:
    outcomes, ingests = _Outcomes(), 0
    with serving(case.hub, with_worker=True) as server, case.projects() as projects:
        for address in pages:
            server.ask(address)
        deadline = time.monotonic() + SECONDS
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [
                pool.submit(
                    _keep_asking, server, Prose(f"{case.seed} client {each}"), pages, deadline, outcomes
                )
                for each in range(CLIENTS)
            ]
            while time.monotonic() < deadline:
                for project in projects.values():
                    project.add_session()
                case.hub.run("ingest")
                ingests += 1
        for client in clients:
            client.result()
    errors = outcomes.errors + server.logged_errors()
    for error, count in Counter(errors).most_common(20):
        note(f"  {count} × {error}")
    rate = sum(moment <= deadline for moment in outcomes.answered_at) / SECONDS
    row = f"{CLIENTS} clients for {SECONDS} s"
    case.report(f"{row}: requests a second", rate, "{:.1f}".format, f"during {ingests} ingests")
    if outcomes.seconds:
        case.report(f"{row}: p95 of those answered", p95(outcomes.seconds))
    case.report(f"{row}: errors", len(errors), number)
    case.report(f"{row}: time-outs, at {TIMEOUT_SECONDS} s", len(outcomes.timed_out), number)


def _keep_asking(server: Server, prose: Prose, pages: list[str], deadline: float, into: _Outcomes) -> None:
    with server.client() as client:
        while time.monotonic() < deadline:
            address, body = _request(prose, pages)
            try:
                into.seconds.append(client.ask(address, body)[0])
                into.answered_at.append(time.monotonic())
            except TimeoutError:
                into.timed_out.append(address)
            except (OSError, HTTPException) as error:
                into.errors.append(repr(error))


def _request(prose: Prose, pages: list[str]) -> tuple[str, dict[str, str] | None]:
    prose.change_subject()
    match prose.random.choices(["page", "search", "notes", "proposals"], [6, 3, 0.5, 0.5]):
        case ["page"]:
            return prose.random.choice(pages), None
        case ["search"]:
            return search_address(prose.say("question"), "hybrid"), None
        case written:
            return f"/api/v1/projects/{LOG_PROJECT}/{written[0]}", {"text": prose.say("finding")}
