"""What a machine remembers of its folders between runs: one small file each, in the data folder.

Losing it loses no memory. Files are read again, and a rotation that was not yet reported is adopted.
"""

import os
import re
import socket
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from memoryhub.core.home import data_folder
from memoryhub.core.text import sha256
from memoryhub.folders.disk import system
from memoryhub.folders.disk.paths import explain_errors
from memoryhub.folders.logbooks import tracked_among
from memoryhub.folders.moves import find_moved
from memoryhub.folders.snapshot import SeenFile
from memoryhub.sync.protocol import MAX_MACHINE_CHARACTERS, RotationReport


class Unreported(BaseModel):
    """A rotation that the hub has not been told of yet.

    It has the contents that it wrote, in base 64, since an agent may have changed those files since.
    """

    report: RotationReport
    contents: list[str]


class FolderState(BaseModel):
    """What this machine remembers of a folder that it syncs. Load and save it under the project's lock."""

    hub: str
    root: Path
    # Kept from the first sync, since a laptop's host name may change with its network.
    machine: str
    project: str = ""
    checkout: int | None = None
    time_zone: str = ""
    is_primary: bool = False
    files: dict[str, SeenFile] = {}
    unreported: list[Unreported] = []
    # The gists of the last run's notices, which cron need not repeat.
    told: list[str] = []
    # The due review that cron has mentioned, and how the files that entries name stood when last reported.
    reminded_of: date | None = None
    named_files_stamp: str = ""
    identity: str = ""
    branch: str = ""
    commit: str = ""
    # Its device and inode, which tell a folder that was emptied from a bare mount point.
    folder_id: str = ""
    # Where the hub knows the folder, until it has heard that it moved.
    moved_from: Path | None = None
    # Whether a person gave its path to `sync`. An agent's tools may also make a clone join its project.
    was_chosen: bool = True
    # Files and folders that git ignores and that are sent all the same: by request, or as waves sealed here.
    included: list[str] = []
    # The logbooks that were found or named here, and those that anyone has chosen for rotation.
    logbooks: list[str] = []
    chosen: list[str] = []
    # The files that are held back, those that the person was told of, and those that the hub once got.
    personal: list[str] = []
    told_personal: list[str] = []
    sent_before: list[str] = []
    # Once conversations have been asked for: where each tool keeps them, and how that was when last sent.
    conversation_places: dict[str, str] = {}
    conversation_stamp: str = ""
    conversation_problems: list[str] = []
    # The project's folders and worktrees on this machine, with those that have gone since.
    conversation_folders: list[str] = []

    @classmethod
    def load(cls, hub: str, root: Path) -> "FolderState":
        """Load a folder's state, or start one.

        A folder that has moved takes over what was remembered of it.
        """
        if state := _read(_file(hub, root)):
            return state
        if before := _remembered_elsewhere(hub, root):
            return before.model_copy(update={"root": root, "moved_from": before.moved_from or before.root})
        return cls(hub=hub, root=root, machine=_machine_name(), was_chosen=False)

    def as_folder(self, identity: str) -> dict[str, Any]:
        """How the hub is told which folder is meant."""
        moved_from = self.moved_from.as_posix() if self.moved_from else ""
        return {
            "machine": self.machine,
            "path": self.root.as_posix(),
            "identity": identity,
            "moved_from": moved_from,
        }

    def logbooks_to_read(self) -> set[str]:
        return {*self.logbooks, *tracked_among(self.root, set(self.chosen).difference(self.logbooks))}

    def save(self) -> None:
        file, data = _file(self.hub, self.root), self.model_dump_json().encode()
        with explain_errors(f"write {file}"):
            if file.exists() and file.read_bytes() == data:
                return
            data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            system.remove(draft := file.with_suffix(".draft"))
            system.write_new(draft, data, mode=0o600)
            os.replace(draft, file)
            system.sync_folder(file.parent)
            if self.moved_from and not os.path.lexists(self.moved_from):
                _file(self.hub, self.moved_from).unlink(missing_ok=True)

    def forget(self) -> None:
        _file(self.hub, self.root).unlink(missing_ok=True)


def remembered(hub: str | None = None) -> list[FolderState]:
    """List the folders that this machine syncs with a hub, or with any."""
    states = filter(None, map(_read, (data_folder() / "sync").glob("*.json")))
    return sorted(
        (state for state in states if hub in (None, state.hub)), key=lambda state: (state.project, state.root)
    )


def _remembered_elsewhere(hub: str, root: Path) -> FolderState | None:
    gone = [state for state in remembered(hub) if not os.path.lexists(state.root)]
    return find_moved(root, [(state, state.files) for state in gone])


def is_remembered(hub: str, root: Path) -> bool:
    return _file(hub, root).exists()


def _machine_name() -> str:
    name = os.environ.get("MEMORYHUB_MACHINE") or socket.gethostname().partition(".")[0]
    return re.sub(r"[^\w.]+", "-", name).strip(".-")[:MAX_MACHINE_CHARACTERS] or "machine"


def _file(hub: str, root: Path) -> Path:
    return data_folder() / "sync" / f"{sha256(os.fsencode(f'{hub} {root}'))[:32]}.json"


def _read(file: Path) -> FolderState | None:
    with explain_errors(f"read {file}"), suppress(FileNotFoundError, ValidationError):
        return FolderState.model_validate_json(file.read_bytes())
    return None
