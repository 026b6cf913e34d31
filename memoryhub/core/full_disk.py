"""Recognises a full disk in whatever error it caused, and words it for a person."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memoryhub.core.errors import DiskFullError, HubError
from memoryhub.core.home import data_folder

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
WAY_OUT = "Free some room there, then try again. Nothing that was stored is lost."
# For those who reach the hub over the network, and are not told its paths.
HUB_IS_FULL = (
    "The hub's disk is full. Whoever runs the hub must free some room there; then try again. "
    "Nothing that was stored is lost."
)

_POSTGRESQL_DISK_FULL = "53100"
# SQLite reports a quota, and a full disk under its shared memory, as it does a failing device.
_SQLITE_CANNOT_WRITE = {"SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC", "SQLITE_IOERR_SHMSIZE"}


def full_disk(error: BaseException | None, place: Path | None = None) -> DiskFullError | None:
    """Word the error, if a full disk is behind it. `place` is what was being written, where that is known.

    Earlier errors count too: on a full disk, the rollback or clean-up often fails in a way of its own.
    """
    while error and not isinstance(error, HubError):
        if cause := _cause(error, place):
            return DiskFullError(f"{cause}. {WAY_OUT}")
        error = error.__cause__ or error.__context__
    return error if isinstance(error, DiskFullError) else None


def explain(error: Exception) -> HubError | None:
    """Give an error as a person should read it. None for a fault, which belongs in the log."""
    return error if isinstance(error, HubError) else full_disk(error)


@contextmanager
def explain_full_disk(place: Path | None = None) -> Iterator[None]:
    """Raise DiskFullError in place of whatever error a full disk causes."""
    try:
        yield
    except HubError:
        raise
    except Exception as error:
        if full := full_disk(error, place):
            raise full from error
        raise


def _cause(error: BaseException, place: Path | None) -> str:
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        where = place or error.filename
        disk = f"The disk that holds {where}" if where else "The disk"
        return f"{disk} is {'full' if error.errno == errno.ENOSPC else 'over its quota'}"
    # By attribute, since importing a driver would slow every hook.
    state = getattr(error, "sqlstate", "")
    # The error of a connection that was refused has no code, only the server's words.
    words = str(error) if state is None else ""
    if state == _POSTGRESQL_DISK_FULL or "No space left on device" in words:
        return "The disk of the PostgreSQL server is full"
    if "could not write init file" in words:
        return "The disk of the PostgreSQL server is full or failing"
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_FULL" or (name == "SQLITE_CANTOPEN" and _has_no_room(place or data_folder())):
        return f"The disk that holds {place or _database()} is full"
    if name in _SQLITE_CANNOT_WRITE:
        return f"The disk that holds {place or _database()} is full, over its quota or failing"
    return ""


def _database() -> str:
    return "the database" if os.environ.get("DATABASE_URL") else f"the database ({data_folder()})"


def _has_no_room(folder: Path) -> bool:
    """Tell whether a disk has run out of blocks or of inodes."""
    if sys.platform != "win32":
        with suppress(OSError):
            disk = os.statvfs(folder)
            return (disk.f_blocks > 0 and not disk.f_bavail) or (disk.f_files > 0 and not disk.f_favail)
    return False
