"""Records a snapshot of a checkout: its documents, their revisions, its waves and its sessions."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memoryhub.archive.changes import note_change
from memoryhub.archive.models import (
    DROPPED_PREFIX,
    Checkout,
    Document,
    Project,
    Revision,
    Session,
)
from memoryhub.core.errors import HubError
from memoryhub.core.git import GitState
from memoryhub.core.layout import NOTES_PATH, Tier, lies_within
from memoryhub.core.notices import as_json
from memoryhub.core.waves import locate_in_wave
from memoryhub.folders.moves import is_other_work
from memoryhub.folders.snapshot import SeenFile, Snapshot
from memoryhub.formats.places import holds_memory

Cause = Revision.Cause


@dataclass
class Changes:
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.gone)


def known_files(checkout: Checkout) -> dict[str, SeenFile]:
    present = checkout.documents.present().values_list("path", "blob", "signature")
    return {path: SeenFile(digest, signature) for path, digest, signature in present}


def store_snapshot(
    checkout: Checkout, snapshot: Snapshot, known: dict[str, SeenFile], cause: Cause = Cause.EDIT
) -> Changes:
    """Bring a checkout's documents in line with a snapshot of its folder.

    Every blob that the snapshot names must be stored already. When nothing changed, nothing is written.
    """
    state = {
        "branch": snapshot.git.branch,
        "commit": snapshot.git.commit,
        "identity": snapshot.git.identity,
        "read_notices": as_json(snapshot.notices),
        "skipped": snapshot.skipped,
        "error": "",
    }
    differing = [
        path
        for path, seen in snapshot.files.items()
        if path not in known or (known[path].sha256, known[path].signature) != (seen.sha256, seen.signature)
    ]
    differing += [path for path in known if snapshot.is_gone(path)]
    if (
        not differing
        and checkout.synced_at
        and all(getattr(checkout, name) == value for name, value in state.items())
    ):
        return Changes()
    # Only here, since most runs find nothing to record.
    from memoryhub.archive.recording import Recording
    from memoryhub.archive.sessions import update_leader

    with transaction.atomic():
        # Checkouts share their project's sessions and waves, so they take turns.
        Project.objects.select_for_update().get(pk=checkout.project_id)
        if Checkout.objects.filter(pk=checkout.pk, machine__startswith=DROPPED_PREFIX).exists():
            raise HubError(f"{checkout.path} was dropped from {checkout.project} while it was being read.")
        if not checkout.project.documents.exists():
            _start_project(checkout.project, snapshot)
        if _has_switched(checkout, snapshot.git) and not snapshot.switch.is_on_the_spot:
            cause = Cause.BRANCH
        for name, value in state.items():
            setattr(checkout, name, value)
        checkout.synced_at = timezone.now()
        checkout.save(update_fields=[*state, "synced_at"])
        recording = Recording(checkout, snapshot, cause, _first_hot_day(checkout.project))
        changes = Changes(*recording.record(differing))
        if changes:
            has_new_leader = update_leader(checkout.project_id)
            note_change(checkout.project, None if has_new_leader else recording.touched)
    return changes


def refuse_other_work(
    checkout: Checkout, identity: str, known: Mapping[str, SeenFile], found: Collection[str]
) -> None:
    """Raise HubError if a checkout's folder now holds another repository.

    A new remote is followed. With none of the same memory too, the path has been given to other work.
    """
    if checkout.identity in ("", identity):
        return
    if is_other_work({path: seen.sha256 for path, seen in known.items()}, found):
        place = shlex.quote(checkout.location)
        raise HubError(
            f"{checkout.path} now holds another repository than {checkout.project}'s, so nothing is stored "
            f"or written there. Move it, or free the path with `memoryhub project drop {place}`. "
            f"If it is the same project, say so with `memoryhub project primary {place}`"
        )


def age_logs(project: Project) -> None:
    """Turn the logs that have aged from hot to warm.

    Today's and yesterday's logs are hot. The files stay where they are.
    """
    first_hot_day = _first_hot_day(project)
    aged = Q(tier=Tier.HOT, day__lt=first_hot_day)
    logs = Document.objects.filter(aged, checkout__project=project)
    if logs.exists():
        with transaction.atomic():
            Project.objects.select_for_update().get(pk=project.pk)
            note_change(project, set(logs.values_list("blob", flat=True)))
            logs.update(tier=Tier.WARM)
            Session.objects.filter(aged, project=project).update(tier=Tier.WARM)


def _has_switched(checkout: Checkout, git: GitState) -> bool:
    return checkout.is_in_git and bool(git.branch or git.commit) and git.branch != checkout.branch


def _start_project(project: Project, snapshot: Snapshot) -> None:
    """Write no block into a folder that has no memory of its own, until a person has said so."""
    paths = [
        path for path in snapshot.files if not ((place := locate_in_wave(path)) and place[0].holds_logbook)
    ]
    has_memory = project.is_demo or holds_memory(
        path for path in paths if not lies_within(path, [NOTES_PATH])
    )
    is_first_look = not project.checkouts.filter(synced_at__isnull=False).exists()
    # One that was found empty gets its block once it gets a memory folder.
    if has_memory != is_first_look:
        project.memory_block = has_memory
        project.save(update_fields=["memory_block"])


def _first_hot_day(project: Project) -> date:
    return project.today() - timedelta(days=1)
