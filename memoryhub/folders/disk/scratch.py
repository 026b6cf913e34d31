"""The folders in which jobs work, such as `.agents/.memoryhub-rotate/`, and which of them are our own.

One exists only while its job runs, or after that was interrupted. Anyone who can commit can put a folder
of that name in a checkout, so ours hold a stamp that neither git nor a copy can reproduce.
"""

import itertools
import os
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from memoryhub.core.layout import AGENTS_FOLDER, SCRATCH_PREFIX
from memoryhub.folders.disk import system

JOURNAL_FILE = "journal.json"
_IGNORE_FILE, _STAMP_FILE = ".gitignore", "stamp"


class Purpose(StrEnum):
    """What a job writes for. Each has a scratch folder of its own, and finishes only that."""

    ROTATE = "rotate"
    WRITE = "write"
    # The only one that writes more than memory files: a coding tool's settings.
    CONNECT = "connect"


def make_scratch(parent: Path, job: Purpose) -> Path:
    """Create a scratch folder that git ignores and no other user can read."""
    names = (f"{SCRATCH_PREFIX}-{job}" + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
    scratch = next(parent / name for name in names if not os.path.lexists(parent / name))
    try:
        system.make_folders(scratch, 0o700)
        system.write_new(scratch / _IGNORE_FILE, b"*\n")
        system.write_new(scratch / _STAMP_FILE, stamp_of(scratch))
    except OSError:
        with suppress(OSError):
            remove_scratch(scratch)
        raise
    return scratch


def remove_scratch(scratch: Path) -> None:
    """Remove a scratch folder.

    The journal goes first: with some of its slots gone, it would tell of swaps that never happened.
    """
    order = {JOURNAL_FILE: 0, _STAMP_FILE: 2, _IGNORE_FILE: 3}
    with suppress(FileNotFoundError):
        for child in sorted(scratch.iterdir(), key=lambda child: (order.get(child.name, 1), child)):
            system.remove(child)
    system.remove(scratch)


def own_scratches(root: Path, job: Purpose) -> list[Path]:
    return [folder for folder in _named_like_scratch(root, job) if _is_own(folder)]


def foreign_scratches(root: Path) -> list[Path]:
    """List the scratch folders that came with a commit or a copy.

    Nothing in them is obeyed, and they are never changed.
    """
    return [folder for folder in _named_like_scratch(root, *Purpose) if not _is_own(folder)]


def stamp_of(scratch: Path) -> bytes:
    """What only the file system chooses: a file's inode, and the nanosecond at which it was made."""
    status = (scratch / _IGNORE_FILE).lstat()
    return f"{status.st_ino} {status.st_ctime_ns}\n".encode()


def _named_like_scratch(root: Path, *jobs: Purpose) -> Iterator[Path]:
    """Find what is named like these jobs' scratch folders.

    It looks in .agents/, which may be a mount of its own, and in the root for edits outside it.
    """
    prefixes = tuple(f"{SCRATCH_PREFIX}-{job}" for job in jobs)
    for parent in (root / AGENTS_FOLDER, root):
        if os.path.isdir(parent) and not parent.is_symlink():
            yield from (parent / name for name in sorted(os.listdir(parent)) if name.startswith(prefixes))


def _is_own(folder: Path) -> bool:
    if folder.is_symlink() or not folder.is_dir():
        return False
    stamp = folder / _STAMP_FILE
    with suppress(OSError):
        # With nothing else in it, its job was killed while making or removing it.
        if set(os.listdir(folder)) <= {_IGNORE_FILE, _STAMP_FILE}:
            return True
        return not stamp.is_symlink() and stamp.read_bytes() == stamp_of(folder)
    return False
