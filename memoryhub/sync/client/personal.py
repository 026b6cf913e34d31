"""Which files stay on this machine: those that git ignores among tracked neighbours."""

from collections.abc import Collection
from pathlib import Path

from memoryhub.core.git import Repository, ignored_paths
from memoryhub.core.layout import lies_within
from memoryhub.core.snapshot import Snapshot
from memoryhub.sync.client.state import FolderState

# A name that only a rule for a whole folder would match.
_ANY_NAME = "any-name"


def personal_files(state: FolderState, snapshot: Snapshot) -> list[str]:
    """A memory folder that git ignores as a whole is meant to be shared, once a person has named it."""
    ignored = ignored_paths(state.root, [*snapshot.files, *snapshot.skipped])
    held = [path for path in ignored if not lies_within(path, state.included)]
    if held and state.is_named:
        folders = {_memory_folder(path) for path in held}
        shared = {
            folder for folder in folders if _is_ignored_whole(state.root, folder, snapshot.files, ignored)
        }
        held = [path for path in held if _memory_folder(path) not in shared or _leads_out(state.root, path)]
    return sorted(held)


def _memory_folder(path: str) -> str:
    """With its last slash. Empty for the project's root."""
    top, slash, below = path.partition("/")
    if top.lower() == "docs" and "/" in below:
        return f"{top}/{below.partition('/')[0]}/"
    return f"{top}/" if slash else ""


def _is_ignored_whole(root: Path, folder: str, files: Collection[str], ignored: Collection[str]) -> bool:
    if not ignored_paths(root, [f"{folder}{_ANY_NAME}"]):
        return False
    if folder:
        return all(path in ignored for path in files if path.startswith(folder))
    # In the root, any file is a neighbour. A repository of dotfiles ignores all but the few that it tracks.
    repository = Repository.around(root)
    return not (repository and repository.tracked([root]))


def _leads_out(root: Path, path: str) -> bool:
    """Whether it is a link to another folder's file, which is as personal as it is there."""
    return not (root / path).resolve().is_relative_to((root / _memory_folder(path)).resolve())
