"""Tools that load instruction files, and that `connect` does not know: Gemini CLI, Cursor and Copilot."""

from collections.abc import Iterable
from pathlib import Path

from memoryhub.tools.base import Loader
from memoryhub.tools.loading import Load, Workspace
from memoryhub.tools.settings.instructions import imports_in


class Gemini(Loader):
    label = "Gemini CLI"
    rule = "Loads GEMINI.md and all that it imports, whole."
    signs = ("GEMINI.md",)

    def loads(self, workspace: Workspace) -> list[Load]:
        loads: list[Load] = []
        files = [workspace.start / "GEMINI.md"]
        for load in filter(None, map(workspace.load, files)):
            if load not in loads and load.file.is_relative_to(workspace.start):
                loads.append(load)
                files += (load.file.parent / path for path in imports_in(load.lines))
        return loads


class Cursor(Loader):
    label = "Cursor"
    rule = "Loads AGENTS.md, .cursorrules, and the rules that say alwaysApply: true."
    signs = (".cursorrules", ".cursor/rules")

    def loads(self, workspace: Workspace) -> list[Load]:
        start = workspace.start
        rules = workspace.rules_in(start / ".cursor/rules", ".mdc")
        return _read(workspace, [start / "AGENTS.md", start / ".cursorrules", *rules])


class Copilot(Loader):
    label = "Copilot"
    rule = "Loads copilot-instructions.md, AGENTS.md, and the instructions that apply to every path."
    signs = (".github/copilot-instructions.md", ".github/instructions")

    def loads(self, workspace: Workspace) -> list[Load]:
        start = workspace.start
        rules = workspace.rules_in(start / ".github/instructions", ".instructions.md")
        return _read(workspace, [start / ".github/copilot-instructions.md", start / "AGENTS.md", *rules])


def _read(workspace: Workspace, files: Iterable[Path]) -> list[Load]:
    return list({load.file: load for load in filter(None, map(workspace.load, files))}.values())
