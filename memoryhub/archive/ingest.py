"""Reads a checkout's folder into the archive. It changes nothing in the folder."""

import logging
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from memoryhub.archive.assess import assess
from memoryhub.archive.following import follow_folder
from memoryhub.archive.logbooks import logbooks_to_read
from memoryhub.archive.models import Checkout, Revision
from memoryhub.archive.personal_files import personal_in
from memoryhub.archive.screening import Screen
from memoryhub.archive.stamps import stamping
from memoryhub.archive.store import Changes, age_logs, known_files, refuse_other_work, store_snapshot
from memoryhub.core.errors import HubError
from memoryhub.core.full_disk import explain
from memoryhub.core.git import GitState
from memoryhub.folders.disk import ProjectBusyError, project_lock
from memoryhub.folders.disk.lock import WAIT_SECONDS
from memoryhub.folders.snapshot import folder_id, looks_unmounted, take_snapshot

if TYPE_CHECKING:
    from memoryhub.folders.past_reading import PastRead

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]


@dataclass
class IngestResult:
    checkout: Checkout
    changes: Changes = field(default_factory=Changes)
    error: str | None = None
    # Worktrees and spare clones come and go, and that is no failure.
    is_gone: bool = False
    is_busy: bool = False
    past: "PastRead | None" = None

    def as_json(self) -> dict[str, Any]:
        return {
            "slug": self.checkout.project.slug,
            "path": self.checkout.path,
            "added": len(self.changes.added),
            "changed": len(self.changes.changed),
            "gone": len(self.changes.gone),
            "documents": self.checkout.documents.present().count(),
            "sessions": self.checkout.project.sessions.count(),
            "warnings": self.checkout.file_warnings,
            "error": self.error,
            **({"history": self.past.as_json()} if self.past else {}),
        }


def ingest_checkout(
    checkout: Checkout,
    *,
    cause: Revision.Cause = Revision.Cause.EDIT,
    progress: Progress | None = None,
    wait: float = WAIT_SECONDS,
) -> Changes:
    """Bring the archive, and `checkout` itself, up to date. A HubError leaves the documents as they were."""
    require_folder(checkout)
    with _keeping_error(checkout), project_lock(checkout.root, wait), stamping(checkout):
        changes = _ingest(checkout, cause, progress)
        age_logs(checkout.project)
    assess(checkout)
    return changes


def require_folder(checkout: Checkout) -> None:
    if not os.path.lexists(checkout.root):
        _note_folder(checkout, "")  # a new folder may be given its inode
        with _keeping_error(checkout):
            raise HubError(
                f"{checkout.path} is gone. If it moved, run `memoryhub ingest` on its new path. "
                "If another clone takes over, run `memoryhub project primary` on that one's"
            )


def try_ingest(
    checkout: Checkout, progress: Progress | None = None, wait: float = WAIT_SECONDS
) -> IngestResult:
    """Ingest a checkout, and return a failure instead of raising it.

    It is for work on many projects, where one that fails must not stop the rest.
    """
    try:
        if not follow_folder(checkout):
            return IngestResult(checkout, is_gone=True)
        return IngestResult(checkout, ingest_checkout(checkout, progress=progress, wait=wait))
    except Exception as error:
        if known := explain(error):
            return IngestResult(checkout, error=str(known), is_busy=isinstance(error, ProjectBusyError))
        logger.exception("Could not ingest %s", checkout.path)
        return IngestResult(checkout, error=f"unexpected {error!r}")


@contextmanager
def _keeping_error(checkout: Checkout) -> Iterator[None]:
    """Keep why a folder cannot be read, for the pages."""
    try:
        yield
    except HubError as error:
        if not isinstance(error, ProjectBusyError) and checkout.error != str(error):
            checkout.error = str(error)
            checkout.save(update_fields=["error"])
        raise


def _note_folder(checkout: Checkout, seen: str) -> None:
    if checkout.folder_id != seen:
        checkout.folder_id = seen
        checkout.save(update_fields=["folder_id"])


def _ingest(checkout: Checkout, cause: Revision.Cause, progress: Progress | None) -> Changes:
    # Another process may have ingested, or changed the settings, while we waited for the lock.
    checkout.refresh_from_db(from_queryset=Checkout.objects.select_related("project"))
    known, screen = known_files(checkout), Screen(checkout.project)
    former = GitState(branch=checkout.branch, commit=checkout.commit)
    snapshot = take_snapshot(
        checkout.root,
        known,
        screen.add,
        progress,
        logbooks_to_read(checkout, checkout.root),
        former,
        lambda paths: personal_in(checkout, paths, known),
    )
    if known and looks_unmounted(checkout.root, snapshot, checkout.folder_id):
        raise HubError(
            f"{checkout.path} is empty. Is its disk mounted? If its files are lost, "
            f"`memoryhub restore {checkout.project} {shlex.quote(checkout.path)}` puts them back"
        )
    _note_folder(checkout, folder_id(checkout.root))
    snapshot = screen.snapshot(snapshot, known, checkout.branch)
    refuse_other_work(
        checkout, snapshot.git.identity, known, {seen.sha256 for seen in snapshot.files.values()}
    )
    screen.flush()
    return store_snapshot(checkout, snapshot, known, cause)
