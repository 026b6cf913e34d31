"""What the job needs of an archive. This machine's database is one, and a team's hub another."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from memoryhub.core.notices import Notice
from memoryhub.folders.disk import Outcome
from memoryhub.folders.memory_export import Exported, Publication
from memoryhub.formats.policy import Policy
from memoryhub.rotation.policy import GitPolicy

Cause = Literal["edit", "rotation", "export"]


@dataclass(frozen=True)
class Assessment:
    """What an archive says of a folder once it holds the folder's files."""

    policy: Policy
    git: GitPolicy
    is_primary: bool
    paused: bool
    # The units that may be due, by their logbook or by "" for the ledgers, chosen or not.
    due: Collection[str]
    # The logbooks that were chosen for rotation, each with the branch on which that was done in this
    # checkout, or None if it was done in another.
    chosen: Mapping[str, str | None]
    hot_lines: int
    # Files and folders that are there, but are not stored as they are now.
    skipped: Sequence[str]
    notices: Sequence[Notice]
    # Why rotating a unit now would seal again what another checkout has sealed.
    behind: Mapping[str, str]


class Archive(Protocol):
    """What the job needs of a hub, on this machine or another.

    The job calls it while holding the folder's lock.
    """

    @property
    def root(self) -> Path: ...

    @property
    def who(self) -> str:
        """The name under which a rotation is recorded."""

    def store(self, cause: Cause) -> Assessment:
        """Bring the archive up to date with the folder."""

    def live_files(self) -> Mapping[str, str]:
        """The hash of each file outside the cold tier, as last stored."""

    def waves(self) -> Mapping[str, Mapping[str, str]]:
        """The hashes of the files of each wave in the folder, as last stored."""

    def seals(self) -> Mapping[str, Collection[str]]:
        """The digests under which each wave's name is sealed."""

    def record(self, outcome: Outcome) -> None:
        """Record a rotation. Recording the same run again changes nothing."""

    def export(self, write: Callable[[Publication], Exported], circumstances: str) -> Exported:
        """Hand the entries to `write`, unless they, the files and the circumstances are as last time."""
