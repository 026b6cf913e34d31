"""Codex's `sessions/YYYY/MM/DD/` and `archived_sessions/`, with a `rollout-<time>-<id>.jsonl` for each."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from memoryhub.tools.conversations.base import MAIN_LOG, Found, Log, Shelf
from memoryhub.tools.conversations.files import COMPRESSED, folders_named, opened, read_file
from memoryhub.tools.conversations.listing import (
    Listed,
    digest,
    distinct_keys,
    printable,
    stamp_of,
    under_home,
    walk,
)

_TOPS = ("sessions", "archived_sessions")
_NAME = r"(?s)rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(.+)\.jsonl(?:\.zst)?"


class _Conversation(Found):
    def __init__(self, key: str, place: Path, folder: str, file: Listed) -> None:
        self._path, self._file = folder + file[0], f"{place}/{folder}{file[0]}"
        self.key = key
        self.signature = digest(folder, file)
        self.changed = file[1] / 1e9

    def working_folder(self) -> str | None:
        with opened(self._file) as file:
            return next(folders_named(file), None)

    def logs(self) -> list[Log]:
        return [Log(MAIN_LOG, printable(self._path.removesuffix(COMPRESSED)), partial(read_file, self._file))]


class CodexShelf(Shelf):
    @staticmethod
    def usual_place(environment: Mapping[str, str]) -> Path:
        return Path(environment.get("CODEX_HOME") or under_home(environment, ".codex"))

    def stamp(self) -> str:
        return stamp_of(self._folders())

    def find(self) -> Iterator[Found]:
        rollouts: dict[tuple[str, str], tuple[str, Listed]] = {}
        for folder, files in self._folders():
            for file in sorted(files):
                if named := re.fullmatch(_NAME, file[0]):
                    # While it compresses or unpacks a file there are two. The plain one is whole, and first.
                    rollouts.setdefault((named[1], folder + file[0].removesuffix(COMPRESSED)), (folder, file))
        keys = distinct_keys(rollouts)
        # A name starts with the time at which the conversation did.
        for place, (folder, file) in sorted(rollouts.items(), key=lambda each: each[1][1]):
            yield _Conversation(keys[place], self.place, folder, file)

    def _folders(self) -> list[tuple[str, list[Listed]]]:
        folders = (
            (f"{top}/{inside}", files) for top in _TOPS for inside, files in walk(f"{self.place}/{top}")
        )
        return [(folder, files) for folder, files in folders if files]
