"""What the module for each tool's conversations answers.

A tool's records are taken in two steps, which may run on two machines: a `Shelf` hands out their exact
bytes, and a `Reading` makes turns of those.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

PIECE_BYTES = 4 * 1024 * 1024
# The name of the log that holds a conversation's own turns.
MAIN_LOG = "main"


class Piece(NamedTuple):
    """The next bytes of a log, at most PIECE_BYTES. They need not end with a line."""

    data: bytes
    # Given back to `Log.read`, to go on after this piece.
    cursor: str
    # The log no longer begins with what was read of it, so this is the start of another version.
    restarts: bool = False


class Log(NamedTuple):
    """Records that grow at their end."""

    # MAIN_LOG, or a name that stays when the tool moves or compresses the file.
    name: str
    # Where it is restored, from the top of the tool's folder.
    path: str
    # Yields what follows a cursor, or all for an empty one. Raises ShelfError.
    read: Callable[[str], Iterator[Piece]]


class ShelfError(Exception):
    """Something of a tool's cannot be read now. The message names it, and says why."""


class GoneError(ShelfError):
    """A file has been moved or deleted since it was listed."""


class Found(ABC):
    """A conversation in a tool's folder. At most its first record has been read yet."""

    # The tool's own id for it.
    key: str
    # While this stays, so do all its logs.
    signature: str
    # When it last changed, in seconds since 1970.
    changed: float

    @abstractmethod
    def working_folder(self) -> str | None:
        """Read no more than it takes to tell where it was held. Raises ShelfError."""

    @abstractmethod
    def logs(self) -> Sequence[Log]:
        """List its logs, the main one first."""


class Shelf(ABC):
    """One tool's conversations on this machine, in the folder or database at `place`."""

    # After how many days the tool deletes a conversation, unless it is told otherwise.
    deletes_after: int | None = None

    def __init__(self, place: Path) -> None:
        self.place = place

    @staticmethod
    @abstractmethod
    def usual_place(environment: Mapping[str, str]) -> Path:
        """Tell where the tool would keep them, from HOME and its own variables. It touches no disk."""

    @abstractmethod
    def stamp(self) -> str:
        """Give a short text that changes with any conversation or personal file, without opening one."""

    @abstractmethod
    def find(self) -> Iterator[Found]:
        """Yield every conversation, an original before its copies. Any ShelfError comes after them."""

    def personal_files(self, root: Path) -> dict[str, Path]:
        """Name the files that the tool keeps for one person about a project, by the paths to show."""
        return {}

    @staticmethod
    def restored(path: str, data: Iterator[bytes]) -> Iterator[bytes]:
        """Turn a log's bytes into the file that the tool can take back."""
        return data


class Voice(Enum):
    PERSON = auto()
    AGENT = auto()
    # A tool call, folded to one line.
    ACTION = auto()
    ERROR = auto()
    # What happened to the conversation, in a line: it was compacted, rewound or interrupted.
    EVENT = auto()


class Turn(NamedTuple):
    # The same for every copy of it, in any conversation, and for nothing else.
    id: str
    voice: Voice
    text: str
    at: datetime | None = None


@dataclass
class Reading(ABC):
    """Reads a main log a record at a time. It can stop after any record, and go on in another process."""

    # All that it must remember, as JSON of a bounded size.
    state: dict[str, Any] = field(default_factory=dict)

    @abstractmethod
    def turns(self, line: bytes) -> list[Turn]:
        """Read one whole line. It never raises: what it does not know gives no turn."""

    @property
    @abstractmethod
    def title(self) -> str:
        """The title that the tool or the person last gave it, if any."""

    @property
    @abstractmethod
    def problem(self) -> str:
        """Why the turns so far may not be all that was said, in a clause. Empty if they are."""
