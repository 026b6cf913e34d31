"""Hands a project's past to an archive, a few commits at a time. What it holds already is not read."""

import math
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Protocol

from memoryhub.core.git.log import read_messages, read_objects
from memoryhub.core.text import count, sha256
from memoryhub.folders.past import FoundCommit, Withholder, find_past

MAX_COMMITS_A_BATCH = 100
MAX_MESSAGE_CHARACTERS = 100_000
MAX_AUTHOR_CHARACTERS = 300
_BATCH_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class PastFile:
    """`sha256` is None for a file that the commit removed."""

    path: str
    sha256: str | None
    mode: int
    renamed_from: str


@dataclass(frozen=True)
class PastCommit:
    sha: str
    author: str
    at: datetime
    # The hash of its message, which is stored like any other content.
    message: str
    is_mainline: bool
    files: Sequence[PastFile]

    def hashes(self) -> set[str]:
        return {self.message, *(file.sha256 for file in self.files if file.sha256)}


@dataclass(frozen=True)
class Content:
    data: bytes
    # The hash of the file's version before, if that is known.
    former: str | None = None


class PastArchive(Protocol):
    """What reading the past needs of a hub, on this machine or another."""

    def known(self) -> Mapping[str, int]:
        """The commits that it holds, each with the number of files that were read from it."""

    def keep(self, commits: Sequence[PastCommit], contents: Mapping[str, Content]) -> None:
        """Store these commits, all or none. `contents` are in the order in which they were written."""

    def finish(self, gaps: Sequence[str], mainline: Collection[str] | None) -> None:
        """Note that the history was read to its end, and which of the commits are now on the mainline."""


@dataclass
class PastRead:
    """What one run read. `left` counts the versions that it had no time for."""

    commits: int = 0
    versions: int = 0
    left: int = 0
    total: int = 0
    gaps: list[str] = field(default_factory=list)

    @property
    def done(self) -> int:
        return self.total - self.left

    def __str__(self) -> str:
        if not self.commits:
            return (
                "nothing new in git's history"
                if self.total
                else "git's history holds none of its memory files"
            )
        return f"{count(self.versions, 'past version')} from {count(self.commits, 'commit')}"

    def as_json(self) -> dict[str, object]:
        return {"commits": self.commits, "versions": self.versions, "warnings": self.gaps}


def read_past(
    root: Path,
    archive: PastArchive,
    logbooks: Collection[str],
    *,
    withhold: Withholder | None = None,
    progress: Callable[[int, int], None] | None = None,
    seconds: float = math.inf,
) -> PastRead:
    """Store what the archive lacks of a folder's history, oldest first, for about so many seconds."""
    past, known = find_past(root, logbooks, withhold), archive.known()
    deadline = time.monotonic() + seconds
    new = [commit for commit in past.commits if known.get(commit.sha, 0) < len(commit.versions)]
    read = PastRead(left=_count_versions(new), total=_count_versions(past.commits), gaps=past.gaps)
    latest: dict[str, str] = {}
    for batch in _batches(new):
        if read.commits and time.monotonic() > deadline:
            return read
        archive.keep(*_load(batch, latest))
        read.commits += len(batch)
        read.versions += _count_versions(batch)
        read.left -= _count_versions(batch)
        if progress:
            progress(read.done, read.total)
    stored = {*known, *(commit.sha for commit in new)}
    archive.finish(past.gaps, None if past.mainline is None else past.mainline & stored)
    read.left = 0
    return read


def _count_versions(commits: Sequence[FoundCommit]) -> int:
    return sum(bool(version.object) for commit in commits for version in commit.versions)


def _batches(commits: Sequence[FoundCommit]) -> Iterator[list[FoundCommit]]:
    for _, of_one_repository in groupby(commits, lambda commit: commit.top):
        batch, size = [], 0
        for commit in of_one_repository:
            batch.append(commit)
            size += commit.size
            if size >= _BATCH_BYTES or len(batch) == MAX_COMMITS_A_BATCH:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


def _load(
    batch: Sequence[FoundCommit], latest: dict[str, str]
) -> tuple[list[PastCommit], dict[str, Content]]:
    """Read these commits' messages and contents. `latest` follows each path's last hash."""
    top = batch[0].top
    objects = read_objects(top, {one.object for commit in batch for one in commit.versions if one.object})
    messages = read_messages(top, [commit.sha for commit in batch])
    commits = []
    contents: dict[str, Content] = {}
    for commit in batch:
        files = []
        for version in commit.versions:
            digest = sha256(objects[version.object]) if version.object else None
            if digest:
                former = latest.get(version.renamed_from or version.path)
                contents.setdefault(digest, Content(objects[version.object], former))
                latest[version.path] = digest
            files.append(PastFile(version.path, digest, version.mode, version.renamed_from))
        author, text = messages[commit.sha]
        message = text[:MAX_MESSAGE_CHARACTERS].encode()
        contents.setdefault(sha256(message), Content(message))
        at = datetime.fromtimestamp(commit.seconds, UTC)
        commits.append(
            PastCommit(
                commit.sha, author[:MAX_AUTHOR_CHARACTERS], at, sha256(message), commit.is_mainline, files
            )
        )
    return commits, contents
