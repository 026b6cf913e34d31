"""Finds what the job wrote and git has not recorded yet, from the folder and git alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from memoryhub.core.disk import read_file
from memoryhub.core.disk.system import digest
from memoryhub.core.git import Repository, by_repository
from memoryhub.core.layout import CHECKSUMS_FILE, ROTATABLE_KINDS, Kind, role_of
from memoryhub.core.memory_block import DamagedBlockError, find_block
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
    waves = [
        WaveFolder(file.parent.name, parent) for file in sorted((root / parent).glob(f"*/{CHECKSUMS_FILE}"))
    ]
    agents = (root / parent).parent.resolve()
    if not (
        waves and (repository := Repository.around(agents)) and (changed := repository.changed([agents]))
    ):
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
        is_latest = _names(now, wave)
        if is_staged or is_latest:
            rotation = _rotation(root, wave, kinds)
            # Its wave may be unstaged, out of git, or committed already by a plain `git commit`.
            has_new_pointer = bool(then) and not _names(then, wave)
            if (
                is_staged
                or has_new_pointer
                or any((root / path).resolve() in changed for path in rotation.moved)
            ):
                found.append(rotation)
    return [rotation for rotation in found if rotation.moved or rotation.cut]


def uncommitted_notices(rotations: Sequence[UncommittedRotation]) -> list[Notice]:
    if not rotations:
        return []
    message = f"The rotation into {' and '.join(each.wave.name for each in rotations)} waits to be committed"
    remedy = "`git commit -a` takes it with your other changes, `memoryhub rotate --commit .` by itself"
    return [Notice(NoticeKind.UNCOMMITTED, message, remedy, severity=Severity.NOTE)]


def uncommitted_blocks(root: Path, paths: Collection[str]) -> list[str]:
    """Those of these files that hold an exported block which the last commit lacks."""
    return [
        files[file]
        for repository, files in by_repository(root, paths).items()
        for file in sorted(repository.changed(files))
        if (signed := _signed_hash(read_file(root, files[file]) or b""))
        and signed != _signed_hash(repository.committed_content(file))
    ]


def commit_message(
    rotations: Sequence[UncommittedRotation], blocks: Sequence[str], mended: Sequence[str]
) -> str:
    body = [rotation.describe() for rotation in rotations]
    body += [f"Wrote the active entries into the block in {path}." for path in blocks]
    body += [f"Removed a second pointer line from {path}." for path in mended]
    subject = f"Rotate agent memory into {rotations[-1].wave.name}" if rotations else "Update agent memory"
    return "\n\n".join([subject, *body])


def _names(indexes: list[bytes], wave: WaveFolder) -> bool:
    return any(f"`{wave.path}/`" in line for index in indexes for line in read_lines(index))


def _rotation(root: Path, wave: WaveFolder, kinds: dict[str, Kind]) -> UncommittedRotation:
    folder = root / wave.path
    copies = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if not file.is_dir()}
    originals = {wave.original(inner): file for inner, file in copies.items() if inner != CHECKSUMS_FILE}
    changed = sorted(
        path for path, copy in originals.items() if digest(copy) != digest((root / path).resolve())
    )
    archives = [path for path, kind in kinds.items() if kind is Kind.TASKS and path not in originals]
    return UncommittedRotation(
        wave,
        moved=[path for path in changed if path not in kinds and role_of(path)],
        cut=[path for path in changed if path in kinds],
        started=[
            files[file]
            for repository, files in by_repository(root, archives).items()
            for file in _added(repository, files)
        ],
    )


def _added(repository: Repository, files: Collection[Path]) -> list[Path]:
    return sorted((repository.tracked(files) - repository.committed(files)).intersection(files))


def _signed_hash(content: bytes) -> str:
    """Empty unless the content holds a block as it was exported."""
    try:
        block = find_block(read_lines(content))
    except DamagedBlockError:
        return ""
    return block.signed_hash if block and not block.is_edited else ""
