"""The interface of a format. docs/architecture.md says how to add one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from memoryhub.core.layout import Tier
from memoryhub.core.notices import Notice
from memoryhub.formats.kinds import Kind, MemoryFile

if TYPE_CHECKING:
    from memoryhub.formats.briefing.material import Material
    from memoryhub.formats.checklist import Checklist
    from memoryhub.formats.facts import Facts
    from memoryhub.formats.plan import RotationUnit

# Gives the lines of those files that can be read.
Reader = Callable[[list[str]], Mapping[str, Sequence[str]]]


@dataclass(frozen=True)
class SessionText:
    """The lines of one file that tell of one session. Texts with the same key are of the same session."""

    key: str
    label: str
    start: int
    end: int
    facts: "Facts"
    number: int | None = None
    # Sorts the sessions that have neither a number nor a day of their own, oldest first.
    position: str = ""


class Pointer(NamedTuple):
    """A line that names a wave."""

    line: int
    wave: str


class Stray(NamedTuple):
    """A session that would pass for the latest, and is not."""

    key: str
    notice: Notice | None = None


@dataclass
class Files:
    """A project's files outside the cold tier. Each is read when it is first asked for."""

    found: Mapping[str, MemoryFile]
    read: Reader
    today: date
    # Those that were asked for, and that the reader did not give.
    unreadable: set[str] = field(default_factory=set)
    _lines: dict[str, Sequence[str]] = field(default_factory=dict)

    def of(self, *kinds: Kind) -> list[str]:
        found = self.found.items()
        return sorted(path for path, file in found if file.kind in kinds and file.tier is not Tier.COLD)

    def load(self, paths: Iterable[str]) -> None:
        """Read these in one go."""
        if unread := [path for path in paths if path not in self._lines]:
            given = self.read(unread)
            self._lines |= {**dict.fromkeys(unread, ()), **given}
            self.unreadable.update(path for path in unread if path not in given)

    def read_once(self, paths: list[str]) -> Mapping[str, Sequence[str]]:
        self.load(paths)
        return {path: self._lines[path] for path in paths}

    def lines(self, path: str) -> Sequence[str]:
        self.load([path])
        return self._lines[path]


class Format:
    """One way of keeping memory in files. A format overrides what applies to it, and touches no disk.

    Every command loads every format, for its kinds and paths. So a method imports the parsers that it needs.
    """

    kinds: Sequence[Kind] = ()
    # The folders, from a project's root, that exist to hold its files.
    folders: Sequence[str] = ()

    def classify(self, folders: Sequence[str], name: str) -> MemoryFile | None:
        """Claim a document outside the waves, by its path in lower case."""
        return None

    def classify_sealed(self, wave: str, path: str) -> MemoryFile | None:
        """Claim a document by its path in a wave, in lower case. Waves made by hand are often flat."""
        return None

    def sessions(self, path: str, file: MemoryFile, lines: Sequence[str]) -> Iterable[SessionText]:
        """Find the sessions that one of its files tells of."""
        return ()

    def strays(self, files: Files) -> Iterable[Stray]:
        return ()

    def rotation_units(self, files: Mapping[str, MemoryFile]) -> Iterable["RotationUnit"]:
        """Group those of a project's files that rotate."""
        return ()

    def brief(self, files: Files, material: "Material") -> None:
        """Add what an agent that resumes work should be told."""

    def check(self, files: Files) -> "Checklist | None":
        """Check the steps that end a session, if the project keeps its sessions in this format."""
        return None
