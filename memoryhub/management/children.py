"""The processes that a command starts, such as the worker of `serve` and, under load, further servers.

Threads would not do, since they share Python's one lock: beside busy requests, an ingest would wait for it
after each file.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import memoryhub

logger = logging.getLogger(__name__)

_RESTART_SECONDS = 2
_STOP_SECONDS = 7
# Not `-m memoryhub`: the package may not be installed, and the working directory may hold anything.
_PROGRAM = "import sys; sys.path[:] = {!r}; from memoryhub.cli import main; main()"


class Child:
    """A command that is started again if it dies. Its input is a pipe, which ends when `serve` does."""

    def __init__(self, arguments: Sequence[str], descriptors: Sequence[int] = ()) -> None:
        self._arguments, self._descriptors = arguments, descriptors
        self._input, self.bell = os.pipe()
        if sys.platform != "win32":
            os.set_blocking(self.bell, False)
        self._stopping, self._lock = threading.Event(), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Start it, unless that has been done."""
        with self._lock:
            if not (self._process or self._stopping.is_set()):
                self._process = self._spawn()
                threading.Thread(target=self._restart_when_it_dies, daemon=True).start()

    def ask_to_stop(self) -> None:
        with self._lock:
            self._stopping.set()
            if self._process:
                self._process.terminate()

    def await_end(self) -> None:
        if self._process:
            try:
                self._process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()

    def _spawn(self) -> "subprocess.Popen[bytes]":
        program = _PROGRAM.format([*sys.path, str(Path(memoryhub.__file__).parents[1])])
        return subprocess.Popen(
            [sys.executable, "-c", program, *self._arguments],
            stdin=self._input,
            stdout=subprocess.DEVNULL,
            pass_fds=self._descriptors,
            # Out of reach of Ctrl-C, which is for `serve` to pass on. In a session of its own, Linux would
            # give it a share of the processor that no niceness lowers.
            process_group=None if sys.platform == "win32" else 0,
        )

    def _restart_when_it_dies(self) -> None:
        while self._process:
            status = self._process.wait()
            if self._stopping.wait(_RESTART_SECONDS):
                return
            logger.error("`%s` ended with status %d, and is started again.", self._arguments[0], status)
            with self._lock, suppress(OSError):
                if not self._stopping.is_set():
                    self._process = self._spawn()
                    ring(self.bell)


def ring(bell: int) -> None:
    """Wake the child that has this `bell`."""
    with suppress(BlockingIOError):  # a full pipe holds rings enough
        os.write(bell, b"\n")


def await_ring() -> None:
    """In a child, wait to be woken. If `serve` has been killed, end."""
    if not os.read(sys.stdin.fileno(), 4096):
        leave()


def answer_rings(on_ring: Callable[[], object] = lambda: None) -> None:
    def listen() -> None:
        while True:
            await_ring()
            on_ring()

    threading.Thread(target=listen, daemon=True).start()


def leave() -> NoReturn:
    """End the process now. The database takes back what is unfinished, and claims end with the process."""
    os._exit(0)
