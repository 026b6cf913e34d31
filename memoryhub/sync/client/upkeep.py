"""Runs the job in a teammate's folders, and tells the hub how it went."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

from memoryhub.core.errors import ForbiddenError, HubDownError, HubError, NotFoundError
from memoryhub.core.notices import Notice, NoticeKind, Place, Severity
from memoryhub.core.text import count
from memoryhub.folders.conversations import Gathered
from memoryhub.folders.disk import project_lock
from memoryhub.folders.moves import find_renamed
from memoryhub.folders.past_reading import PastRead, read_past
from memoryhub.rotation.job import note_failure, run_job
from memoryhub.rotation.result import Request, Result
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.client.conversations import ConversationSender
from memoryhub.sync.client.named_files import sightings_to_send
from memoryhub.sync.client.past import RemotePast
from memoryhub.sync.client.personal import personal_files
from memoryhub.sync.client.push import Pusher
from memoryhub.sync.client.remote_archive import RehearsedArchive, RemoteArchive
from memoryhub.sync.client.state import FolderState, is_remembered
from memoryhub.sync.client.uploading import Uploader
from memoryhub.sync.protocol import MAX_NOTICES, JobReport, Reported, SentNotice


@dataclass(frozen=True)
class SyncRequest:
    root: Path
    job: Request = field(default_factory=lambda: Request(rotate=False))
    # Only a folder that a person named starts a project, so that cron does not revive a forgotten one.
    may_create: bool = False
    project: str | None = None
    # Paths in the project that git ignores, to be sent from now on.
    include: Sequence[str] = ()
    history: bool = False
    progress: Callable[[int, int], None] | None = None
    refuse_copy: bool = False
    # Send the project's conversations, now and from now on.
    conversations: bool = False


@dataclass
class SyncResult(Result):
    # "created" or "joined": what became of a folder that the hub did not know.
    first_sync: str | None = None
    changed: int = 0
    uploaded: int = 0
    uploaded_bytes: int = 0
    # Of a dry run.
    unsent: list[str] | None = None
    past: PastRead | None = None
    conversations: Gathered | None = None

    def as_json(self) -> dict[str, Any]:
        counts = {
            name: getattr(self, name) for name in ("first_sync", "changed", "uploaded", "uploaded_bytes")
        }
        past = {"history": self.past.as_json()} if self.past else {}
        talks = {"conversations": self.conversations.as_json()} if self.conversations else {}
        return (
            super().as_json()
            | counts
            | past
            | talks
            | ({} if self.unsent is None else {"unsent": self.unsent})
        )


def sync_folders(connection: Connection, requests: Iterable[SyncRequest]) -> Iterator[SyncResult]:
    """Sync each folder, and run the job in it.

    A failure is a result's `error`, and stops no other folder. A hub that is down is not asked again.
    """
    down: Exception | None = None
    try:
        connection.reach()
    except HubError as error:
        down = error
    seen: set[Path] = set()
    sender = ConversationSender(connection)
    for request in requests:
        result = SyncResult(request.root)
        try:
            state = FolderState.load(connection.url, request.root)
            result.slug, result.is_primary = state.project or None, state.is_primary
            if down:
                raise down
            if not os.path.lexists(request.root):
                if not is_remembered(connection.url, request.root):
                    continue  # it has moved, and was synced under its new path just now
                if renamed := find_renamed(state, state.files, request.root):
                    result.root = renamed
            if not os.path.lexists(result.root):
                _note_absence(connection, state, request.job, result)
            elif result.root in seen:
                continue
            else:
                seen.add(result.root)
                with project_lock(result.root):
                    _sync(connection, replace(request, root=result.root), result)
                if request.history and not result.error:
                    _send_history(connection, request, result)
                # A rotation that is stuck must not cost the conversations that a tool is about to delete.
                if not (request.job.dry_run or isinstance(result.failure, HubDownError)):
                    ask = request.conversations and result.slug is not None
                    result.conversations = sender.send(result.root, ask=ask, progress=request.progress)
        except Exception as error:
            note_failure(result, error)
        down = result.failure if isinstance(result.failure, HubDownError) else down
        yield result


def _sync(connection: Connection, request: SyncRequest, result: SyncResult) -> None:
    state = FolderState.load(connection.url, request.root)
    state.was_chosen |= request.may_create
    state.included = sorted({*state.included, *request.include})
    uploader = Uploader(connection)
    pusher = Pusher(
        uploader,
        state,
        request.project,
        may_create=request.may_create,
        refuse_copy=request.refuse_copy,
        choose=request.job.only,
    )
    archive = RehearsedArchive(pusher) if request.job.dry_run else RemoteArchive(pusher)
    chosen_before, sent_before = state.chosen, {*state.logbooks, *request.job.only}
    run_job(archive, request.job, result)
    for path in sorted(set(request.job.only).intersection(pusher.personal)):
        result.error = (
            f"git ignores {path}, so it was neither sent nor rotated. To share it, add `--include {path}`"
        )
    result.slug = archive.terms["project"] if archive.terms else state.project or None
    result.first_sync, result.changed = pusher.first_sync, pusher.changed
    result.uploaded, result.uploaded_bytes = uploader.contents, uploader.sent_bytes
    if isinstance(archive, RehearsedArchive):
        result.unsent = archive.unsent()
        result.folder_notices += _personal_notices(pusher.personal)
    elif archive.terms:
        result.chosen = [
            path for path in request.job.only if path in state.chosen and path not in chosen_before
        ]
        _report(connection, state, request.job, result, archive.synced["named_files"])
        _note_due_review(state, request.job, result, archive.synced["review_due_on"])
        untold = [path for path in pusher.personal if path not in state.told_personal]
        result.folder_notices += _personal_notices(untold)
        if new := [Place(path) for path in state.logbooks if path not in sent_before]:
            found = Notice.listing(NoticeKind.FOUND, "Found as logbooks, and sent to the hub", new)
            result.folder_notices.append(replace(found, severity=Severity.NOTE))
        result.news = [notice for notice in result.notices if notice.gist not in state.told]
        state.told, state.told_personal = [notice.gist for notice in result.notices], state.personal
        state.save()


def _send_history(connection: Connection, request: SyncRequest, result: SyncResult) -> None:
    """Send the past of the files that may be sent. It only reads, so the folder is not kept locked."""
    state, uploader = FolderState.load(connection.url, result.root), Uploader(connection)
    result.past = read_past(
        state.root,
        RemotePast(uploader, state),
        state.logbooks,
        withhold=lambda paths: {*state.personal, *personal_files(state, paths)},
        progress=request.progress,
    )
    result.uploaded += uploader.contents
    result.uploaded_bytes += uploader.sent_bytes


def _report(
    connection: Connection, state: FolderState, job: Request, result: Result, names: list[str]
) -> None:
    notices = [SentNotice.of(notice) for notice in result.notices_to_keep(job, ())[:MAX_NOTICES]]
    stamp, named_files = sightings_to_send(state, names)
    report = JobReport(
        **state.as_folder(""),
        notices=notices,
        named_files=named_files,
        exported=result.exported,
        is_scheduled=job.is_scheduled and job.rotate,
    )
    # The folder is in order, and the next run reports again.
    with suppress(HubError):
        if not isinstance(result.failure, HubDownError):
            connection.post("sync/report", report, Reported)
            state.named_files_stamp = stamp


def _note_due_review(state: FolderState, job: Request, result: Result, due_on: date | None) -> None:
    result.review_due_on = due_on
    if job.is_scheduled:
        result.reminds_of_review, state.reminded_of = due_on not in (None, state.reminded_of), due_on


def _note_absence(connection: Connection, state: FolderState, job: Request, result: Result) -> None:
    """Tell the hub that a folder is gone, and forget it if the hub drops it.

    Worktrees and spare clones come and go, so only the primary checkout's absence is a failure.
    """
    result.reason = "its folder is gone"
    if job.dry_run:
        return
    is_dropped = True
    # The hub may have dropped it already, or have taken this user out of the project.
    with suppress(NotFoundError, ForbiddenError):
        report = JobReport(**state.as_folder(""), is_gone=True)
        is_dropped = connection.post("sync/report", report, Reported)["is_dropped"]
    if is_dropped:
        state.forget()
        return
    state.folder_id = ""  # a new folder may be given its inode
    state.save()
    raise HubError(
        f"{state.root} is gone, and was the primary checkout. If it moved, `sync` its new path. "
        f"If not, have an admin choose another in the project's Settings, or `sync --forget {state.root}`"
    )


def _personal_notices(paths: Sequence[str]) -> list[Notice]:
    if not paths:
        return []
    lead = f"{count(len(paths), 'file')} that git ignores stayed on this machine"
    remedy = "To share one, or a folder of them: `memoryhub sync --include PATH`"
    return [
        replace(
            Notice.listing(NoticeKind.PERSONAL, lead, list(map(Place, paths)), remedy), severity=Severity.NOTE
        )
    ]
