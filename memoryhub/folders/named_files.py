"""Finds the files that statements name in a project's folder, and asks git about those that are not there."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from pathlib import Path

from memoryhub.core.git import Repository, read_git_state
from memoryhub.core.git.log import list_changes, list_commits
from memoryhub.core.text import sha256

MAX_NAMES = 1_000
_COMMITS_READ = 3_000
_FOLDERS_WALKED = 2_000
_NOT_WALKED = {".git", ".venv", "node_modules", "__pycache__"}
_PART = r"\.?\w[\w.-]{0,99}"
# With an extension or a folder, or a script as it is run. Not absolute, nor part of an address or a glob.
_NAME = re.compile(
    rf"(?<![\w./\\:~$*@}}>-])(?:(?:\./)?((?:{_PART}/)*[\w.-]{{0,99}}\.[A-Za-z]\w{{0,11}}|(?:{_PART}/)+(?:{_PART})?)"
    rf"|\./({_PART})|(\w*[A-Z][a-z]+file))(?![\w/*{{<-]|\.\w)"
)


class Whereabouts(StrEnum):
    TRACKED = "tracked"
    # It is there, and git would not remember it.
    UNTRACKED = "untracked"
    DELETED = "deleted"
    # Neither the folder nor git knows of it.
    ABSENT = "absent"


@dataclass(frozen=True)
class Sighting:
    whereabouts: Whereabouts
    path: str = ""
    # The commit that deleted it, if one has yet.
    commit: str = ""
    day: date | None = None


def names_in(texts: Iterable[str]) -> list[str]:
    """List what looks like the name of a file or a folder. Most of what is not one is never found."""
    return list(dict.fromkeys(name for text in texts for name in _names_of(text)))[:MAX_NAMES]


@lru_cache(maxsize=5_000)
def _names_of(text: str) -> tuple[str, ...]:
    found = (match[match.lastindex or 0].rstrip(".") for match in _NAME.finditer(text))
    return tuple(name for name in found if ".." not in name)


def digest_of_name(name: str) -> str:
    return sha256(name.encode())[:16]


def stamp_of(root: Path, paths: Iterable[str]) -> str:
    """Tell, without starting git, whether another look for these could find anything else."""
    there = [(path, os.path.lexists(root / path)) for path in paths]
    return sha256(repr((read_git_state(root).commit, there)).encode())


def look_for(root: Path, names: Collection[str]) -> dict[str, Sighting]:
    """Find each name as a path or as the end of one. Names that cannot be settled are left out."""
    repository = Repository.around(root)
    known = _relative(repository.tracked([root]) | repository.committed([root]), root) if repository else []
    in_git = _Paths(known)
    found = {
        name: Sighting(Whereabouts.TRACKED, path) for name in names if (path := in_git.existing(root, name))
    }
    if not (others := [name for name in names if name not in found]):
        return found
    loose, is_whole = (_relative(repository.untracked([root]), root), True) if repository else _walk(root)
    on_disk, missing = _Paths(loose), []
    for name in others:
        if path := on_disk.existing(root, name):
            found[name] = Sighting(Whereabouts.UNTRACKED, path)
        elif os.path.lexists(root / name):
            # What git ignores is built and cleaned away all the time.
            found[name] = Sighting(Whereabouts.TRACKED if repository else Whereabouts.UNTRACKED, name)
        elif is_whole:
            missing.append(name)
    found |= dict.fromkeys(missing, Sighting(Whereabouts.ABSENT))
    if repository and missing:
        found |= _deleted(repository, root, missing) | _not_committed_yet(repository, root, missing, in_git)
    return found


class _Paths:
    """Paths, found by their ends. A folder counts as one."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_last: dict[str, set[str]] = {}
        for path in paths:
            while path and path not in (known := self._by_last.setdefault(path.rpartition("/")[2], set())):
                known.add(path)
                path = path.rpartition("/")[0]

    def ending_in(self, name: str) -> list[str]:
        name = name.rstrip("/")
        alike = self._by_last.get(name.rpartition("/")[2], ())
        return sorted(path for path in alike if f"/{path}".endswith(f"/{name}"))

    def existing(self, root: Path, name: str) -> str:
        return next((path for path in self.ending_in(name) if os.path.lexists(root / path)), "")


def _not_committed_yet(
    repository: Repository, root: Path, names: Collection[str], in_git: _Paths
) -> dict[str, Sighting]:
    paths = {name: found[0] for name in names if (found := in_git.ending_in(name))}
    # A sparse checkout leaves out files that are not gone.
    left_out = repository.unwatched(files) if paths and (files := repository.tracked([root])) else set()
    sparse = _Paths(_relative(left_out, root))
    return {
        name: Sighting(Whereabouts.TRACKED if sparse.ending_in(name) else Whereabouts.DELETED, path)
        for name, path in paths.items()
    }


def _deleted(repository: Repository, root: Path, names: Collection[str]) -> dict[str, Sighting]:
    """Find the last commit that deleted or renamed each of these."""
    commits = {commit.sha: commit for commit in list_commits(repository.top)[:_COMMITS_READ]}
    patterns = [f"*{name.rstrip('/')}{end}" for name in names for end in ("", "/*")]
    found: dict[str, Sighting] = {}
    for sha, change in list_changes(repository.top, list(commits.values()), patterns):
        if not (left := change.source or ("" if change.object else change.name)):
            continue
        paths = _Paths(_relative([repository.top / left], root))
        day = datetime.fromtimestamp(commits[sha].seconds, UTC).astimezone().date()
        for name in names:
            if name not in found and (ends := paths.ending_in(name)):
                # It may only have been taken out of git.
                whereabouts = Whereabouts.TRACKED if paths.existing(root, name) else Whereabouts.DELETED
                found[name] = Sighting(whereabouts, ends[0], sha, day)
    return found


def _relative(files: Iterable[Path], root: Path) -> list[str]:
    prefix = f"{root.as_posix()}/"
    return [path.removeprefix(prefix) for file in files if (path := file.as_posix()).startswith(prefix)]


def _walk(root: Path) -> tuple[list[str], bool]:
    """List the files of the first so many folders, and tell whether those were all."""

    def folders() -> Iterator[list[Path]]:
        for folder, inner, files in os.walk(root):
            inner[:] = sorted(set(inner) - _NOT_WALKED)
            yield [Path(folder, name) for name in (*files, *inner)]

    listed = list(islice(folders(), _FOLDERS_WALKED + 1))
    return _relative((file for files in listed for file in files), root), len(listed) <= _FOLDERS_WALKED
