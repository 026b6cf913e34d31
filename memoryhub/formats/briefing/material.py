"""All that a briefing may take, and what it passes over."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum

from memoryhub.core.layout import Tier, markup_of
from memoryhub.formats.base import Files
from memoryhub.formats.briefing.pieces import cut_pieces
from memoryhub.formats.briefing.text import BriefedText, Part
from memoryhub.formats.working.items import Item

# Where sections share the room, one stays whole up to this part of the largest piece.
_SMALL_SECTION = 5


class Reason(Enum):
    """Why a file is not offered to the briefing."""

    UNREADABLE = "Cannot be read"
    FUTURE = "Dated in the future"
    ON_DEMAND = "Read on demand"


@dataclass
class Material:
    """All that a briefing may take. Each format adds to it in turn."""

    files: Files
    # No section over this many bytes is left in one piece.
    largest: int
    # Blanks the lines of a file that semantic memory says already.
    without_repeats: Callable[[str, Sequence[str]], Sequence[str]]
    # When each file was last changed on disk. A clone resets that, so it decides only where text does not.
    modified: Mapping[str, float] = field(default_factory=dict)
    rules: list[BriefedText] = field(default_factory=list)
    background: list[BriefedText] = field(default_factory=list)
    memory: list[BriefedText] = field(default_factory=list)
    task: list[BriefedText] = field(default_factory=list)
    # From the newest to the oldest.
    sessions: list[BriefedText] = field(default_factory=list)
    # The newest session of each format.
    latest: list[BriefedText] = field(default_factory=list)
    # The other entries of the files that those come from. They are named, and never shown.
    beyond: list[BriefedText] = field(default_factory=list)
    # The paths of all daily logs, from the newest day to the oldest.
    logs: list[str] = field(default_factory=list)
    last_number: int | None = None
    # They count only if no document tells the current task.
    tasks_in_sessions: list[Item] = field(default_factory=list)
    # The files that were read, and have nothing to add.
    empty: set[str] = field(default_factory=set)
    future: set[str] = field(default_factory=set)

    @property
    def earlier(self) -> list[BriefedText]:
        return [session for session in self.sessions if session not in self.latest]

    @property
    def texts(self) -> list[BriefedText]:
        return [*self.rules, *self.background, *self.memory, *self.task, *self.sessions, *self.beyond]

    @property
    def current_task(self) -> list[BriefedText]:
        return [text for text in self.task if not text.remark]

    def open_tasks(self) -> list[str]:
        current = self.current_task
        tasks = [task for text in current for task in text.open_tasks] if current else self.tasks_in_sessions
        return list(dict.fromkeys(task.text for task in tasks))

    def passed_over(self) -> dict[str, Reason]:
        """Give every live file that no format offered, so that none can be forgotten."""
        offered = {text.path for text in self.texts} | (self.empty - self.files.unreadable)
        reasons = dict.fromkeys(self.future, Reason.FUTURE)
        reasons |= dict.fromkeys(self.files.unreadable, Reason.UNREADABLE)
        return {
            path: reasons.get(path, Reason.ON_DEMAND)
            for path, file in self.files.found.items()
            if file.tier is not Tier.COLD and path not in offered
        }

    def read(self, part: Part, paths: Sequence[str]) -> list[BriefedText]:
        """Cut these files into pieces. An empty one gives nothing."""
        self.files.load(paths)
        texts = [self.cut(part, path, self.without_repeats(path, self.files.lines(path))) for path in paths]
        self.empty.update(text.path for text in texts if not text.pieces)
        return [text for text in texts if text.pieces]

    def cut(self, part: Part, path: str, lines: Sequence[str]) -> BriefedText:
        """Cut a text into pieces. A session is a story, so its sections stay whole where they can."""
        whole = None if part is Part.SESSIONS else self.largest // _SMALL_SECTION
        pieces = cut_pieces(lines, markup_of(path), self.largest, whole)
        return BriefedText(part, path, lines, pieces, today=self.files.today, long=self.largest)

    def put_newest_task_first(self) -> None:
        """Order the task's documents by the dates that they give, or else by when they were changed."""

        def age(text: BriefedText) -> tuple[bool, int, int]:
            changed = int(self.modified.get(text.path, 0))
            on_disk = datetime.fromtimestamp(changed, UTC).date() if changed else self.files.today
            day = text.last_day() or on_disk
            return bool(text.remark), -day.toordinal(), -changed

        if len(self.task) > 1:
            self.task.sort(key=age)
