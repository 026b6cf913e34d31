"""Lists a tool's folders without opening a file. Links and special files are passed over."""

import marshal
import os
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from pathlib import Path
from stat import S_ISREG
from typing import Any
from urllib.parse import quote

DEEPEST_FOLDER = 8
# Parts the id of a conversation from the mark of a second file that has the same id.
COPY_MARK = "@"

# A file's name or path, when it was written and when anything of it changed, in nanoseconds, and its size.
Listed = tuple[str, int, int, int]


def under_home(environment: Mapping[str, str], path: str) -> Path:
    """Give a path in the home that the environment names. Without one, nothing is at that path."""
    return Path(environment.get("HOME") or os.devnull, path)


def listing(folder: str, failures: list[str] | None = None) -> tuple[list[Listed], list[str]]:
    """List the files and the folders in a folder. One that cannot be read has none, and joins `failures`."""
    files: list[Listed] = []
    folders: list[str] = []
    try:
        # With a descriptor, the system does not walk the whole path again for each file.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with os.scandir(descriptor) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.name)
                        continue
                    try:
                        status = entry.stat(follow_symlinks=False)
                    except OSError:
                        continue
                    if S_ISREG(status.st_mode):
                        files.append((entry.name, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        finally:
            os.close(descriptor)
    except OSError as error:
        if failures is not None and not isinstance(error, FileNotFoundError | NotADirectoryError):
            failures.append(f"{printable(folder)} cannot be read: {error.strerror}")
    return files, folders


def walk(top: str, failures: list[str] | None = None, inside: str = "") -> Iterator[tuple[str, list[Listed]]]:
    """Yield each folder under a folder, as an empty path or one that ends with a slash, with its files."""
    files, folders = listing(f"{top}/{inside}", failures)
    yield inside, files
    if inside.count("/") < DEEPEST_FOLDER:
        for name in sorted(folders):
            yield from walk(top, failures, f"{inside}{name}/")


def files_under(top: str) -> list[Listed]:
    return sorted((inside + file[0], *file[1:]) for inside, files in walk(top) for file in files)


def state_of(path: str) -> tuple[int, ...]:
    """Give a file's size, time and inode, or nothing if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ino


def digest(*values: object) -> str:
    return blake2b(ascii(values).encode(), digest_size=12).hexdigest()


def stamp_of(*listings: Any) -> str:
    """Digest long listings quickly. Unlike `digest`, this may differ between versions of Python."""
    # Later versions of the format depend on which values are one object.
    return blake2b(marshal.dumps(listings, 2), digest_size=12).hexdigest()


def printable(name: str) -> str:
    """Spell a file's name so that a database can hold it."""
    return name if name.isprintable() else quote(os.fsencode(name))


def own_id(key: str) -> str:
    """Give the tool's own id in one of the keys of `distinct_keys`."""
    return key.partition(COPY_MARK)[0]


def distinct_keys(places: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Give each id and folder a key: the id itself, or a marked one if an earlier folder has that id too."""
    keys: dict[tuple[str, str], str] = {}
    taken: set[str] = set()
    for name, folder in places:
        keys[name, folder] = printable(name) + (COPY_MARK + digest(folder)[:8] if name in taken else "")
        taken.add(name)
    return keys
