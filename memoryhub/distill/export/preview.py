"""What an export would change, for a person to look at first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memoryhub.archive.models import Checkout, Project
from memoryhub.core.errors import HubError
from memoryhub.core.git import ignored_paths
from memoryhub.core.notices import Notice
from memoryhub.core.text import sha256
from memoryhub.distill.entries.lifecycle import ConflictError
from memoryhub.distill.export.publication import block_for, live_files
from memoryhub.folders.disk import read_file
from memoryhub.folders.memory_export import FilePlan, Hold, Item, Publication, plan_file, route_items


@dataclass(frozen=True)
class Preview:
    project: Project
    # Changes with the entries, so that what is published is what was seen.
    stamp: str
    files: Sequence[tuple[Checkout, FilePlan]]
    # The files of other checkouts than the primary, which get the change from git.
    left_to_pull: Sequence[tuple[Checkout, FilePlan]]
    warnings: Sequence[Notice]

    @property
    def changes_here(self) -> bool:
        """Whether an export would change a file on this machine.

        Teammates' machines write their own files, when they sync.
        """
        return any(plan.changes and checkout.is_local for checkout, plan in self.files)


def preview_export(project: Project) -> Preview:
    publication, warnings = block_for(project)
    files, left_to_pull = [], []
    for checkout in project.checkouts.with_folder():
        for path, items in route_items(publication.items, paths := live_files(checkout)).items():
            if items or path in paths:
                plan = _plan(checkout, path, items, publication)
                if plan.changes and _follows_by_pull(checkout, path):
                    left_to_pull.append((checkout, plan))
                elif items or plan.changes or plan.hold:
                    files.append((checkout, plan))
    return Preview(project, _stamp(publication), files, left_to_pull, warnings)


def require_as_previewed(project: Project, stamp: str) -> None:
    if stamp != _stamp(block_for(project)[0]):
        raise ConflictError(
            f"The memory of {project} changed after that diff was drawn. Here is the new one."
        )


def _follows_by_pull(checkout: Checkout, path: str) -> bool:
    """Tell whether a checkout gets this file through git.

    What git ignores on a teammate's machine is not known here.
    """
    is_in_git = bool(checkout.branch or checkout.commit)
    if checkout.is_primary or not is_in_git:
        return False
    return not (checkout.is_local and ignored_paths(checkout.root, [path]))


def _plan(checkout: Checkout, path: str, items: Sequence[Item], publication: Publication) -> FilePlan:
    if not checkout.is_local:
        document = checkout.documents.present().filter(path=path).select_related("blob").first()
        return plan_file(path, document.blob.content if document else None, items, publication)
    try:
        if not checkout.root.is_dir():
            raise HubError("its folder cannot be found")
        return plan_file(path, read_file(checkout.root, path), items, publication)
    except HubError as error:
        return FilePlan(path, None, None, hold=Hold.DAMAGED, reason=str(error))


def _stamp(publication: Publication) -> str:
    return sha256(repr(replace(publication, published=())).encode())[:16]
