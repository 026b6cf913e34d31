"""What git's own files say of a folder.

They are read directly, because every ingest and hook asks, and starting git would slow them.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_REMOTE = re.compile(r'^\s*\[remote "(.+)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE)
_ADDRESS = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+/|[:/])/?(.+)")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


@dataclass(frozen=True)
class GitState:
    """Where a folder stands in git. All empty outside git."""

    # The remote and the folder's path in the repository: the same in every clone and worktree.
    identity: str = ""
    branch: str = ""
    commit: str = ""
    # "merge", "rebase" and so on, while one is in progress.
    unfinished: str = ""

    @property
    def remote(self) -> str:
        return self.identity.rpartition("#")[0]


class GitFolders(NamedTuple):
    """A work tree's top, its own git folder, and the one that it shares with the other worktrees."""

    top: Path
    own: Path
    common: Path


def find_git_folders(folder: Path) -> GitFolders | None:
    """Find the git folders of the work tree around a folder.

    It goes by the name `.git` alone, which no commit can hold.
    """
    top = next((parent for parent in (folder, *folder.parents) if os.path.exists(parent / ".git")), None)
    if top is None:
        return None
    own = top / ".git"
    if own.is_file():
        own = top / _read(own).removeprefix("gitdir:").strip()
    return GitFolders(top, own, own / _read(own / "commondir"))


def in_main_worktree(folder: Path) -> Path:
    """Find the same place in the main work tree. Any folder that is not in a linked worktree is its own."""
    folders = find_git_folders(folder)
    if not folders or folders.own == folders.common or (common := folders.common.resolve()).name != ".git":
        return folder
    return common.parent / folder.relative_to(folders.top)


def in_linked_worktrees(folder: Path) -> list[Path]:
    """Find the same place in each linked worktree that git has a note of, whether or not it is there."""
    if not (folders := find_git_folders(folder)):
        return []
    tops = (note.parent / path for note in folders.common.glob("worktrees/*/gitdir") if (path := _read(note)))
    return [Path(os.path.realpath(top.parent)) / folder.relative_to(folders.top) for top in tops]


def read_git_state(folder: Path) -> GitState:
    if not (folders := find_git_folders(folder)):
        return GitState()
    top, own, common = folders
    head = _read(own / "HEAD")
    reference = head.removeprefix("ref: ") if head.startswith("ref: refs/") else ""
    remotes = dict(_REMOTE.findall(_read(common / "config")))
    remote = remotes.get("origin") or next(iter(remotes.values()), "")
    return GitState(
        identity=f"{normalise_remote(remote)}#{folder.relative_to(top).as_posix()}" if remote else "",
        branch=reference.removeprefix("refs/heads/"),
        commit=_commit_in(_resolve(common, reference) if reference else head),
        unfinished=next((job for marker, job in _UNFINISHED.items() if (own / marker).exists()), ""),
    )


def tip_of(folder: Path, branch: str) -> str:
    """Name a branch's last commit. Empty if it has none."""
    folders = find_git_folders(folder)
    return _commit_in(_resolve(folders.common, f"refs/heads/{branch}")) if folders else ""


def normalise_remote(url: str) -> str:
    """One spelling for a repository's SSH and HTTPS addresses, without the credentials that they may hold."""
    url = url.strip().removeprefix("file://").rstrip("/").removesuffix(".git")
    if not url.startswith(("/", ".")) and (match := _ADDRESS.fullmatch(url)):
        return "/".join(match.groups()).lower()
    return url


def _resolve(common: Path, reference: str) -> str:
    if loose := _read(common / reference):
        return loose
    packed = _read(common / "packed-refs").splitlines()
    return next((line for line in packed if line.endswith(f" {reference}")), "")


def _commit_in(text: str) -> str:
    return match[0] if (match := _COMMIT.match(text)) else ""


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", errors="replace").strip()
    except OSError:
        return ""
