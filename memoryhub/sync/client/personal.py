"""Which files stay on this machine: those that git ignores among tracked neighbours."""

import os
from collections.abc import Collection
from pathlib import Path

from memoryhub.core.git import Repository, by_repository, ignored_paths
from memoryhub.core.layout import lies_within
from memoryhub.folders.personal import never_shared
from memoryhub.formats.registry import is_memory
from memoryhub.formats.tool_files import is_tool_file
from memoryhub.sync.client.state import FolderState

# A name that only a rule for a whole folder would match.
_ANY_NAME = "any-name"


def personal_files(state: FolderState, among: Collection[str]) -> list[str]:
    """List the files that are kept from the hub because git ignores them, or once did.

    A memory folder that git ignores as a whole is meant to be shared, once a person has named it.
    A tool's folder is not: people ignore `.claude` to keep it to themselves.
    """
    root, paths = state.root, set(among)
    ignored = _ignored(root, paths)
    # Another branch may lack the rule, so a file stays personal until it is added to git.
    held = (
        ignored | _untracked(root, paths.intersection(state.personal) - ignored) | never_shared(root, paths)
    )
    held = {path for path in held if not lies_within(real_path(root, path), state.included)}
    if held and state.was_chosen:
        shared = {
            one for one in set(map(_memory_folder, held)) if _is_ignored_whole(root, one, paths, ignored)
        }
        # A logbook may lie in any folder, and an ignored one is no memory folder.
        held = {
            path
            for path in held
            if _memory_folder(path) not in shared
            or _leads_out(root, path)
            or not is_memory(path)
            or is_tool_file(path)
        }
    return sorted(held)


def real_path(root: Path, path: str) -> str:
    """Where a path leads, so that no link shares in another place's permission."""
    return Path(os.path.relpath(os.path.realpath(root / path), root)).as_posix()


def _ignored(root: Path, paths: Collection[str]) -> set[str]:
    """Find the paths that git ignores.

    They include the files of a repository that lies within the project, if the project's own ignores that.
    """
    ignored = set(ignored_paths(root, paths))
    for repository, files in by_repository(root, paths).items():
        outer = Repository.around(repository.top.parent) if root in repository.top.parents else None
        if outer and outer.ignore_rules([repository.top]):
            ignored.update(files.values())
    return ignored


def _untracked(root: Path, paths: set[str]) -> set[str]:
    groups = by_repository(root, paths).items()
    return paths - {
        files[file] for repository, files in groups for file in repository.tracked(files) & files.keys()
    }


def _memory_folder(path: str) -> str:
    """Return the memory folder that holds a path, with its last slash. Empty for the project's root."""
    top, slash, below = path.partition("/")
    if top.lower() == "docs" and "/" in below:
        return f"{top}/{below.partition('/')[0]}/"
    return f"{top}/" if slash else ""


def _is_ignored_whole(root: Path, folder: str, paths: Collection[str], ignored: Collection[str]) -> bool:
    if not _ignored(root, [f"{folder}{_ANY_NAME}"]):
        return False
    if folder:
        return all(path in ignored for path in paths if path.startswith(folder))
    # In the root, any file is a neighbour. A repository of dotfiles ignores all but the few that it tracks.
    repository = Repository.around(root)
    return not (repository and repository.tracked([root]))


def _leads_out(root: Path, path: str) -> bool:
    """Whether it is a link to another folder's file, which is as personal as it is there."""
    return not Path(real_path(root, path)).is_relative_to(real_path(root, _memory_folder(path)))
