"""Sums up a folder's memory files in one number, which is the same in every process. None is opened."""

import os
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from memoryhub.core import limits
from memoryhub.core.errors import HubError
from memoryhub.core.layout import MEMORY_EXTENSIONS, WAVES_PATH
from memoryhub.folders.disk import resolve_inside
from memoryhub.folders.listing import stands_apart
from memoryhub.folders.logbooks import MOST_FOLDERS, is_another_project, is_searched
from memoryhub.formats.logbook.finding import DEEPEST_FOLDER, is_usual_path
from memoryhub.formats.registry import MEMORY_FOLDERS, is_memory, may_hold_memory

# A second write within one tick of the file system's clock leaves the times as they were.
TICK_SECONDS = 0.02
_SECOND, _COARSE_TICK_SECONDS = 1_000_000_000, 2
# Waves are sealed, and hold most files. So all but the last few are a place of their own.
_LAST_WAVES = 20
_ENDINGS = tuple(f".{extension}" for extension in MEMORY_EXTENSIONS)


class Place(NamedTuple):
    """What one stamp stands for: a project's live files and last waves, or else its older waves."""

    root: Path
    logbooks: frozenset[str] = frozenset()
    is_old_waves: bool = False


@dataclass(eq=False)
class Folder:
    """One folder of a project, with a mark for each file in it that may be memory."""

    prefix: str
    holds_memory: bool
    # Whether logbooks are looked for in it.
    is_searched: bool
    marks: dict[str, int] = field(default_factory=dict)
    subfolders: list[str] = field(default_factory=list)

    def keep_counted(self, names: Collection[str]) -> Collection[str]:
        """Keep the names of files that count. Within a memory folder all documents do, which is quick."""
        lowered = self.prefix.lower()
        if self.holds_memory and lowered.startswith(f"{WAVES_PATH}/"):
            return names
        documents = [name for name in names if name.lower().endswith(_ENDINGS)]
        if self.holds_memory and lowered.partition("/")[0] in MEMORY_FOLDERS:
            return documents
        return [
            name
            for name in documents
            if (self.holds_memory and is_memory(self.prefix + name))
            or (self.is_searched and is_usual_path(name))
        ]

    def below(self, name: str) -> "Folder | None":
        """Make the folder of this name, unless nothing in it can count."""
        path, depth = self.prefix + name, self.prefix.count("/")
        holds_memory = self.holds_memory and depth <= limits.MAX_DEPTH and may_hold_memory(path)
        searched = self.is_searched and depth < DEEPEST_FOLDER and is_searched(name.lower())
        return Folder(f"{path}/", holds_memory, searched) if holds_memory or searched else None


class Marks:
    """The marks of all that an ingest would read, and of little else. Raises HubError if it cannot look.

    `on_entering` is given each folder, and its path, before it is listed.
    """

    def __init__(self, place: Place, on_entering: Callable[[Folder, str], None] = lambda *_: None) -> None:
        self.root, self._is_old_waves = place.root, place.is_old_waves
        # Paths that can change with no sign in a folder that was entered, such as links.
        self.unwatchable: list[str] = []
        self._sum = self._changed_ns = 0
        folders = {folder.prefix: folder for folder in self._walk(on_entering)}
        for path in place.logbooks:
            name = path.rpartition("/")[2]
            folder = folders.get(path.removesuffix(name))
            if not (folder and folder.keep_counted([name])):
                self.unwatchable.append(path)

    def stamp(self) -> str:
        """Give the stamp, or nothing if a file is so new that it could change again unnoticed."""
        total, changed_ns = self._sum, self._changed_ns
        for path in set(self.unwatchable):
            with suppress(OSError, ValueError):
                status = _status(self.root / path)
                total += hash((_number(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                changed_ns = max(changed_ns, status.st_ctime_ns)
        tick = TICK_SECONDS if changed_ns % _SECOND else _COARSE_TICK_SECONDS
        return "" if abs(time.time_ns() - changed_ns) < tick * _SECOND else f"{total % 2**64:x}"

    def mark(self, folder: Folder, names: Collection[str], descriptor: int | None = None) -> None:
        """Look at these files of a folder, again or for the first time. None is a link."""
        start = "" if descriptor is not None else f"{self.root}/{folder.prefix}"
        marks, place, total, changed_ns = folder.marks, _number(folder.prefix), self._sum, self._changed_ns
        # This loop is most of what a command's look at large folders costs.
        for name in names:
            if name in marks:
                total -= marks.pop(name)
            try:
                status = os.stat(start + name, dir_fd=descriptor)
            except OSError:
                continue
            if status.st_nlink > 1:
                self.unwatchable.append(folder.prefix + name)
                continue
            ctime, own = status.st_ctime_ns, crc32(name.encode("utf-8", "surrogatepass"), place)
            marks[name] = mark = hash((own, status.st_size, status.st_mtime_ns, ctime))
            total += mark
            if ctime > changed_ns:
                changed_ns = ctime
        self._sum, self._changed_ns = total, changed_ns

    def _walk(self, on_entering: Callable[[Folder, str], None]) -> Iterator[Folder]:
        waiting, searched, links = deque([Folder("", True, not self._is_old_waves)]), 0, set[Path]()
        top = os.path.join(self.root, "")
        while waiting:
            folder = waiting.popleft()
            searched += folder.is_searched
            folder.is_searched &= searched <= MOST_FOLDERS
            if not (folder.holds_memory or folder.is_searched):
                continue
            if folder.prefix.count("/") > limits.MAX_DEPTH:
                self._mark_unlisted(folder)
                continue
            try:
                on_entering(folder, path := top + folder.prefix)
                linked = self._enter(folder, path)
            except OSError as error:
                if not folder.prefix:
                    raise HubError(f"{self.root} cannot be read: {error.strerror}") from error
                self._mark_unlisted(folder)
                continue
            yield folder
            if folder.subfolders:
                waiting += self._below(folder)
            for name in linked:
                with suppress(HubError):
                    real = resolve_inside(self.root, folder.prefix + name, folder=True)
                    if real not in links and (below := folder.below(name)):
                        links.add(real)
                        below.is_searched = False
                        waiting.append(below)

    def _enter(self, folder: Folder, path: str) -> list[str]:
        """Mark a folder's files and note its folders. Returns its links to folders that may hold memory."""
        # Where the system can, so that the folder's path is not followed again for each file.
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY) if os.scandir in os.supports_fd else None
        try:
            files, links = list[str](), list[str]()
            with os.scandir(path if descriptor is None else descriptor) as scan:
                for entry in scan:
                    if entry.is_symlink():
                        links.append(entry.name)
                    else:
                        # A pipe or a device counts as a file, since an ingest reports it.
                        (folder.subfolders if entry.is_dir() else files).append(entry.name)
            if folder.prefix:
                names = set(map(str.lower, (*files, *links, *folder.subfolders)))
                folder.holds_memory &= not stands_apart(folder.prefix, names)
                folder.is_searched = folder.is_searched and not is_another_project(folder.prefix, names)
            self.mark(folder, folder.keep_counted(files), descriptor)
        finally:
            if descriptor is not None:
                os.close(descriptor)
        if not links:
            return []
        to_memory = [name for name in links if folder.holds_memory and may_hold_memory(folder.prefix + name)]
        self.unwatchable += (folder.prefix + name for name in {*folder.keep_counted(links), *to_memory})
        return [name for name in sorted(to_memory) if os.path.isdir(path + name)]

    def _below(self, folder: Folder) -> Iterator[Folder]:
        names, lowered = sorted(folder.subfolders), folder.prefix.lower()
        if lowered == f"{WAVES_PATH}/":
            self._sum += sum(hash((_number(name),)) for name in names)
            names = names[:-_LAST_WAVES] if self._is_old_waves else names[-_LAST_WAVES:]
        elif self._is_old_waves and not lowered.startswith(f"{WAVES_PATH}/"):
            names = [name for name in names if f"{WAVES_PATH}/".startswith(f"{lowered}{name.lower()}/")]
        # What lies below a home folder is no one project's.
        is_home = not folder.prefix and self.root == Path.home()
        for below in filter(None, map(folder.below, names)):
            below.is_searched &= not is_home
            yield below

    def _mark_unlisted(self, folder: Folder) -> None:
        """Count a folder that an ingest would report, since it cannot be read or lies too deep."""
        if folder.holds_memory:
            self._sum += hash((_number(folder.prefix),))


def _status(path: Path) -> os.stat_result:
    """Give the status of what a path leads to, or of the link itself if it leads nowhere."""
    try:
        return os.stat(path)
    except OSError:
        return os.lstat(path)


def _number(name: str) -> int:
    return crc32(name.encode("utf-8", "surrogatepass"))
