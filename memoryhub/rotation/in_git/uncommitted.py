"""Finds what the job wrote and git has not recorded yet, from the folder and git alone."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from memoryhub.core.disk import read_file, resolve_inside
from memoryhub.core.disk.system import digest
from memoryhub.core.git import Repository, by_repository
from memoryhub.core.layout import CHECKSUMS_FILE, LEDGER_KINDS, ROTATABLE_KINDS, Kind, role_of
from memoryhub.core.memory_block import bare_lines, exported_block, without_exported_block
from memoryhub.core.memory_export import block_paths
from memoryhub.core.notices import Notice, NoticeKind, Severity
from memoryhub.core.text import count, read_lines
from memoryhub.core.waves import WaveFolder


@dataclass(frozen=True)
class UncommittedRotation:
    """`moved` left the live folder, `cut` lost entries, and `started` are new task archives."""

    wave: WaveFolder
    moved: list[str]
    cut: list[str]
    started: list[str]

    @property
    def paths(self) -> list[str]:
        return [self.wave.path, *self.moved, *self.cut, *self.started]

    def describe(self) -> str:
        parts = [count(len(self.moved), "file")] if self.moved else []
        parts += [f"the old entries of {', '.join(self.cut)}"] if self.cut else []
        return f"Moved to {self.wave.path}/, word for word: {' and '.join(parts)}."


def uncommitted_rotations(root: Path, live: Collection[str]) -> list[UncommittedRotation]:
    """The rotations whose wave is staged, or whose cuts the last commit lacks."""
    kinds = {path: role.kind for path in live if (role := role_of(path)) and role.kind in ROTATABLE_KINDS}
    if not (in_agents := [path for path in kinds if "/" in path]):
        return []
    parent = WaveFolder.beside(in_agents[0], "").parent
    folders = (file.parent for file in sorted((root / parent).glob(f"*/{CHECKSUMS_FILE}")))
    waves = [WaveFolder(folder.name, parent) for folder in folders if not folder.is_symlink()]
    agents = resolve_inside(root, parent, folder=True).parent if waves else root
    repository = Repository.around(agents)
    if not (waves and repository and (changed := repository.changed([agents]))):
        return []
    # What was never added is no part of any commit.
    changed &= repository.tracked([agents]) | repository.committed([agents])
    indexes = [(root / path).resolve() for path, kind in kinds.items() if kind is Kind.INDEX]
    now = [read_file(root, path) or b"" for path, kind in kinds.items() if kind is Kind.INDEX]
    then = [repository.committed_content(file) for file in indexes if file in changed]

    found = []
    for wave in waves:
        folder = (root / wave.path).resolve()
        is_staged = any(folder in file.parents for file in changed) and not repository.committed([folder])
        is_latest = _point_to(now, wave)
        if is_staged or is_latest:
            rotation = _rotation(root, wave, kinds)
            # Its wave may be unstaged, out of git, or committed already by a plain `git commit`.
            has_new_pointer = bool(then) and not _point_to(then, wave)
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


def _point_to(indexes: list[bytes], wave: WaveFolder) -> bool:
    return any(f"`{wave.path}/`" in line for index in indexes for line in read_lines(index))


def _rotation(root: Path, wave: WaveFolder, kinds: dict[str, Kind]) -> UncommittedRotation:
    """A wave may have come with a commit, so only what a rotation could have changed is put down to it."""
    folder = root / wave.path
    copies = (file for file in folder.rglob("*") if file.is_file())
    originals = {wave.original(file.relative_to(folder).as_posix()): file for file in sorted(copies)}
    ledgers = [path for path in originals if kinds.get(path) in LEDGER_KINDS]
    leavers = [
        path for path in originals if (role := role_of(path)) and role.kind in (Kind.SESSION, Kind.TASKS)
    ]
    archives = [path for path, kind in kinds.items() if kind is Kind.TASKS and path not in originals]
    return UncommittedRotation(
        wave,
        moved=[path for path in leavers if not os.path.lexists(root / path)],
        cut=[path for path in ledgers if digest(originals[path]) != digest(resolve_inside(root, path))],
        started=[
            files[file]
            for repository, files in by_repository(root, archives).items()
            for file in _added(repository, files)
        ],
    )


def _added(repository: Repository, files: Collection[Path]) -> list[Path]:
    return sorted((repository.tracked(files) - repository.committed(files)).intersection(files))
