"""Runs git so that it starts no other program, and reaches no network.

A commit chooses which of the user's hooks and filters would run, and on what, so all are switched off.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from memoryhub.core.errors import HubError

TIMEOUT_SECONDS = 120
# An editor's `git status` holds the index for a moment.
LOCK_SECONDS = 1.0
_POLL_SECONDS = 0.1

# Cron's PATH is short, or empty.
_USUAL_FOLDERS = ["/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/run/current-system/sw/bin", "/bin"]
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "core.safecrlf": "false",
    "commit.gpgSign": "false",
    "log.showSignature": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "protocol.allow": "never",
    "safe.bareRepository": "explicit",
}
# The others may name another repository or index, as they do when one of git's hooks started us.
_INHERITED = (
    "GIT_AUTHOR_",
    "GIT_COMMITTER_",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class GitError(HubError):
    """Git is missing, or refused."""

    @property
    def is_busy(self) -> bool:
        """Whether another git holds a lock, or died holding it."""
        return ".lock" in str(self)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Give all the runs of git within so many seconds together. One that is late is a GitError."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def run_git(
    top: Path,
    *arguments: str,
    given: bytes = b"",
    settings: Mapping[str, str] | None = None,
    statuses: Collection[int] = (0,),
) -> bytes:
    """Run git at the top of a work tree, and return what it printed. Any other exit status is a GitError."""
    pairs = (_SETTINGS | dict(settings or {})).items()
    command = [_program(top), *(part for name, value in pairs for part in ("-c", f"{name}={value}"))]
    options = _process_options(top)
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        if (limit := _deadline.get()) is not None:
            options["timeout"] = max(limit - time.monotonic(), 0)
        try:
            done = subprocess.run([*command, *arguments], input=given, check=False, **options)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git could not be run in {top}: {error}") from error
        if done.returncode in statuses:
            return bytes(done.stdout)
        complaint = (done.stderr or done.stdout).decode(errors="replace").strip().partition("\n")[0]
        refusal = GitError(f"git failed in {top}: {complaint.removeprefix('fatal: ').rstrip('.')}")
        if not refusal.is_busy or time.monotonic() > deadline:
            raise refusal
        time.sleep(_POLL_SECONDS)


def _program(top: Path) -> str:
    # A relative folder in PATH could be the checkout's.
    folders = [*filter(os.path.isabs, os.get_exec_path()), *_USUAL_FOLDERS]
    if found := shutil.which("git", path=os.pathsep.join(folders)):
        return found
    raise GitError(f"{top} is a git repository, and git was not found. Install it, or add it to PATH")


def _process_options(top: Path) -> dict[str, Any]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_INHERITED)
    }
    environment |= {
        "LC_ALL": "C",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_CEILING_DIRECTORIES": str(top.parent),
    }
    # Without a home, git would miss the user's own ignore rules.
    environment.setdefault("HOME", os.path.expanduser("~"))
    options = {"cwd": top, "env": environment, "capture_output": True, "timeout": TIMEOUT_SECONDS}
    if sys.platform != "win32" and os.geteuid() == 0 and (owner := (top / ".git").stat()).st_uid != 0:
        # Root must neither obey that user's configuration, nor leave them an index that is not theirs.
        environment["HOME"] = _home_of(owner.st_uid)
        environment.pop("XDG_CONFIG_HOME", None)
        options |= {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
    return options


def _home_of(user: int) -> str:
    import pwd

    try:
        return pwd.getpwuid(user).pw_dir
    except KeyError:
        return os.devnull
