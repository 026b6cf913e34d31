"""Keeps the text that a rotation moves exactly as visible to git as it was."""

from collections.abc import Callable, Collection
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.git import by_repository, ignored_paths
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.waves import TRACKED_CHECKSUMS_FILE, WaveFolder
from memoryhub.rotation.plan import Plan, Wave


def fit_to_git(
    root: Path, plan: Plan, replan: Callable[[Collection[str]], Plan], *, waves_in_git: bool
) -> tuple[Plan, list[str]]:
    """Return the plan to carry out, and the paths to stage with it.

    `replan` plans again with the copies of the given files kept out of git.
    """
    if not (wave := plan.wave) or not by_repository(root, plan.edits):
        return plan, []
    originals = wave.originals.keys()
    private = set(ignored_paths(root, originals) if waves_in_git else originals)
    copies = list(map(wave.folder.file, wave.files))
    is_hidden_already = private == originals and len(ignored_paths(root, copies)) == len(copies)
    if private and not is_hidden_already:
        plan = replan(private)
        assert plan.wave
        wave = plan.wave

    public = {path: wave.folder.file(WaveFolder.inner_path(path)) for path in originals - private}
    checksums = wave.folder.file(TRACKED_CHECKSUMS_FILE if private else CHECKSUMS_FILE)
    for_git = [*sorted(public.values()), checksums] if public else []
    _require_in_git(root, for_git)
    _require_same_filters(root, public)
    # Git can commit no cut of a folder that was never added, and adding it is not for us to do.
    if not any(repository.tracked(files) for repository, files in by_repository(root, plan.edits).items()):
        return plan, []
    return plan, [*for_git, *_created(root, plan, wave)]


def _require_in_git(root: Path, copies: list[str]) -> None:
    for path, rule in ignored_paths(root, copies).items():
        raise HubError(
            f"git would ignore {path}, by the rule {rule}, so the next commit would hold the cuts without "
            "their wave. Remove that rule or, if waves are meant to stay out of git: "
            "`memoryhub project set . waves_in_git=off`"
        )


def _require_same_filters(root: Path, copies: dict[str, str]) -> None:
    """A filter may be what encrypts a file in the repository."""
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
