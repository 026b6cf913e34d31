"""Records a snapshot of a checkout: its documents, their revisions, its waves and its sessions."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from django.db import transaction
from django.db.models import F, Q, Subquery
from django.utils import timezone

from memoryhub.archive.losses.noticing import LossWatch
from memoryhub.archive.models import (
    DROPPED_PREFIX,
    Blob,
    Checkout,
    Document,
    Project,
    Revision,
    Session,
)
from memoryhub.archive.reading import batches
from memoryhub.archive.sessions import update_leader, update_sessions
from memoryhub.archive.waves import adopt_waves, altered_files
from memoryhub.core.errors import HubError
from memoryhub.core.git import GitState
from memoryhub.core.layout import Tier
from memoryhub.core.notices import as_json
from memoryhub.core.text import holds_every_line
from memoryhub.core.waves import locate_in_wave
from memoryhub.folders.discovery import holds_memory
from memoryhub.folders.moves import is_other_work
from memoryhub.folders.snapshot import SeenFile, Snapshot
from memoryhub.formats.registry import as_logbook, classify, is_memory

Cause = Revision.Cause
Absence = Document.Absence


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
    if not differing and all(getattr(checkout, name) == value for name, value in state.items()):
        return Changes()
    with transaction.atomic():
        # Checkouts share their project's sessions and waves, so they take turns.
        Project.objects.select_for_update().get(pk=checkout.project_id)
        if Checkout.objects.filter(pk=checkout.pk, machine__startswith=DROPPED_PREFIX).exists():
            raise HubError(f"{checkout.path} was dropped from {checkout.project} while it was being read.")
        if snapshot.files and not checkout.project.documents.exists():
            _start_project(checkout.project, snapshot)
        if _has_switched(checkout, snapshot.git) and not snapshot.switch.is_on_the_spot:
            cause = Cause.BRANCH
        for name, value in state.items():
            setattr(checkout, name, value)
        checkout.synced_at = timezone.now()
        checkout.save(update_fields=[*state, "synced_at"])
        changes = _Recording(checkout, snapshot, cause).record(differing)
        if changes:
            update_leader(checkout.project_id)
            note_change(checkout.project)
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
    aged = Q(project=project, tier=Tier.HOT, day__lt=first_hot_day)
    if Document.objects.filter(aged).exists():
        with transaction.atomic():
            note_change(project)
            Document.objects.filter(aged).update(tier=Tier.WARM)
            Session.objects.filter(aged).update(tier=Tier.WARM)


def note_change(project: Project) -> None:
    Project.objects.filter(pk=project.pk).update(generation=F("generation") + 1)
    project.refresh_from_db(fields=["generation"])


def _has_switched(checkout: Checkout, git: GitState) -> bool:
    return checkout.is_in_git and bool(git.branch or git.commit) and git.branch != checkout.branch


def _start_project(project: Project, snapshot: Snapshot) -> None:
    """Write no block into a repository that only its logbooks made a project of."""
    paths = [
        path for path in snapshot.files if not ((place := locate_in_wave(path)) and place[0].holds_logbook)
    ]
    if not (project.is_demo or holds_memory(paths)) and not all(map(is_memory, paths)):
        project.memory_block = False
        project.save(update_fields=["memory_block"])


def _first_hot_day(project: Project) -> date:
    return project.today() - timedelta(days=1)


class _Recording:
    """One snapshot's changes, written in a few bulk statements."""

    def __init__(self, checkout: Checkout, snapshot: Snapshot, cause: Cause) -> None:
        self.checkout, self.snapshot, self.cause = checkout, snapshot, cause
        self.now = timezone.now()
        self.first_hot_day = _first_hot_day(checkout.project)
        self.only_grew: set[str] = set()

    def record(self, paths: list[str]) -> Changes:
        stored = {
            document.path: document
            for batch in batches(paths)
            for document in self.checkout.documents.filter(path__in=batch)
        }
        former = {path: document.blob_id for path, document in stored.items() if not document.absence}
        documents = [self._updated(stored.get(path) or self._new(path)) for path in paths]
        changed = [each for each in documents if former.get(each.path) != self._digest_now(each.path)]
        for document in changed:
            document.changed_at = self.now
        self._save(documents)
        adopt_waves(self.checkout, {document.wave for document in changed if document.wave})

        edited = [each for each in changed if each.path in former]
        self._mark_outgrown([each for each in edited if not each.absence], former)
        revisions = Revision.objects.bulk_create(
            self._revision(each, each.path not in stored) for each in changed
        )
        if revisions:
            self._watch_for_losses(revisions, edited)
        # A sealed session is told by its seal, whatever a folder has in its place.
        altered = altered_files(self.checkout.project_id) if any(each.wave for each in changed) else set()
        update_sessions(self.checkout, [each for each in changed if each.pk not in altered])
        return Changes(
            added=[each.path for each in changed if each.path not in former],
            changed=[each.path for each in changed if each.path in former and not each.absence],
            gone=[each.path for each in changed if each.absence],
        )

    def _watch_for_losses(self, revisions: list[Revision], edited: list[Document]) -> None:
        watch = LossWatch(self.checkout, self.now, revisions)
        watch.follow_up()
        doubtful = [each.pk for each in edited if each.path not in self.only_grew]
        if self.cause == Cause.BRANCH:
            watch.judge_switch(doubtful, self.snapshot.switch.parted)
        else:
            watch.judge_edits(doubtful)

    def _digest_now(self, path: str) -> str | None:
        return seen.sha256 if (seen := self.snapshot.files.get(path)) else None

    def _new(self, path: str) -> Document:
        file = classify(path) or as_logbook(None)
        is_recent_log = file.day and file.tier is Tier.WARM and file.day >= self.first_hot_day
        return Document(
            project_id=self.checkout.project_id,
            checkout=self.checkout,
            path=path,
            kind=file.kind.name,
            tier=Tier.HOT if is_recent_log else file.tier,
            wave=file.wave,
            day=file.day,
        )

    def _updated(self, document: Document) -> Document:
        if seen := self.snapshot.files.get(document.path):
            document.blob_id, document.signature, document.absence = seen.sha256, seen.signature, ""
        else:
            document.absence = Absence.BRANCH if self.cause == Cause.BRANCH else Absence.DELETED
        return document

    def _save(self, documents: list[Document]) -> None:
        Document.objects.bulk_create(
            documents,
            batch_size=500,
            update_conflicts=True,
            unique_fields=["checkout", "path"],
            # With the kind and tier, for a path that only git's history had told of.
            update_fields=["blob", "signature", "absence", "changed_at", "kind", "tier"],
        )

    def _mark_outgrown(self, edited: list[Document], former: Mapping[str, str]) -> None:
        for batch in batches(edited, 8):
            blobs = Blob.objects.in_bulk({pk for each in batch for pk in (each.blob_id, former[each.path])})
            for document in batch:
                if holds_every_line(blobs[document.blob_id].content, blobs[former[document.path]].content):
                    self.only_grew.add(document.path)
                    last = document.revisions.values("pk")[:1]
                    Revision.objects.filter(pk=Subquery(last)).update(is_outgrown=True)

    def _revision(self, document: Document, is_new: bool) -> Revision:
        seen = self.snapshot.files.get(document.path)
        return Revision(
            document=document,
            blob_id=seen.sha256 if seen else None,
            mode=seen.mode if seen else 0,
            cause=Cause.FOUND if is_new and self.cause == Cause.EDIT else self.cause,
            seen_at=self.now,
            branch=self.checkout.branch,
            commit=self.checkout.commit,
        )
