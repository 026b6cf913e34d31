"""Finds out what the agent that asks for a briefing has been given by its tool already."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memoryhub.agents.interface import Listener
from memoryhub.core.errors import HubError
from memoryhub.core.hub_choice import CHECKING
from memoryhub.core.layout import Tier
from memoryhub.core.memory_items import one_line
from memoryhub.core.text import read_lines
from memoryhub.folders.disk import read_file
from memoryhub.folders.listing import list_memory
from memoryhub.formats.registry import classify
from memoryhub.tools.launcher import Launcher
from memoryhub.tools.loading import Load, Workspace
from memoryhub.tools.registry import OTHER_TOOL, running_tool, starting_folder

_REASON_CHARACTERS = 300


def given_by_tool() -> list[Load]:
    """List what the tool that started this process has loaded."""
    tool = running_tool()
    return tool.loads(Workspace(starting_folder(tool))) if tool else []


def find_listener(root: Path | None, given: Sequence[Load]) -> Listener:
    """Describe the agent whose tool started this process, and whose project is at `root`."""
    tool = running_tool()
    name = "" if os.environ.get(CHECKING) else tool.name if tool else OTHER_TOOL
    texts = _standing_files(root) if root else {}
    # By their text, since what the tool loaded may be a link to a file, or another worktree's copy.
    found = {path: load for path, lines in texts.items() for load in given if load.lines == lines}
    cut_after = {
        path: load.cut.dropped[0] - 1 for path, load in found.items() if load.cut and load.cut.dropped
    }
    notice = ""
    if any("`memoryhub " in line for lines in texts.values() for line in lines):
        command = Launcher.current(os.environ.get("MEMORYHUB_HUB", "")).as_typed()
        notice = "" if command == "memoryhub" else f"On this machine, run `memoryhub` as `{command}`."
    return Listener(name, found.keys() - cut_after.keys(), cut_after, notice)


def told_why(listener: Listener, problem: object) -> Listener:
    """Add to a briefing's notice why the hub cannot be used, which the agent can pass on to its user."""
    reason = one_line(str(problem))[:_REASON_CHARACTERS].rstrip(".")
    return replace(listener, notice=f"Tell the user why: {reason}. {listener.notice}".strip())


def _standing_files(root: Path) -> dict[str, list[str]]:
    """Read the rules and hot files, but for the current task's: a briefing always holds that."""
    texts = {}
    for path in list_memory(root, with_waves=False, logbooks=()).files:
        file = classify(path)
        is_standing = file and (file.tier is Tier.HOT or file.kind.is_instructions)
        if file and is_standing and not (file.kind.is_handoff or file.kind.has_checkpoints):
            with suppress(HubError):
                texts[path] = read_lines(read_file(root, path) or b"")
    return texts
