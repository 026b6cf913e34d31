"""Recognises a project's folder under a new path, from the files that were last seen in it."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Protocol, TypeVar

from memoryhub.core.git import read_git_state
from memoryhub.folders.disk.system import digest
from memoryhub.folders.snapshot import SeenFile, folder_id, signature_of
from memoryhub.formats.registry import classify

_FILES_TRIED = 50


class LastSeen(Protocol):
    """What was noted of a folder when it was last read."""

    identity: str
    commit: str
    folder_id: str


T = TypeVar("T", bound=LastSeen)


def find_moved(root: Path, gone: Sequence[tuple[T, Mapping[str, SeenFile]]]) -> T | None:
    """Which vanished folder a new one is, if any. Each is given with its files.

    A fresh clone is never taken for one, since the disk of the real one may only be unmounted.
    """
    if same := [folder for folder, known in gone if _is_the_very_folder(folder, known, root)]:
        return same[0]
    remote = read_git_state(root).remote if gone else ""
    alike = (
        folder
        for folder, known in gone
        if folder.identity.rpartition("#")[0] == remote
        and _has_the_same_past(known, root, with_times=bool(remote))
    )
    return next(alike, None)


def is_other_work(known: Mapping[str, str], found: Collection[str]) -> bool:
    """Whether a folder with the `found` hashes has nothing of the one with these paths and hashes."""
    past = {digest for path, digest in known.items() if _tells_of_the_past(path)}
    return bool(known) and (past if len(past) > 1 else set(known.values())).isdisjoint(found)


def _is_the_very_folder(last: LastSeen, known: Mapping[str, SeenFile], root: Path) -> bool:
    """Tell whether a folder has the very same files, as after a rename. A copy never passes.

    A repository with no memory files goes by its own inode and, since a new folder may get that, its commit.
    """
    if not known and last.commit:
        with suppress(OSError):
            return folder_id(root) == last.folder_id and read_git_state(root).commit == last.commit
    for path, seen in islice(known.items(), _FILES_TRIED):
        with suppress(OSError):
            if seen.signature == signature_of(os.stat(root / path)):
                return True
    return False


def _has_the_same_past(known: Mapping[str, SeenFile], root: Path, *, with_times: bool) -> bool:
    """Tell whether a folder has the same session files, as after a move to another disk.

    Such a move keeps the files' times. One session alone proves nothing.
    """
    tried = list(islice(filter(_tells_of_the_past, known), _FILES_TRIED))
    same = 0
    for path in tried:
        with suppress(OSError):
            is_as_old = (
                known[path].signature.split(":")[:2] == signature_of(os.stat(root / path)).split(":")[:2]
            )
            same += (is_as_old or not with_times) and digest(root / path) == known[path].sha256
    return same > max(1, len(tried) / 2)


def _tells_of_the_past(path: str) -> bool:
    """Tell whether a file records one session.

    Any other document may come from a template that other projects share.
    """
    return bool((file := classify(path)) and file.kind.is_one_session)


def find_renamed(last: LastSeen, known: Mapping[str, SeenFile], gone: Path) -> Path | None:
    """Find a vanished folder, if it or a folder above it has only changed its name."""
    renamed = next((folder for folder in reversed(gone.parents) if not os.path.lexists(folder)), gone)
    with suppress(OSError):
        beside = (path for path in sorted(renamed.parent.iterdir()) if not path.is_symlink())
        places = (path / gone.relative_to(renamed) for path in beside)
        return next((path for path in places if _is_the_very_folder(last, known, path)), None)
    return None
