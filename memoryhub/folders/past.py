"""Finds the past versions of a project's memory files in git. It changes nothing in the repository."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.git import Repository
from memoryhub.core.git.log import (
    FileChange,
    LogEntry,
    holds,
    is_shallow,
    list_changes,
    list_commits,
    object_sizes,
    read_objects,
)
from memoryhub.core.layout import MEMORY_EXTENSIONS, WAVES_PATH, is_personal
from memoryhub.core.limits import MAX_DEPTH
from memoryhub.core.notices import name_some
from memoryhub.core.text import count, read_lines
from memoryhub.folders.disk import resolve_inside
from memoryhub.folders.listing import is_storable
from memoryhub.formats.logbook.finding import holds_entries, is_usual_path
from memoryhub.formats.registry import MEMORY_FOLDERS, is_memory, may_be_logbook, may_hold_memory, size_limit

_PATTERNS = [*(f"*.{extension}" for extension in MEMORY_EXTENSIONS), f"*{WAVES_PATH}/*", "backup/*"]

# Given a project's past paths, it names those that must not be read.
Withholder = Callable[[Collection[str]], Collection[str]]


@dataclass(frozen=True)
class Version:
    """What a commit left at a path of the project. `object` is git's name for it, or empty if it went."""

    path: str
    object: str
    mode: int = 0
    renamed_from: str = ""


@dataclass(frozen=True)
class FoundCommit:
    top: Path
    sha: str
    seconds: int
    is_mainline: bool
    versions: list[Version]
    size: int


@dataclass
class Past:
    # Oldest first.
    commits: list[FoundCommit] = field(default_factory=list)
    # Sentences on what could not be reached.
    gaps: list[str] = field(default_factory=list)
    # The checked-out commit and all its first parents. None if some of them cannot be seen.
    mainline: set[str] | None = field(default_factory=set)


def find_past(root: Path, logbooks: Collection[str], withhold: Withholder | None = None) -> Past:
    """Find the commits that changed a project's memory files, under whatever name they had then."""
    past, places = Past(), _places(root)
    if not places:
        past.gaps.append("It is not in a git repository, so it has no history to read")
        past.mainline = None
    for repository, prefixes in places.items():
        _Walk(repository, prefixes, logbooks, withhold).add_to(past)
    past.commits.sort(key=lambda commit: commit.seconds)
    return past


def _places(root: Path) -> dict[Repository, dict[str, str]]:
    """Map each repository's folders to the project's. A memory folder may be a repository of its own."""
    places: dict[Repository, dict[str, str]] = defaultdict(dict)
    folders = [name for name in os.listdir(root) if name.lower() in MEMORY_FOLDERS]
    for folder in ("", *folders):
        try:
            real = resolve_inside(root, folder, folder=True) if folder else Path(os.path.realpath(root))
        except HubError:
            continue  # an ingest reports the link
        if real.is_dir() and real.is_relative_to(root) and (repository := Repository.around(real)):
            inside = "".join(f"{part}/" for part in real.relative_to(repository.top).parts)
            places[repository][inside] = folder and f"{folder}/"
    return places


class _Walk:
    """One repository's commits, from the newest back, so that a file is followed to its earlier names."""

    def __init__(
        self,
        repository: Repository,
        prefixes: dict[str, str],
        logbooks: Collection[str],
        withhold: Withholder | None,
    ) -> None:
        self.repository, self.top = repository, repository.top
        self.places = prefixes
        self.logbooks, self.withhold = set(logbooks), withhold
        self.withheld: set[str] = set()
        self._rewind()

    def _rewind(self) -> None:
        """Forget what was learnt on the way back."""
        self.prefixes = sorted(self.places.items(), reverse=True)
        self.asked: set[tuple[str, str]] = set()
        # Earlier names that would not be memory by themselves, each with its path in the project.
        self.followed: dict[str, str] = {}
        self.withheld_names: set[str] = set()
        self.names: dict[str, str] = {}

    def add_to(self, past: Past) -> None:
        log = list_commits(self.top)
        changes = list(list_changes(self.top, log, _PATTERNS))
        self._find_gone_logbooks(change for _, change in changes)
        versions = self._versions_by_commit(changes)
        if self.withhold:
            # Only now are all the paths known.
            self.withheld = set(self.withhold({one.path for each in versions.values() for one in each}))
            self._rewind()
            versions = self._versions_by_commit(changes)
        sizes = object_sizes(
            self.top, {one.object for each in versions.values() for one in each if one.object}
        )
        filtered = {self.names[file.relative_to(self.top).as_posix()] for file in self._filtered()}
        lacking, large = 0, set()
        mainline, times = _mainline(log), _times(log)
        for entry in reversed(log):
            kept: dict[str, Version] = {}
            for version in versions[entry.sha]:
                if version.object and version.object not in sizes:
                    lacking += 1
                elif sizes.get(version.object, 0) > size_limit(
                    version.path, is_logbook=version.path in self.logbooks
                ):
                    large.add(version.path)
                elif version.path not in filtered and (version.object or version.path not in kept):
                    kept[version.path] = version
            if kept:
                size = sum(sizes.get(version.object, 0) for version in kept.values())
                past.commits.append(
                    FoundCommit(
                        self.top,
                        entry.sha,
                        times[entry.sha],
                        entry.sha in mainline,
                        list(kept.values()),
                        size,
                    )
                )
        is_cut = is_shallow(self.top)
        past.gaps += self._gaps(is_cut, lacking, large, filtered)
        past.mainline = None if is_cut or past.mainline is None else past.mainline | mainline

    def _gaps(self, is_cut: bool, lacking: int, large: set[str], filtered: set[str]) -> Iterator[str]:
        if is_cut:
            yield "The clone is shallow, so its oldest commits are missing. `git fetch --unshallow` gets them"
        if lacking:
            yield f"The clone is partial, and lacks {count(lacking, 'version')}. Use a full clone"
        if large:
            yield f"Versions over the size limit were left out: {name_some(sorted(large))}"
        if filtered:
            yield f"Left out, since git holds them through a filter: {name_some(sorted(filtered))}"

    def _filtered(self) -> Collection[Path]:
        return self.repository.filters([self.top / name for name in self.names]) if self.names else ()

    def _find_gone_logbooks(self, changes: Iterator[FileChange]) -> None:
        """Add the files in the project's root that were logbooks when they were last written."""
        last: dict[str, str] = {}
        for change in changes:
            path = self._in_project(change.name)
            if (
                change.object
                and path
                and "/" not in path
                and is_usual_path(path)
                and path not in self.logbooks
            ):
                last.setdefault(path, change.object)
        contents = read_objects(self.top, object_sizes(self.top, last.values()))
        self.logbooks.update(
            path for path, name in last.items() if holds_entries(path, read_lines(contents.get(name, b"")))
        )

    def _versions_by_commit(self, changes: list[tuple[str, FileChange]]) -> dict[str, list[Version]]:
        versions: dict[str, list[Version]] = defaultdict(list)
        for sha, change in changes:
            self._follow_moved_folder(sha, change)
            versions[sha] += self._versions(change)
        return versions

    def _follow_moved_folder(self, sha: str, change: FileChange) -> None:
        """Look for a memory folder in its earlier place, if this commit moved all of it into the project."""
        path = self._in_project(change.name)
        folder, _, below = path.partition("/")
        if folder.lower() in MEMORY_FOLDERS and f"/{change.source}".endswith(f"/{path}"):
            earlier, later = change.source.removesuffix(below), change.name.removesuffix(below)
            is_new = not self._in_project(earlier) and (sha, earlier) not in self.asked
            self.asked.add((sha, earlier))
            if is_new and not (holds(self.top, sha, earlier) or holds(self.top, f"{sha}^", later)):
                self.prefixes = sorted([*self.prefixes, (earlier, f"{folder}/")], reverse=True)

    def _versions(self, change: FileChange) -> Iterator[Version]:
        if change.source and self._is_withheld(change.name):
            self.withheld_names.add(change.source)
        path, source = self._path_of(change.name), self._path_of(change.source)
        if path and change.object and change.source and not source:
            earlier = self._in_project(change.source)
            if not self._is_withheld(change.source) and is_storable(change.source):
                # A name that the project cannot hold, as when all of it moved, goes by today's.
                source = self.followed[change.source] = (
                    earlier if earlier and may_be_logbook(earlier) else path
                )
        if path:
            self.names[change.name] = path
            yield Version(path, change.object, change.mode, source if source != path else "")
        if source and source != path:
            yield Version(source, "")

    def _path_of(self, name: str) -> str:
        """Give the path in the project of a file that is memory, or else nothing."""
        path = self._in_project(name)
        if self._is_withheld(name) or not is_storable(name):
            return ""
        *folders, _ = path.split("/")
        is_listed = len(folders) <= MAX_DEPTH and all(
            may_hold_memory("/".join(folders[: depth + 1])) for depth in range(len(folders))
        )
        return (
            path if (is_listed and is_memory(path)) or path in self.logbooks else self.followed.get(name, "")
        )

    def _is_withheld(self, name: str) -> bool:
        path = self._in_project(name)
        # A wave's files are all memory, whatever their names.
        is_own = is_personal(name) and not is_memory(path)
        return is_own or name in self.withheld_names or path in self.withheld

    def _in_project(self, name: str) -> str:
        found = (
            folder + name.removeprefix(inside) for inside, folder in self.prefixes if name.startswith(inside)
        )
        return next(found, "") if name else ""


def _mainline(log: list[LogEntry]) -> set[str]:
    line = {log[0].sha} if log else set()
    for entry in log:
        if entry.sha in line:
            line.update(entry.parents[:1])
    return line


def _times(log: list[LogEntry]) -> dict[str, int]:
    """Date each commit, so that none comes before its parent or in the future, whatever a clock said."""
    now = int(time.time())
    times: dict[str, int] = {}
    for entry in log:
        # It was made before its children at least, and no sooner is certain.
        times[entry.sha] = entry.seconds if entry.seconds <= now else times.get(entry.sha, now)
        for parent in entry.parents:
            times[parent] = min(times.get(parent, now), times[entry.sha])
    for entry in reversed(log):
        times[entry.sha] = max(times[sha] for sha in (entry.sha, *entry.parents))
    return times
