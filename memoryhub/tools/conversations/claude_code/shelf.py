"""Claude Code's `projects/<folder>/`: `<id>.jsonl`, what belongs to it in `<id>/`, and `memory/`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memoryhub.core.layout import OWN_INSTRUCTIONS
from memoryhub.tools.conversations.base import MAIN_LOG, Found, Log, Shelf, ShelfError
from memoryhub.tools.conversations.claude_code.folder_names import is_among, names_for, paths_named
from memoryhub.tools.conversations.files import folders_named, opened, read_file
from memoryhub.tools.conversations.listing import (
    Listed,
    digest,
    distinct_keys,
    files_under,
    listing,
    printable,
    stamp_of,
    under_home,
)

_SUFFIX = ".jsonl"
_MEMORY = "memory"
# A subagent may write while its conversation does not. The stamp looks for that in this many of the newest.
_WATCHED_CONVERSATIONS = 8
_TAIL_BYTES = 256 * 1024


class _Folder(NamedTuple):
    name: str
    path: str
    conversations: list[Listed]
    folders: set[str]

    def files_in(self, name: str) -> list[Listed]:
        return files_under(f"{self.path}/{name}") if name in self.folders else []


class _Conversation(Found):
    def __init__(self, key: str, folder: _Folder, file: Listed) -> None:
        self._folder, self._id = folder, file[0].removesuffix(_SUFFIX)
        self._others = folder.files_in(self._id)
        self.key = key
        self.signature = digest(folder.name, file, self._others)
        self.changed = max(each[1] for each in (file, *self._others)) / 1e9

    def working_folder(self) -> str | None:
        if held := _held_in(self._folder, self._id + _SUFFIX):
            return held
        # Records of a format that we do not know are kept too, if the folder's name can mean only one place.
        paths = paths_named(self._folder.name)
        return paths[0] if len(paths) == 1 else None

    def logs(self) -> list[Log]:
        others = [self._log(f"files/{name}", f"{self._id}/{name}") for name, *_ in self._others]
        return [self._log(MAIN_LOG, self._id + _SUFFIX), *others]

    def _log(self, name: str, path: str) -> Log:
        read = partial(read_file, f"{self._folder.path}/{path}")
        return Log(printable(name), printable(f"projects/{self._folder.name}/{path}"), read)


def _held_in(folder: _Folder, name: str) -> str | None:
    """Tell where a conversation began, or where it went on if it has been moved to that place's folder."""
    with opened(f"{folder.path}/{name}") as file:
        first = next(folders_named(file), None)
        if first is None or is_among(folder.name, names_for(first)):
            return first
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        later = dict.fromkeys(folders_named(file))
        return next((path for path in later if is_among(folder.name, names_for(path))), first)


class ClaudeCodeShelf(Shelf):
    deletes_after = 30

    @staticmethod
    def usual_place(environment: Mapping[str, str]) -> Path:
        return Path(environment.get("CLAUDE_CONFIG_DIR") or under_home(environment, ".claude"))

    def stamp(self) -> str:
        folders = list(self._folders())
        busy = [
            (file[1], folder.path, name)
            for folder in folders
            if folder.folders
            for file in folder.conversations
            if (name := file[0].removesuffix(_SUFFIX)) in folder.folders
        ]
        return stamp_of(
            [(folder.name, folder.conversations, folder.files_in(_MEMORY)) for folder in folders],
            [files_under(f"{path}/{name}") for _, path, name in sorted(busy)[-_WATCHED_CONVERSATIONS:]],
        )

    def find(self) -> Iterator[Found]:
        from memoryhub.tools.conversations.claude_code.birth import begun

        failures: list[str] = []
        files = [(folder, file) for folder in self._folders(failures) for file in folder.conversations]
        keys = distinct_keys((file[0].removesuffix(_SUFFIX), folder.name) for folder, file in files)
        files.sort(key=lambda each: (begun(f"{each[0].path}/{each[1][0]}", each[1][1]), each[1][1]))
        for folder, file in files:
            yield _Conversation(keys[file[0].removesuffix(_SUFFIX), folder.name], folder, file)
        if failures:
            raise ShelfError(failures[0])

    def personal_files(self, root: Path) -> dict[str, Path]:
        from memoryhub.core.git.state import in_main_worktree

        local = root / OWN_INSTRUCTIONS
        files = {OWN_INSTRUCTIONS: local} if os.path.isfile(local) and not os.path.islink(local) else {}
        # Worktrees share the memory of the main one.
        main = str(in_main_worktree(root))
        for folder in self._folders(names=names_for(main)):
            if (memory := folder.files_in(_MEMORY)) and _is_for(folder, main):
                files |= {
                    f"auto-memory/{printable(name)}": Path(folder.path, _MEMORY, name)
                    for name, *_ in memory
                    if name.endswith(".md")
                }
        return files

    def _folders(self, failures: list[str] | None = None, names: set[str] | None = None) -> Iterator[_Folder]:
        top = f"{self.place}/projects"
        for name in sorted(listing(top, failures)[1]):
            if names is None or is_among(name, names):
                files, folders = listing(path := f"{top}/{name}", failures)
                conversations = [file for file in files if file[0].endswith(_SUFFIX) and file[0] != _SUFFIX]
                yield _Folder(name, path, conversations, set(folders))


def _is_for(folder: _Folder, root: str) -> bool:
    """Tell whether a folder with a project's name is the project's, and not that of a path spelt alike."""
    is_anothers = False
    for name, *_ in folder.conversations:
        with suppress(ShelfError):
            held = _held_in(folder, name)
            if held and os.path.realpath(held) == os.path.realpath(root):
                return True
            is_anothers |= bool(held and is_among(folder.name, names_for(held)))
    return not is_anothers
