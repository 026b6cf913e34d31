"""Reads what changed in a project folder. It writes nothing there."""

import os
import stat
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memoryhub.core.errors import HubError
from memoryhub.core.git import GitState, read_git_state
from memoryhub.core.layout import lies_within
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.folders.disk import read_file, unsettled_wave
from memoryhub.folders.disk.scratch import foreign_scratches
from memoryhub.folders.listing import list_memory
from memoryhub.folders.switching import Switch, read_switch

_SECOND = 1_000_000_000
# A second write within one tick of the file system's clock leaves the times as they were.
_FINE_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND


class SeenFile(NamedTuple):
    sha256: str
    # Empty if the file has to be read again next time.
    signature: str = ""
    mode: int = 0o644


@dataclass
class Snapshot:
    """A folder at one moment. A path that is neither in `files` nor below one in `skipped` is gone."""

    files: dict[str, SeenFile] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    git: GitState = field(default_factory=GitState)
    switch: Switch = field(default_factory=Switch)

    def is_gone(self, path: str) -> bool:
        return path not in self.files and not lies_within(path, self.skipped)


def take_snapshot(
    root: Path,
    known: Mapping[str, SeenFile],
    keep: Callable[[bytes, str | None], str],
    progress: Callable[[int, int], None] | None = None,
    logbooks: Collection[str] = (),
    former: GitState | None = None,
    withhold: Callable[[Collection[str]], Collection[str]] = lambda paths: (),
) -> Snapshot:
    """Read the files whose signature has changed.

    `keep` takes their bytes and the hash of what they held before, and returns their hash. `former` is where
    git stood when `known` was read. `withhold` names those of the listed paths that must not be read.
    """
    listed_at = time.time_ns()
    listing = list_memory(root, logbooks=logbooks)
    for path in withhold([*listing.files, *listing.skipped]):
        listing.files.pop(path, None)
        listing.skipped.pop(path, None)
    snapshot = Snapshot(git=read_git_state(root))
    if wave := unsettled_wave(root):
        snapshot.skipped.append(wave)
    for done, (path, status) in enumerate(listing.files.items(), 1):
        signature = _signature(status, listed_at)
        if signature and path in known and known[path].signature == signature:
            snapshot.files[path] = SeenFile(known[path].sha256, signature, stat.S_IMODE(status.st_mode))
        elif not lies_within(path, snapshot.skipped):
            try:
                data = read_file(root, path)
            except HubError as error:
                listing.skipped[path] = str(error)
                continue
            if data is not None:
                digest = keep(data, known[path].sha256 if path in known else None)
                snapshot.files[path] = SeenFile(digest, signature, stat.S_IMODE(status.st_mode))
            if progress:
                progress(done, len(listing.files))
    snapshot.skipped += listing.skipped
    snapshot.notices = [
        *(Notice.about(NoticeKind.NOT_STORED, path, reason) for path, reason in listing.skipped.items()),
        *listing.notices,
        *(_foreign_journal(folder.relative_to(root).as_posix()) for folder in foreign_scratches(root)),
    ]
    if former and former.branch != snapshot.git.branch:
        now = {path: seen.sha256 for path, seen in snapshot.files.items()}
        changed = [path for path, seen in known.items() if now.get(path) != seen.sha256]
        snapshot.switch = read_switch(root, former, snapshot.git, changed)
    return snapshot


def folder_id(root: Path) -> str:
    status = root.stat()
    return f"{status.st_dev}:{status.st_ino}"


def looks_unmounted(root: Path, snapshot: Snapshot, last_id: str) -> bool:
    """Tell whether a folder is empty and is not the one that was last read. That one was simply emptied."""
    return not snapshot.files and folder_id(root) != last_id and not any(root.iterdir())


def signature_of(status: os.stat_result) -> str:
    """Sum up a file's size, times and inode.

    That stays the same while the file is untouched, even if a folder above it is renamed.
    """
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def _foreign_journal(path: str) -> Notice:
    name = os.fsencode(path).decode(errors="replace")
    message = f"{name} was not left here by this machine, so it is not acted on"
    return Notice(NoticeKind.FOREIGN_JOURNAL, message, "Copy what you need from it, then delete it")


def _signature(status: os.stat_result, listed_at: int) -> str:
    tick = _FINE_TICK if status.st_ctime_ns % _SECOND else _COARSE_TICK
    if abs(listed_at - status.st_ctime_ns) < tick:
        return ""
    return signature_of(status)
