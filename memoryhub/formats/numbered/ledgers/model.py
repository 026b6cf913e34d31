import datetime
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from memoryhub.formats.base import Pointer
from memoryhub.formats.facts import Facts
from memoryhub.formats.kinds import SessionLabel


class Form(StrEnum):
    ROW = "row"
    LINE = "line"
    SECTION = "section"
    FILE = "file"


@dataclass(frozen=True)
class LedgerEntry:
    """One telling of a session. A section's lines include any later session's entry nested in it."""

    number: int
    suffix: str
    label: str
    form: Form
    start: int
    end: int
    date: datetime.date | None = None
    type: str = ""
    title: str = ""
    score: str = ""

    @classmethod
    def of(cls, label: SessionLabel, form: Form, start: int, end: int, facts: Facts) -> "LedgerEntry":
        return cls(label.number, label.suffix, label.written, form, start, end, **vars(facts))


class Unplaced(NamedTuple):
    line: int
    reason: str


@dataclass
class Ledger:
    """What a scan of a ledger found. Entries are in the order of their first lines."""

    entries: list[LedgerEntry] = field(default_factory=list)
    unplaced: list[Unplaced] = field(default_factory=list)
    pointers: list[Pointer] = field(default_factory=list)
    # The sessions that the unplaced text names.
    unplaced_numbers: set[int] = field(default_factory=set)
    # Lines that open a code block and never close it.
    open_fences: list[int] = field(default_factory=list)
    # The last line of the first sessions table, or 0.
    table_end: int = 0

    def report(self, line: int, reason: str, *numbers: int) -> None:
        self.unplaced.append(Unplaced(line, reason))
        self.unplaced_numbers.update(numbers)
