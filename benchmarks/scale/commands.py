"""The rows that time a command, from its start to its exit."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks.scale.case import Case
from benchmarks.scale.processes import Hub, Run, medians, note, run
from benchmarks.scale.prose import questions
from benchmarks.scale.table import duration, times
from benchmarks.scale.workspace import LEDGER_PROJECT

ROUNDS = 7
_BARE_DJANGO = """
import django
from django.conf import settings
settings.configure(INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"])
django.setup()
"""


def ingest(case: Case) -> None:
    first, smaller, hub = case.first_ingest, case.smaller, case.hub
    cell = duration(first.seconds)
    if smaller:
        cell += f", {times(first.seconds / smaller.first_ingest.seconds)}"
    case.report("First ingest, with keyword index", cell, "10× the input in ≤ 12× the time")
    case.report("First ingest, peak memory", f"{first.megabytes:.0f} MB", "< 300 MB")

    def after_a_session() -> Run:
        case.projects[LEDGER_PROJECT].add_session()
        return hub.run("ingest")

    runs = medians({"new": after_a_session, "idle": partial(hub.run, "ingest")}, 3)
    case.report("Ingest, nothing new", duration(runs["idle"].seconds))
    case.projects[LEDGER_PROJECT].add_session()
    work = hub.inside("probes.work_of", "ingest")
    case.report(
        "Ingest after one new session",
        f"{duration(runs['new'].seconds)}; {work['files']} files read, {work['queries']} queries",
        "work follows the change",
    )


def start_up(case: Case) -> None:
    """What cron and the agents' tools run all day, against the least that a Django command can cost."""
    case.distil()
    with _in_git(case):
        _time_start_up(case)


@contextmanager
def _in_git(case: Case) -> Iterator[None]:
    """Each project as a repository in which cron may commit, which is when it has the most to check."""
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0"]
    for slug, project in case.projects.items():
        for arguments in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "memory"]):
            run([*git, "-C", project.root, *arguments])
        case.hub.run("project", "set", slug, "auto_commit=on")
    case.hub.run("rotate")
    yield
    for project in case.projects.values():
        shutil.rmtree(project.root / ".git")
    case.hub.run("rotate")


def _time_start_up(case: Case) -> None:
    hub = case.hub
    event = {"cwd": str(case.projects[LEDGER_PROJECT].root), "context_window": {"used_percentage": 42}}
    runs = medians(
        {
            "django": partial(run, [sys.executable, "-c", _BARE_DJANGO]),
            "rotate": partial(hub.run, "rotate"),
            "session-start": partial(hub.run, "hook", "session-start", text=json.dumps(event)),
            "statusline": partial(hub.run, "hook", "statusline", text=json.dumps(event)),
        },
        ROUNDS,
    )
    # A hook exits 0 whatever happens.
    if "42%" not in runs["statusline"].output or "Session" not in runs["session-start"].output:
        sys.exit("A hook did not do its work.")
    note(", ".join(f"{name} used {duration(each.cpu_seconds)} of CPU" for name, each in runs.items()))

    def against_django(name: str) -> str:
        return f"{duration(runs[name].seconds)}, {times(runs[name].seconds / runs['django'].seconds)}"

    case.report("Bare Django start", duration(runs["django"].seconds))
    case.report("`rotate`, nothing to do", against_django("rotate"), "≤ 2× Django")
    case.report("`rotate`, files read", str(hub.inside("probes.work_of", "rotate")["files"]), "0")
    case.report("`hook session-start`", against_django("session-start"), "≤ 2.5× Django")
    case.report("`hook statusline`", against_django("statusline"), "≤ 0.5× Django")


def search(case: Case) -> None:
    case.embed()
    runs = medians(
        {
            "hybrid": partial(hybrid_search, case.hub, questions(case.seed, 1)[0]),
            "grep": partial(run, ["grep", "-rin", "invoice cache", case.workspace]),
        },
        ROUNDS,
    )
    case.report("`search`, hybrid, whole process", duration(runs["hybrid"].seconds))
    case.report("`grep -rin` for one phrase", duration(runs["grep"].seconds))


def hybrid_search(hub: Hub, question: str) -> Run:
    done = hub.run("search", question, "--json")
    answer = json.loads(done.output)
    if answer["mode"] != "hybrid" or not answer["results"]:
        sys.exit(f"A hybrid search for {question!r} gave: {done.output}")
    return done


def engine(case: Case) -> None:
    case.embed()
    for mode in ("keyword", "hybrid"):
        found = case.hub.inside("probes.searches", mode, case.seed, 60)
        case.report(f"Engine, {mode}: p95", duration(found["p95"]))
        case.report(f"Engine, {mode}: first search of a process", duration(found["first"]))
        case.report(f"Engine, {mode}: peak memory", f"{found['megabytes']:,.0f} MB")
