"""What git can tell of a change of branch between two looks at a folder."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core.git import GitError, GitState, Repository, tip_of


@dataclass(frozen=True)
class Switch:
    # The branch was made where the last one stood, so git changed no file.
    is_on_the_spot: bool = False
    # By path, git's name for each file's content where the two branches parted.
    parted: Mapping[str, str] = field(default_factory=dict)


def read_switch(root: Path, former: GitState, present: GitState, paths: Collection[str]) -> Switch:
    """Ask git how the branch that is checked out stands to the one before, for these changed files."""
    if former.branch == present.branch or not (paths and former.commit and present.commit):
        return Switch()
    # Not by `former.commit`: that branch may have been committed to since.
    if former.branch and tip_of(root, former.branch) == present.commit:
        return Switch(is_on_the_spot=True)
    files = {root / path: path for path in paths}
    with suppress(GitError):
        if repository := Repository.around(root):
            objects = repository.objects_in_common(former.commit, present.commit, files)
            return Switch(parted={files[file]: name for file, name in objects.items() if file in files})
    return Switch()
