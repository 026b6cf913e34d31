"""Chooses a project's primary checkout, and drops checkouts without losing what they held."""

import os
import shlex
from collections.abc import Iterable
from contextlib import ExitStack

from django.db import transaction
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.changes import note_change
from memoryhub.archive.models import DROPPED_PREFIX, Checkout, Document, Project, Revision, Role
from memoryhub.archive.sessions import update_leader, update_sessions
from memoryhub.core.errors import NotFoundError, UsageError
from memoryhub.folders.disk import project_lock


@transaction.atomic
def make_primary(actor: Actor, checkout: Checkout) -> None:
    _lock_and_reload(checkout)
    actor.require(Role.ADMIN, checkout.project)
    if not checkout.has_folder:
        raise UsageError("Only a folder can be a project's primary checkout.")
    # Whatever repository is there now, an admin has said that it is this project's. The next look notes it.
    Checkout.objects.filter(pk=checkout.pk).update(identity="", stamp="")
    if not checkout.is_primary:
        _pass_primary_to(checkout)
        update_leader(checkout.project_id)
        note_change(checkout.project)
        actor.record("chose", f"{checkout.location} as the primary checkout", checkout.project)


def drop_checkout(actor: Actor, checkout: Checkout) -> Checkout | None:
    """Stop reading a folder, and keep all that it held. Returns the new primary, if this was the old one.

    The row stays, as a checkout without a folder, and `checkout` is updated. The folder is not touched.
    """
    with ExitStack() as held:
        if checkout.is_local and os.access(checkout.path, os.R_OK):
            # A rotation that is under way must be recorded first.
            held.enter_context(project_lock(checkout.root))
        held.enter_context(transaction.atomic())
        _lock_and_reload(checkout)
        successor = check_drop(actor, checkout)
        actor.record("dropped", checkout.location, checkout.project)
        _detach(checkout)
        if successor:
            _pass_primary_to(successor)
            actor.record("chose", f"{successor.location} as the primary checkout", checkout.project)
        update_leader(checkout.project_id)
        note_change(checkout.project)
    return successor


def check_drop(actor: Actor, checkout: Checkout) -> Checkout | None:
    """Raise unless the actor may drop it. Returns the checkout that would become primary in its place."""
    project = checkout.project
    actor.require(_role_to_drop(actor, checkout), project)
    if checkout.is_dropped:
        raise UsageError(f"{checkout.path} has been dropped already.")
    if not checkout.has_folder:
        raise UsageError("Only a folder can be dropped.")
    if not (best := best_folder(project.checkouts.exclude(pk=checkout.pk))):
        slug = shlex.quote(project.slug)
        raise UsageError(
            f"{checkout.location} is the only folder of {project}. If it has moved, first run "
            f"`memoryhub project primary {slug} NEW_PATH`. "
            f"To remove the project, run `memoryhub forget {slug}`."
        )
    return best if checkout.is_primary else None


def may_drop(actor: Actor, checkout: Checkout) -> bool:
    return checkout.has_folder and actor.may(_role_to_drop(actor, checkout), checkout.project)


def best_folder(checkouts: Iterable[Checkout]) -> Checkout | None:
    """Choose the fittest to be primary: one in use, a clone before a worktree, the furthest, the latest."""

    def fitness(checkout: Checkout) -> tuple[bool, bool, bool, bool, float]:
        is_worktree = checkout.is_local and os.path.isfile(checkout.root / ".git")
        last_seen = checkout.synced_at.timestamp() if checkout.synced_at else 0
        return not is_gone(checkout), not checkout.error, not is_worktree, checkout.is_leading, last_seen

    return max((each for each in checkouts if each.has_folder), key=fitness, default=None)


def is_gone(checkout: Checkout) -> bool:
    """Tell whether nothing can come from it now: its folder is not there, or its owner has left."""
    if checkout.is_local:
        return not os.path.isdir(checkout.path)
    return not (checkout.user and checkout.user.is_active)


def _role_to_drop(actor: Actor, checkout: Checkout) -> Role:
    is_own = actor.user is not None and checkout.user_id == actor.user.pk
    return Role.CURATOR if is_own and not checkout.is_primary else Role.ADMIN


def _lock_and_reload(checkout: Checkout) -> None:
    """Take a turn among those who change the project, and see what the ones before did."""
    if not Project.objects.select_for_update().filter(pk=checkout.project_id).first():
        raise NotFoundError("That project has just been joined to another, or forgotten.")
    checkout.refresh_from_db(from_queryset=Checkout.objects.select_related("project"))


def _pass_primary_to(checkout: Checkout) -> None:
    checkout.project.checkouts.update(is_primary=False)
    checkout.is_primary = True
    checkout.save(update_fields=["is_primary"])


def _detach(checkout: Checkout) -> None:
    now = timezone.now()
    checkout.machine = f"{DROPPED_PREFIX}{checkout.pk}){checkout.machine}"
    checkout.user, checkout.synced_at = None, now
    checkout.is_primary = checkout.is_leading = False
    checkout.error = checkout.due = ""
    checkout.read_notices, checkout.assessed_notices, checkout.job_notices = [], [], []
    checkout.save()

    present = checkout.documents.present()
    documents = list(present)
    present.update(absence=Document.Absence.DROPPED, changed_at=now)
    for document in documents:
        document.absence = Document.Absence.DROPPED
    state = {"seen_at": now, "mode": 0, "branch": checkout.branch, "commit": checkout.commit}
    Revision.objects.bulk_create(
        (Revision(document=each, cause=Revision.Cause.DROPPED, **state) for each in documents), batch_size=500
    )
    update_sessions(checkout, documents)
