"""What an export would change, for a person to look at first."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from memoryhub.archive.models import Checkout, Project
from memoryhub.core.errors import HubError
from memoryhub.core.git import ignored_paths
from memoryhub.core.notices import Notice
from memoryhub.distill.export.facts import ExportFacts, possible_block_paths
from memoryhub.distill.export.publication import block_for
from memoryhub.distill.export.seen import stamp_of, this_moment
from memoryhub.folders.disk import read_file
from memoryhub.folders.memory_export import (
    FilePlan,
    Hold,
    Publication,
    items_by_file,
    plan_file,
    without_aliases,
)

Reader = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Preview:
    project: Project
    moment: str
    files: Sequence[tuple[Checkout, FilePlan]]
    # The files of other checkouts than the primary, which get the change from git.
    left_to_pull: Sequence[tuple[Checkout, FilePlan]]
    warnings: Sequence[Notice]
    # What each checkout's plans were made from.
    publications: Mapping[Checkout, tuple[Publication, list[Notice]]]

    @property
    def changes_here(self) -> bool:
        """Whether an export would change a file on this machine.

        Teammates' machines write their own files, when they sync.
        """
        return any(plan.changes and checkout.is_local for checkout, plan in self.files)

    @property
    def primary(self) -> Checkout | None:
        return next((checkout for checkout in self.publications if checkout.is_primary), None)

    @property
    def shown(self) -> object:
        local = ((checkout, plan) for checkout, plan in self.files if checkout.is_local)
        return [(checkout.pk, plan.path, plan.before, plan.after) for checkout, plan in local if plan.changes]

    @property
    def stamp(self) -> str:
        return stamp_of(self.shown, self.moment)


def preview_export(project: Project) -> Preview:
    return preview_exports([project])[0]


def preview_first_export(project: Project) -> Preview:
    """Preview what a project that gets no block would get."""
    supposed = copy(project)
    supposed.memory_block = True
    return replace(preview_export(supposed), project=project)


def preview_exports(projects: Sequence[Project]) -> list[Preview]:
    """Preview each project's export, in a number of queries that does not grow with them."""
    moment, by_id = this_moment(), {project.pk: project for project in projects}
    checkouts: dict[int, list[Checkout]] = {pk: [] for pk in by_id}
    for checkout in Checkout.objects.with_folder().filter(project__in=projects):
        checkout.project = by_id[checkout.project_id]
        checkouts[checkout.project_id].append(checkout)
    facts = ExportFacts(projects, [checkout for own in checkouts.values() for checkout in own])
    return [_preview(project, moment, checkouts[project.pk], facts) for project in projects]


def _preview(project: Project, moment: str, checkouts: Sequence[Checkout], facts: ExportFacts) -> Preview:
    publications = {checkout: block_for(checkout, facts) for checkout in checkouts}
    files, left_to_pull = [], []
    for checkout, (publication, _) in publications.items():
        read = partial(_read_from_disk if checkout.is_local else facts.read_stored, checkout)
        paths = facts.live_paths[checkout.pk]
        paths = without_aliases(checkout.root, paths) if checkout.is_local else paths
        for plan in plan_checkout(paths, publication, read):
            if plan.changes and _follows_by_pull(checkout, plan.path):
                left_to_pull.append((checkout, plan))
            else:
                files.append((checkout, plan))
    warnings = dict.fromkeys(notice for _, notices in publications.values() for notice in notices)
    return Preview(project, moment, files, left_to_pull, list(warnings), publications)


def plan_checkout(paths: frozenset[str], publication: Publication, read: Reader) -> Sequence[FilePlan]:
    """Plan each of a checkout's files that has entries to get, or a block to mend or to decide about."""
    contents: list[tuple[str, bytes | str | None]] = []
    for path in possible_block_paths(paths):
        try:
            contents.append((path, read(path)))
        except HubError as error:
            contents.append((path, str(error)))
    lists = {
        name: tuple(getattr(publication, name)) for name in ("items", "released", "published", "logbooks")
    }
    return _plan_files(paths, replace(publication, **lists), tuple(contents))  # type: ignore[arg-type]


@lru_cache(maxsize=64)
def _plan_files(
    paths: frozenset[str], publication: Publication, contents: tuple[tuple[str, bytes | str | None], ...]
) -> Sequence[FilePlan]:
    """Plan from each file's bytes, or from why it cannot be read. Pages ask the same at every visit."""

    def read(path: str) -> bytes | None:
        if isinstance(content := dict(contents)[path], str):
            raise HubError(content)
        return content

    plans = []
    for path, items in items_by_file(publication, paths, read).items():
        try:
            plan = plan_file(path, read(path), items, publication)
        except HubError as error:
            plan = FilePlan(path, None, None, hold=Hold.DAMAGED, reason=str(error))
        if items or plan.changes or plan.hold:
            plans.append(plan)
    return tuple(plans)


def _read_from_disk(checkout: Checkout, path: str) -> bytes | None:
    if not checkout.root.is_dir():
        raise HubError("its folder cannot be found")
    return read_file(checkout.root, path)


def _follows_by_pull(checkout: Checkout, path: str) -> bool:
    """Tell whether a checkout gets this file through git.

    What git ignores on a teammate's machine is not known here.
    """
    if checkout.is_primary or not checkout.is_in_git:
        return False
    return not (checkout.is_local and ignored_paths(checkout.root, [path]))
