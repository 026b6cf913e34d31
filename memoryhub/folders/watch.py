"""Keeps folders' stamps current in a process that lasts, at a cost that does not grow with their files.

Linux queues an event before a write returns, so a stamp is true as soon as the queue has been read. On other
systems, and on disks that other machines write to, each look is a walk.
"""

import math
import os
import re
import sys
import threading
import time
from collections.abc import Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.layout import COPY_MARKER
from memoryhub.folders.logbooks import ANOTHER_PROJECT
from memoryhub.folders.stamp import Folder, Marks, Place
from memoryhub.formats.registry import MEMORY_FOLDERS

_LOCAL_DISKS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}
# These change what the folder that holds them is.
_TELLING_NAMES = {*ANOTHER_PROJECT, *MEMORY_FOLDERS, COPY_MARKER}
# More changed files than this are left to a walk, which no caller has to wait for.
_MOST_CHANGES = 100
# A write through a memory map, or to a hard link made since, queues no event.
_TRUSTED_SECONDS = 60


class _Tree:
    """One walk of a project's folder, and what has happened there since."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.marks: Marks | None = None
        self.is_watchable = self.is_watched = False
        self.changed: set[tuple[Folder, str]] = set()
        self.watches: list[int] = []
        # What the root, and each link to a folder, led to. No event tells of a move higher up.
        self.anchors: dict[str, tuple[int, int] | None] = {}

    def current_stamp(self) -> str | None:
        """Give the stamp as it is now, or None if that takes a walk."""
        if not (self.marks and self.is_watched):
            return None
        if any(_identity(path) != identity for path, identity in self.anchors.items()):
            self.is_watched = False
            return None
        while self.changed:
            folder, name = self.changed.pop()
            path = f"{self.marks.root}/{folder.prefix}{name}"
            if os.path.islink(path) or folder.prefix + name in self.marks.unwatchable:
                if folder.keep_counted([name]) or folder.below(name):
                    self.is_watched = False
                    return None
            else:
                self.marks.mark(folder, folder.keep_counted([name]))
        return self.marks.stamp()

    def note(self, folder: Folder, name: str, is_folder: bool, came_or_went: bool) -> None:
        is_telling = came_or_went and bool(folder.prefix) and name.lower() in _TELLING_NAMES
        if not name or is_telling or (is_folder and folder.below(name)) or len(self.changed) > _MOST_CHANGES:
            self.is_watched = False
        elif not is_folder and (folder.keep_counted([name]) or (came_or_went and folder.below(name))):
            self.changed.add((folder, name))


class FolderWatch:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._trees: dict[Place, _Tree] = {}
        self._queued: dict[Place, Future[str]] = {}
        self._walker = ThreadPoolExecutor(1, "folders")
        self._watchers: dict[int, list[tuple[_Tree, Folder]]] = {}
        self._inotify, self._most_watches = None, 0
        if sys.platform == "linux":
            from inotify_simple import INotify

            with suppress(OSError):
                # Editors need watches too, and the limit is for all of a user's programs.
                self._most_watches = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 8
                self._inotify = INotify()

    def stamps(self, places: Collection[Place], seconds: float = math.inf) -> Mapping[Place, str | HubError]:
        """Give each place's stamp, or why it cannot be read. One that is not walked in time is left out."""
        stamps: dict[Place, str | HubError] = {}
        walks = {}
        with self._lock:
            self._read_events()
            for place in places:
                if (tree := self._trees.get(place)) and (stamp := tree.current_stamp()) is not None:
                    stamps[place] = stamp
                else:
                    walks[place] = self._queue_walk(place)
        wait(walks.values(), None if seconds == math.inf else seconds)
        for place, walk in walks.items():
            if walk.done():
                error = walk.exception()
                stamps[place] = error if isinstance(error, HubError) else walk.result()
        return stamps

    def prepare(self, places: Collection[Place]) -> None:
        """Walk the places that a look would have to walk, unless it would have to each time."""
        with self._lock:
            self._read_events()
            for place in places:
                if not (tree := self._trees.get(place)) or (tree.is_watchable and not tree.is_watched):
                    self._queue_walk(place)

    def is_told_of_all(self) -> bool:
        """Whether the system tells of changes in every place that could be read."""
        with self._lock:
            return all(tree.is_watchable for tree in self._trees.values() if tree.marks)

    def doubt(self, places: Collection[Place]) -> None:
        """Walk places at the next look, unless that was done lately. For a stamp that others do not get."""
        with self._lock:
            for tree in filter(None, map(self._trees.get, places)):
                tree.is_watched &= time.monotonic() - tree.began <= _TRUSTED_SECONDS

    def keep_only(self, places: Collection[Place]) -> None:
        with self._lock:
            for place in self._trees.keys() - places:
                self._release(self._trees.pop(place))

    def close(self) -> None:
        self._walker.shutdown(cancel_futures=True)
        if self._inotify:
            self._inotify.close()

    def _queue_walk(self, place: Place) -> Future[str]:
        # One that has begun may be past a file that has just changed, so only a waiting one is shared.
        if place not in self._queued:
            self._queued[place] = self._walker.submit(self._walk, place)
        return self._queued[place]

    def _walk(self, place: Place) -> str:
        with self._lock:
            del self._queued[place]
            self._read_events()
            if (former := self._trees.get(place)) and (stamp := former.current_stamp()) is not None:
                return stamp
        tree = _Tree()
        tree.is_watchable = tree.is_watched = bool(self._inotify) and _is_on_local_disk(place.root)
        # Old waves leave room for the live files, which every search asks about.
        most = self._most_watches // 2 if place.is_old_waves else self._most_watches
        try:
            marks = Marks(place, lambda folder, path: self._watch(tree, folder, path, most))
            for link in filter(os.path.islink, (str(marks.root / path) for path in marks.unwatchable)):
                tree.anchors.setdefault(link, _identity(link))
            stamp, tree.marks = marks.stamp(), marks
        finally:
            with self._lock:
                if former := self._trees.get(place):
                    self._release(former)
                self._trees[place] = tree
        return stamp

    def _watch(self, tree: _Tree, folder: Folder, path: str, most_watches: int) -> None:
        if not (self._inotify and tree.is_watched):
            return
        from inotify_simple import flags

        if not folder.prefix:
            tree.anchors[path] = _identity(path)
        changes = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE
        moves = flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF | flags.DELETE_SELF
        with self._lock:
            try:
                number = self._inotify.add_watch(path, changes | moves)
            except PermissionError:
                return  # nor can it be listed, and its parent tells when that changes
            except OSError:
                tree.is_watchable = tree.is_watched = False
                return
            self._watchers.setdefault(number, []).append((tree, folder))
            tree.watches.append(number)
            if len(self._watchers) > most_watches:
                tree.is_watchable = tree.is_watched = False
                self._release(tree)

    def _release(self, tree: _Tree) -> None:
        for number in set(tree.watches):
            self._watchers[number] = [each for each in self._watchers[number] if each[0] is not tree]
            if self._inotify and not self._watchers[number]:
                del self._watchers[number]
                with suppress(OSError):  # it went with its folder
                    self._inotify.rm_watch(number)
        tree.watches.clear()

    def _read_events(self) -> None:
        if not (self._inotify and (events := self._inotify.read(timeout=0))):
            return
        from inotify_simple import flags

        for number, mask, _, name in events:
            if mask & flags.Q_OVERFLOW:
                for watchers in self._watchers.values():
                    for tree, _ in watchers:
                        tree.is_watched = False
            came_or_went = not mask & (flags.MODIFY | flags.ATTRIB)
            for tree, folder in self._watchers.get(number, ()):
                if tree.is_watched:
                    tree.note(folder, name, bool(mask & flags.ISDIR), came_or_went)


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _is_on_local_disk(root: Path) -> bool:
    """Tell whether a folder, and all that is mounted below it, is on disks that only this kernel writes."""
    kinds = {}
    with suppress(OSError):
        for line in Path("/proc/self/mounts").read_bytes().splitlines():
            _, point, kind, *_ = line.split()
            point = re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), point)
            kinds[Path(os.fsdecode(point))] = kind.decode(errors="replace")
    root = Path(os.path.realpath(root))
    own = next((kinds[folder] for folder in (root, *root.parents) if folder in kinds), "")
    return {own, *(kind for point, kind in kinds.items() if point.is_relative_to(root))} <= _LOCAL_DISKS
