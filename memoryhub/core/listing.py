"""Lists a project's memory files without opening any."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core import limits
from memoryhub.core.disk import resolve_inside
from memoryhub.core.errors import HubError
from memoryhub.core.layout import (
    COPY_MARKER,
    MEMORY_FOLDERS,
    WAVES_PATH,
    is_memory,
    may_hold_memory,
    unread_date_warning,
)
from memoryhub.core.notices import Notice, NoticeKind


@dataclass
class Listing:
    with_waves: bool = True
    files: dict[str, os.stat_result] = field(default_factory=dict)
    # Files and folders that are there but were passed over, each with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


def list_memory(root: Path, *, with_waves: bool = True) -> Listing:
    """Waves hold most of an old project's files."""
    listing = Listing(with_waves)
    try:
        _list_folder(root, "", listing, ancestors=(str(root),))
    except OSError as error:
        raise HubError(f"{root} cannot be read: {error.strerror}") from error
    return listing


def live_stamp(root: Path) -> int:
    """Within one process, it changes when a memory file outside the waves does. So does a rotation."""
    listed = list_memory(root, with_waves=False).files.items()
    return hash(
        tuple((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for path, status in listed)
    )


def is_storable(name: str) -> bool:
    """False for a name that is not UTF-8, which Python hands over as lone surrogates."""
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)


def _list_folder(root: Path, prefix: str, listing: Listing, ancestors: tuple[str, ...]) -> None:
    with os.scandir(ancestors[-1]) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    if _stands_apart(prefix, {entry.name.lower() for entry in entries}):
        return
    for entry in entries:
        path = prefix + entry.name
        try:
            _list_entry(root, path, entry, listing, ancestors)
        except HubError as error:
            listing.skipped[os.fsencode(path).decode(errors="replace")] = str(error)
        except OSError as error:
            listing.skipped[path] = f"{path} cannot be read: {error.strerror}"
        if len(listing.files) > limits.MAX_FILES_PER_PROJECT:
            raise OSError(0, f"it holds over {limits.MAX_FILES_PER_PROJECT:,} memory files, the limit")


def _stands_apart(prefix: str, names: set[str]) -> bool:
    """A copy that we wrote, or another project in a folder that only happens to be named `memory`."""
    top, *below = prefix.lower().split("/")[:-1] or [""]
    is_project = bool(below) and top in ("memory", "memory-bank") and not names.isdisjoint(MEMORY_FOLDERS)
    return is_project or (bool(top) and COPY_MARKER in names)


def _list_entry(
    root: Path, path: str, entry: os.DirEntry[str], listing: Listing, ancestors: tuple[str, ...]
) -> None:
    is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
    if not (may_hold_memory(path) if is_folder else is_memory(path)):
        return
    if not listing.with_waves and path.lower() == WAVES_PATH:
        return
    if not is_storable(path):
        raise HubError(f"{os.fsencode(path)!r} was not stored: its name is not UTF-8")
    real = str(resolve_inside(root, path, folder=is_folder)) if entry.is_symlink() else entry.path
    if is_folder:
        if real in ancestors:
            raise HubError(f"{path} is a link back to a folder that holds it")
        if len(ancestors) > limits.MAX_DEPTH:
            raise HubError(f"{path} was not stored: it is over {limits.MAX_DEPTH} folders deep, the limit")
        _list_folder(root, f"{path}/", listing, (*ancestors, real))
        return
    status = os.stat(real)
    if not stat.S_ISREG(status.st_mode):
        raise HubError(f"{path} was not stored: it is not an ordinary file")
    if status.st_size > limits.MAX_FILE_BYTES:
        raise HubError(f"{path} was not stored: it is over {limits.MAX_FILE_BYTES >> 20} MiB, the limit")
    listing.files[path] = status
    if warning := unread_date_warning(path):
        listing.notices.append(Notice.about(NoticeKind.UNCLEAR_NAME, path, warning))
