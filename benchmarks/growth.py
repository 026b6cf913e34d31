"""Adds to one file again and again, with an ingest after each, to show what that costs in room and time."""

import argparse
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import product

from benchmarks.logbook import MANAGE
from benchmarks.scale.prose import Prose
from memoryhub.core.packing import pack
from memoryhub.sync.patching import outline_of, shared_with

_ADDITION_BYTES = 255
_ENDS = ["end", "top"]
_FIRST = datetime(2024, 1, 1, tzinfo=UTC)
# Each kind's path, its heading, and how its nth addition starts.
KINDS: dict[str, tuple[str, str, Callable[[int], str]]] = {
    "notes": (".agents/NOTES.md", "# Notes\n\n", lambda n: "- "),
    "ledger": (".agents/SESSIONS_HISTORY.md", "# History\n\n", lambda n: f"## Session {n} — Work\n\n"),
    "logbook": ("progress.txt", "# Progress\n\n", lambda n: f"## {_FIRST + timedelta(hours=n):%F %R}\n\n"),
}


def versions(kind: str, end: str, additions: int) -> Iterator[bytes]:
    _, heading, start = KINDS[kind]
    prose = Prose("growth")
    entries: list[str] = []
    for n in range(1, additions + 1):
        prose.change_subject()
        entry = start(n) + " ".join(prose.sentence() for _ in range(8))
        entries.insert(n if end == "end" else 0, f"{entry[: _ADDITION_BYTES - 2]}\n\n")
        yield "".join([heading, *entries]).encode()


def grow(way: str, kind: str, end: str, additions: int) -> dict[str, float]:
    """Run one case, on the hub that the environment names."""
    import django

    django.setup()
    from django.conf import settings
    from django.core.management import call_command

    from memoryhub.archive.ingest import ingest_checkout
    from memoryhub.archive.projects import register_folder
    from memoryhub.management.database import ensure_database
    from memoryhub.search.indexing import refresh_index

    ensure_database()
    database, root = settings.DATA_FOLDER / "hub.sqlite3", settings.DATA_FOLDER.parent / "project"
    empty, file = database.stat().st_size, root / KINDS[kind][0]
    (root / ".agents").mkdir(parents=True)
    git = partial(subprocess.run, cwd=root, check=True, capture_output=True)
    if way == "history":
        git(["git", "init"])
    checkout, seconds, last = register_folder(root), 0.0, deque[bytes](maxlen=2)
    for version in versions(kind, end, additions):
        file.write_bytes(version)
        last.append(version)
        if way == "history":
            git(["git", "add", "--all"])
            git(["git", "-c", "user.name=Agent", "-c", "user.email=agent@example.org", "commit", "-m", "Add"])
        elif way == "commands":
            seconds += _seconds(partial(subprocess.check_output, [sys.executable, MANAGE, "ingest"]))
        else:
            seconds += _seconds(partial(ingest_checkout, checkout))
    if way == "history":
        seconds = _seconds(partial(call_command, "ingest", "--history", stdout=io.StringIO()))
    indexing = _seconds(refresh_index)
    return {
        "size": len(last[1]),
        "stored": database.stat().st_size - empty,
        "ingest": seconds,
        "index": indexing,
        "sent": len(pack(last[1], shared_with(outline_of("", last[0]), last[1])[1])),
    }


def _seconds(work: Callable[[], object]) -> float:
    """Give the processor time that some work takes, with that of the programs that it runs."""

    def spent() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    began = spent()
    work()
    return spent() - began


def _in_new_hub(*case: object) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        environment = {
            "PATH": os.defpath,
            "MEMORYHUB_HOME": f"{folder}/hub",
            "DJANGO_SETTINGS_MODULE": "memoryhub.settings",
        }
        command = [sys.executable, "-m", "benchmarks.growth", "--case", *map(str, case)]
        figures: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
        return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    parser.add_argument("--additions", type=int, default=1_000)
    parser.add_argument("--kind", action="append", choices=list(KINDS))
    parser.add_argument("--end", action="append", choices=_ENDS)
    parser.add_argument(
        "--way",
        choices=["process", "commands", "history"],
        default="process",
        help="ingest each version in one process, or each by a command, or commit each and ingest --history",
    )
    parser.add_argument("--case", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case:
        way, kind, end, additions = options.case
        print(json.dumps(grow(way, kind, end, int(additions))))
        return
    print("| File | Added at | Stored | Ingests | Index | Against a tenth | Last sync |")
    print("|---|---|---|---|---|---|---|")
    for kind, end in product(options.kind or KINDS, options.end or _ENDS):
        sizes = (options.additions // 10, options.additions)
        few, many = (_in_new_hub(options.way, kind, end, additions) for additions in sizes)
        ratio = (many["ingest"] + many["index"]) / (few["ingest"] + few["index"])
        print(
            f"| {kind} | {end} | {many['stored'] / many['size']:.1f}× | {many['ingest']:.0f} s "
            f"| {many['index']:.1f} s | {ratio:.1f}× | {many['sent']:,} bytes |",
            flush=True,
        )


if __name__ == "__main__":
    main()
