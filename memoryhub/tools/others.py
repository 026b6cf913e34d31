"""Tools that load instruction files, and that `connect` does not know: Gemini CLI, Cursor and Copilot."""

from collections.abc import Iterable
from pathlib import Path

from memoryhub.tools.base import Loader
from memoryhub.tools.loading import Load, Workspace
from memoryhub.tools.settings.instructions import front_matter_value, imports_in

_EVERY_PATH = {"**", "**/*"}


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
        rules = _read(workspace, workspace.files_in(workspace.start / ".cursor/rules", ".mdc"))
        return [
            *_read(workspace, (workspace.start / name for name in ("AGENTS.md", ".cursorrules"))),
            *(rule for rule in rules if front_matter_value(rule.lines, "alwaysApply") == "true"),
        ]


class Copilot(Loader):
    label = "Copilot"
    rule = "Loads copilot-instructions.md, AGENTS.md, and the instructions that apply to every path."
    signs = (".github/copilot-instructions.md", ".github/instructions")

    def loads(self, workspace: Workspace) -> list[Load]:
        start = workspace.start
        rules = _read(workspace, workspace.files_in(start / ".github/instructions", ".instructions.md"))
        return [
            *_read(workspace, (start / name for name in (".github/copilot-instructions.md", "AGENTS.md"))),
            *(rule for rule in rules if front_matter_value(rule.lines, "applyTo") in _EVERY_PATH),
        ]


def _read(workspace: Workspace, files: Iterable[Path]) -> list[Load]:
    return list({load.file: load for load in filter(None, map(workspace.load, files))}.values())
