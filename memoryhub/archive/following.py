"""A project follows its folder through a rename, a move and a change of remote."""

import os
from pathlib import Path

from memoryhub.archive.access import Actor
from memoryhub.archive.changes import note_change
from memoryhub.archive.models import Checkout, Project
from memoryhub.archive.store import known_files
from memoryhub.core.git import read_git_state
from memoryhub.folders.listing import is_storable
from memoryhub.folders.moves import find_moved, find_renamed


def project_with_identity(identity: str) -> Project | None:
    """The project that was started with this git remote and sub-path, or else has a checkout with them."""
    if not identity:
        return None
    started = Project.objects.filter(identity=identity).first()
    return started or Project.objects.filter(checkouts__identity=identity).order_by("pk").first()


def local_project_with_identity(identity: str) -> Project | None:
    """As `project_with_identity`, for a remote that may have been changed since the last ingest."""
    if (project := project_with_identity(identity)) or not identity:
        return project
    folders = Checkout.objects.local().select_related("project")
    return next((one.project for one in folders if read_git_state(one.root).identity == identity), None)


def moved_checkout(root: Path) -> Checkout | None:
    """The checkout whose vanished folder this new one is."""
    folders = Checkout.objects.local().select_related("project")
    gone = [one for one in folders if not os.path.lexists(one.path)]
    return find_moved(root, [(one, known_files(one)) for one in gone])


def relocate(actor: Actor, checkout: Checkout, path: str) -> None:
    before, checkout.path, checkout.error = checkout.location, path, ""
    checkout.save(update_fields=["path", "error"])
    note_change(checkout.project)
    actor.record("moved", f"{before} to {path}", checkout.project)


def follow_folder(checkout: Checkout) -> bool:
    """Look for a folder of this machine that is gone. False if it was a spare one, which is then dropped."""
    if not checkout.is_local or os.path.lexists(checkout.path):
        return True
    renamed = find_renamed(checkout, known_files(checkout), checkout.root)
    if renamed and is_storable(str(renamed)) and not Checkout.objects.local().filter(path=renamed).exists():
        relocate(Actor.shell(), checkout, str(renamed))
    elif not checkout.is_primary:
        from memoryhub.archive.checkouts import drop_checkout

        drop_checkout(Actor.shell(), checkout)
        return False
    return True
