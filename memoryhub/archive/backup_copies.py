"""The folders in which a backup works, and the removal of those that a killed one left.

A folder is locked before anything is put in it, and the lock ends with its process. One outside the data
folder has a link there, by which it is found again. Cron imports this, so it is apart from `backup/`.
"""

import logging
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings

from memoryhub.core.errors import HubError
from memoryhub.core.layout import SCRATCH_PREFIX
from memoryhub.folders.disk import ProjectBusyError, project_lock

logger = logging.getLogger(__name__)

SNAPSHOT_FILE = "snapshot.sqlite3"
_PREFIX = f"{SCRATCH_PREFIX}-backup-"
_WORK_FOLDER = re.compile(rf"{re.escape(_PREFIX)}\w{{8}}")
# Earlier releases kept their snapshot in such a folder.
_UNMARKED_FOLDER = re.compile(r"tmp\w{8}")
_SECONDS_TO_LOCK = 600


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """Make a folder that only its owner can read, and remove it afterwards."""
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent.resolve()))
    with project_lock(folder), ExitStack() as clean_up:
        # The name is taken if the folder is there itself, and a service may have no data folder.
        with suppress(OSError):
            (link := settings.DATA_FOLDER / folder.name).symlink_to(folder)
            clean_up.callback(link.unlink, missing_ok=True)
        clean_up.callback(shutil.rmtree, folder)
        yield folder


def remove_abandoned_copies() -> None:
    """Remove the snapshots and drafts that killed backups left. Those of a running backup stay."""
    remove_abandoned_in(settings.DATA_FOLDER)
    for link in _named(settings.DATA_FOLDER, _WORK_FOLDER):
        with _warning_on_failure(link):
            if link.is_symlink():
                parent = link.readlink().parent
                remove_abandoned_in(parent)
                # Without its parent, the folder may be on a disk that will be plugged in again.
                if parent.exists() and not link.exists():
                    link.unlink()
    for folder in _named(settings.DATA_FOLDER, _UNMARKED_FOLDER):
        with _warning_on_failure(folder):
            names = os.listdir(folder) if folder.is_dir() and not folder.is_symlink() else []
            if names and all(name.startswith(SNAPSHOT_FILE) for name in names):
                shutil.rmtree(folder)


def remove_abandoned_in(parent: Path) -> None:
    """Remove the work folders in `parent` that no backup holds."""
    for folder in _named(parent, _WORK_FOLDER):
        with _warning_on_failure(folder), suppress(ProjectBusyError):
            if folder.is_symlink() or not folder.is_dir():
                continue
            # An empty one may be new, and about to be locked.
            if any(folder.iterdir()) or time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK:
                with project_lock(folder, wait=0):
                    shutil.rmtree(folder)


def _named(parent: Path, pattern: re.Pattern[str]) -> list[Path]:
    try:
        return [parent / name for name in os.listdir(parent) if pattern.fullmatch(name)]
    except OSError:
        return []


@contextmanager
def _warning_on_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, HubError) as error:
        # If it is gone, its backup has ended or another process removed it.
        if os.path.lexists(path):
            logger.warning("%s may hold a copy of the hub, and could not be removed: %s", path, error)
