"""Reading, replacing and appending to one file of a project."""

import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.text import EditableText, split_lines
from memoryhub.folders.disk import system
from memoryhub.folders.disk.lock import project_lock
from memoryhub.folders.disk.paths import explain_errors, resolve_for_writing, resolve_inside
from memoryhub.folders.disk.staging import Edit
from memoryhub.folders.disk.transaction import Outcome, apply_edits, finish_interrupted
from memoryhub.formats.registry import may_be_logbook, size_limit

ATTEMPTS = 3


def read_file(root: Path, path: str) -> bytes | None:
    """Read a file of the project. None if there is no such file."""
    real, limit = resolve_inside(root, path), size_limit(path, is_logbook=may_be_logbook(path))
    with explain_errors(f"read {path}"):
        try:
            if not stat.S_ISREG(real.stat().st_mode):
                raise HubError(f"{path} is not a regular file")
            with real.open("rb") as file:
                data = file.read(limit + 1)
        except FileNotFoundError:
            return None
    _check_size(path, len(data), limit)
    return data


def update_file(root: Path, path: str, change: Callable[[bytes | None], bytes | None]) -> Outcome:
    """Replace a file with `change(its content)`, starting again if someone writes to it meanwhile.

    Nothing is written when `change` returns None or what it was given.
    """
    with project_lock(root):
        copies = (finish_interrupted(root) or Outcome()).conflict_copies
        for _ in range(ATTEMPTS):
            before = read_file(root, path)
            if (after := change(before)) is None or after == before:
                return Outcome(conflict_copies=copies)
            _check_size(path, len(after), size_limit(path))
            outcome = apply_edits(root, [Edit(path, before, after)])
            copies += outcome.conflict_copies
            if outcome.changed:
                return Outcome(outcome.changed, conflict_copies=copies)
    raise HubError(f"{path} keeps changing and was left as it is; try again")


def append_text(root: Path, path: str, text: str, *, heading: str = "") -> int:
    """Add lines in the file's own encoding and line ends, and return the number of the first.

    A new or empty file gets `heading` first. Only the file is locked, so this never waits for a rotation.
    """
    real = resolve_for_writing(root, path)
    with explain_errors(f"append to {path}"):
        read_file(root, path)  # refuses a pipe, which would block the open
        system.make_folders(real.parent)
        descriptor = os.open(real, os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666)
        try:
            with project_lock(real):
                old = read_file(root, path) or b""
                addition, first_line = _continue(EditableText.parse(old), text, heading)
                _check_size(path, len(old) + len(addition), size_limit(path))
                if not old:
                    system.give(real, real.parent.stat())
                system.write_all(descriptor, addition)
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        if not old:
            system.sync_folder(real.parent)
    return first_line


def hide_as(root: Path, path: str, mode: int) -> None:
    """Close a file to its group, and to others, if they could not read a file of this mode."""
    real = resolve_for_writing(root, path)
    closed = sum(rights for rights in (0o070, 0o007) if not mode & rights & 0o044)
    with explain_errors(f"write {path}"), suppress(FileNotFoundError):
        if (present := stat.S_IMODE(real.stat().st_mode)) & closed:
            real.chmod(present & ~closed)


def close_wave(root: Path, wave: str, paths: Iterable[str]) -> None:
    """Make these files of a wave read-only, and remove the wave's empty folders."""
    folder = resolve_for_writing(root, wave, folder=True)
    with explain_errors(f"write in {wave}"):
        for file in (folder / path for path in paths):
            if stat.S_ISREG(mode := file.lstat().st_mode) and mode & 0o222:
                file.chmod(stat.S_IMODE(mode) & ~0o222)
        for inner, _, _ in os.walk(folder, topdown=False):
            if not os.listdir(inner):
                os.rmdir(inner)


def _continue(old: EditableText, text: str, heading: str) -> tuple[bytes, int]:
    lead = [] if old.lines else split_lines(heading)
    unfinished = [""] if old.lines and not old.lines[-1].endswith(("\n", "\r")) else []
    lines = (line.rstrip("\r\n") + old.newline for line in (*unfinished, *lead, *split_lines(text)))
    return "".join(lines).encode(old.codec, "replace"), len(old.lines) + len(lead) + 1


def _check_size(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise HubError(f"{path} is, or would be, over the limit of {limit >> 20} MiB for one file")
