"""Keeps the text that a rotation moves exactly as visible to git as it was."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.git import by_repository, ignored_paths
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.folders.disk.paths import explain_errors
from memoryhub.formats.plan import Plan, Wave


@dataclass(frozen=True)
class Placement:
    """Which of a rotation's new files git is to get, and which it is to be told to ignore."""

    staged: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)

    def hide(self, root: Path) -> None:
        """Have git ignore the hidden files. Call it before the files exist."""
        for repository, files in by_repository(root, self.hidden).items():
            with explain_errors(f"add to git's ignore rules in {repository.top}"):
                repository.exclude(files)


def place_in_git(root: Path, plan: Plan, wave: Wave, *, waves_in_git: bool) -> Placement:
    """Decide which of a rotation's new files git gets, and which it ignores.

    Raises HubError if git's own settings would make a copy more visible than its original, or less.
    """
    if not by_repository(root, plan.edits):
        return Placement()
    copies = {path: wave.folder.copy_of(path) for path in sorted(wave.originals)}
    private = sorted(_private(root, copies, wave) if waves_in_git else copies)
    public = {path: copy for path, copy in copies.items() if path not in private}
    staged, hidden = list(public.values()), [copies[path] for path in private]
    # It names every copy, and a private file's name is private too.
    (hidden if private else staged).append(wave.folder.file(CHECKSUMS_FILE))
    _require_in_git(root, staged)
    _require_ignorable(root, hidden)
    _require_same_filters(root, public)
    _require_watched(root, public)
    if not public and len(ignored_paths(root, hidden)) == len(hidden):
        hidden = []
    # Git can commit no cut of a folder that was never added, and adding it is not for us to do.
    if not any(repository.tracked(files) for repository, files in by_repository(root, plan.edits).items()):
        return Placement([], hidden)
    return Placement([*staged, *_created(root, plan, wave)], hidden)


def _private(root: Path, paths: Collection[str], wave: Wave) -> set[str]:
    """The files that the wave's repository does not get: ignored ones, and those of another repository."""
    own = by_repository(root, [wave.path])
    others = (files for repository, files in by_repository(root, paths).items() if repository not in own)
    return {*ignored_paths(root, paths), *(path for files in others for path in files.values())}


def _require_watched(root: Path, paths: Collection[str]) -> None:
    for repository, files in by_repository(root, paths).items():
        for file in sorted(repository.unwatched(files)):
            raise HubError(
                f"git was told to pass over the changes to {files[file]}, and its copy in a wave would "
                "commit them. End that with `git update-index --no-skip-worktree` or `--no-assume-unchanged`"
            )


def _require_ignorable(root: Path, copies: list[str]) -> None:
    for repository, files in by_repository(root, copies).items():
        for file, rule in repository.keep_rules(files).items():
            raise HubError(
                f"{files[file]} must stay out of git, and the rule {rule} would let it in. "
                "Add a later rule that ignores it"
            )


def _require_in_git(root: Path, copies: list[str]) -> None:
    for path, rule in ignored_paths(root, copies).items():
        raise HubError(
            f"git would ignore {path}, by the rule {rule}, so the next commit would hold the cuts without "
            "their wave. Remove that rule or, if waves are meant to stay out of git: "
            "`memoryhub project set . waves_in_git=off`"
        )


def _require_same_filters(root: Path, copies: dict[str, str]) -> None:
    """Raise HubError if a copy would not pass through its original's git filter.

    A filter may be what encrypts a file in the repository.
    """
    filters = {
        files[file]: name
        for repository, files in by_repository(root, [*copies, *copies.values()]).items()
        for file, name in repository.filters(files).items()
    }
    for original, copy in copies.items():
        if original in filters and filters.get(copy) != filters[original]:
            raise HubError(
                f"git passes {original} through the filter {filters[original]}, and would not do so with "
                f"its copy, {copy}. Give the waves that filter in .gitattributes"
            )


def _created(root: Path, plan: Plan, wave: Wave) -> list[str]:
    created = plan.edits.keys() - wave.originals.keys()
    return sorted(created - ignored_paths(root, created).keys())
