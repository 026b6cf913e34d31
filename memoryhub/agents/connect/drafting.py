"""Merges the hub into a coding tool's settings in a project, keeping all that is there."""

import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from memoryhub.core.entry_traits import Route
from memoryhub.core.errors import HubError
from memoryhub.core.git import Repository
from memoryhub.core.layout import markup_of
from memoryhub.core.secrets import masked_diff
from memoryhub.folders.disk import Edit, Purpose, apply_edits, read_file
from memoryhub.folders.disk.paths import explain_errors
from memoryhub.folders.listing import list_memory
from memoryhub.folders.logbooks import find_logbooks
from memoryhub.formats.numbered.hand_rotation import find_hand_rotation
from memoryhub.formats.places import holds_memory, lives_on_instructions, memory_path
from memoryhub.formats.registry import classify
from memoryhub.formats.tool_files import is_tool_file
from memoryhub.tools.base import Tool
from memoryhub.tools.launcher import PERSONAL_COMMAND, Launcher, SharedCommand
from memoryhub.tools.loading import Workspace
from memoryhub.tools.settings.draft import Draft


def draft_connection(root: Path, tool: Tool, *, replace: bool = False, hub: str = "") -> Draft:
    """Draft the changes that connect a tool to the hub. Nothing is written."""
    shared = SharedCommand.at(root, tool.name, tool.folder)
    draft = Draft(root, Launcher.current(hub, tool.name), shared, read_file, replace)
    paths = list(list_memory(root).files)
    draft.add_launcher(tool.folder)
    for path in _instructions(paths):
        draft.substitute(path, rf"(?<=`){PERSONAL_COMMAND}(?= (?:close|rotate --now \.)`)", "memoryhub")
    tool.connect(draft, files_to_load(paths))

    if not (shared.is_in_git or holds_memory(paths) or any(find_logbooks(root))):
        draft.notes.append("There is no memory here yet. Run `init .`, then connect again to have it loaded.")
    if tool.needs_git_in_subfolders and not shared.is_in_git:
        draft.notes.append(f"Outside git, {tool.label} runs the hooks only if it starts in this very folder.")
    if names := ", ".join(draft.launcher.inherited):
        draft.notes.append(
            f"Set {names} wherever you start {tool.name}: values that may be secret are not written."
        )
    draft.notes += (f"{path} {loss}. Shorten it." for path, loss in cut_files(tool, draft.workspace))
    for path in _instructions(paths):
        if found := find_hand_rotation(draft.lines(path), markup_of(path)):
            draft.notes.append(found.describe(path))
    return draft


def files_to_load(paths: list[str]) -> list[str]:
    """Choose the files of rules and entries that no tool finds by itself."""
    instructions = _instructions(paths)
    agent_files = [path for path in instructions if Path(path).stem.lower() == "agent"]
    tools_files = [path for path in instructions if path.lower() == Route.TOOLS.label.lower()]
    memory = memory_path(paths)
    has_memory = memory in paths or (holds_memory(paths) and not lives_on_instructions(paths))
    return [*agent_files, *tools_files, *([memory] if has_memory else [])]


def cut_files(tool: Tool, workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Name each file that a tool does not read to its end, and say what is lost."""
    for load in tool.loads(workspace):
        if load.cut and (dropped := load.cut.dropped):
            size = len(workspace.content(load.file) or b"") / 1024
            yield (
                os.path.relpath(load.file, workspace.start),
                f"holds {size:.1f} KiB, and {tool.label} cuts its instructions at {load.cut.limit}: "
                f"it never reads lines {dropped[0]} to {dropped[-1]}",
            )


def write_connection(draft: Draft) -> None:
    """Write a draft. Of the project's own files, all are written or none."""
    for file in draft.to_exclude:
        if repository := Repository.around(file.parent):
            with explain_errors(f"have git ignore {file}"):
                repository.exclude([file], "personal settings")
    # Personal files come first: the shared ones lead to them.
    changes = sorted(draft.changes, key=lambda change: (change.folder == draft.root, change.folder))
    for folder, group in groupby(changes, lambda change: change.folder):
        edits = [Edit(change.path, change.before, change.after) for change in group]
        outcome = apply_edits(folder, edits, job=Purpose.CONNECT)
        if outcome.unchanged:
            raise HubError("; ".join(["a file changed meanwhile; connect again", *outcome.warnings]))
        draft.notes += outcome.warnings


def diff_of(draft: Draft) -> str:
    """Show a draft as a diff. These files often hold other servers' keys, so it is masked."""
    return "\n".join(
        line
        for folder, path, before, after in draft.changes
        for line in masked_diff(os.path.relpath(folder / path, draft.root), before, after)
    )


def _instructions(paths: list[str]) -> list[str]:
    files = ((path, classify(path)) for path in paths if not is_tool_file(path))
    return [path for path, file in files if file and file.kind.is_instructions and not file.wave]
