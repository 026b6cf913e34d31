"""Tells a page whether the folders are as the hub has stored them.

A small change in a small folder is stored on the spot. Any other is left to the background work.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.archive.assess import is_assessed
from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.logbooks import logbooks_to_read
from memoryhub.archive.models import Checkout, Document, Project
from memoryhub.archive.screening import Screen
from memoryhub.archive.stamps import is_elsewhere
from memoryhub.core.errors import HubError
from memoryhub.core.notices import as_json
from memoryhub.core.text import sha256
from memoryhub.folders.snapshot import SeenFile, Snapshot, take_snapshot
from memoryhub.formats.registry import may_hold_memory

BEHIND = "It has changed, and the hub is still reading it"
SMALL_FOLDER_FILES = 200
_SMALL_CHANGE_BYTES = 1 << 20
_LOCK_SECONDS = 2
# A second write within one tick of the coarsest file system's clock leaves the times as they were.
_TICK_SECONDS = 2


@dataclass
class Look:
    # The folders whose stored copy may not be what they hold, each with the reason.
    unread: dict[Checkout, str] = field(default_factory=dict)

    @property
    def is_behind(self) -> bool:
        return BEHIND in self.unread.values()


@dataclass(frozen=True)
class _Verdict:
    """How a large folder compared. It stands while the stored copy and the times of these paths do."""

    stored: tuple[object, ...]
    paths: list[str]
    stamp: int
    is_same: bool


class _TooMuchError(Exception):
    pass


_verdicts: dict[int, _Verdict] = {}


def look_at_folders(projects: Iterable[Project]) -> Look:
    """Compare these projects' folders on this machine with the archive. If none differs, in two queries."""
    by_id = {project.pk: project for project in projects}
    checkouts = [
        each for each in Checkout.objects.local().filter(project__in=by_id) if not is_elsewhere(each)
    ]
    for checkout in checkouts:
        checkout.project = by_id[checkout.project_id]
    standing = {checkout: _standing_verdict(checkout) for checkout in checkouts}
    known = _known_files([checkout for checkout in checkouts if not standing[checkout]])
    look = Look()
    for checkout, verdict in standing.items():
        try:
            why = (
                _why_unread(checkout, verdict.is_same) if verdict else _compare(checkout, known[checkout.pk])
            )
        except HubError as error:
            why = checkout.error or str(error)
        if why:
            look.unread[checkout] = why
    return look


def _standing_verdict(checkout: Checkout) -> _Verdict | None:
    last = _verdicts.get(checkout.pk)
    return last if last and (last.stored, last.stamp) == (_stored(checkout), _stamp(last.paths)[0]) else None


def _known_files(checkouts: list[Checkout]) -> dict[int, dict[str, SeenFile]]:
    known: dict[int, dict[str, SeenFile]] = defaultdict(dict)
    present = Document.objects.present().filter(checkout__in=checkouts)
    for pk, path, digest, signature in present.values_list("checkout", "path", "blob", "signature"):
        known[pk][path] = SeenFile(digest, signature)
    return known


def _compare(checkout: Checkout, known: Mapping[str, SeenFile]) -> str:
    """Read a folder, and store it if that is little work. Returns why it is not stored as it is, if so."""
    if not os.path.lexists(checkout.path):
        # Only said: another machine may be the one that has it, and follows it if it has moved.
        raise HubError(f"{checkout.path} is gone.")
    skipped = set(checkout.skipped)
    is_large = len(known) > SMALL_FOLDER_FILES
    # Before the folder is read, so that a write that slips in is noticed next time.
    paths = _watched(checkout.root, [*known, *skipped]) if is_large else []
    stamp, changed_at = _stamp(paths)
    is_settled = time.time() - changed_at > _TICK_SECONDS
    snapshot = _read(checkout, known)
    is_same = bool(snapshot and _has_files(snapshot, known) and skipped.issuperset(snapshot.skipped))
    if is_large and is_settled:
        _verdicts[checkout.pk] = _Verdict(_stored(checkout), paths, stamp, is_same)
    if is_large or not snapshot:
        return _why_unread(checkout, is_same)
    if is_same and _has_state(snapshot, checkout) and is_assessed(checkout):
        return ""
    project = checkout.project
    error = try_ingest(checkout, wait=_LOCK_SECONDS).error
    project.refresh_from_db(fields=["generation"])
    return error or ""


def _why_unread(checkout: Checkout, is_same: bool) -> str:
    return checkout.error or ("" if is_same else BEHIND)


def _read(checkout: Checkout, known: Mapping[str, SeenFile]) -> Snapshot | None:
    """Hash the files that were touched, and store none. None if they are too many or too large."""
    sizes: list[int] = []
    # These are read at every look, since they are not stored as they are.
    screened = {known[path].sha256 for path in checkout.skipped if path in known}

    def digest(data: bytes, former: str | None) -> str:
        if former not in screened:
            sizes.append(len(data))
        if len(sizes) > SMALL_FOLDER_FILES or sum(sizes) > _SMALL_CHANGE_BYTES:
            raise _TooMuchError
        return sha256(data)

    try:
        seen = take_snapshot(checkout.root, known, digest, logbooks=logbooks_to_read(checkout, checkout.root))
    except _TooMuchError:
        return None
    return Screen(checkout.project).snapshot(seen, known, checkout.branch) if checkout.skipped else seen


def _has_files(snapshot: Snapshot, known: Mapping[str, SeenFile]) -> bool:
    is_kept = all(
        path in known and known[path].sha256 == seen.sha256 for path, seen in snapshot.files.items()
    )
    return is_kept and not any(map(snapshot.is_gone, known.keys() - snapshot.files.keys()))


def _has_state(snapshot: Snapshot, checkout: Checkout) -> bool:
    git = snapshot.git
    found = git.branch, git.commit, git.identity, as_json(snapshot.notices), snapshot.skipped
    stored = checkout.branch, checkout.commit, checkout.identity, checkout.read_notices, checkout.skipped
    return found == stored and not checkout.error


def _stored(checkout: Checkout) -> tuple[object, ...]:
    return checkout.path, checkout.synced_at, checkout.project.generation


def _watched(root: Path, files: list[str]) -> list[str]:
    """List these files, and each folder in which a new one would be memory."""
    paths = {*files, *(path.rpartition("/")[0] for path in files)}
    for folder, children, _ in os.walk(root):
        prefix = Path(folder).relative_to(root)
        children[:] = [name for name in children if may_hold_memory((prefix / name).as_posix())]
        paths.update((prefix / name).as_posix() for name in ("", *children))
    return [f"{root}/{path}" for path in paths]


def _stamp(paths: Iterable[str]) -> tuple[int, float]:
    """Hash the sizes and times of these paths, and give the time of the last change."""
    found = []
    for path in paths:
        try:
            status = os.stat(path)
            found.append((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))
        except OSError:
            found.append((0, 0, 0, 0))
    return hash(tuple(found)), max(found, default=(0,))[0] / 1e9
