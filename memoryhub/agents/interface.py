"""What an agent can ask of a project's memory, wherever the hub is. No Django here.

The answers are plain JSON values, and the API sends them as they are, so no key may change.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NotRequired, Protocol

# pydantic, which describes these types for the API, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

from memoryhub.search.totals import Total

DEFAULT_RESULTS = 5
DEFAULT_LINES = 200


class Place(TypedDict):
    path: str
    start_line: int
    end_line: int
    tier: str
    kind: str
    wave: str | None
    state: str


class Snippet(Place):
    """In an exact search, `lines` are the numbers of those that match."""

    project: str
    date: str | None
    session: str | None
    title: str
    text: str
    lines: NotRequired[list[int]]
    score: float
    weak: bool
    also_in: list[Place]


class Statement(TypedDict):
    """An active entry of semantic memory."""

    id: int
    kind: str
    text: str
    date: str
    score: float


class Findings(TypedDict):
    """`cold_matches` counts good matches in cold waves, where those are closed to agents.

    An exact search counts lines, and has a `total` for all its pages.
    """

    mode: str
    memory: list[Statement]
    results: list[Snippet]
    total: NotRequired[Total]
    cold_matches: int
    has_more: bool
    notices: list[str]


class Excerpt(TypedDict):
    """`next_column` is where a line goes on that is too long for one answer."""

    path: str
    tier: str
    start_line: int
    end_line: int
    total_lines: int
    next_column: NotRequired[int]
    text: str
    notices: list[str]


class LeftOut(TypedDict):
    """A file that a briefing does not hold whole. `tokens` is the size of what is missing."""

    path: str
    tokens: int
    partly_shown: bool


class Briefing(TypedDict):
    project: str
    text: str
    tokens: int
    open_tasks: list[str]
    left_out: list[LeftOut]
    entries_left_out: int
    passed_over: NotRequired[dict[str, str]]


class Written(TypedDict):
    path: str
    line: NotRequired[int]
    notices: list[str]


class ClashingEntry(TypedDict):
    """An active entry of the project. `relation` is `opposite`, `different` or `near-copy`."""

    id: int
    relation: str
    text: str
    message: str


class Proposal(TypedDict):
    """If `is_new` is false, an entry already said this, and `id` and `status` are that one's."""

    id: int
    status: str
    is_new: bool
    clashes: NotRequired[list[ClashingEntry]]


class Citation(TypedDict):
    path: str
    start_line: int
    end_line: int | None


@dataclass(frozen=True)
class Listener:
    """The agent for which a briefing is composed."""

    # The name of its tool, under which the request is recorded. Empty for a person.
    tool: str = ""
    # The files that its tool has given it already.
    loaded: Collection[str] = ()
    # Those of which it has given the start, each with the last line that arrived.
    cut_after: Mapping[str, int] = field(default_factory=dict)
    notice: str = ""


A_PERSON = Listener()


class ProjectMemory(Protocol):
    """One project, as the MCP server and the hooks see it. Every failure is a HubError."""

    def search(self, query: str, limit: int, min_score: float) -> Findings: ...

    def get(self, path: str, start: int, lines: int, column: int = 1) -> Excerpt: ...

    def brief(
        self, max_tokens: int | None = None, max_characters: int | None = None, listener: Listener = A_PERSON
    ) -> Briefing: ...

    def note(self, text: str, title: str = "") -> Written: ...

    def checkpoint(self, sections: Mapping[str, str], append: bool) -> Written: ...

    def propose(self, text: str, kind: str, team: bool, source: Citation | None) -> Proposal: ...

    def refresh(self) -> None:
        """Bring the hub up to date with the folder."""

    def keep_conversations(self) -> None:
        """Bring it up to date with the project's conversations, if a person has asked for those."""


# Finds the project of a slug or a path or, given None, of the working directory.
Opener = Callable[[str | None], AbstractContextManager[ProjectMemory]]
