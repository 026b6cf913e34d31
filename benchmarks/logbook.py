"""Rotates logbooks of growing size, each in a new hub, to show that time is linear in the file's size."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

MANAGE = Path(__file__).parents[1] / "manage.py"
_WORDS = ("the", "parser", "cache", "test", "build", "fails", "fixed", "because", "deploy", "retry", "index")


def write_logbook(file: Path, mebibytes: int) -> None:
    """Write entries of about a kilobyte, an hour apart."""
    chance, at = random.Random(1), datetime(2020, 1, 1, tzinfo=UTC)
    with file.open("w") as text:
        text.write("## Codebase Patterns\n- Run the tests.\n\n")
        while text.tell() < mebibytes << 20:
            at += timedelta(hours=1)
            lines = (f"- {' '.join(chance.choices(_WORDS, k=18))}\n" for _ in range(10))
            text.write(f"## [{at:%F %R}] - Work\n{''.join(lines)}---\n")


def measure(mebibytes: int) -> tuple[float, int]:
    """Return the seconds and the peak MiB of one `rotate FILE`, in a hub that is already migrated."""
    with tempfile.TemporaryDirectory() as folder:
        (root := Path(folder, "project")).mkdir()
        write_logbook(root / "progress.txt", mebibytes)
        environment = {"PATH": os.defpath, "MEMORYHUB_HOME": f"{folder}/hub"}
        subprocess.run([sys.executable, MANAGE, "status"], env=environment, check=True, capture_output=True)
        began = time.monotonic()
        command = [sys.executable, str(MANAGE), "rotate", str(root / "progress.txt")]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status or not (root / ".agents").exists():
            raise RuntimeError("the logbook was not rotated")
        return time.monotonic() - began, usage.ru_maxrss >> 10


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.logbook", description=__doc__)
    parser.add_argument("sizes", metavar="MIB", type=int, nargs="*", default=[4, 12, 40])
    sizes, first = parser.parse_args().sizes, 0.0
    print("| Size | Time | Against the first: size, time | Peak memory |\n|---|---|---|---|")
    for size in sizes:
        seconds, memory = measure(size)
        first = first or seconds
        ratios = f"{size / sizes[0]:.0f}×, {seconds / first:.1f}×"
        print(f"| {size} MiB | {seconds:.1f} s | {ratios} | {memory} MiB |")


if __name__ == "__main__":
    main()
