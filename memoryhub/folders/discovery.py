"""Finds the projects below a path."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.git import GitError, ignored_paths
from memoryhub.core.git.state import find_git_folders, in_main_worktree
from memoryhub.core.home import data_folder
from memoryhub.core.layout import AGENTS_FOLDER, COPY_MARKER, LAUNCHERS_FOLDER, SCRATCH_PREFIX, lies_within
from memoryhub.core.limits import MAX_DEPTH
from memoryhub.folders.listing import is_storable, list_memory
from memoryhub.folders.logbooks import NOT_OURS, NOT_OURS_MARKERS, find_logbooks
from memoryhub.folders.personal import never_shared
from memoryhub.formats.places import holds_instructions, holds_memory
from memoryhub.formats.registry import MEMORY_FOLDERS, classify, may_hold_memory
from memoryhub.formats.tool_files import TOOL_FOLDERS, ToolFiles

_PARTS_OF_A_PROJECT = {AGENTS_FOLDER, "docs"}
# Outside git, a logbook in such a folder, or in a hidden one, belongs to the folder above.
_HOLDERS_OF_NOTES = {
    "docs",
    "doc",
    "tasks",
    "scripts",
    "ralph",
    "notes",
    "logs",
    "plans",
    "context",
    *MEMORY_FOLDERS,
}
# A repository below such a folder, or a hidden one, is somebody else's code.
_VENDORED = {"vendor", "vendors", "vendored", "third_party", "third-party", "deps", "_deps", *NOT_OURS}


@dataclass
class Discovery:
    roots: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The repositories that have no memory of their own. Instructions may still make projects of them.
    repositories: list[Path] = field(default_factory=list)


def find_projects(path: Path, known: Collection[Path] = ()) -> Discovery:
    """The projects at and below a resolved path or, for a path within a project's memory, that project.

    A `known` root stays one, even if it lies within another project's memory.
    """
    is_within_memory = any(part.lower() in MEMORY_FOLDERS for part in path.parts)
    if is_within_memory and (root := enclosing_project(path)) and root != path:
        inside = path.relative_to(root).as_posix()
        if any(lies_within(file, [inside]) for file in list_memory(root).files):
            return Discovery([root])
    found = Discovery()
    _search(path if path.is_dir() else path.parent, found, MAX_DEPTH if path.is_dir() else 0)
    found.roots = list(dict.fromkeys(root if root in known else _whole_project(root) for root in found.roots))
    found.roots += (root for root in _roots_of_loose_logbooks(path, found.roots) if root not in found.roots)
    found.roots += (
        top
        for top in found.repositories
        if top not in found.roots
        and _is_found_by_instructions(top, path)
        # Connecting a project in a subfolder leaves its launcher at the repository's top.
        and (not any(root.is_relative_to(top) for root in found.roots) or _holds_shared_instructions(top))
    )
    found.warnings = list(dict.fromkeys(found.warnings))
    return found


def enclosing_project(path: Path) -> Path | None:
    """Find the nearest project at or above a resolved path, such as an agent's working directory.

    A worktree has none of the memory that git ignores. The main folder's then serves.
    """
    root = _nearest_project(path)
    if (there := in_main_worktree(path)) == path or not (main := _nearest_project(there)):
        return root
    if not root:
        return main
    lacked = [
        f"{name}/any.md" for name in MEMORY_FOLDERS if (main / name).is_dir() and not (root / name).is_dir()
    ]
    with suppress(GitError):
        if lacked and in_main_worktree(root) == main and ignored_paths(main, lacked):
            return main
    return root


def _nearest_project(path: Path) -> Path | None:
    """A repository that has only instructions gives way to any memory around it, but the home folder's."""
    root = _nearest_with_memory(path)
    if root and root != Path.home():
        return root
    tops = (folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git"))
    return next((top for top in tops if not _is_part_of_another(top) and _has_instructions(top)), root)


def _has_instructions(top: Path) -> bool:
    """Tell whether a repository has instruction files, or a person has connected a tool in it."""
    if top == Path.home() or not is_storable(str(top)) or (top / COPY_MARKER).exists():
        return False
    if (git := find_git_folders(top)) and os.path.isdir(git.common / LAUNCHERS_FOLDER):
        return True
    return _holds_shared_instructions(top)


def _holds_shared_instructions(top: Path) -> bool:
    with suppress(HubError):
        paths = list_memory(top, with_waves=False).files.keys()
        return holds_instructions(paths - never_shared(top, paths))
    return False


def _is_found_by_instructions(top: Path, start: Path) -> bool:
    """Tell whether a search from `start` takes a repository that has no memory of its own.

    One that belongs to another project is taken only if it is named, and a worktree not even then.
    """
    if top == start and in_main_worktree(top) == top:
        return _has_instructions(top)
    return top.is_relative_to(start) and not _is_vendored(top, start) and enclosing_project(top) == top


def _is_part_of_another(top: Path) -> bool:
    """Tell whether a repository is a submodule, or vendored in another. A worktree is neither."""
    outer, git = _repository_top(top.parent), find_git_folders(top)
    if not (outer and git) or outer == top or git.own != git.common:
        return False
    return (top / ".git").is_file() or _is_vendored(top, outer)


def _is_vendored(folder: Path, start: Path) -> bool:
    return any(name.startswith(".") or name.lower() in _VENDORED for name in folder.relative_to(start).parts)


def _nearest_with_memory(path: Path) -> Path | None:
    candidates = (
        folder for folder in (path, *path.parents) if folder.name.lower() not in _PARTS_OF_A_PROJECT
    )
    if root := next((folder for folder in candidates if _is_project(folder, Discovery())), None):
        return _whole_project(root)
    is_loose = path != Path.home() and not _repository_top(path)
    return path if is_loose and any(_home_of(path / each) == path for each in find_logbooks(path)) else None


def root_for_logbook(file: Path, known: Iterable[Path] = ()) -> Path:
    """Find a logbook's project: the nearest around it, its repository, or else its folder."""
    top, known = _repository_top(file.parent), set(known)
    for folder in file.parents:
        may_be_root = folder.name.lower() not in _PARTS_OF_A_PROJECT and folder != Path.home()
        if folder in known or folder == top or (may_be_root and _is_project(folder, Discovery())):
            return folder
    return _home_of(file)


def why_no_project(path: Path) -> str:
    """Say that nothing was found at a path, and what a person can do about it."""
    lead = f"No memory found in {path}."
    if root := enclosing_project(path):
        return f"{lead} It is part of the project at {root}: name that folder."
    if _repository_top(path):
        return (
            f"{lead} A CLAUDE.md or AGENTS.md at the repository's top would make it a project. "
            "So does `memoryhub connect claude-code` (or codex, or opencode) there."
        )
    with suppress(HubError):
        if path != Path.home() and path.is_dir() and holds_instructions(list_memory(path).files):
            return f"{lead} Instruction files make a project only in a git repository: run `git init` there."
    return (
        f"{lead} Name a folder that holds your projects: git repositories with CLAUDE.md, AGENTS.md or "
        "another tool's rules, or folders with .agents, daily logs in memory/, a working-memory document, "
        "a memory-bank or a logbook such as progress.txt."
    )


def _whole_project(folder: Path) -> Path:
    """Return the project above that reads a folder's memory as its own, as it does `docs`, or the folder.

    Otherwise two projects would hold the same files.
    """
    has_own_memory_folder = folder.name.lower() != "docs" and any(
        (folder / n).is_dir() for n in MEMORY_FOLDERS
    )
    if has_own_memory_folder or os.path.lexists(folder / ".git"):
        return folder
    for parent in reversed(folder.parents):
        inside = folder.relative_to(parent).as_posix()
        if may_hold_memory(inside) and parent != Path.home() and _is_project(parent, Discovery()):
            read = list_memory(parent).files
            own = list_memory(folder).files
            left = [path for path in own if f"{inside}/{path}" not in read]
            # Workspaces that are kept side by side in a folder named `memory` have no project above them.
            near = [p for p in read if p.count("/") < 2 or p.lower().partition("/")[0] in _PARTS_OF_A_PROJECT]
            if len(left) < len(own) and not holds_memory(left) and holds_memory(near):
                return parent
    return folder


def _roots_of_loose_logbooks(path: Path, roots: list[Path]) -> list[Path]:
    """Find the projects of the logbooks below a path that is no project itself."""
    if not path.is_dir():
        return [root_for_logbook(path)] if path.name in find_logbooks(path.parent) else []
    if path in roots or any((path / marker).exists() for marker in NOT_OURS_MARKERS):
        return []
    files = [path / each for each in find_logbooks(path)]
    files = [file for file in files if not any(map(file.is_relative_to, roots))]
    is_part = path.name.startswith(".") or path.name.lower() in _HOLDERS_OF_NOTES
    if roots or _repository_top(path) or (is_part and enclosing_project(path.parent)):
        return list(dict.fromkeys(map(root_for_logbook, files)))
    return [path] if files else []


def _repository_top(folder: Path) -> Path | None:
    """A repository of dotfiles does not make all of a home folder one project."""
    tops = (each for each in (folder, *folder.parents) if os.path.lexists(each / ".git"))
    return top if (top := next(tops, None)) != Path.home() else None


def _home_of(logbook: Path) -> Path:
    folder = logbook.parent
    while (
        folder.name.startswith(".") or folder.name.lower() in _HOLDERS_OF_NOTES
    ) and folder.parent != Path.home():
        folder = folder.parent
    return folder


def _search(folder: Path, found: Discovery, depth: int, belongs_to_parent: bool = False) -> None:
    try:
        with os.scandir(folder) as scan:
            children = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
    except OSError as error:
        found.warnings.append(f"{folder} cannot be read: {error.strerror}")
        return
    if not NOT_OURS_MARKERS.isdisjoint(children):
        return
    names = {name.lower() for name in children}
    if belongs_to_parent:
        promising = not names.isdisjoint({AGENTS_FOLDER} if folder.name.lower() == "docs" else MEMORY_FOLDERS)
    else:
        promising = not names.isdisjoint({*MEMORY_FOLDERS, "docs", ".git"}) or any(map(classify, names))
    is_project = promising and _is_project(folder, found)
    if is_project:
        found.roots.append(folder)
    elif ".git" in children:
        found.repositories.append(folder)
    for name in sorted(name for name, is_folder in children.items() if is_folder and depth):
        lower = name.lower()
        if lower in NOT_OURS or lower == AGENTS_FOLDER or lower.startswith(SCRATCH_PREFIX):
            continue
        if not _is_data_folder(folder / name) and f"{folder.name.lower()}/{lower}" not in ToolFiles.folders:
            is_listed = is_project and may_hold_memory(name) and lower not in TOOL_FOLDERS
            is_listed |= belongs_to_parent and not is_project and folder.name.lower() != "docs"
            _search(folder / name, found, depth - 1, belongs_to_parent=is_listed)


def _is_data_folder(folder: Path) -> bool:
    return folder.name == data_folder().name and folder == data_folder().resolve()


def _is_project(folder: Path, found: Discovery) -> bool:
    if (folder / COPY_MARKER).exists():
        return False
    try:
        listing = list_memory(folder)
    except HubError as error:
        found.warnings.append(str(error))
        return False
    if not (
        holds_memory(listing.files) or (_repository_top(folder) == folder and any(find_logbooks(folder)))
    ):
        found.warnings.extend(f"{folder}: {reason}" for reason in listing.skipped.values())
        return False
    if not is_storable(str(folder)):
        found.warnings.append(f"{os.fsencode(folder)!r} was passed over: its name is not UTF-8")
        return False
    return True
