"""The changes that connecting would make to a project's files, gathered before any is written."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memoryhub.agents.connect.jsonc import JsonDocument
from memoryhub.agents.launcher import Launcher
from memoryhub.core.errors import HubError
from memoryhub.core.secrets import masked_diff
from memoryhub.core.text import EditableText
from memoryhub.folders.disk import Edit, Purpose, apply_edits, read_file


@dataclass
class _OpenFile:
    text: str
    newline: str


@dataclass
class Draft:
    root: Path
    launcher: Launcher
    replace: bool = False
    edits: list[Edit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def has(self, path: str) -> bool:
        return (self.root / path).is_file()

    def may_write(self, what: str, present: object, wanted: object) -> bool:
        """Tell whether to write an entry: if it is absent, or if it differs and `replace` is set.

        An entry of ours that differs may be someone's choice, or a teammate's path.
        """
        if present is None or (present != wanted and self.replace):
            return True
        if present != wanted:
            self.notes.append(
                f"Kept {what}, which is not what connect would write here; --replace rewrites it."
            )
        return False

    @contextmanager
    def json(self, path: str) -> Iterator[JsonDocument]:
        with self._open(path) as file:
            document = JsonDocument(file.text, file.newline)
            yield document
            file.text = document.text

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

    def add_lines(self, path: str, lines: dict[str, str]) -> None:
        """Append each line, unless the file already has the words that it is keyed by."""
        with self._open(path) as file:
            if missing := [line for words, line in lines.items() if words not in file.text]:
                if file.text:
                    file.text += file.newline * (1 if file.text.endswith(file.newline) else 2)
                file.text += "".join(line + file.newline for line in missing)

    def write(self) -> None:
        """Write all of the files, or none."""
        outcome = apply_edits(self.root, self.edits, job=Purpose.CONNECT)
        if outcome.unchanged:
            raise HubError("; ".join(["a file changed meanwhile; connect again", *outcome.warnings]))
        self.notes += outcome.warnings

    def diff(self) -> str:
        """Show the edits as a diff. These files often hold other servers' keys, so it is masked."""
        return "\n".join(
            line for edit in self.edits for line in masked_diff(edit.path, edit.before, edit.after)
        )

    @contextmanager
    def _open(self, path: str) -> Iterator[_OpenFile]:
        before = read_file(self.root, path)
        try:
            old = EditableText.parse(before or b"")
            file = _OpenFile("".join(old.lines), old.newline)
            yield file
        except HubError as error:
            raise HubError(f"{path}: {error}. Mend it and connect again; nothing was changed.") from error
        if (after := old.encode([file.text])) != (before or b""):
            self.edits.append(Edit(path, before, after))
