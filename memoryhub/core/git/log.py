"""Reads a repository's past: its commits, the documents that each changed, and their contents."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memoryhub.core.git.program import GitError, run_git

_COMMITS_A_CALL = 2_000
_REGULAR_FILE = 0o100000


class LogEntry(NamedTuple):
    sha: str
    seconds: int
    parents: list[str]


class FileChange(NamedTuple):
    """`object` is empty for a file that went. `source` is the name that a renamed file had."""

    name: str
    object: str
    mode: int
    source: str = ""


def is_shallow(top: Path) -> bool:
    return run_git(top, "rev-parse", "--is-shallow-repository").strip() == b"true"


def holds(top: Path, commit: str, folder: str) -> bool:
    return bool(run_git(top, "rev-parse", "--verify", "--quiet", f"{commit}:{folder}", statuses=(0, 1)))


def list_commits(top: Path) -> list[LogEntry]:
    """List all that HEAD descends from, each commit before its parents."""
    listed = run_git(
        top, "rev-list", "--topo-order", "--timestamp", "--parents", "--ignore-missing", "HEAD", "--"
    )
    rows = map(str.split, listed.decode().splitlines())
    return [LogEntry(sha, int(seconds), parents) for seconds, sha, *parents in rows]


def list_changes(
    top: Path, commits: Sequence[LogEntry], patterns: Collection[str]
) -> Iterator[tuple[str, FileChange]]:
    """Yield each commit's name with what it changed from its first parent, among files like these."""
    command = ("diff-tree", "--stdin", "-r", "--root", "--raw", "-z", "--no-abbrev", "--no-ext-diff")
    scope = ["--", *(f":(icase){pattern}" for pattern in patterns)]
    for start in range(0, len(commits), _COMMITS_A_CALL):
        pairs = (" ".join([one.sha, *one.parents[:1]]) for one in commits[start : start + _COMMITS_A_CALL])
        given = "\n".join([*pairs, ""]).encode()
        try:
            printed = run_git(top, *command, "-M", *scope, given=given)
        except GitError:
            # A partial clone lacks the contents by which an edited file is known under its new name.
            printed = run_git(top, *command, "-M100%", *scope, given=given)
        yield from _parse_changes(iter(os.fsdecode(printed).split("\0")[:-1]))


def read_messages(top: Path, names: Collection[str]) -> dict[str, tuple[str, str]]:
    """Give each commit's author and message."""
    options = ("--no-walk=unsorted", "--stdin", "-z", "--encoding=UTF-8", "--format=%H%n%aN%n%B")
    printed = run_git(top, "log", *options, given="\n".join([*names, ""]).encode()) if names else b""
    records = (record.split("\n", 2) for record in printed.decode(errors="replace").split("\0")[:-1])
    return {sha: (author, message) for sha, author, message in records}


def object_sizes(top: Path, objects: Collection[str]) -> dict[str, int]:
    """Give the size of each of these contents that the clone holds."""
    wanted = set(objects)
    if wanted and run_git(top, "config", "--get-regexp", r"\.promisor$|\.partialclone$", statuses=(0, 1)):
        # Asked for one that it lacks, a partial clone would try to fetch it.
        wanted.intersection_update(
            run_git(top, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").decode().split()
        )
    printed = run_git(
        top, "cat-file", "--batch-check", given="".join(f"{name}\n" for name in wanted).encode()
    )
    rows = map(str.split, printed.decode().splitlines())
    return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}


def read_objects(top: Path, objects: Collection[str]) -> dict[str, bytes]:
    printed = run_git(top, "cat-file", "--batch", given="".join(f"{name}\n" for name in objects).encode())
    contents, position = {}, 0
    for name in objects:
        start = printed.index(b"\n", position) + 1
        end = start + int(printed[position:start].split()[2])
        contents[name], position = printed[start:end], end + 1
    return contents


def _parse_changes(fields: Iterator[str]) -> Iterator[tuple[str, FileChange]]:
    commit = ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        _, written_mode, _, content, status = field.split()
        source = next(fields) if status.startswith("R") else ""
        # A link's content is only the name that it leads to.
        is_file = (mode := int(written_mode, 8)) & 0o170000 == _REGULAR_FILE
        yield commit, FileChange(next(fields), content if is_file else "", mode & 0o777, source)
