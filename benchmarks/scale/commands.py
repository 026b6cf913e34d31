"""The rows that time a command, from its start to its exit."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scale.case import Bench, Case
from benchmarks.scale.hubs import DATABASES, Hub, open_hub
from benchmarks.scale.processes import Run, medians, note, run
from benchmarks.scale.prose import questions
from benchmarks.scale.table import Table, duration, megabytes, number, times
from benchmarks.scale.workspace import LEDGER_PROJECT, write_long_logs

ROUNDS = 7
LOGS = 3_000
BARE_DJANGO = """
import django
from django.conf import settings
settings.configure(INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"])
django.setup()
"""


def long_logs(folder: Path, seed: int) -> Path:
    """Give the workspace of long daily logs, which is written once."""
    logs = folder / f"logs-{seed}"
    if not logs.exists():
        draft = folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        write_long_logs(draft / "logs", LOGS, seed, datetime.now().astimezone().date())
        draft.rename(logs)
    return logs


def first_ingest_of_logs(bench: Bench) -> Table:
    """Ingest the long daily logs into a new hub of each version, once."""
    logs = long_logs(bench.folder, bench.seed)
    size = megabytes(sum(file.stat().st_size for file in logs.rglob("*.md")) / 1e6)
    table = bench.table(f"{DATABASES[bench.database]}, {LOGS:,} daily logs, {size}")
    for version in bench.versions:
        with TemporaryDirectory(dir=bench.folder) as name:
            Path(name).chmod(0o711)
            with open_hub(Path(name), bench.database, version) as hub:
                table.put("Creating the empty database", version.name, hub.run("ingest").seconds)
                first = hub.run("ingest", logs)
                table.put("First ingest, with the keyword index", version.name, first.seconds)
                table.put("First ingest, processor time", version.name, first.cpu_seconds)
                table.put("First ingest, peak memory", version.name, first.megabytes, megabytes)
                table.put("Passages", version.name, hub.inside("prepare.passages"), number)
    return table


def later_ingests(_: Bench, cases: list[Case]) -> None:
    for case in cases:
        with case.projects() as projects:
            add_session = projects[LEDGER_PROJECT].add_session
            idle = partial(case.hub.run, "ingest")
            runs = medians({"new": partial(_after, add_session, idle), "idle": idle}, 3)
            add_session()
        work = case.hub.inside("probes.work_of", "ingest")
        case.report("Ingest, nothing new", runs["idle"].seconds)
        remark = f"{work['files']} files read, {work['queries']} queries"
        case.report("Ingest after one new session", runs["new"].seconds, remark=remark)


def _after(change: Callable[[], None], job: Callable[[], Run]) -> Run:
    change()
    return job()


def start_up(_: Bench, cases: list[Case]) -> None:
    """Time what cron and the agents' tools run all day."""
    with ExitStack() as stack:
        for case in cases:
            case.distil()
            stack.enter_context(_in_git(case))
        _time_against_django(cases, _start_up_jobs)
        for case in cases:
            case.report("`rotate`, files read", case.hub.inside("probes.work_of", "rotate")["files"], number)


def _start_up_jobs(case: Case) -> dict[str, Callable[[], Run]]:
    event = {"cwd": str(case.workspace / LEDGER_PROJECT), "context_window": {"used_percentage": 42}}

    def hook(name: str, expected: str) -> Run:
        done = case.hub.run("hook", name, text=json.dumps(event))
        # A hook exits 0 whatever happens.
        if expected not in done.output:
            sys.exit(f"The hook {name} did not do its work.")
        return done

    return {
        "`rotate`, nothing to do": partial(case.hub.run, "rotate"),
        "`hook session-start`": partial(hook, "session-start", "Session"),
        "`hook statusline`": partial(hook, "statusline", "42%"),
    }


@contextmanager
def _in_git(case: Case) -> Iterator[None]:
    """Make each project a repository in which cron may commit, which is when it has the most to check."""
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0"]
    roots, can_commit = list(case.workspace.iterdir()), case.hub.has_option("rotate", "--commit")
    try:
        for root in roots:
            for arguments in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "memory"]):
                run([*git, "-C", root, *arguments])
            if can_commit:
                case.hub.run("project", "set", root.name, "auto_commit=on")
        case.hub.run("rotate")
        yield
    finally:
        for root in roots:
            shutil.rmtree(root / ".git", ignore_errors=True)
    case.hub.run("rotate")


def search(_: Bench, cases: list[Case]) -> None:
    """Time a different question at each round, after one that may have files to build."""

    def jobs(case: Case) -> dict[str, Callable[[], Run]]:
        case.embed()
        search_once(case.hub, questions(case.seed, 1)[0], "hybrid")
        return {f"`search`, {mode}": asking(case, mode) for mode in ("keyword", "hybrid")}

    def asking(case: Case, mode: str) -> Callable[[], Run]:
        asked = cycle(questions(case.seed, ROUNDS))
        return lambda: search_once(case.hub, next(asked), mode)

    _time_against_django(cases, jobs)


def search_once(hub: Hub, question: str, mode: str) -> Run:
    done = hub.run("search", question, "--json", *(["--keyword"] if mode == "keyword" else []))
    answer = json.loads(done.output)
    if answer["mode"] != mode or not answer["results"]:
        sys.exit(f"A {mode} search for {question!r} gave: {done.output}")
    return done


def _time_against_django(
    cases: list[Case], jobs_of: Callable[[Case], Mapping[str, Callable[[], Run]]]
) -> None:
    """Time each case's jobs in turns with the least that a Django command can cost."""
    bare = (-1, "A bare Django start")
    jobs = {(index, row): job for index, case in enumerate(cases) for row, job in jobs_of(case).items()}
    runs = medians({bare: partial(run, [sys.executable, "-c", BARE_DJANGO]), **jobs}, ROUNDS)
    note(", ".join(f"{row} used {duration(each.cpu_seconds)} of CPU" for (_, row), each in runs.items()))
    django = runs.pop(bare).seconds
    for (index, row), each in runs.items():
        remark = f"{times(each.seconds / django)} Django's {duration(django)}"
        cases[index].report(row, each.seconds, remark=remark)
