"""Kinds of memory file. Each format declares its own, and all other code asks for their traits."""

from dataclasses import dataclass
from datetime import date
from enum import Enum, auto

from memoryhub.core.layout import Tier


class Sessions(Enum):
    """How many sessions a file tells of."""

    NONE = auto()
    ONE = auto()
    MANY = auto()


@dataclass(frozen=True, eq=False)
class Kind:
    """There is one of each, so kinds compare by identity."""

    # Stored with each document, and taken by `search --kind`.
    name: str
    label: str
    # As search offers it. A kind without one holds no text, and is neither indexed nor scanned.
    plural: str = ""
    # Among hot files, the lower is loaded first.
    load_order: int = 0
    tier: Tier = Tier.WARM
    sessions: Sessions = Sessions.NONE
    # Where several files tell of one session, the lower gives its title and date.
    authority: int = 0
    # Agents only add to it, so text that goes is a loss.
    grows: bool = False
    # Each session writes it afresh for the next.
    is_handoff: bool = False
    # Its size counts against a limit.
    is_measured: bool = False
    # It tells the agent how to behave.
    is_instructions: bool = False
    # It holds what people have distilled.
    is_semantic: bool = False
    # Each revision is a checkpoint of one task.
    has_checkpoints: bool = False
    # A rotation may take the whole file out of the folder, or start a new one.
    leaves_whole: bool = False
    # One such file makes its folder a project.
    starts_project: bool = False
    # It is a part of a transcript: see `formats/conversation`.
    is_conversation: bool = False
    # It may turn out to be a logbook, or be chosen as one.
    may_be_logbook: bool = False

    @property
    def is_text(self) -> bool:
        return bool(self.plural)

    @property
    def is_curated(self) -> bool:
        """Whether the memory block may be written into it. Such a file is not raw material."""
        return self.is_instructions or self.is_semantic

    @property
    def is_one_session(self) -> bool:
        return self.sessions is Sessions.ONE

    @property
    def is_many_sessions(self) -> bool:
        return self.sessions is Sessions.MANY


@dataclass(frozen=True)
class SessionLabel:
    """A session's number as it is written.

    `13bis` is number 13 with the suffix `bis`. `written` keeps its leading zeros.
    """

    number: int
    suffix: str
    written: str


@dataclass(frozen=True)
class MemoryFile:
    """What a path is. A log's tier is given as warm: only a calendar knows which logs are hot."""

    kind: Kind
    tier: Tier
    wave: str = ""
    label: SessionLabel | None = None
    day: date | None = None
    # Two files with one session number and different topics are two sessions.
    topic: str = ""
    # A MEMORY file can be one, and keeps its kind.
    is_logbook: bool = False

    @classmethod
    def of(cls, kind: Kind) -> "MemoryFile":
        return cls(kind, kind.tier)
