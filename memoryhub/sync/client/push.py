"""Brings the hub up to date with one folder, which it does not change."""

from base64 import b64decode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Literal

from pydantic import ValidationError

from memoryhub.core.checksums import format_checksums
from memoryhub.core.errors import HubError, NotFoundError
from memoryhub.core.git import GitState, read_git_state
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.core.text import sha256
from memoryhub.folders.disk import read_file
from memoryhub.folders.disk.files import ATTEMPTS
from memoryhub.folders.memory_export import Item, Publication
from memoryhub.folders.snapshot import Snapshot, folder_id, looks_unmounted, take_snapshot
from memoryhub.formats.registry import is_memory
from memoryhub.sync.client.connection import Connection, first_problem
from memoryhub.sync.client.personal import personal_files
from memoryhub.sync.client.state import FolderState, Unreported
from memoryhub.sync.client.uploading import Outgoing, Uploader
from memoryhub.sync.patching import shared_with
from memoryhub.sync.protocol import (
    MAX_NOTICES,
    MAX_REPORTS,
    File,
    Memory,
    Offer,
    Receipt,
    SentNotice,
    SyncedFolder,
    Terms,
    check_memory_path,
    digest_of,
    sendable,
)


@dataclass(frozen=True)
class Confirmed:
    """A snapshot of which the hub holds every byte."""

    snapshot: Snapshot
    synced: SyncedFolder


@dataclass
class Pusher:
    """A sender of one folder's files to the hub.

    Use it under the project's lock. Its counts add up over its pushes.
    """

    uploader: Uploader
    state: FolderState
    project: str | None = None
    may_create: bool = False
    refuse_copy: bool = False
    # The logbooks that a person has just named.
    choose: Sequence[str] = ()
    first_sync: str | None = field(default=None, init=False)
    changed: int = field(default=0, init=False)
    # The files that the last look held back.
    personal: list[str] = field(default_factory=list, init=False)

    @property
    def connection(self) -> Connection:
        return self.uploader.connection

    def push(self, cause: Literal["edit", "export"] = "edit") -> Confirmed:
        """Offer the folder to the hub, and upload what it lacks.

        A file that changes before it is sent calls for another look at the folder.
        """
        if self.state.checkout is None:
            # A CI job remembers nothing, and must still know which logbooks to send.
            self.ask_terms()
        for _ in range(ATTEMPTS):
            snapshot = self.look()
            receipt = self._offer(snapshot, cause)
            if receipt["missing"]:
                self._upload(receipt, snapshot)
                receipt = self._offer(snapshot, cause)
            if synced := receipt["synced"]:
                return self._confirm(snapshot, synced)
            # A report whose contents are gone must not hold up the folder. Its wave is adopted instead.
            lost = set(receipt["missing"]) - {seen.sha256 for seen in snapshot.files.values()}
            self.state.unreported = [one for one in self.state.unreported if not lost & one.report.hashes()]
            self.state.files = {}
        raise HubError("its files kept changing while they were sent; the next run will try again")

    def ask_terms(self) -> Terms | None:
        """Ask for the settings of the folder's project, if it has one. Nothing is stored."""
        try:
            terms = self.connection.get(
                "sync/terms", self.state.as_folder(read_git_state(self.state.root).identity), Terms
            )
        except NotFoundError:
            return None
        self.state.chosen = list(terms["chosen"])
        return terms

    def look(self) -> Snapshot:
        """The folder as it would be offered."""
        root = self.state.root
        snapshot = take_snapshot(
            root,
            self.state.files,
            lambda data, former: sha256(data),
            logbooks={*self.state.logbooks_to_read(), *self.choose},
            former=GitState(branch=self.state.branch, commit=self.state.commit),
        )
        if looks_unmounted(root, snapshot, self.state.folder_id):
            raise HubError(f"{root} is empty. Is its disk mounted?")
        self.state.folder_id = folder_id(root)
        self._hold_back(snapshot)
        for path in list(snapshot.files):
            try:
                check_memory_path(path)
            except ValueError as error:
                del snapshot.files[path]
                snapshot.skipped.append(path)
                snapshot.notices.append(
                    Notice.about(NoticeKind.NOT_STORED, path, f"{path} was not sent: {error}")
                )
        return snapshot

    def _hold_back(self, snapshot: Snapshot) -> None:
        """Take the personal files out of a snapshot.

        Not even a personal file's name is sent, unless the hub has it and would take it for lost.
        """
        state = self.state
        self.personal = personal_files(state, {*snapshot.files, *snapshot.skipped})
        held = set(self.personal)
        # One that is away, on another branch or in a stash, is still personal when it comes back.
        state.personal = sorted(held | (set(state.personal) - {*snapshot.files, *snapshot.skipped}))
        state.sent_before = sorted(held & {*state.sent_before, *state.files})
        snapshot.files = {path: seen for path, seen in snapshot.files.items() if path not in held}
        snapshot.skipped = [path for path in snapshot.skipped if path not in held]
        snapshot.notices = [
            one for one in snapshot.notices if held.isdisjoint(place.path for place in one.places)
        ]

    def _offer(self, snapshot: Snapshot, cause: Literal["edit", "export"]) -> Receipt:
        """Offer what has changed since the hub last confirmed or, if it holds something else, all files."""
        receipt = self._offer_since(
            {path: seen.sha256 for path, seen in self.state.files.items()}, snapshot, cause
        )
        return receipt if receipt["missing"] or receipt["synced"] else self._offer_since({}, snapshot, cause)

    def _offer_since(
        self, confirmed: dict[str, str], snapshot: Snapshot, cause: Literal["edit", "export"]
    ) -> Receipt:
        state, git = self.state, snapshot.git
        try:
            offer = Offer(
                **state.as_folder(git.identity),
                project=self.project,
                may_create=self.may_create,
                refuse_copy=self.refuse_copy,
                branch=git.branch,
                commit=git.commit,
                is_new_branch=snapshot.switch.is_on_the_spot,
                parted=dict(snapshot.switch.parted),
                cause=cause,
                choose=[path for path in self.choose if path in snapshot.files],
                files={
                    path: File(sha256=seen.sha256, mode=seen.mode & 0o777)
                    for path, seen in snapshot.files.items()
                    if confirmed.get(path) != seen.sha256 or path in self.choose
                },
                since=digest_of(confirmed) if confirmed else None,
                gone=sorted(confirmed.keys() - snapshot.files.keys()),
                skipped=[sendable(path) for path in (*snapshot.skipped, *state.sent_before)],
                notices=[SentNotice.of(notice) for notice in snapshot.notices[:MAX_NOTICES]],
                rotations=[one.report for one in state.unreported[:MAX_REPORTS]],
            )
        except ValidationError as invalid:
            raise HubError(f"it cannot be synced: {first_problem(invalid)}") from None
        receipt = self.connection.post("sync/offer", offer, Receipt)
        self.first_sync = self.first_sync or receipt["first_sync"]
        if state.project != receipt["project"]:
            # At once, so that a plain `sync` takes up a first upload that was cut short.
            state.project = receipt["project"]
            state.save()
        return receipt

    def _upload(self, receipt: Receipt, snapshot: Snapshot) -> None:
        def outgoing(content: bytes) -> Outgoing:
            outline = receipt["outlines"].get(sha256(content))
            return (
                Outgoing(content, outline["base"], *shared_with(outline, content))
                if outline
                else Outgoing(content)
            )

        contents = self._contents(set(receipt["missing"]), snapshot)
        self.uploader.upload(self.state.project, map(outgoing, contents))

    def _contents(self, missing: set[str], snapshot: Snapshot) -> Iterator[bytes]:
        """Yield the contents that the hub lacks. Whatever the hub asks for, only what was offered is sent."""
        root = self.state.root
        files = (read_file(root, path) for path, seen in snapshot.files.items() if seen.sha256 in missing)
        for source in (files, *map(_written_by, self.state.unreported)):
            for content in source:
                if content is not None and (digest := sha256(content)) in missing:
                    missing.remove(digest)
                    yield content

    def _confirm(self, snapshot: Snapshot, synced: SyncedFolder) -> Confirmed:
        if synced["digest"] != digest_of({path: seen.sha256 for path, seen in snapshot.files.items()}):
            raise HubError("the hub did not confirm the files that were sent")
        state = self.state
        state.files, state.unreported = snapshot.files, state.unreported[MAX_REPORTS:]
        state.time_zone, state.is_primary = synced["time_zone"], synced["terms"]["is_primary"]
        state.checkout, state.identity = synced["checkout"], snapshot.git.identity
        state.branch, state.commit = snapshot.git.branch, snapshot.git.commit
        state.moved_from, state.chosen = None, list(synced["terms"]["chosen"])
        state.logbooks = sorted({*state.logbooks, *self.choose, *filterfalse(is_memory, snapshot.files)})
        state.save()
        self.changed += synced["changed"]
        return Confirmed(snapshot, synced)


def publication_in(memory: Memory) -> Publication:
    items = [Item(**item) for item in memory["items"]]
    limits = memory["max_lines"], memory["max_bytes"]
    return Publication(
        memory["hub"],
        items,
        *limits,
        memory["released"],
        memory["published"],
        memory["logbooks"],
        memory["spares_instructions"],
    )


def _written_by(rotation: Unreported) -> list[bytes]:
    listed = {path: digest for path, digest in rotation.report.sealed.items() if path != CHECKSUMS_FILE}
    return [format_checksums(listed), *map(b64decode, rotation.contents)]
