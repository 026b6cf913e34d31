from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from memoryhub.core.checksums import wave_digest
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.notices import Notice
from memoryhub.core.text import sha256
from memoryhub.core.waves import WaveFolder
from memoryhub.rotation.plan.size import Size


class Trigger(StrEnum):
    MANUAL = "manual"
    THRESHOLD = "threshold"
    CADENCE = "cadence"


@dataclass(frozen=True)
class Wave:
    folder: WaveFolder
    # By path in the wave, SHA256SUMS among them.
    files: dict[str, bytes]
    # True when this very wave exists already.
    reused: bool

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def path(self) -> str:
        return self.folder.path

    @property
    def originals(self) -> dict[str, bytes]:
        """What the live files that it copies held, by their paths in the project."""
        return {
            self.folder.original(path): data for path, data in self.files.items() if path != CHECKSUMS_FILE
        }


@dataclass(frozen=True)
class Surroundings:
    """What a new wave must fit in with."""

    # The `wave_digest` of each wave in the folder.
    on_disk: Mapping[str, str]
    # Those of each name's seals. Another branch or clone may have used a name that is free here.
    sealed: Mapping[str, Collection[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    """With no trigger there is no wave and no edit, and `after` equals `before`."""

    # The numbers of the sessions that stay, lowest first.
    window: tuple[int, ...]
    before: Size
    after: Size
    trigger: Trigger | None = None
    wave: Wave | None = None
    # New contents by path from the project root. None: the file leaves. A path may be new.
    edits: dict[str, bytes | None] = field(default_factory=dict)
    # The sessions that lose an entry or a file, lowest first.
    moved: tuple[int, ...] = ()
    # Line numbers in them are those of the files before the edits.
    notices: tuple[Notice, ...] = ()
    # The session at which cadence next comes due, once this plan is carried out. None if it is off.
    next_cadence: int | None = None

    def apply(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """The live files as they would be afterwards."""
        return {path: content for path, content in {**files, **self.edits}.items() if content is not None}

    @property
    def fingerprint(self) -> str:
        """The same for two plans only if they do the same to the same files."""
        sealed = (
            {self.wave.folder.file(path): data for path, data in self.wave.files.items()} if self.wave else {}
        )
        return wave_digest({path: sha256(data or b"") for path, data in (sealed | self.edits).items()})
