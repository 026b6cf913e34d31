"""Where a wave lies in a project, and how its files are named there and within it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from memoryhub.core.layout import AGENTS_FOLDER, WAVES_FOLDER, WAVES_PATH

T = TypeVar("T")

# The year, the logbook's name and the range that left it.
_LOGBOOK_WAVE = re.compile(r"Y[0-9]{4}-.*\.[A-Za-z]+-[0-9-]+-to-[0-9-]+")


@dataclass(frozen=True)
class WaveFolder:
    """`parent` is `.agents/backup`, in the letter case that the project uses."""

    name: str
    parent: str = WAVES_PATH

    @classmethod
    def beside(cls, live_path: str, name: str) -> "WaveFolder":
        return cls(name, f"{live_path.partition('/')[0]}/{WAVES_FOLDER}")

    @classmethod
    def at(cls, path: str) -> "WaveFolder":
        parent, _, name = path.rpartition("/")
        return cls(name, parent)

    @property
    def path(self) -> str:
        return f"{self.parent}/{self.name}"

    def file(self, inner: str) -> str:
        """The path in the project of one of its files."""
        return f"{self.path}/{inner}"

    @property
    def holds_logbook(self) -> bool:
        """Whether its files go by their paths from the project's root, rather than from `.agents/`."""
        return bool(_LOGBOOK_WAVE.fullmatch(self.name))

    def original(self, inner: str) -> str:
        """Return the live path from which one of its files was copied."""
        return inner if self.holds_logbook else f"{self.parent.partition('/')[0]}/{inner}"

    def inner_path(self, live_path: str) -> str:
        """Return the path in the wave of a live file's copy."""
        return live_path if self.holds_logbook else live_path.partition("/")[2]

    def copy_of(self, live_path: str) -> str:
        """Return the path in the project of a live file's copy."""
        return self.file(self.inner_path(live_path))


def locate_in_wave(path: str) -> tuple[WaveFolder, str] | None:
    """The wave that holds a path of the project, and the path within it."""
    parts = path.split("/", 3)
    if len(parts) < 4 or (parts[0].lower(), parts[1].lower()) != (AGENTS_FOLDER, WAVES_FOLDER):
        return None
    return WaveFolder(parts[2], "/".join(parts[:2])), parts[3]


def group_by_wave(files: Mapping[str, T]) -> dict[str, dict[str, T]]:
    """Those of a project's files that lie in waves, by the wave's name and then by path within it."""
    waves: dict[str, dict[str, T]] = defaultdict(dict)
    for path, value in files.items():
        if place := locate_in_wave(path):
            waves[place[0].name][place[1]] = value
    return dict(waves)
