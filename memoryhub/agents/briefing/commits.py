"""The commits made since the handoff was written, which may have undone what it says."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from memoryhub.agents.briefing.budget import Budget
from memoryhub.agents.briefing.naming import name_files
from memoryhub.core.errors import HubError
from memoryhub.core.git import find_git_folders, time_limit
from memoryhub.core.git.since import Commit, commits_since
from memoryhub.core.layout import AGENTS_FOLDER, WAVES_FOLDER
from memoryhub.core.memory_block import without_exported_block
from memoryhub.core.memory_items import one_line
from memoryhub.core.secrets import mask_text
from memoryhub.core.text import count, read_lines
from memoryhub.folders.disk import read_file
from memoryhub.formats.checklist import COMPACTION_TITLE
from memoryhub.formats.registry import is_memory

# For all of git's answers together. The start hook has five seconds.
GIT_SECONDS = 1.5
_MOST_LISTED = 10
_SUBJECT_CHARACTERS = 100
# Far enough past the cut for a secret that crosses it to be found whole.
_SCANNED_CHARACTERS = 4_000
# The list, and the handoff's name, may each take one part in this many of the budget.
_LIST_SHARE, _NAME_SHARE = 9, 14
_POINTER = rf"(?i)`[^`/]+/{WAVES_FOLDER}/[^`/]+/`"


@dataclass(frozen=True)
class NewCommits:
    """Commits since the handoff: how many, and the latest as `hash subject`."""

    number: int = 0
    latest: Sequence[str] = ()
    is_complete: bool = True


def find_new_commits(
    root: Path,
    handoff: Collection[str],
    memory_files: Collection[str],
    *,
    with_subjects: bool = True,
    scrub: Callable[[str], str] = str,
) -> NewCommits:
    """Ask git what work was committed after these files were written. Changes to memory alone are no work."""
    root = Path(os.path.realpath(root))
    if not (handoff and (git := find_git_folders(root)) and (git.common / "objects").is_dir()):
        return NewCommits()
    try:
        contents = {Path(os.path.realpath(root / path)): read_file(root, path) or b"" for path in handoff}
        with time_limit(GIT_SECONDS):
            commits, is_complete = commits_since(git, root, contents, _rewrites)
    except (HubError, OSError):
        return NewCommits(is_complete=False)
    prefix = f"{root.relative_to(git.top).as_posix()}/".removeprefix("./")

    def is_work(name: str) -> bool:
        path = name.removeprefix(prefix)
        return not (path in memory_files or path.lower().startswith(f"{AGENTS_FOLDER}/") or is_memory(path))

    work = [commit for commit in commits if not commit.files or any(map(is_work, commit.files))]
    latest = [_describe(commit, scrub) for commit in work[:_MOST_LISTED]] if with_subjects else []
    return NewCommits(len(work), latest, is_complete)


def say_new_commits(new: NewCommits, handoff: Sequence[str], budget: Budget) -> str:
    """Word the commits for a briefing, or say nothing if it is certain that there are none."""
    names = name_files(handoff, budget.limit // _NAME_SHARE, budget) if len(handoff) == 1 else ""
    written = f"since {names if names in handoff else 'the handoff'} was last written"
    if not new.number:
        return "" if new.is_complete else f"Git could not tell what has changed {written}."
    lead = f"{'' if new.is_complete else 'At least '}{count(new.number, 'commit')} {written}"
    lines: list[str] = []
    for line in new.latest:
        if budget.measure("\n".join([*lines, line])) > budget.limit // _LIST_SHARE:
            break
        lines.append(f"- {line}")
    if not lines:
        return f"{lead}: see `git log`."
    which = "Newest first" if len(lines) == new.number else f"The latest {len(lines)}"
    return "\n".join([f"{lead}, so check what it says. {which}:", *lines])


def _rewrites(before: bytes, after: bytes) -> bool:
    """Tell whether a change was someone's writing, and not the hub's rotation, export or note."""
    (old, old_pointers), (new, new_pointers) = _own_lines(before), _own_lines(after)
    return old != new and not (old_pointers != new_pointers and set(new) <= set(old))


def _own_lines(content: bytes) -> tuple[list[str], list[str]]:
    """Part what a file says itself from the lines that point to waves. The hooks' notes are neither."""
    lines, is_note = [], False
    for line in filter(None, map(str.strip, without_exported_block(read_lines(content)))):
        if line.startswith(("#", "=")):
            is_note = line.endswith(COMPACTION_TITLE)
        lines += [] if is_note else [line]
    pointers = [line for line in lines if "/`" in line and re.search(_POINTER, line)]
    return [line for line in lines if line not in pointers], pointers


def _describe(commit: Commit, scrub: Callable[[str], str]) -> str:
    # Scrubbed again once it is one line, which may have joined a text that invisible characters parted.
    subject = mask_text(scrub(one_line(scrub(commit.subject)[:_SCANNED_CHARACTERS])))
    if len(subject) > _SUBJECT_CHARACTERS:
        subject = f"{subject[: _SUBJECT_CHARACTERS - 1]}…"
    subject = re.sub(r"(?i)<(?=/?file\b)", "&lt;", subject)
    return f"{commit.short} {subject}".rstrip()
