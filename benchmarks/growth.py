"""Adds to one file again and again, with an ingest after each, to show what that costs in room and time."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from benchmarks.scale.prose import Prose

_ADDITION_BYTES = 255
_FIRST = datetime(2024, 1, 1, tzinfo=UTC)
# Each kind's path, its heading, and how its nth addition starts.
KINDS: dict[str, tuple[str, str, Callable[[int], str]]] = {
    "notes": (".agents/NOTES.md", "# Notes\n\n", lambda n: "- "),
    "ledger": (".agents/SESSIONS_HISTORY.md", "# History\n\n", lambda n: f"## Session {n} — Work\n\n"),
    "logbook": ("progress.txt", "# Progress\n\n", lambda n: f"## {_FIRST + timedelta(hours=n):%F %R}\n\n"),
}


def grow(kind: str, end: str, additions: int) -> dict[str, float]:
    """Run one case in this process, on the hub that the environment names."""
    import django

    django.setup()
    from django.conf import settings

    from memoryhub.archive.ingest import ingest_checkout
    from memoryhub.archive.projects import register_folder
    from memoryhub.management.database import ensure_database
    from memoryhub.search.indexing import refresh_index

    ensure_database()
    database = settings.DATA_FOLDER / "hub.sqlite3"
    empty, (path, heading, start) = database.stat().st_size, KINDS[kind]
    root = settings.DATA_FOLDER.parent / "project"
    (root / ".agents").mkdir(parents=True)
    checkout, prose, seconds = register_folder(root), Prose("growth"), 0.0
    entries: list[str] = []
    for n in range(1, additions + 1):
        prose.change_subject()
        entry = start(n) + " ".join(prose.sentence() for _ in range(8))
        entries.insert(n if end == "end" else 0, f"{entry[: _ADDITION_BYTES - 2]}\n\n")
        size = (root / path).write_bytes("".join([heading, *entries]).encode())
        began = time.process_time()
        ingest_checkout(checkout)
        seconds += time.process_time() - began
    began = time.process_time()
    refresh_index()
    indexing = time.process_time() - began
    return {"size": size, "stored": database.stat().st_size - empty, "ingest": seconds, "index": indexing}


def _in_new_hub(kind: str, end: str, additions: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        environment = {
            "PATH": os.defpath,
            "MEMORYHUB_HOME": f"{folder}/hub",
            "DJANGO_SETTINGS_MODULE": "memoryhub.settings",
        }
        command = [sys.executable, "-m", "benchmarks.growth", "--case", kind, end, str(additions)]
        figures: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
        return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    parser.add_argument("--additions", type=int, default=1_000)
    parser.add_argument("--kind", action="append", choices=list(KINDS))
    parser.add_argument("--case", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case:
        print(json.dumps(grow(options.case[0], options.case[1], int(options.case[2]))))
        return
    print(
        "| File | Added at | Final size | Stored, with the index | Ingests | Index | Time against a tenth |"
    )
    print("|---|---|---|---|---|---|---|")
    for kind in options.kind or KINDS:
        for end in ("end", "top"):
            few, many = (_in_new_hub(kind, end, n) for n in (options.additions // 10, options.additions))
            ratio = (many["ingest"] + many["index"]) / (few["ingest"] + few["index"])
            print(
                f"| {kind} | {end} | {many['size'] / 1000:.0f} KB | {many['stored'] / many['size']:.1f}× "
                f"| {many['ingest']:.1f} s | {many['index']:.2f} s | {ratio:.1f}× |",
                flush=True,
            )


if __name__ == "__main__":
    main()
