"""Prepares a job in its scratch folder. Nothing here touches a live file."""

import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_
from pathlib import Path
from typing import Any

from memoryhub.core.errors import HubError
from memoryhub.core.git import read_git_state
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.text import sha256
from memoryhub.core.waves import WaveFolder
from memoryhub.folders.disk import system
from memoryhub.folders.disk.journal import STAGED_WAVE, Intent, Journal
from memoryhub.folders.disk.paths import check_relative, require_writable, resolve_for_writing, resolve_inside


@dataclass(frozen=True)
class Edit:
    """A change to one file, from `before` to `after`.

    None stands for no file. `mode` is for a file that is created: one that is replaced keeps its own.
    """

    path: str
    before: bytes | None
    after: bytes | None
    mode: int | None = None


@dataclass(frozen=True)
class NewWave:
    """A wave that is to be written. `path` is its folder in the project. `files` go by path in the wave."""

    path: str
    files: Mapping[str, bytes]
    # Paths in the project to add to git's index: the wave's files, and any live file that is created.
    for_git: Sequence[str] = ()


def holds_wave(folder: Path, hashes: Mapping[str, str]) -> bool:
    return all(system.digest(folder / check_relative(path)) == digest for path, digest in hashes.items())


def draft_journal(root: Path, edits: Sequence[Edit], wave: NewWave | None, note: dict[str, Any]) -> Journal:
    """Build a job's journal, making every refusal that can be made before the first write."""
    intents = [_intend(root, edit) for edit in edits]
    paths_by_target: dict[str, str] = {}
    for intent in intents:
        if (twin := paths_by_target.setdefault(intent.target, intent.path)) != intent.path:
            raise HubError(f"{twin} and {intent.path} are links to one file; make one of them a real file")
        require_writable((root / intent.target).parent)
    git = read_git_state((root / intents[0].target).parent)
    journal = Journal(intents, note, git.branch, git.commit)
    if not wave:
        return journal

    hashes = {check_relative(path): sha256(data) for path, data in wave.files.items()}
    folder = resolve_inside(root, wave.path, folder=True)
    is_new = not folder.exists() or not any(folder.iterdir())
    if is_new:
        require_writable(folder.parent)
    elif not holds_wave(folder, hashes):
        raise HubError(f"{folder} already holds other files, and waves are never merged")
    return replace(journal, wave=wave.path, wave_hashes=hashes, wave_is_new=is_new, for_git=[*wave.for_git])


def stage(root: Path, scratch: Path, journal: Journal, edits: Sequence[Edit], wave: NewWave | None) -> None:
    if wave and journal.wave_is_new:
        _stage_wave(root, scratch / STAGED_WAVE, wave)
    for slot, (intent, edit) in enumerate(zip(journal.intents, edits, strict=True)):
        if edit.after is not None:
            old = _stat(root / intent.target)
            mode = stat.S_IMODE(old.st_mode) if old else edit.mode
            system.write_new(scratch / str(slot), edit.after, mode, old)
    journal.save(scratch)


def _intend(root: Path, edit: Edit) -> Intent:
    """Turn an edit into the journal's intent.

    A linked file is edited where it lies and the link stays. To remove one is to remove the link.
    """
    before, after = (None if data is None else sha256(data) for data in (edit.before, edit.after))
    named = root / check_relative(edit.path)
    if after is None and named.is_symlink() and system.digest(resolve_inside(root, edit.path)) == before:
        folder = edit.path.rpartition("/")[0]
        target = (resolve_for_writing(root, folder, folder=True) if folder else root) / named.name
        before = system.digest(target)
    else:
        target = resolve_for_writing(root, edit.path)
    return Intent(edit.path, target.relative_to(root).as_posix(), before, after)


def _stage_wave(root: Path, staged: Path, wave: NewWave) -> None:
    """Write a wave's files in the staging folder.

    Nobody can read a copy, or list a folder of copies, who could not do so with the original.
    """
    originals = {path: root / WaveFolder.at(wave.path).original(path) for path in wave.files}
    modes = {
        path: system.effective_mode(root, Path(os.path.realpath(original))) & 0o555
        for path, original in originals.items()
        if path != CHECKSUMS_FILE and original.exists()
    }
    # The list of checksums names them all.
    narrowest = reduce(and_, modes.values(), 0o444) | 0o400
    for path, data in sorted(wave.files.items()):
        for folder in reversed(Path(path).parents[:-1]):
            original = _stat(root / WaveFolder.at(wave.path).original(folder.as_posix()))
            system.make_folders(
                staged / folder, stat.S_IMODE(original.st_mode) | 0o700 if original else 0o777
            )
        owner = _stat(originals[path]) if path in modes else None
        system.write_new(staged / path, data, modes.get(path, narrowest), owner)
    for folder in sorted({(staged / path).parent for path in wave.files}):
        system.sync_folder(folder)


def _stat(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None
