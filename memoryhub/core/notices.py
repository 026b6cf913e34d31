"""What a person should know, as data. Pages, `status`, cron and the briefing present the same notices."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

_PLACES_NAMED = 5
_NUMBER = re.compile(r"(?<=[ :])[0-9][0-9,]*\b(?![-/_])")


class NoticeKind(StrEnum):
    # Reading a folder
    NOT_STORED = "not-stored"
    UNCLEAR_NAME = "unclear-name"
    FOUND = "found"
    PERSONAL = "personal"
    FOREIGN_JOURNAL = "foreign-journal"
    # Its text
    NOT_UTF8 = "not-utf8"
    MISSING = "missing"
    SHRANK = "shrank"
    SECRET = "secret"
    REDACTED = "redacted"
    CONFLICT_COPY = "conflict-copy"
    WAVE_CHANGED = "wave-changed"
    HAND_ROTATION = "hand-rotation"
    # Its ledgers
    BLOCKED = "blocked"
    DANGLING_POINTER = "dangling-pointer"
    SECOND_POINTER = "second-pointer"
    UNPLACED = "unplaced"
    STRAY = "stray"
    REPEATED_NUMBER = "repeated-number"
    OVER_LIMIT = "over-limit"
    # The job
    WAITS = "waits"
    NOT_CUT = "not-cut"
    UNCOMMITTED = "uncommitted"
    NOT_EXPORTED = "not-exported"
    BLOCK_HELD = "block-held"
    OVER_BUDGET = "over-budget"
    CORRECTED = "corrected"
    FAILED = "failed"
    CRON_STOPPED = "cron-stopped"
    # The project's folders
    UNREADABLE = "unreadable"
    PRIMARY_AWAY = "primary-away"


# Entries do not reach the agents' files until a person acts.
MEMORY_STOPPAGES = frozenset({NoticeKind.BLOCK_HELD, NoticeKind.OVER_BUDGET, NoticeKind.CORRECTED})
OF_LOSSES = frozenset({NoticeKind.MISSING, NoticeKind.SHRANK})
OF_EXPORT = MEMORY_STOPPAGES | {NoticeKind.NOT_EXPORTED}


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    # Nothing is wrong: it is the next step, or how things are.
    NOTE = "note"


class Place(NamedTuple):
    path: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


@dataclass(frozen=True)
class Notice:
    """Something to tell a person, with its remedy.

    `places` are the files that `message` names. Backticks in either text mark what is typed.
    """

    kind: NoticeKind
    message: str
    remedy: str = ""
    places: tuple[Place, ...] = ()
    severity: Severity = Severity.WARNING

    @classmethod
    def about(cls, kind: NoticeKind, path: str, message: str, remedy: str = "") -> "Notice":
        return cls(kind, message, remedy, (Place(path),))

    @classmethod
    def listing(cls, kind: NoticeKind, lead: str, places: Sequence[Place], remedy: str = "") -> "Notice":
        """A message that ends with the first few of many places."""
        return cls(kind, f"{lead}: {name_some(places)}", remedy, tuple(places[:_PLACES_NAMED]))

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Notice":
        places = tuple(Place(place["path"], place["line"]) for place in fields["places"])
        kind, severity = NoticeKind(fields["kind"]), Severity(fields["severity"])
        return cls(kind, fields["message"], fields["remedy"], places, severity)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"places": [place._asdict() for place in self.places]}

    @property
    def gist(self) -> str:
        """What stays the same while only a line number or a size moves. Cron says each gist once."""
        return " ".join([_NUMBER.sub("", self.message), *(place.path for place in self.places)])

    def __str__(self) -> str:
        return f"{self.message}. {self.remedy}" if self.remedy else self.message


def as_json(notices: Iterable[Notice]) -> list[dict[str, Any]]:
    return [notice.as_json() for notice in notices]


def sentences(notices: Iterable[Notice]) -> list[str]:
    """Each notice as a terminal shows it, once."""
    return list(dict.fromkeys(map(str, notices)))


def name_some(names: Sequence[object], separator: str = ", ") -> str:
    more = len(names) - _PLACES_NAMED
    return separator.join(map(str, names[:_PLACES_NAMED])) + (f" and {more:,} more" if more > 0 else "")
