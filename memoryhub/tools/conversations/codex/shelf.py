"""Codex's `sessions/YYYY/MM/DD/` and `archived_sessions/`, with a `rollout-<time>-<id>.jsonl` for each."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memoryhub.tools.conversations.base import MAIN_LOG, Found, Log, Shelf, ShelfError
from memoryhub.tools.conversations.families import families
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

_FIRST_RECORD_BYTES = 256 * 1024
_PARENT = rb'"parent_thread_id": ?"([\w-]+)"'
_TOPS = ("sessions", "archived_sessions")
_NAME = r"(?s)rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(.+)\.jsonl(?:\.zst)?"


class _Rollout(NamedTuple):
    key: str
    # From the top of Codex's folder, and in full.
    path: str
    full_path: str
    file: Listed

    def log(self, name: str) -> Log:
        return Log(name, printable(self.path.removesuffix(COMPRESSED)), partial(read_file, self.full_path))

    def parent(self) -> str | None:
        """Tell whose subagent it is, if anybody's. Only its first record says so."""
        with suppress(ShelfError), opened(self.full_path) as file:
            start = file.readline(_FIRST_RECORD_BYTES)
            if b'"subagent"' in start and (named := re.search(_PARENT, start)):
                return named[1].decode()
        return None


class _Conversation(Found):
    def __init__(self, rollouts: list[_Rollout]) -> None:
        self._own, *self._subagents = rollouts
        self.key = self._own.key
        self.signature = digest([(each.path, each.file) for each in rollouts])
        self.changed = max(each.file[1] for each in rollouts) / 1e9

    def working_folder(self) -> str | None:
        with opened(self._own.full_path) as file:
            return next(folders_named(file), None)

    def logs(self) -> list[Log]:
        return [self._own.log(MAIN_LOG), *(each.log(f"subagents/{each.key}") for each in self._subagents)]


class CodexShelf(Shelf):
    @staticmethod
    def usual_place(environment: Mapping[str, str]) -> Path:
        return Path(environment.get("CODEX_HOME") or under_home(environment, ".codex"))

    def stamp(self) -> str:
        return stamp_of(self._folders())

    def find(self) -> Iterator[Found]:
        failures: list[str] = []
        rollouts = {rollout.key: rollout for rollout in self._rollouts(failures)}
        for family in families({key: rollout.parent() for key, rollout in rollouts.items()}):
            yield _Conversation([rollouts[key] for key in family])
        if failures:
            raise ShelfError(failures[0])

    def _rollouts(self, failures: list[str]) -> list[_Rollout]:
        found: dict[tuple[str, str], tuple[str, Listed]] = {}
        for folder, files in self._folders(failures):
            for file in sorted(files):
                if named := re.fullmatch(_NAME, file[0]):
                    # While it compresses or unpacks a file there are two. The plain one is whole, and first.
                    path = folder + file[0]
                    found.setdefault((named[1], path.removesuffix(COMPRESSED)), (path, file))
        keys = distinct_keys(found)
        rollouts = (
            _Rollout(keys[each], path, f"{self.place}/{path}", file) for each, (path, file) in found.items()
        )
        # A name starts with the time at which the conversation did.
        return sorted(rollouts, key=lambda rollout: rollout.file)

    def _folders(self, failures: list[str] | None = None) -> list[tuple[str, list[Listed]]]:
        return [
            (f"{top}/{inside}", files)
            for top in _TOPS
            for inside, files in walk(f"{self.place}/{top}", failures)
            if files
        ]
