"""Which of a checkout's files are logbooks, and which of those a person has chosen for rotation."""

from collections.abc import Collection, Iterable
from pathlib import Path

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Project, Role
from memoryhub.folders.logbooks import tracked_among


def logbooks_to_read(checkout: Checkout, root: Path) -> set[str]:
    """List the logbooks of a folder on this machine that need not be found again."""
    chosen = checkout.chosen_logbooks
    own = set(checkout.known_logbooks) | {path for path, branch in chosen.items() if branch is not None}
    return own.union(tracked_among(root, chosen.keys() - own))


@transaction.atomic
def choose_logbooks(actor: Actor, checkout: Checkout, paths: Iterable[str], branch: str) -> list[str]:
    """Let cron rotate these from now on, on this branch too. Returns those that it did not rotate before."""
    project = _locked(actor, checkout.project, Role.CURATOR)
    new = []
    for path in paths:
        if path not in project.chosen_logbooks:
            actor.record("chose", f"{path} for rotation", project)
            new.append(path)
        project.chosen_logbooks.setdefault(path, {})[str(checkout.pk)] = branch
    project.save(update_fields=["chosen_logbooks"])
    return new


@transaction.atomic
def release_logbooks(actor: Actor, project: Project, paths: Collection[str]) -> None:
    """Take the choice back. The files are still stored, and their waves stay."""
    project = _locked(actor, project, Role.CURATOR)
    for path in sorted(project.chosen_logbooks.keys() & paths):
        del project.chosen_logbooks[path]
        actor.record("stopped", f"the rotation of {path}", project)
    project.save(update_fields=["chosen_logbooks"])


def _locked(actor: Actor, project: Project, role: Role) -> Project:
    actor.require(role, project)
    project.refresh_from_db(fields=["chosen_logbooks"], from_queryset=Project.objects.select_for_update())
    return project
