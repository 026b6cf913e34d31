import datetime
from dataclasses import dataclass, field

from memoryhub.formats.base import Pointer
from memoryhub.formats.logbook.marks import Moment, Ordinal


@dataclass(eq=False)
class LogEntry:
    """One entry of a logbook. `start` and `end` are its first and last lines."""

    start: int
    end: int
    # Its heading or its first line, without markup.
    heading: str
    moment: Moment | None = None
    ordinal: Ordinal | None = None
    # Why it stays, however old it is.
    held_by: str = ""
    # Known once the whole file has been read: its day, if that is certain, and its place in time.
    date: datetime.date | None = None
    age: "Age | None" = None

    @property
    def counts_sittings(self) -> bool:
        return bool(self.ordinal and self.ordinal.counts_sittings)


@dataclass(frozen=True, order=True)
class Age:
    """Sorts from the oldest entry to the newest. What an entry does not say is taken from a neighbour."""

    day: datetime.date
    seconds: int
    # How often the numbers had started again.
    restarts: int
    number: tuple[int, ...]
    # In the direction in which the file mostly runs.
    position: int


@dataclass
class Logbook:
    """Entries are in the order of the file. All other lines are standing text."""

    entries: list[LogEntry] = field(default_factory=list)
    # The first line and the title of each heading that is in no entry.
    standing_headings: list[tuple[int, str]] = field(default_factory=list)
    pointers: list[Pointer] = field(default_factory=list)
    # The lines of the hub's memory block, which stays wherever it stands.
    block: range = range(0)
    # The rules that part one section from the next.
    rules: set[int] = field(default_factory=set)
    # Whether the newest entries are at the bottom. None if nothing shows it.
    runs_forward: bool | None = None
    # The line above which a pointer goes.
    top: int = 1
