from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from itertools import groupby

from memoryhub.core.checksums import wave_digest
from memoryhub.core.layout import CHECKSUMS_FILE, WAVES_PATH
from memoryhub.core.notices import Notice
from memoryhub.core.text import sha256
from memoryhub.core.waves import WaveFolder
from memoryhub.formats.base import Pointer
from memoryhub.formats.plan.size import Size, measure
from memoryhub.formats.policy import Policy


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
    # The folder that holds the waves.
    parent: str = WAVES_PATH


class Fate(StrEnum):
    STANDS = "stands"
    STAYS = "stays"
    LEAVES = "leaves"


@dataclass(frozen=True)
class OutlineItem:
    """An entry of a file, or a section of its standing text, by its lines before the rotation."""

    start: int
    end: int
    title: str
    fate: Fate
    day: date | None = None
    # Why an entry stays, however old it is.
    held_by: str = ""


@dataclass(frozen=True)
class Plan:
    """What a rotation would do. With no trigger there is no wave and no edit, and `after` equals `before`."""

    before: Size
    after: Size
    trigger: Trigger | None = None
    wave: Wave | None = None
    # New contents by path from the project root. None: the file leaves. A path may be new.
    edits: dict[str, bytes | None] = field(default_factory=dict)
    # Line numbers in them are those of the files before the edits.
    notices: tuple[Notice, ...] = ()
    # When the next rotation is, in a few words.
    when: str = ""
    # Of numbered sessions: those that stay, and those that lose an entry or a file, lowest first.
    window: tuple[int, ...] = ()
    moved: tuple[int, ...] = ()
    # The session at which cadence next comes due, once this plan is carried out. None if it is off.
    next_cadence: int | None = None
    # Of a logbook: how the file was read, and the unticked checkboxes that leave it.
    outline: tuple[OutlineItem, ...] = ()
    open_tasks: int = 0

    def stretches(self) -> list[list[OutlineItem]]:
        """Group the neighbours in the outline that share a fate."""
        return [list(items) for _, items in groupby(self.outline, lambda item: (item.fate, item.held_by))]

    def apply(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """The live files as they would be afterwards."""
        return {path: content for path, content in {**files, **self.edits}.items() if content is not None}

    @property
    def fingerprint(self) -> str:
        """A hash that is the same for two plans only if they do the same to the same files."""
        sealed = (
            {self.wave.folder.file(path): data for path, data in self.wave.files.items()} if self.wave else {}
        )
        return wave_digest({path: sha256(data or b"") for path, data in (sealed | self.edits).items()})


@dataclass(frozen=True)
class RotationUnit(ABC):
    """Files that rotate together, into one wave and against limits of their own."""

    # All that a plan reads, those of them that it may cut, and those that name the latest wave.
    paths: tuple[str, ...]
    rewritten: tuple[str, ...]
    with_pointer: tuple[str, ...]
    # The path of its one file, if it rotates only once a person has chosen it. It is known by this.
    logbook: str = ""

    @abstractmethod
    def plan(
        self, files: Mapping[str, bytes], around: Surroundings, policy: Policy, *, manual: bool = False
    ) -> Plan:
        """Plan from the contents of `paths`. Raises HubError if a file cannot be cut safely."""

    @abstractmethod
    def pointers(self, path: str, lines: Sequence[str]) -> Sequence[Pointer]:
        """Find the lines of a file that name a wave."""

    @abstractmethod
    def without_spare_pointers(self, path: str, content: bytes) -> bytes:
        """Remove the second pointer line that a merge left."""

    def size(self, files: Mapping[str, bytes]) -> Size:
        """Measure what counts against the limits."""
        return measure(files.values())

    def needs(self, path: str) -> bool:
        """Whether no plan can be trusted while this file or folder is unread."""
        return path in self.paths
