"""Finds what the job wrote and git has not recorded yet, from the folder and git alone."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from memoryhub.core.git import Repository, by_repository
from memoryhub.core.layout import AGENTS_FOLDER, CHECKSUMS_FILE, WAVES_PATH
from memoryhub.core.memory_block import bare_lines, exported_block, without_exported_block
from memoryhub.core.notices import Notice, NoticeKind, Severity
from memoryhub.core.text import count, read_lines
from memoryhub.core.waves import WaveFolder
from memoryhub.folders.disk import read_file, resolve_inside
from memoryhub.folders.disk.system import digest
from memoryhub.folders.memory_export import block_paths
from memoryhub.formats.plan import RotationUnit
from memoryhub.formats.registry import classify, classify_all, rotation_units


@dataclass(frozen=True)
class UncommittedRotation:
    """A rotation that git's last commit lacks.

    `moved` left the live folder, `cut` lost entries, and `started` are new task archives.
    """

    wave: WaveFolder
    moved: list[str]
    cut: list[str]
    started: list[str]
    logbook: str

    @property
    def paths(self) -> list[str]:
        return [self.wave.path, *self.moved, *self.cut, *self.started]

    def describe(self) -> str:
        parts = [count(len(self.moved), "file")] if self.moved else []
        parts += [f"the old entries of {', '.join(self.cut)}"] if self.cut else []
        return f"Moved to {self.wave.path}/, word for word: {' and '.join(parts)}."


def uncommitted_rotations(root: Path, live: Collection[str]) -> list[UncommittedRotation]:
    """Find the rotations whose wave is staged, or whose cuts the last commit lacks."""
    parent = next(
        (WaveFolder.beside(path, "").parent for path in live if path.lower().startswith(f"{AGENTS_FOLDER}/")),
        WAVES_PATH,
    )
    folders = (file.parent for file in sorted((root / parent).glob(f"*/{CHECKSUMS_FILE}")))
    waves = [WaveFolder(folder.name, parent) for folder in folders if not folder.is_symlink()]
    agents = resolve_inside(root, parent, folder=True).parent if waves else root
    if not (waves and (repository := Repository.around(agents))):
        return []
    logbooks = {wave: next(iter(_originals(root, wave)), "") for wave in waves if wave.holds_logbook}
    units = {unit.logbook: unit for unit in rotation_units(classify_all(live, set(logbooks.values())))}
    holders = {path: (root / path).resolve() for unit in units.values() for path in unit.with_pointer}
    places = [agents, *(file for file in holders.values() if Repository.around(file.parent) == repository)]
    if not (changed := repository.changed(places)):
        return []
    # What was never added is no part of any commit.
    changed &= repository.tracked(places) | repository.committed(places)
    now = {path: read_lines(read_file(root, path) or b"") for path in holders}
    before = {
        path: read_lines(repository.committed_content(file))
        for path, file in holders.items()
        if file in changed
    }

    found = []
    for wave in waves:
        if not (unit := units.get(logbooks.get(wave, ""))):
            continue
        folder = (root / wave.path).resolve()
        is_staged = any(folder in file.parents for file in changed) and not repository.committed([folder])
        if is_staged or _point_to([now[path] for path in unit.with_pointer], wave):
            rotation = _rotation(root, wave, unit)
            # Its wave may be unstaged, out of git, or committed already by a plain `git commit`.
            then = [before[path] for path in unit.with_pointer if path in before]
            has_new_pointer = (
                bool(then) and not _point_to(then, wave) and not _is_undone(root, then, wave, waves, unit)
            )
            if (
                is_staged
                or has_new_pointer
                or any((root / path).resolve() in changed for path in rotation.moved)
            ):
                found.append(rotation)
    return [rotation for rotation in found if rotation.moved or rotation.cut]


def uncommitted_notices(rotations: Sequence[UncommittedRotation], blocks: Sequence[str] = ()) -> list[Notice]:
    if rotations:
        subject = f"The rotation into {' and '.join(each.wave.name for each in rotations)}"
        remedy = "`git commit -a` takes it with your other changes, `memoryhub rotate --commit .` by itself"
    elif blocks:
        subject = f"The memory block in {' and '.join(blocks)}"
        remedy = "Add it to your next commit, or run `memoryhub rotate --commit .`"
    else:
        return []
    return [
        Notice(NoticeKind.UNCOMMITTED, f"{subject} waits to be committed", remedy, severity=Severity.NOTE)
    ]


def uncommitted_blocks(root: Path, live: Collection[str]) -> list[str]:
    """The files that hold an exported block which the last commit lacks.

    One that was never added counts only if the block is all that it holds, and git tracks other memory.
    """
    found = []
    for repository, files in by_repository(root, block_paths(live)).items():
        for file in sorted(repository.changed(files) & files.keys()):
            lines = read_lines(read_file(root, files[file]) or b"")
            if not (block := exported_block(lines)):
                continue
            if repository.tracked([file]):
                committed = exported_block(read_lines(repository.committed_content(file)))
                found += [files[file]] if not committed or committed.signed_hash != block.signed_hash else []
            elif not bare_lines(without_exported_block(lines)):
                found += [files[file]] if repository.tracked(by_repository(root, live)[repository]) else []
    return found


def commit_message(
    rotations: Sequence[UncommittedRotation], blocks: Sequence[str], mended: Sequence[str]
) -> str:
    body = [rotation.describe() for rotation in rotations]
    body += [f"Wrote the active entries into the block in {path}." for path in blocks]
    body += [f"Removed a second pointer line from {path}." for path in mended]
    subject = f"Rotate agent memory into {rotations[-1].wave.name}" if rotations else "Update agent memory"
    return "\n\n".join([subject, *body])


def _is_undone(
    root: Path, committed: list[list[str]], wave: WaveFolder, waves: list[WaveFolder], unit: RotationUnit
) -> bool:
    """Whether the files point to this wave again, because the committed one that followed it was undone."""
    copies = (
        later.copy_of(path) for later in waves if _point_to(committed, later) for path in unit.with_pointer
    )
    return _point_to([read_lines(read_file(root, copy) or b"") for copy in copies], wave)


def _point_to(texts: list[list[str]], wave: WaveFolder) -> bool:
    return any(f"`{wave.path}/`" in line for lines in texts for line in lines)


def _originals(root: Path, wave: WaveFolder) -> dict[str, Path]:
    """Give each of a wave's copies by the live path that it came from."""
    folder = root / wave.path
    copies = (
        file for file in sorted(folder.rglob("*")) if file.is_file() and file != folder / CHECKSUMS_FILE
    )
    return {wave.original(file.relative_to(folder).as_posix()): file for file in copies}


def _leaves_whole(path: str) -> bool:
    return bool((file := classify(path)) and file.kind.leaves_whole)


def _rotation(root: Path, wave: WaveFolder, unit: RotationUnit) -> UncommittedRotation:
    """Work out from its wave what a rotation changed.

    A wave may have come with a commit, so only what a rotation could have changed is put down to it.
    """
    originals = _originals(root, wave)
    rewritten = [path for path in originals if path in unit.rewritten]
    archives = [path for path in unit.rewritten if _leaves_whole(path) and path not in originals]
    return UncommittedRotation(
        wave,
        logbook=unit.logbook,
        moved=[path for path in originals if _leaves_whole(path) and not os.path.lexists(root / path)],
        cut=[path for path in rewritten if digest(originals[path]) != digest(resolve_inside(root, path))],
        started=[
            files[file]
            for repository, files in by_repository(root, archives).items()
            for file in _added(repository, files)
        ],
    )


def _added(repository: Repository, files: Collection[Path]) -> list[Path]:
    return sorted((repository.tracked(files) - repository.committed(files)).intersection(files))
