"""Finds the commits that were made after some files were last written."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memoryhub.core.git.program import run_git
from memoryhub.core.git.state import GitFolders

MOST_COMMITS = 500
# How many changes to the files are looked through for one that wrote them.
_MOST_CHANGES = 20
# The user's settings must not change what is listed.
_LOG = ("log", "-z", "--root", "--no-renames", "--no-color", "--encoding=UTF-8", "--ignore-missing")
_SETTINGS = {"log.follow": "false", "diff.ignoreSubmodules": "none"}

# Tells from a file's content before and after whether a change counts as writing it.
Rewrites = Callable[[bytes, bytes], bool]


class Commit(NamedTuple):
    sha: str
    short: str
    seconds: int
    subject: str
    # From the top of the work tree.
    files: list[str]


class Since(NamedTuple):
    """Commits, the newest first. There may be more in a shallow clone, or past `MOST_COMMITS`."""

    commits: list[Commit]
    is_complete: bool


def commits_since(git: GitFolders, folder: Path, contents: dict[Path, bytes], rewrites: Rewrites) -> Since:
    """List the commits within a folder since any of these files was written. Merges are left out.

    For a file that is as it was committed, ancestry decides, since a clone resets the times on disk.
    For any other, its time on disk does.
    """
    names = {
        file: file.relative_to(git.top).as_posix()
        for file in contents
        if file.is_relative_to(git.top) and "\n" not in str(file)
    }
    found = zip(names, _read(git.top, [f"HEAD:{name}" for name in names.values()]), strict=True)
    committed = {file: content for file, content in found if content is not None}
    edited = [file for file in contents if file not in committed or rewrites(committed[file], contents[file])]
    written = max((file.stat().st_mtime for file in edited), default=None)
    base = _last_writing(git.top, [names[file] for file in committed], rewrites) if committed else ""

    options = ["--no-merges", "--full-history", "--date-order", f"--max-count={MOST_COMMITS + 1}", "HEAD"]
    options += [f"^{base}"] if base else []
    options += [f"--max-age={int(written)}"] if written else []
    commits = _log(git.top, options, [folder.relative_to(git.top).as_posix()] if folder != git.top else [])
    commits = [commit for commit in commits if not written or _made_at(git, commit, written) > written]
    # The oldest commit of a shallow clone seems to have written every file.
    is_cut = not written and base in _shallow_ends(git)
    return Since(commits[:MOST_COMMITS], not is_cut and len(commits) <= MOST_COMMITS)


def _last_writing(top: Path, names: Collection[str], rewrites: Rewrites) -> str:
    changes = _log(top, ["--date-order", f"--max-count={_MOST_CHANGES}", "HEAD"], names)
    for commit in changes:
        # A merge lists no files, and is here only if it has them as neither parent does.
        versions = [f"{commit.sha}{parent}:{name}" for name in commit.files or names for parent in ("", "^")]
        contents = _read(top, versions)
        pairs = zip(contents[::2], contents[1::2], strict=True)
        if any(after is not None and (before is None or rewrites(before, after)) for after, before in pairs):
            return commit.sha
    return changes[-1].sha if changes else ""


def _log(top: Path, options: Sequence[str], places: Collection[str]) -> list[Commit]:
    scope = ["--", *(f":(literal){place}" for place in places)]
    shape = ("--name-only", "--format=%x00%H %h %ct %s")
    commits = []
    # Only the start of a commit has two NULs in a row, since no file's name is empty.
    for record in (b"\0" + run_git(top, *_LOG, *shape, *options, *scope, settings=_SETTINGS)).split(b"\0\0")[
        1:
    ]:
        head, _, listed = record.partition(b"\0")
        sha, short, seconds, subject = head.decode(errors="replace").split(" ", 3)
        files = os.fsdecode(listed).removeprefix("\n").split("\0")
        commits.append(Commit(sha, short, int(seconds or 0), subject, list(filter(None, files))))
    return commits


def _read(top: Path, versions: Sequence[str]) -> list[bytes | None]:
    """Read files as commits have them. None for one that is not there."""
    given = os.fsencode("".join(f"{version}\n" for version in versions))
    # A partial clone stops at a content that it lacks.
    printed = run_git(top, "cat-file", "--batch", given=given, statuses=(0, 128)) if versions else b""
    contents = _contents(printed)
    return [next(contents, None) for _ in versions]


def _contents(printed: bytes) -> Iterator[bytes | None]:
    position = 0
    while start := printed.find(b"\n", position) + 1:
        size = printed[position:start].split()[-1]
        position = start + int(size) + 1 if size.isdigit() else start
        yield printed[start : position - 1] if size.isdigit() else None


def _made_at(git: GitFolders, commit: Commit, near: float) -> float:
    """Give a commit's time. Git keeps whole seconds, so within that of `near` its object's file decides."""
    if commit.seconds == int(near):
        with suppress(OSError):
            return (git.common / "objects" / commit.sha[:2] / commit.sha[2:]).stat().st_mtime
    return commit.seconds


def _shallow_ends(git: GitFolders) -> list[str]:
    with suppress(OSError):
        return (git.common / "shallow").read_text(errors="replace").split()
    return []
