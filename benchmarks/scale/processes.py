"""Whole processes, timed from outside."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

REPOSITORY = Path(__file__).parents[2]
_Name = TypeVar("_Name")


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run(
    command: Sequence[object],
    environment: Mapping[str, str] | None = None,
    text: str = "",
    check: bool = True,
    folder: Path = REPOSITORY,
) -> Run:
    """A failure ends the benchmark: a command that gives up early would look fast."""
    arguments = list(map(str, command))
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        given.write(text)
        given.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(arguments, stdin=given, stdout=output, env=environment, cwd=folder)
        cpu_seconds, megabytes = reap(process)
        seconds = time.perf_counter() - start
        output.seek(0)
        if check and process.returncode:
            sys.exit(f"{' '.join(arguments)} ended with status {process.returncode}\n{output.read()}")
        return Run(seconds, cpu_seconds, megabytes, output.read())


def reap(process: subprocess.Popen[Any]) -> tuple[float, float]:
    """Its processor time and peak memory. The latter starts at our own, so this process stays small."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def medians(jobs: Mapping[_Name, Callable[[], Run]], rounds: int) -> dict[_Name, Run]:
    """The jobs take turns, so that a busy moment weighs on all of them."""
    runs = [{name: job() for name, job in jobs.items()} for _ in range(rounds)]
    middle = {name: sorted((each[name] for each in runs), key=lambda one: one.seconds) for name in jobs}
    return {name: ordered[rounds // 2] for name, ordered in middle.items()}


def p95(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]


def note(text: str) -> None:
    """Progress and detail. Standard output holds the tables alone."""
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)
