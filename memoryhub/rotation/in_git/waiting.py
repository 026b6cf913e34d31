"""Where and when the job may write, unattended, to files that git tracks or would track."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from memoryhub.core.git import Repository, by_repository, read_git_state


class Wait(NamedTuple):
    """A reason not to write now.

    `remedy` is empty where this is simply not the place, and nobody need do anything.
    """

    reason: str
    remedy: str = ""
    # Whether it can end only with a change of branch, commit or settings.
    is_lasting: bool = False


NOT_PRIMARY = Wait("only the project's primary checkout rotates by itself", is_lasting=True)


def why_wait(
    root: Path, paths: Collection[str], branches: str, *, is_primary: bool, chosen_on: str | None = None
) -> Wait | None:
    """Tell what keeps an unattended run from writing these files or folders now, if anything does.

    `chosen_on` is the branch on which a person chose, in this checkout, the logbook that they belong to.
    """
    for repository, files in by_repository(root, paths).items():
        if visible := files.keys() - repository.ignore_rules(files).keys():
            # The rotation branch is the primary checkout's alone.
            is_own = chosen_on and repository.branch() == chosen_on and _wrong_branch(repository, branches)
            if not (is_primary or is_own):
                return NOT_PRIMARY
            if wait := (
                unfinished_work(repository)
                or (None if is_own else _wrong_branch(repository, branches))
                or _wrong_moment(repository, visible)
            ):
                return wait
    return None


def unfinished_work(repository: Repository) -> Wait | None:
    """Give the reason to wait if git has an operation in progress, or unresolved conflicts.

    The live files are then git's, and not even a person's `--now` cuts or commits them.
    """
    if job := read_git_state(repository.top).unfinished:
        return Wait(f"a git {job} is in progress", "Finish it, or abort it")
    if repository.has_conflicts():
        return Wait("git has unresolved conflicts", "Resolve them, and `git add` those files")
    return None


def _wrong_branch(repository: Repository, branches: str) -> Wait | None:
    patterns = re.findall(r"[^,\s]+", branches) or list(filter(None, [repository.default_branch()]))
    if not patterns:
        remedy = "Name one: `memoryhub project set . rotation_branches=NAME`"
        return Wait("the repository has no default branch", remedy)
    branch = repository.branch()
    if not (branch and any(fnmatchcase(branch, pattern) for pattern in patterns)):
        reason = f"the branch {branch} is checked out" if branch else "HEAD is detached"
        wanted = "a branch" if "*" in patterns else " or ".join(patterns)
        return Wait(reason, f"It goes ahead once {wanted} is checked out", is_lasting=True)
    return None


def _wrong_moment(repository: Repository, places: Collection[Path]) -> Wait | None:
    commits, upstream = repository.behind(branch := repository.branch())
    if commits:
        return Wait(f"{branch} is behind {upstream}", "It goes ahead after `git pull`")
    return _stash_holding(repository, places)


def stash_holding(root: Path, paths: Collection[str]) -> Wait | None:
    waits = (_stash_holding(repository, files) for repository, files in by_repository(root, paths).items())
    return next(filter(None, waits), None)


def _stash_holding(repository: Repository, places: Collection[Path]) -> Wait | None:
    for name, files in repository.stashes().items():
        if held := sorted(file for file in files if not {file, *file.parents}.isdisjoint(places)):
            reason = f"{name} holds changes to {held[0].relative_to(repository.top)}"
            return Wait(reason, "It goes ahead once that stash is popped or dropped")
    return None
