"""Lists a project's memory files. Only one that may be a new logbook is opened."""

import os
import stat
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

from memoryhub.core import limits
from memoryhub.core.errors import HubError
from memoryhub.core.layout import COPY_MARKER, WAVES_PATH, is_personal
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.core.waves import locate_in_wave
from memoryhub.folders.disk import resolve_inside
from memoryhub.folders.logbooks import is_logbook, usual_paths
from memoryhub.formats.names import can_mean_two_days
from memoryhub.formats.registry import MEMORY_FOLDERS, is_memory, may_hold_memory, size_limit
from memoryhub.formats.tool_files import TOOL_FOLDERS, is_tool_file


@dataclass
class Listing:
    with_waves: bool = True
    # The paths that are known to be logbooks.
    logbooks: Collection[str] = ()
    files: dict[str, os.stat_result] = field(default_factory=dict)
    # Files and folders that are there but were passed over, each with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


def list_memory(root: Path, *, with_waves: bool = True, logbooks: Collection[str] | None = None) -> Listing:
    """List what is memory by its path and, if `logbooks` is given, those files and any further logbook."""
    listing = Listing(with_waves, logbooks or ())
    try:
        _list_folder(root, "", listing, ancestors=(str(root),))
    except OSError as error:
        raise HubError(f"{root} cannot be read: {error.strerror}") from error
    if logbooks is not None:
        _list_logbooks(root, listing)
    return listing


def is_storable(name: str) -> bool:
    """False for a name that is not UTF-8, which Python hands over as lone surrogates."""
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)


def _list_folder(root: Path, prefix: str, listing: Listing, ancestors: tuple[str, ...]) -> None:
    with os.scandir(ancestors[-1]) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    if stands_apart(prefix, {entry.name.lower() for entry in entries}):
        return
    for entry in entries:
        path = prefix + entry.name
        try:
            _list_entry(root, path, entry, listing, ancestors)
        except (HubError, OSError) as error:
            _skip(path, error, listing)
        if len(listing.files) > limits.MAX_FILES_PER_PROJECT:
            raise OSError(0, f"it holds over {limits.MAX_FILES_PER_PROJECT:,} memory files, the limit")


def _list_logbooks(root: Path, listing: Listing) -> None:
    for path in sorted(filterfalse(is_personal, {*listing.logbooks, *usual_paths(root)})):
        try:
            is_loose = not is_memory(path) and is_storable(path) and os.path.exists(root / path)
            if is_loose and (path in listing.logbooks or is_logbook(root, path)):
                _list_file(path, str(resolve_inside(root, path)), listing)
        except (HubError, OSError) as error:
            _skip(path, error, listing)


def _skip(path: str, error: HubError | OSError, listing: Listing) -> None:
    reason = f"{path} cannot be read: {error.strerror}" if isinstance(error, OSError) else str(error)
    listing.skipped[os.fsencode(path).decode(errors="replace")] = reason


def stands_apart(prefix: str, names: set[str]) -> bool:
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
    if entry.is_symlink() and _is_borrowed_by_tool(root, path):
        return
    real = str(resolve_inside(root, path, folder=is_folder)) if entry.is_symlink() else entry.path
    if is_folder:
        if real in ancestors:
            raise HubError(f"{path} is a link back to a folder that holds it")
        if len(ancestors) > limits.MAX_DEPTH:
            raise HubError(f"{path} was not stored: it is over {limits.MAX_DEPTH} folders deep, the limit")
        _list_folder(root, f"{path}/", listing, (*ancestors, real))
    else:
        _list_file(path, real, listing)


def _is_borrowed_by_tool(root: Path, path: str) -> bool:
    """Tell whether a link gives a tool instructions from outside the project, which is usual and no fault."""
    is_tools = is_tool_file(path) or path.lower().partition("/")[0] in TOOL_FOLDERS
    return is_tools and not Path(os.path.realpath(root / path)).is_relative_to(os.path.realpath(root))


def _list_file(path: str, real: str, listing: Listing) -> None:
    status = os.stat(real)
    if not stat.S_ISREG(status.st_mode):
        raise HubError(f"{path} was not stored: it is not an ordinary file")
    if status.st_size > limits.MAX_FILE_BYTES:
        limit = size_limit(path, is_logbook=path in listing.logbooks)
        if status.st_size > limit:
            raise HubError(f"{path} was not stored: it is over {limit >> 20} MiB, the limit")
    listing.files[path] = status
    if can_mean_two_days(path.rpartition("/")[2]) and not locate_in_wave(path):
        message = f"{path} is not read as a daily log: its name can mean two days. Name it YYYY-MM-DD"
        listing.notices.append(Notice.about(NoticeKind.UNCLEAR_NAME, path, message))
