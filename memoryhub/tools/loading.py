"""The files that a tool gives its model at the start, and where it cuts them."""

import os
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from memoryhub.core.git.state import find_git_folders, in_main_worktree
from memoryhub.core.text import read_lines
from memoryhub.tools.settings.instructions import applies_always

# Claude Code skips a larger file, and the other tools' models have no room for one.
_LARGEST_FILE = 4 * 1024 * 1024


@dataclass(frozen=True)
class Limit:
    size: int
    unit: Literal["bytes", "characters"]
    lines: int | None = None
    # Of a text over the limit, the share of the room that goes to its end. The rest goes to its start.
    tail_share: float = 0

    def __str__(self) -> str:
        return f"{f'{self.lines} lines or ' if self.lines else ''}{self.size:,} {self.unit}"

    def size_of(self, text: str) -> int:
        if self.unit == "bytes":
            return len(text.encode("utf-8", "surrogateescape"))
        # As JavaScript counts them, where an emoji is two.
        return len(text.encode("utf-16-le", "surrogatepass")) // 2

    def cut(self, lines: Sequence[str], room: int | None = None) -> "Cut":
        """Find the lines that do not arrive whole. `room` is what earlier files have left of the limit."""
        room = self.size if room is None else max(min(room, self.size), 0)
        sizes = [self.size_of(line) + 1 for line in lines]
        size, most_lines = sum(sizes), self.lines or len(lines)
        # The last line's end is no loss.
        if size - 1 <= room and len(lines) <= most_lines:
            share = max(size / max(room, 1), len(lines) / self.lines if self.lines else 0)
            return Cut(self, range(0), min(share, 1), size)
        tail_room = int(room * self.tail_share)
        head = bisect_right(list(accumulate(sizes[:most_lines])), room - tail_room)
        tail = bisect_right(list(accumulate(reversed(sizes))), tail_room)
        return Cut(self, range(head + 1, len(lines) - tail + 1), 1, min(size, room))


class Cut(NamedTuple):
    limit: Limit
    dropped: range
    # How much of its room the file takes: 1 when it is full.
    share: float
    # In the limit's unit.
    taken: int


class Load(NamedTuple):
    """A file that a tool loads. It has a `cut` if a limit applies to it, even when it fits."""

    file: Path
    lines: Sequence[str]
    cut: Cut | None = None

    @property
    def arriving(self) -> list[str]:
        dropped = self.cut.dropped if self.cut else ()
        return [line for number, line in enumerate(self.lines, 1) if number not in dropped]


@dataclass(frozen=True)
class Workspace:
    """The files around the folder in which a tool starts."""

    start: Path
    # Contents that count in place of the disk's, by real path. None stands for no file.
    given: Mapping[Path, bytes | None] = field(default_factory=dict)
    # Whether the folder is on another machine, so that the given files are all that is known.
    is_elsewhere: bool = False

    @property
    def top(self) -> Path | None:
        """The top of the git work tree, if there is one."""
        folders = None if self.is_elsewhere else find_git_folders(self.start)
        return folders.top if folders else None

    @property
    def main_top(self) -> Path | None:
        """As `top`, but of the main work tree, to which the tools tie a person's settings and approvals."""
        return in_main_worktree(self.top) if self.top else None

    def folders_from(self, top: Path | None) -> list[Path]:
        """List the folders from `top`, or else from the file system's root, down to the start."""
        folders = reversed([self.start, *self.start.parents])
        return [folder for folder in folders if top is None or folder.is_relative_to(top)]

    def content(self, file: Path) -> bytes | None:
        with suppress(OSError, ValueError):
            if self.is_elsewhere or (self.given and self.real(file) in self.given):
                return self.given.get(self.real(file))
            if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
                return file.read_bytes()
        return None

    def load(self, file: Path) -> Load | None:
        """Read a file as a tool does, through any links. None if there is no such file."""
        if (content := self.content(file)) is None:
            return None
        return Load(self.real(file), read_lines(content))

    def rules_in(self, folder: Path, ending: str) -> list[Path]:
        """List the rules in and below a folder, but for those that wait until the agent needs them."""
        if self.is_elsewhere:
            files = [file for file in self.given if folder in file.parents and file.name.endswith(ending)]
        else:
            files = list(folder.rglob(f"*{ending}"))
        loads = ((file, self.load(file)) for file in sorted(files))
        return [file for file, load in loads if load and applies_always(file.as_posix(), load.lines)]

    def real(self, file: Path) -> Path:
        return Path(os.path.normpath(file) if self.is_elsewhere else os.path.realpath(file))
