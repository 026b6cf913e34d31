"""Imports generated conversations through the command line, in a temporary home, to show what that costs."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.conversations_writing import Writer
from benchmarks.logbook import MANAGE
from benchmarks.scale.commands import BARE_DJANGO, ROUNDS
from benchmarks.scale.processes import Run, medians, note, run

_MEGABYTE = 1_000_000
_MEDIAN_BYTES, _LARGEST_BYTES = 400_000, 60_000_000
_APPEND_BYTES = 20_000
_TOOL_FOLDERS = (".claude", ".codex", ".local")

# What was measured, the figure, and the aim.
Row = tuple[str, str, str]


class Machine:
    """A home with one repository, and a hub that has had its first command."""

    def __init__(self, home: Path) -> None:
        self.home, self.project = home, home / "code/shop"
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(home),
            "MEMORYHUB_HOME": f"{home}/hub",
            "MEMORYHUB_EMBEDDING_MODEL": "none",
        }
        self.project.mkdir(parents=True)
        (self.project / "CLAUDE.md").write_text("# Shop\n\n- Run the tests before a commit.\n")
        subprocess.run(["git", "init", "--quiet", self.project], check=True, env=self.environment)
        self.command("status")

    def command(self, *arguments: object) -> Run:
        return run([sys.executable, MANAGE, *arguments], self.environment)

    def ingest(self) -> Run:
        return self.command("ingest", self.project, "--conversations")

    def write(self, work: Callable[..., list[Path]], *arguments: object) -> list[Path]:
        """Write conversations from another process, since a command's peak memory starts at our own."""
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(work, self.home, self.project, *arguments).result()

    def size(self, *folders: str) -> int:
        files = (file for folder in folders for file in (self.home / folder).rglob("*") if file.is_file())
        return sum(file.stat().st_size for file in files)

    def conversations(self) -> int:
        script = "print(Conversation.objects.filter(turns__gt=0).count())"
        return int(self.command("shell", "--verbosity", "0", "--command", script).output)


def _write_months(home: Path, project: Path, size: int) -> list[Path]:
    writer = Writer(home, project, "months")
    for write, share in ((writer.claude_code, 0.7), (writer.codex, 0.2), (writer.opencode, 0.1)):
        left = int(size * share)
        while left > 0:
            wanted = min(left, _LARGEST_BYTES, int(_MEDIAN_BYTES * writer.random.lognormvariate(0, 1.4)) + 1)
            path = write(wanted)
            left -= path.stat().st_size if path else wanted
    return []


def _write_each(home: Path, project: Path, sizes: list[int], is_bare: bool = False) -> list[Path]:
    writer = Writer(home, project, "each")
    return [writer.claude_code(size, is_bare=is_bare) for size in sizes]


def _write_more(home: Path, project: Path, path: Path) -> list[Path]:
    return [Writer(home, project, str(path.stat().st_size)).claude_code(_APPEND_BYTES, path=path)]


def _imported(machine: Machine, label: str) -> Iterator[Row]:
    size, empty = machine.size(*_TOOL_FOLDERS), machine.size("hub")
    done = machine.ingest()
    label = f"{label}, {size / _MEGABYTE:,.0f} MB in {machine.conversations():,}"
    speeds = (size / _MEGABYTE / seconds for seconds in (done.seconds, done.cpu_seconds))
    yield f"{label}: speed", "{:.1f} MB/s; {:.1f} by processor time".format(*speeds), "20 MB/s"
    yield f"{label}: peak memory", f"{done.megabytes:.0f} MB", "300 MB"
    yield f"{label}: stored", f"{(machine.size('hub') - empty) / size:.0%} of the original", "33%"


def months(machine: Machine, options: argparse.Namespace) -> Iterator[Row]:
    machine.write(_write_months, options.megabytes * _MEGABYTE)
    yield from _imported(machine, "Three tools' conversations")


def long(machine: Machine, options: argparse.Namespace) -> Iterator[Row]:
    large, small = machine.write(_write_each, [options.file_megabytes * _MEGABYTE, _MEDIAN_BYTES])
    yield from _imported(machine, "A long conversation and a short one")

    def append(path: Path) -> Run:
        machine.write(_write_more, path)
        return machine.command("rotate")

    before = machine.size("hub")
    runs = medians({path: partial(append, path) for path in (large, small)}, ROUNDS)
    if machine.size("hub") == before:
        sys.exit("rotate kept nothing of what was added")
    ratio = runs[large].cpu_seconds / runs[small].cpu_seconds
    yield "An append to the long one", f"{runs[large].cpu_seconds:.2f} s; {ratio:.2f}× one to the short", "1×"


def idle(machine: Machine, options: argparse.Namespace) -> Iterator[Row]:
    machine.write(_write_each, [3_000] * options.conversations, True)
    machine.ingest()
    # The first run after a change still has work to do.
    machine.command("rotate")
    bare = partial(run, [sys.executable, "-c", BARE_DJANGO], machine.environment)
    runs = medians({"bare": bare, "rotate": partial(machine.command, "rotate")}, 3 * ROUNDS)
    ratio = runs["rotate"].seconds / runs["bare"].seconds
    figure = f"{runs['rotate'].seconds * 1000:.0f} ms; {ratio:.2f}× a bare Django start"
    yield f"Idle `rotate`, {machine.conversations():,} conversations", figure, "2×"


def main() -> None:
    cases = {case.__name__: case for case in (months, long, idle)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.conversations", description=__doc__)
    parser.add_argument("--case", action="append", choices=list(cases))
    parser.add_argument("--megabytes", type=int, default=1_000, help="of all the conversations, in months")
    parser.add_argument("--file-megabytes", type=int, default=200, help="of the one conversation, in long")
    parser.add_argument("--conversations", type=int, default=5_000, help="how many there are, in idle")
    options = parser.parse_args()
    print("| Case | Measured | Aim |")
    print("|---|---|---|")
    for name in options.case or cases:
        note(name)
        with tempfile.TemporaryDirectory() as home:
            for row in cases[name](Machine(Path(home).resolve()), options):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
