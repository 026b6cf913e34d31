"""Merge the hub into a coding tool's settings in a project, keeping all that is there."""

from pathlib import Path

from memoryhub.agents.connect.draft import Draft
from memoryhub.agents.connect.tools import NEXT_STEPS, TOOLS
from memoryhub.agents.launcher import Launcher
from memoryhub.core.layout import markup_of
from memoryhub.core.text import read_lines
from memoryhub.folders.discovery import holds_memory
from memoryhub.folders.disk import read_file
from memoryhub.folders.listing import list_memory
from memoryhub.folders.logbooks import find_logbooks
from memoryhub.formats.numbered.hand_rotation import find_hand_rotation
from memoryhub.formats.places import memory_path
from memoryhub.formats.registry import classify

__all__ = ["NEXT_STEPS", "TOOLS", "draft_connection"]


def draft_connection(root: Path, tool: str, *, replace: bool = False, hub: str = "") -> Draft:
    """Draft the edits that connect a tool to the hub.

    Nothing is written until the draft's `write` is called.
    """
    draft = Draft(root, Launcher.current(hub), replace)
    paths = list(list_memory(root).files)
    instructions = [
        path for path in paths if (file := classify(path)) and file.kind.is_instructions and not file.wave
    ]
    # No tool finds an AGENT file by itself.
    agent_files = [path for path in instructions if Path(path).stem.lower() == "agent"]
    if holds_memory(paths):
        TOOLS[tool](draft, [*agent_files, memory_path(paths)])
    else:
        TOOLS[tool](draft, agent_files)
        if not any(find_logbooks(root)):
            draft.notes.append(
                "There is no memory here yet. Run `init .`, then connect again to have it loaded."
            )

    if names := ", ".join(draft.launcher.inherited):
        draft.notes.append(
            f"Set {names} wherever you start {tool}: values that may be secret are not written."
        )
    for path in instructions:
        lines = read_lines(read_file(root, path) or b"")
        if found := find_hand_rotation(lines, markup_of(path), draft.launcher.as_typed()):
            draft.notes.append(found.describe(path))
    return draft
