"""Finds out what the agent that asks for a briefing has been given by its tool already."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memoryhub.agents.interface import Listener
from memoryhub.core.errors import HubError
from memoryhub.core.hub_choice import CHECKING
from memoryhub.core.memory_items import one_line
from memoryhub.core.text import read_lines
from memoryhub.folders.disk import read_file
from memoryhub.folders.listing import list_memory
from memoryhub.formats.registry import classify
from memoryhub.tools.launcher import Launcher
from memoryhub.tools.loading import Workspace
from memoryhub.tools.registry import OTHER_TOOL, running_tool, starting_folder

_REASON_CHARACTERS = 300


def find_listener(root: Path | None) -> Listener:
    """Describe the agent whose tool started this process, and whose project is at `root`."""
    tool = running_tool()
    name = "" if os.environ.get(CHECKING) else tool.name if tool else OTHER_TOOL
    texts = _rules_and_memory(root) if root else {}
    given = [load.arriving for load in tool.loads(Workspace(starting_folder(tool)))] if tool else []
    # By their text, since what the tool loaded may be a link to a file, or another worktree's copy.
    loaded = [path for path, lines in texts.items() if lines in given]
    notice = ""
    if any("`memoryhub " in line for lines in texts.values() for line in lines):
        command = Launcher.current(os.environ.get("MEMORYHUB_HUB", "")).as_typed()
        notice = "" if command == "memoryhub" else f"On this machine, run `memoryhub` as `{command}`."
    return Listener(name, loaded, notice)


def told_why(listener: Listener, problem: object) -> Listener:
    """Add to a briefing's notice why the hub cannot be used, which the agent can pass on to its user."""
    reason = one_line(str(problem))[:_REASON_CHARACTERS].rstrip(".")
    return replace(listener, notice=f"Tell the user why: {reason}. {listener.notice}".strip())


def _rules_and_memory(root: Path) -> dict[str, list[str]]:
    texts = {}
    for path in list_memory(root, with_waves=False, logbooks=()).files:
        with suppress(HubError):
            if (file := classify(path)) and file.kind.is_curated:
                texts[path] = read_lines(read_file(root, path) or b"")
    return texts
