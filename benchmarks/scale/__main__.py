"""Writes seeded workspaces, measures memoryhub on them beside an earlier commit, and prints Markdown tables.

Everything happens in a temporary folder and throwaway PostgreSQL clusters. Progress, and the figures of
each page, go to standard error. It needs the development dependencies, on Linux.
"""

import argparse
import os
import platform
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from benchmarks.scale import basic_memory, commands, deja_vu, load, serving
from benchmarks.scale.case import Bench, Case
from benchmarks.scale.hubs import CURRENT, DATABASES, version_at
from benchmarks.scale.table import Table

RELEASED = "ca195e4"
# In the order in which they run. Those from `start-up` on have the inbox ranked first, which is slow.
ROWS: dict[str, Callable[[Bench, list[Case]], None]] = {
    "search": commands.search,
    "served": serving.searches,
    "growth": serving.growth,
    "ingest": commands.later_ingests,
    "start-up": commands.start_up,
    "pages": serving.pages,
    "load": load.load,
}
# It has a workspace of its own, of one size.
LOGS = "logs"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    add = parser.add_argument
    add(
        "--sessions",
        type=_sessions,
        nargs="+",
        default=[1500],
        metavar="N",
        help="of each of six projects; default: 1500, for 100,000 passages. 15000 gives a million",
    )
    add("--databases", nargs="+", choices=DATABASES, default=list(DATABASES), help="default: both")
    add("--rows", nargs="*", choices=[LOGS, *ROWS], default=[LOGS, *ROWS], help="default: all")
    add("--baseline", default=RELEASED, metavar="COMMIT", help="default: %(default)s, the last release")
    add("--no-baseline", dest="baseline", action="store_const", const=None, help="measure this tree alone")
    add("--basic-memory", type=_program, metavar="PROGRAM", help="also measure beside this basic-memory")
    add("--deja-vu", type=_program, metavar="PROGRAM", help="also measure beside this deja-vu")
    add("--seed", type=int, default=1)
    add(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="leave the workspaces and hubs here, and use those that an earlier run left",
    )
    return parser.parse_args()


def _sessions(text: str) -> int:
    if not (text.isdecimal() and 20 <= int(text) <= 15_000):
        raise argparse.ArgumentTypeError("give a number from 20, for a first wave, to 15000")
    return int(text)


def _program(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(text).absolute()


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Table]:
    versions = [version_at(options.baseline, folder), CURRENT] if options.baseline else [CURRENT]
    rows = [row for name, row in ROWS.items() if name in options.rows]
    for database in dict.fromkeys(options.databases):
        bench = Bench(folder, database, versions, options.seed)
        if LOGS in options.rows:
            yield commands.first_ingest_of_logs(bench)
        for sessions in sorted(set(options.sessions)) if rows else ():
            table = bench.table(f"{DATABASES[database]}, 6 × {sessions:,} sessions")
            with bench.cases(sessions, table) as cases:
                for row in rows:
                    row(bench, cases)
            yield table
    if options.basic_memory:
        with tempfile.TemporaryDirectory(dir=folder) as name:
            today = datetime.now().astimezone().date()
            yield basic_memory.compare(options.basic_memory, Path(name), options.seed, today)
    if options.deja_vu:
        with tempfile.TemporaryDirectory(dir=folder) as name:
            logs = commands.long_logs(folder, options.seed)
            yield deja_vu.compare(options.deja_vu, logs, Path(name), options.seed)


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="memoryhub-benchmark-") as scratch:
        # Under root, PostgreSQL runs as another user, who must reach its files.
        os.chmod(scratch, 0o711)
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for table in measure(options, folder):
            print(f"{table}\n", flush=True)
    print(
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, seed {options.seed}."
    )


if __name__ == "__main__":
    main()
