"""What an export would change, for a person to look at first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from memoryhub.archive.models import Checkout, Project
from memoryhub.core.errors import HubError
from memoryhub.core.git import ignored_paths
from memoryhub.core.notices import Notice
from memoryhub.distill.export.publication import block_for, live_files
from memoryhub.distill.export.seen import moment_in, stamp_of
from memoryhub.folders.disk import read_file
from memoryhub.folders.memory_export import FilePlan, Hold, Publication, items_by_file, plan_file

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
    moment = moment_in(project)
    publications = {checkout: block_for(checkout) for checkout in project.checkouts.with_folder()}
    files, left_to_pull = [], []
    for checkout, (publication, _) in publications.items():
        read = partial(_read_from_disk if checkout.is_local else read_stored, checkout)
        for plan in plan_checkout(checkout, publication, read):
            if plan.changes and _follows_by_pull(checkout, plan.path):
                left_to_pull.append((checkout, plan))
            else:
                files.append((checkout, plan))
    warnings = dict.fromkeys(notice for _, notices in publications.values() for notice in notices)
    return Preview(project, moment, files, left_to_pull, list(warnings), publications)


def plan_checkout(checkout: Checkout, publication: Publication, read: Reader) -> Iterator[FilePlan]:
    """Plan each of a checkout's files that has entries to get, or a block to mend or to decide about."""
    for path, items in items_by_file(publication, live_files(checkout), read).items():
        try:
            plan = plan_file(path, read(path), items, publication)
        except HubError as error:
            plan = FilePlan(path, None, None, hold=Hold.DAMAGED, reason=str(error))
        if items or plan.changes or plan.hold:
            yield plan


def read_stored(checkout: Checkout, path: str) -> bytes | None:
    document = checkout.documents.present().filter(path=path).select_related("blob").first()
    return document.blob.content if document else None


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
