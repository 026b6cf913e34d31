"""The changes that connecting would make, gathered before any is written."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.git import Repository
from memoryhub.core.memory_block import marked_lines
from memoryhub.core.text import EditableText, read_lines, split_lines
from memoryhub.tools.launcher import Launcher, SharedCommand, has_moved, is_generated, path_outside_git
from memoryhub.tools.loading import Workspace
from memoryhub.tools.settings.instructions import opening_length, prose_lines
from memoryhub.tools.settings.jsonc import JsonDocument


class Change(NamedTuple):
    """A file at a path of a folder, which is the project's unless the file is the repository's."""

    folder: Path
    path: str
    before: bytes | None
    after: bytes | None


@dataclass
class _OpenFile:
    text: str
    newline: str


@dataclass
class Draft:
    root: Path
    launcher: Launcher
    shared: SharedCommand
    # Reads a folder's file through no link that the hub must not follow. None if there is no such file.
    read: Callable[[Path, str], bytes | None]
    replace: bool = False
    notes: list[str] = field(default_factory=list)
    # Personal files that git would otherwise offer to commit.
    to_exclude: list[Path] = field(default_factory=list)
    # By real path, since two names may be links to one file.
    _files: dict[Path, Change] = field(default_factory=dict)

    @property
    def changes(self) -> list[Change]:
        return [change for change in self._files.values() if change.after != change.before]

    @property
    def workspace(self) -> Workspace:
        """The project as it would be with the changes so far."""
        return Workspace(self.root, {file: change.after for file, change in self._files.items()})

    def real(self, path: str) -> Path:
        return Path(os.path.realpath(self.root / path))

    def has(self, path: str) -> bool:
        return self.workspace.content(self.root / path) is not None

    def is_same_file(self, one: str, other: str) -> bool:
        return self.real(one) == self.real(other)

    def lines(self, path: str) -> list[str]:
        return read_lines(self.workspace.content(self.root / path) or b"")

    def may_write(self, what: str, present: str | None, wanted: str, *, is_personal: bool = False) -> bool:
        """Tell whether to write a command where there may be one already.

        In a shared file, one that `connect` wrote is ours to mend. In a personal file it holds the person's
        choice of hub, and stays for as long as it can run. One that was written by hand stays.
        """
        if present is None or present == wanted:
            return present is None
        if self.replace or (has_moved(present) if is_personal else is_generated(present)):
            self.require_same_hub(present)
            return True
        self.notes.append(f"Kept {what}, which is not what connect would write here; --replace rewrites it.")
        return False

    def require_same_hub(self, present: str) -> None:
        """Refuse to turn a command from a team's hub to this machine's own, unless that was asked for."""
        found = re.search(r"MEMORYHUB_HUB\W+(https?://[^\s'\"]+)", present)
        if found and not self.replace and "MEMORYHUB_HUB" not in self.launcher.environment:
            raise UsageError(
                f"The tool is connected to the hub at {found[1]}. Name it with --hub, "
                "or use this machine's own with --replace. Nothing was changed."
            )

    def keep_from_git(self, folder: Path, path: str) -> bool:
        """Have git ignore a personal file, even in a repository made later. False if it is tracked."""
        if not (repository := Repository.around(folder)):
            parent, _, name = path.rpartition("/")
            with self._open(f"{parent}/.gitignore", folder) as file:
                if name not in file.text.splitlines():
                    file.text = f"{name}{file.newline}{file.text}"
        elif repository.tracked([folder / path]):
            return False
        elif not repository.ignore_rules([folder / path]):
            self.to_exclude.append(folder / path)
        return True

    def add_launcher(self, tool_folder: str) -> None:
        folder, path = self.shared.folder, self.shared.launcher_path
        with self._open(path, folder) as file:
            what = "your launcher for all of this repository" if self.shared.is_in_git else "your launcher"
            if self.may_write(what, file.text or None, self.launcher.script(), is_personal=True):
                file.text = self.launcher.script()
        if not self.shared.is_in_git:
            self.keep_from_git(folder, path)
        elif self.has(earlier := path_outside_git(tool_folder)):
            self.require_same_hub("\n".join(self.lines(earlier)))
            self.set_text(earlier, "")

    def set_text(self, path: str, text: str) -> None:
        """Write a file that is all ours."""
        with self._open(path) as file:
            file.text = text.replace("\n", file.newline)

    @contextmanager
    def json(self, path: str, folder: Path | None = None, *, strict: bool = False) -> Iterator[JsonDocument]:
        with self._open(path, folder) as file:
            document = JsonDocument(file.text, file.newline, strict=strict)
            found = document.text
            yield document
            if document.text != found:
                file.text = "" if re.fullmatch(r"\s*\{\s*\}\s*", document.text) else document.text

    @contextmanager
    def toml(self, path: str) -> Iterator[tomlkit.TOMLDocument]:
        with self._open(path) as file:
            try:
                document = tomlkit.parse(file.text)
                yield document
                text = tomlkit.dumps(document)
                if tomlkit.parse(text).unwrap() != document.unwrap():
                    raise HubError("it cannot be added to safely; write dotted keys as [tables]")
            except TOMLKitError as error:
                raise HubError(f"it is not valid TOML ({error})") from error
            if text != file.text and file.newline == "\r\n":
                text = text.replace("\r\n", "\n").replace("\n", "\r\n")
            file.text = text

    def add_lines(self, path: str, added: Sequence[str]) -> None:
        """Add lines at the start of a Markdown file, where no cut and no open code block can reach them."""
        if not added:
            return
        with self._open(path) as file:
            lines, end = split_lines(file.text), file.newline
            at = opening_length([line.rstrip("\r\n") for line in lines])
            above, below = "".join(lines[:at]), "".join(lines[at:])
            above += end * (1 if above.endswith(("\n", "\r")) else 2) if above else ""
            gap = end if lines[at:] and lines[at].strip() else ""
            file.text = above + "".join(line + end for line in added) + gap + below

    def replace_lines(self, path: str, replacements: Mapping[str, str | None]) -> None:
        """Replace whole lines of a Markdown file's prose, or with None remove them."""
        lines = self.lines(path)
        found = {
            number: replacements[line]
            for number, line in prose_lines(lines).items()
            if line in replacements and number not in marked_lines(lines)
        }
        if found:
            with self._open(path) as file:
                file.text = "".join(
                    line if number not in found else f"{found[number]}{file.newline}" if found[number] else ""
                    for number, line in enumerate(split_lines(file.text), 1)
                )

    def substitute(self, path: str, pattern: str, replacement: str) -> None:
        if any(re.search(pattern, line) for line in self.lines(path)):
            with self._open(path) as file:
                file.text = re.sub(pattern, replacement, file.text)

    @contextmanager
    def _open(self, path: str, folder: Path | None = None) -> Iterator[_OpenFile]:
        folder = folder or self.root
        real = Path(os.path.realpath(folder / path))
        if not (change := self._files.get(real)):
            before = self.read(folder, path)
            change = Change(folder, path, before, before)
        try:
            old = EditableText.parse(change.after or b"")
            file = _OpenFile(text := "".join(old.lines), old.newline)
            yield file
        except UsageError:
            raise
        except HubError as error:
            raise HubError(f"{path}: {error}. Mend it and connect again; nothing was changed.") from error
        if file.text != text:
            self._files[real] = change._replace(after=old.encode([file.text]) if file.text else None)
