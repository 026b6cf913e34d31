"""Which of the tools' files in a folder are one person's, and so are not the project's to store."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from memoryhub.core.git import GitError, by_repository, ignored_paths
from memoryhub.formats.places import holds_instructions
from memoryhub.formats.tool_files import OVERRIDE, is_tool_file


def never_shared(root: Path, paths: Collection[str]) -> set[str]:
    """Find a person's instructions for all their projects, and an override that git does not track."""
    if root == Path.home():
        return set(filter(is_tool_file, paths))
    overrides = {path for path in paths if path.lower() == OVERRIDE.lower()}
    with suppress(GitError):
        for repository, files in by_repository(root, overrides).items():
            overrides -= {files[file] for file in repository.tracked(files) & files.keys()}
    return overrides


def personal_tool_files(root: Path, paths: Collection[str], stored: Collection[str]) -> set[str]:
    """Find the tools' files that git ignores, but for those that were ever `stored`.

    A folder of which git ignores every file is not personal in a project that has nothing else to store:
    those files are what the person came for.
    """
    instructions = {path for path in paths if _is_instructions(path)}
    try:
        ignored = set(ignored_paths(root, instructions))
    except GitError:
        ignored = instructions
    has_nothing_else = all(map(_is_instructions, (*paths, *stored)))
    taken = {_top(path) for path in ignored if has_nothing_else or (path in stored and is_tool_file(path))}
    taken -= set(map(_top, instructions - ignored))
    return {path for path in ignored if is_tool_file(path) and path not in stored and _top(path) not in taken}


def _is_instructions(path: str) -> bool:
    return holds_instructions([path])


def _top(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""
