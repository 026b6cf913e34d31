"""The file-system operations that the write protocol is made of."""

import ctypes
import errno
import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_AT_FDCWD = -100
_RENAME_NOREPLACE = 1
_RENAME_EXCHANGE = 2
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EPERM}
_LIBC = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None


def digest(path: Path) -> str | None:
    """The SHA-256 of a file, or None if nothing is there. A link is not followed."""
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return f"link to {os.readlink(path)}"
        if not stat.S_ISREG(mode):
            return "not a file"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_new(path: Path, data: bytes, mode: int | None = None, owner: os.stat_result | None = None) -> None:
    """Create a file, flush it to the device and read it back."""
    make_folders(path.parent)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, flags, 0o666 if mode is None else 0o600)
    try:
        write_all(descriptor, data)
        give(path, owner or path.parent.stat())
        if mode is not None:
            if owner and path.stat().st_gid != owner.st_gid:
                mode &= ~0o070 | mode << 3  # another group may do only what everyone may
            with _where_supported():
                os.chmod(path, mode)
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    if digest(path) != hashlib.sha256(data).hexdigest():
        raise OSError(errno.EIO, "what was written did not read back the same", str(path))


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def make_folders(path: Path, mode: int = 0o777) -> None:
    """Create a folder with this mode, less the umask, and any that are missing above it."""
    if not path.is_dir():
        make_folders(path.parent)
        with suppress(FileExistsError):
            os.mkdir(path, mode)
        give(path, path.parent.stat())
        sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Flush a folder to the device.

    A new or changed name survives a power cut only once its folder is flushed.
    """
    if sys.platform == "win32":
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with _where_supported():
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def exchange(first: Path, second: Path) -> bool:
    """Trade two names in one step. False where the system cannot."""
    return renameat2(first, second, _RENAME_EXCHANGE)


def move_without_replacing(source: Path, target: Path) -> None:
    """Move a file, or raise FileExistsError if the name is taken."""
    if renameat2(source, target, _RENAME_NOREPLACE):
        return
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in _UNSUPPORTED:
            raise
        # No hard links here. Windows refuses a taken name by itself; elsewhere we can only look first.
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from error
        os.rename(source, target)
    else:
        remove(source)


def renameat2(source: Path, target: Path, flags: int) -> bool:
    if not (call := getattr(_LIBC, "renameat2", None)):
        return False
    if call(_AT_FDCWD, os.fsencode(source), _AT_FDCWD, os.fsencode(target), flags) == 0:
        return True
    if (code := ctypes.get_errno()) in _UNSUPPORTED:
        return False
    raise OSError(code, os.strerror(code), str(target))


def remove(path: Path) -> None:
    """Remove a file, or a folder with all that it holds. Nothing there is no error."""
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(path.lstat().st_mode):
            for child in sorted(path.iterdir()):
                remove(child)
            os.rmdir(path)
            return
        if sys.platform == "win32":
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


def give(path: Path, owner: os.stat_result) -> None:
    """Hand a new file to another's owner and group, so that a run by root leaves nothing of root's."""
    if sys.platform != "win32":
        with _where_supported():
            os.chown(path, owner.st_uid if os.geteuid() == 0 else -1, owner.st_gid)


@contextmanager
def _where_supported() -> Iterator[None]:
    """Ignore the errors that say that an operation is not supported.

    Some file systems, and containers' mounts, have no modes or owners, or cannot flush a folder.
    """
    try:
        yield
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def effective_mode(root: Path, file: Path) -> int:
    """A file's mode, less the rights of those whom a folder between it and the root keeps out."""
    status = file.stat()
    mode = stat.S_IMODE(status.st_mode)
    for folder in file.relative_to(root).parents[:-1]:
        above = (root / folder).stat()
        if not above.st_mode & stat.S_IXOTH:
            mode &= ~0o007
        lets_group_in = stat.S_IXGRP if above.st_gid == status.st_gid else stat.S_IXOTH
        if not above.st_mode & lets_group_in:
            mode &= ~0o070
    return mode
