"""Git, as a neighbour: what it says of a folder, and the little that the hub asks it to do.

Git itself is asked about its index, ignore rules and stashes. They have too many forms to parse, and a
library would drop the parts of an index that it does not know.
"""

from memoryhub.core.git.program import GitError, time_limit
from memoryhub.core.git.repository import Repository, by_repository, ignored_paths, is_object_of
from memoryhub.core.git.state import GitState, find_git_folders, normalise_remote, read_git_state, tip_of

__all__ = [
    "GitError",
    "GitState",
    "Repository",
    "by_repository",
    "find_git_folders",
    "ignored_paths",
    "is_object_of",
    "normalise_remote",
    "read_git_state",
    "time_limit",
    "tip_of",
]
