"""Looks for logbooks, which may lie anywhere in a project."""

import os
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.git import by_repository
from memoryhub.core.layout import AGENTS_FOLDER, COPY_MARKER, SCRATCH_PREFIX
from memoryhub.core.text import read_lines
from memoryhub.folders.disk import read_file
from memoryhub.folders.disk.paths import is_relative
from memoryhub.formats.logbook.finding import DEEPEST_FOLDER, PASSED_OVER, holds_entries, is_usual_path
from memoryhub.formats.registry import is_memory, may_be_logbook

NOT_OURS = frozenset(
    {".git", ".hg", ".svn", "node_modules", "bower_components", "site-packages", "__pycache__"}
    | {".venv", "venv", ".tox", ".nox", ".cache", ".gradle", ".m2", ".npm", ".cargo", ".terraform", ".trash"}
)
# A folder that holds one of these is a Python or conda environment, or a copy that we wrote.
NOT_OURS_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", COPY_MARKER})
ANOTHER_PROJECT = frozenset({".git", AGENTS_FOLDER, "soul.md", *NOT_OURS_MARKERS})
# The nearest are searched first, so that a huge tree costs cron no more than this.
MOST_FOLDERS = 2_000


def usual_paths(root: Path) -> Iterator[str]:
    """List the files that are named like logbooks and are not memory by their path. None is opened."""
    # What lies below a home folder is no one project's.
    waiting, deepest = deque([""]), 0 if root == Path.home() else DEEPEST_FOLDER
    for _ in range(MOST_FOLDERS):
        if not waiting:
            return
        prefix = waiting.popleft()
        try:
            with os.scandir(os.path.join(root, prefix)) as scan:
                children = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
        except OSError:
            continue  # it need not be ours to read
        if prefix and is_another_project(prefix, {name.lower() for name in children}):
            continue
        for name, is_folder in sorted(children.items()):
            if not is_folder and is_usual_path(name) and not is_memory(prefix + name):
                yield prefix + name
            elif is_folder and prefix.count("/") < deepest and is_searched(name.lower()):
                waiting.append(f"{prefix}{name}/")


def is_logbook(root: Path, path: str) -> bool:
    """Whether a file holds entries. Raises HubError if it cannot be read."""
    return holds_entries(path, read_lines(read_file(root, path) or b""))


def find_logbooks(root: Path) -> Iterator[str]:
    for path in usual_paths(root):
        with suppress(HubError):
            if is_logbook(root, path):
                yield path


def tracked_among(root: Path, chosen: Collection[str]) -> list[str]:
    """Keep those of a teammate's choices that git tracks here. Any other file of that name is personal."""
    paths = [
        path for path in chosen if is_relative(path) and may_be_logbook(path) and os.path.isfile(root / path)
    ]
    groups = by_repository(root, [path for path in paths if not is_memory(path)]).items()
    tracked = (
        files[file] for repository, files in groups for file in repository.tracked(files) & files.keys()
    )
    return [*filter(is_memory, paths), *tracked]


def is_searched(name: str) -> bool:
    return not (
        name in NOT_OURS or name in PASSED_OVER or name == AGENTS_FOLDER or name.startswith(SCRATCH_PREFIX)
    )


def is_another_project(prefix: str, names: set[str]) -> bool:
    return not names.isdisjoint(ANOTHER_PROJECT) or ("memory-bank" in names and prefix.lower() != "docs/")
