"""What a job means to do, written in its scratch folder before it touches a live file."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from memoryhub.core.errors import HubError
from memoryhub.folders.disk import system
from memoryhub.folders.disk.scratch import JOURNAL_FILE, Purpose, own_scratches

VERSION = 2
STAGED_WAVE = "wave"


@dataclass(frozen=True)
class Intent:
    """One file's change, as the journal records it.

    `target` is `path` with its links resolved. `before` and `after` are hashes, or None for no file.
    """

    path: str
    target: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Journal:
    intents: list[Intent]
    note: dict[str, Any]
    # Where git stood. The job goes forward on no other branch.
    branch: str = ""
    commit: str = ""
    wave: str | None = None
    wave_hashes: dict[str, str] = field(default_factory=dict)
    # False when the very same wave was there already, so that it is not ours to take away.
    wave_is_new: bool = False
    # New files to add to git's index, so that no commit or stash takes the edits without them.
    for_git: list[str] = field(default_factory=list)
    # The paths whose edit stands. Once this is written, the job no longer goes forward or back.
    verdict: list[str] | None = None
    # The paths that git rewrote while the job lay interrupted. What came out of them is not put back.
    overruled: list[str] | None = None

    def save(self, scratch: Path) -> None:
        draft = scratch / "journal.draft"
        system.remove(draft)
        system.write_new(
            draft, json.dumps({"version": VERSION, **asdict(self)}, indent=1).encode(), mode=0o600
        )
        system.sync_folder(scratch)
        os.replace(draft, scratch / JOURNAL_FILE)
        system.sync_folder(scratch)

    @classmethod
    def load(cls, scratch: Path) -> "Journal | None":
        path = scratch / JOURNAL_FILE
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("version") != VERSION:
                raise HubError(f"{path} was left by another version of memoryhub, which must finish it")
            return cls(**fields | {"intents": [Intent(**intent) for intent in fields["intents"]]})
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise HubError(
                f"{path} is damaged; copy what you need from the files beside it, then delete that folder"
            ) from error


def unsettled_wave(root: Path) -> str | None:
    """The path of an interrupted rotation's wave, which is not to be adopted: it may yet be taken back."""
    for scratch in own_scratches(root, Purpose.ROTATE):
        try:
            journal = Journal.load(scratch)
        except (HubError, OSError):
            continue  # rotation reports it
        if journal and journal.wave and journal.wave_is_new:
            return journal.wave
    return None
