"""The rows that time a server's answers to one client."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import median

from benchmarks.scale.case import Bench, Case
from benchmarks.scale.processes import note, p95
from benchmarks.scale.prose import questions
from benchmarks.scale.server import Server, search_address, serving
from benchmarks.scale.table import duration, megabytes, number, times

SEARCHES = 100
VISITS = 20
# Six projects of so many sessions have about 1,000 passages.
SMALL_SESSIONS = 14
_WARMING_SEARCHES = 10


def searches(_: Bench, cases: list[Case]) -> None:
    for case in cases:
        case.embed()
        # It builds the files that a worker would have.
        case.hub.run("search", questions(case.seed, 1)[0])
        with serving(case.hub, with_worker=False) as server:
            largest = 0.0
            for mode in ("keyword", "hybrid"):
                (seconds,), size = _search_in_turns([server], mode, case.seed)
                remark = f"median {duration(median(seconds))}"
                case.report(f"Served search, {mode}, p95", p95(seconds), remark=remark)
                largest = max(largest, size)
        case.report("A web process's own memory", largest, megabytes)


def growth(bench: Bench, cases: list[Case]) -> None:
    """Compare a served search with the same one in a small hub."""
    with bench.cases(SMALL_SESSIONS, bench.table("The small hub")) as small_cases:
        for small, case in zip(small_cases, cases, strict=True):
            with ExitStack() as stack:
                pair = [stack.enter_context(serving(each.hub, with_worker=False)) for each in (small, case)]
                few, many = map(median, _search_in_turns(pair, "keyword", case.seed)[0])
            row = "Served keyword search, median, against 1,000 passages"
            case.report(row, many / few, times, f"{duration(many)} against {duration(few)}")


def _search_in_turns(servers: Sequence[Server], mode: str, seed: int) -> tuple[list[list[float]], float]:
    """Give each server's times for the same questions, and the most memory that any held between them."""
    seconds: list[list[float]] = [[] for _ in servers]
    largest, notices = 0.0, Counter[str]()
    for question in questions(seed, _WARMING_SEARCHES + SEARCHES):
        for server, taken in zip(servers, seconds, strict=True):
            elapsed, content = server.ask(search_address(question, mode))
            answer = json.loads(content)
            if answer["mode"] != mode:
                sys.exit(f"The server did not search in {mode} mode: {answer['notices']}")
            taken.append(elapsed)
            notices.update(answer["notices"] if answer["results"] else ["Nothing was found."])
            largest = max(largest, server.own_megabytes())
    for notice, count in notices.most_common(3):
        note(f"  {count} answers said: {notice}")
    return [taken[_WARMING_SEARCHES:] for taken in seconds], largest


def find_pages(case: Case) -> dict[str, tuple[str, int]]:
    """Prepare the hub for its pages, and give each one's address and number of queries, by name."""
    case.distil()
    case.embed()
    found = case.hub.inside("pages.query_counts", case.hub.inside("prepare.headers"))
    return {name: (address, count) for name, (address, count) in found.items()}


def pages(_: Bench, cases: list[Case]) -> None:
    for case in cases:
        found, visits = find_pages(case), defaultdict(list)
        with serving(case.hub, with_worker=True) as server:
            for _visit in range(1 + VISITS):
                for name, (address, _count) in found.items():
                    visits[name].append(server.ask(address)[0])
        # The first visit loads templates and the model.
        _report_pages(case, {name: seconds[1:] for name, seconds in visits.items()}, found)


def _report_pages(case: Case, visits: dict[str, list[float]], found: dict[str, tuple[str, int]]) -> None:
    slow = {name: p95(seconds) for name, seconds in visits.items()}
    for name in sorted(slow, key=slow.__getitem__):
        usual = duration(median(visits[name]))
        note(f"  {name}: p50 {usual}, p95 {duration(slow[name])}, {found[name][1]} queries")
    for row, route in (("Overview", "portfolio"), ("Review inbox", "review"), ("Themes", "themes")):
        worst = max(seconds for name, seconds in slow.items() if name.partition("?")[0] == route)
        case.report(f"{row}, p95", worst)
    slowest = max(slow, key=slow.__getitem__)
    case.report("The slowest page, p95", slow[slowest], remark=f"`{slowest}`, of {len(slow)}")
    busiest = max(found, key=lambda name: found[name][1])
    case.report("The most queries of a page", found[busiest][1], number, f"`{busiest}`")
