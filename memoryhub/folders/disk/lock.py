"""One hub process at a time in a project folder.

The lock is held on the folder itself. It leaves no file for git to see, binds every hub on the machine
whatever its data folder, and ends with the process that holds it.
"""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.text import sha256
from memoryhub.folders.disk.paths import explain_errors

if sys.platform != "win32":
    import fcntl

WAIT_SECONDS = 60.0
_POLL_SECONDS = 0.02

_held: set[tuple[int, Path]] = set()


class ProjectBusyError(HubError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"another memoryhub process is still working on {path}; try again shortly")


@contextmanager
def project_lock(path: Path, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Lock a folder or a file, waiting up to `wait` seconds. The thread that holds it may take it again."""
    path = Path(os.path.realpath(path))
    holder = (threading.get_ident(), path)
    with ExitStack() as release:
        if holder not in _held:
            with explain_errors(f"open {path}"):
                if not _flock(path, wait, release):
                    _lock_by_proxy(path, wait, release)
            _held.add(holder)
            release.callback(_held.remove, holder)
        yield


def _flock(path: Path, wait: float, release: ExitStack) -> bool:
    """Take the system's lock on a path, waiting up to `wait` seconds.

    False where a folder cannot be locked: on Windows and on some network file systems.
    """
    if sys.platform == "win32":
        return False
    descriptor = os.open(path, os.O_RDONLY)
    release.callback(os.close, descriptor)
    deadline = time.monotonic() + wait
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise ProjectBusyError(path) from None
            time.sleep(_POLL_SECONDS)
        except OSError:
            return False
        else:
            return True


def _lock_by_proxy(path: Path, wait: float, release: ExitStack) -> None:
    import filelock  # imports asyncio, which cron and hooks should not pay for

    proxy = Path(tempfile.gettempdir(), f"memoryhub-{sha256(os.fsencode(path))}.lock")
    try:
        release.enter_context(filelock.FileLock(proxy, timeout=wait))
    except filelock.Timeout:
        raise ProjectBusyError(path) from None
