"""opencode, version 1. It has no hooks in its settings, so a plugin runs them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memoryhub.core.errors import HubError
from memoryhub.tools.base import Command, Finding, Setup, Tool
from memoryhub.tools.loading import Limit, Load, Workspace
from memoryhub.tools.settings.entries import SERVER, set_server
from memoryhub.tools.settings.instructions import has_own_rules, reading_order
from memoryhub.tools.settings.jsonc import read_json

if TYPE_CHECKING:
    from memoryhub.tools.settings.draft import Draft

_CONFIGS = ("opencode.jsonc", "opencode.json")
_PLUGIN = ".opencode/plugins/memoryhub.js"
_PLUGIN_COMMAND = r"(?m)^const COMMAND = (\[.*\])"


class Opencode(Tool):
    name, label, folder = "opencode", "opencode", ".opencode"
    rule = "Loads AGENTS.md or else CLAUDE.md, and the files that its settings name, whole."
    next_step = "Start opencode in {root}."
    needs_git_in_subfolders = False
    mcp_answer = Limit(50 * 1024, "bytes", lines=2_000)

    def loads(self, workspace: Workspace) -> list[Load]:
        folders = workspace.folders_from(workspace.top)
        files = [folder / "AGENTS.md" for folder in folders]
        if not any(workspace.content(file) is not None for file in files):
            files = [folder / "CLAUDE.md" for folder in folders]
        for config in (folder / name for folder in folders for name in _CONFIGS):
            with suppress(HubError, ValueError, OSError, NotImplementedError):
                patterns = read_json(config).items(["instructions"]) if workspace.content(config) else []
                below = workspace.folders_from(workspace.top or config.parent)
                relative = [each for each in map(str, patterns) if not re.match(r"/|~|https?:", each)]
                files += (file for each in relative for folder in below for file in sorted(folder.glob(each)))
        return list({load.file: load for load in filter(None, map(workspace.load, files))}.values())

    def connect(self, draft: "Draft", to_load: Sequence[str]) -> None:
        wanted = list(to_load)
        if _rules_to_keep(draft.workspace):
            wanted.insert(0, "CLAUDE.md")
        orders = {f"Read `{path}` at the start of every session.": reading_order(path) for path in wanted}
        draft.replace_lines("AGENTS.md", orders)
        with draft.json(next(filter(draft.has, _CONFIGS), _CONFIGS[-1])) as config:
            if not config.get([]):
                config.set(["$schema"], "https://opencode.ai/config.json")
            set_server(
                draft, config, ["mcp", SERVER], {"type": "local", "command": draft.shared.words("mcp")}
            )
            for path in wanted:
                if not {path, f"./{path}"} & set(map(str, config.items(["instructions"]))):
                    config.append(["instructions"], path)
        template = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
        line = f"const COMMAND = {json.dumps(draft.shared.words('hook'))}"
        draft.set_text(_PLUGIN, re.sub(_PLUGIN_COMMAND, lambda _: line, template))

    def setup(self, root: Path, environment: Mapping[str, str]) -> Setup:
        plugin = (Workspace(root).content(root / _PLUGIN) or b"").decode(errors="replace")
        commands = [json.loads(words) for words in re.findall(_PLUGIN_COMMAND, plugin)]
        hooks = {
            event: [Command([*words, event], environment) for words in commands] for event in self.events
        }
        if not (server := _server(root)):
            return Setup(None, hooks)
        own = {
            name: re.sub(r"\{env:(\w+)\}", lambda found: environment.get(found[1], ""), value)
            for name, value in server.get("environment", {}).items()
        }
        return Setup(Command(server["command"], {**environment, **own}), hooks)

    def obstacles(self, root: Path) -> Iterator[Finding]:
        if _server(root).get("enabled") is False:
            yield Finding("MCP server", "it is turned off", 'Remove `"enabled": false` from its entry.')
        workspace = Workspace(root)
        if not all(self.reaches(workspace, file) for file in _rules_to_keep(workspace)):
            yield Finding(
                "Files", "AGENTS.md hides the rules of CLAUDE.md", "Run `memoryhub connect opencode`."
            )


def _server(root: Path) -> dict[str, Any]:
    return next(filter(None, (read_json(root / name).get(["mcp", SERVER]) for name in _CONFIGS)), {})


def _rules_to_keep(workspace: Workspace) -> list[Path]:
    """Find each CLAUDE.md that an AGENTS.md would hide, if only memoryhub has written in that."""

    def with_rules(name: str) -> list[Path]:
        files = (folder / name for folder in workspace.folders_from(workspace.top or workspace.start))
        return [file for file in files if (load := workspace.load(file)) and has_own_rules(load.lines)]

    return [] if with_rules("AGENTS.md") else with_rules("CLAUDE.md")
