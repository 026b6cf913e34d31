"""Git, as a neighbour: what it says of a folder, and the little that the hub asks it to do."""

from memoryhub.core.git.program import GitError
from memoryhub.core.git.repository import Repository, by_repository, ignored_paths, is_object_of
from memoryhub.core.git.state import GitState, normalise_remote, read_git_state, tip_of

__all__ = [
    "GitError",
    "GitState",
    "Repository",
    "by_repository",
    "ignored_paths",
    "is_object_of",
    "normalise_remote",
    "read_git_state",
    "tip_of",
]
