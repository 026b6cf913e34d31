"""Claude Code."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memoryhub.core.errors import HubError
from memoryhub.tools.base import BEFORE_CALL, COMPACT, END, HOOK_SECONDS, START, Command, Finding, Setup, Tool
from memoryhub.tools.launcher import is_generated
from memoryhub.tools.loading import Limit, Load, Workspace
from memoryhub.tools.settings.entries import (
    SERVER,
    find_hooks,
    narrowed_start_hooks,
    runs_hook,
    set_hook,
    set_server,
)
from memoryhub.tools.settings.instructions import imports_in
from memoryhub.tools.settings.jsonc import JsonDocument, read_json

if TYPE_CHECKING:
    from memoryhub.tools.settings.draft import Draft

# For the MEMORY.md of its own auto memory, and no other file.
AUTO_MEMORY = Limit(25_000, "bytes", lines=200)
_SHARED, _PERSONAL = ".claude/settings.json", ".claude/settings.local.json"
_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_OWN_RULES = ".claude/rules/memoryhub.md"
_IMPORT_HOPS = 4


class ClaudeCode(Tool):
    name, label, folder = "claude-code", "Claude Code", ".claude"
    rule = "Loads CLAUDE.md or else AGENTS.md, its rules folder, and all that they import, whole."
    next_step = "Start Claude Code in {root}, and approve the memoryhub server when it asks."
    # Its hooks follow the agent into a worktree and its MCP servers do not, so a hook tells the server.
    events = (START, COMPACT, END, BEFORE_CALL)
    briefing = Limit(10_000, "characters")
    mcp_answer = Limit(50_000, "characters")

    def loads(self, workspace: Workspace) -> list[Load]:
        folders = _instruction_folders(workspace)
        files = [folder / name for folder in folders for name in _INSTRUCTIONS]
        # The person's own, for all their projects, hides nothing.
        files = [file for file in files if file != Path.home() / ".claude/CLAUDE.md"]
        if not any(workspace.content(file) is not None for file in files):
            files = [folder / "AGENTS.md" for folder in folders]
        files += (file for folder in folders for file in workspace.rules_in(folder / ".claude/rules", ".md"))
        goes_outside = _personal_record(workspace).get("hasClaudeMdExternalIncludesApproved")
        excluded = _excluded_patterns(workspace)
        loads: dict[Path, Load] = {}
        for hop in range(_IMPORT_HOPS + 1):
            found = {
                load.file: load
                for load in filter(None, map(workspace.load, files))
                if load.file not in loads
                and not any(fnmatch(str(load.file), pattern) for pattern in excluded)
                and (not hop or goes_outside or load.file.is_relative_to(workspace.start))
            }
            loads |= found
            files = [load.file.parent / path for load in found.values() for path in imports_in(load.lines)]
        if is_auto_memory(str(workspace.start)) and (index := workspace.load(workspace.start / "MEMORY.md")):
            loads[index.file] = index._replace(cut=AUTO_MEMORY.cut(index.lines))
        return list(loads.values())

    def connect(self, draft: "Draft", to_load: Sequence[str]) -> None:
        with draft.json(".mcp.json", strict=True) as config:
            program, *arguments = draft.shared.words("mcp")
            # Else the tools are deferred, and the agent sees no more of them than their names.
            server = {"command": program, "args": arguments, "alwaysLoad": True}
            set_server(draft, config, ["mcpServers", SERVER], server)
        self._connect_hooks(draft)
        self._connect_imports(draft, to_load)

    def _connect_hooks(self, draft: "Draft") -> None:
        """Put the hooks in the repository's personal settings, which count in subfolders too."""
        with draft.json(_SHARED) as shared:
            teams = self._take_out_personal_commands(draft, shared)
        home = draft.workspace.main_top or draft.root
        is_private = draft.keep_from_git(home, _PERSONAL)

        def command(event: str) -> str:
            words = ("hook", event)
            own = draft.launcher.shell(*words) if is_private else shlex.join(draft.shared.words(*words))
            # Python exits with 2 if its script has moved, and that status blocks the agent.
            return own + (" || true" if event in (COMPACT, BEFORE_CALL) else "")

        with draft.json(_PERSONAL, home, strict=True) as settings:
            for event in self.events:
                # It runs a command once, however many files name it.
                hook = {
                    "type": "command",
                    "command": teams.get(event) or command(event),
                    "timeout": HOOK_SECONDS,
                }
                matcher = f"mcp__{SERVER}__.*" if event == BEFORE_CALL else ""
                set_hook(draft, settings, event, hook, matcher, is_personal=is_private)
            line = command("statusline")
            present = settings.get(["statusLine", "command"]) or shared.get(["statusLine", "command"])
            if present and not runs_hook(present, "statusline"):
                advice = "For session_status to work, pipe its input to this too"
                draft.notes.append(f"Kept your status line. {advice}:\n    {line}")
            elif draft.may_write("the status line", present, line, is_personal=is_private):
                settings.set(["statusLine", "type"], "command")
                settings.set(["statusLine", "command"], line)

    def _take_out_personal_commands(self, draft: "Draft", shared: JsonDocument) -> dict[str, str]:
        """Remove from the team's settings what `connect` once put there. Returns people's own hooks."""
        teams = {}
        for event in self.events:
            for place in reversed(find_hooks(shared, event)):
                command = shared.get([*place, "command"])
                if draft.replace or is_generated(command):
                    draft.require_same_hub(command)
                    shared.remove(place, ignoring=("matcher",))
                else:
                    teams[event] = command
        line = shared.get(["statusLine", "command"])
        if runs_hook(line, "statusline") and is_generated(line):
            shared.remove(["statusLine"])
        return teams

    def _connect_imports(self, draft: "Draft", to_load: Sequence[str]) -> None:
        is_for_others = draft.is_same_file("CLAUDE.md", "AGENTS.md")
        if is_for_others:
            # To another tool, they would be lines without meaning.
            draft.replace_lines("CLAUDE.md", {f"@{path}": None for path in to_load})
        workspace = draft.workspace
        # A new CLAUDE.md would hide AGENTS.md, and from a subfolder an import could not make up for that.
        stands_in = draft.has("AGENTS.md") and not any(map(draft.has, _INSTRUCTIONS[:2]))
        with_entries = ["AGENTS.md"] if self.needs_entries_of(workspace, draft.root / "AGENTS.md") else []
        wanted = [
            path for path in (*with_entries, *to_load) if not self.reaches(workspace, draft.root / path)
        ]
        if stands_in:
            # Versions that do not read it by themselves get it so, and the others still get it once.
            wanted.insert(0, "AGENTS.md")
        file, prefix = (_OWN_RULES, "../../") if is_for_others or stands_in else ("CLAUDE.md", "")
        # MEMORY is imported before it exists, too.
        imported = {os.path.normpath(path) for path in imports_in(draft.lines(file))}
        draft.add_lines(file, [f"@{prefix}{path}" for path in wanted if prefix + path not in imported])

    def setup(self, root: Path, environment: Mapping[str, str]) -> Setup:
        environment = {**environment, "CLAUDE_PROJECT_DIR": str(root)}
        files = _settings(root)
        for settings in files:
            environment |= settings.get(["env"]) or {}
        hooks = {}
        for event in self.events:
            found = [settings.get(place) for settings in files for place in find_hooks(settings, event)]
            hooks[event] = [
                Command(["/bin/sh", "-c", text], environment, hook.get("timeout", 600), self.briefing)
                for text, hook in {hook["command"]: hook for hook in found}.items()
            ]
        if not (server := read_json(root / ".mcp.json", strict=True).get(["mcpServers", SERVER])):
            return Setup(None, hooks)
        words = [_expand(word, environment) for word in (server["command"], *server.get("args", []))]
        own = {name: _expand(value, environment) for name, value in server.get("env", {}).items()}
        return Setup(Command(words, environment | own), hooks)

    def obstacles(self, root: Path) -> Iterator[Finding]:
        files = _settings(root)
        if next(
            (off for each in reversed(files) if (off := each.get(["disableAllHooks"])) is not None), False
        ):
            yield Finding("Hooks", "its settings turn all hooks off", "Remove disableAllHooks from them.")
        yield from (finding for each in files for finding in narrowed_start_hooks(each))
        denied = [str(rule) for each in files for rule in each.items(["permissions", "deny"])]
        for rule in denied:
            if rule.startswith(f"mcp__{SERVER}") or fnmatch(f"mcp__{SERVER}__memory_search", rule):
                yield Finding("Permissions", f"its settings deny {rule}", "Remove it from permissions.deny.")
        for pattern in _excluded_patterns(Workspace(root)):
            if any(fnmatch(str(root / path), pattern) for path in ("CLAUDE.md", _OWN_RULES)):
                yield Finding("Files", f"its settings exclude {pattern}", "Remove it from claudeMdExcludes.")
        refused = [name for each in files for name in each.items(["disabledMcpjsonServers"])]
        if SERVER in [*refused, *_personal_record(Workspace(root)).get("disabledMcpjsonServers", [])]:
            remedy = "Remove it from disabledMcpjsonServers, or run `claude mcp reset-project-choices`."
            yield Finding("Approval", "the memoryhub server was refused", remedy)

    def started_in(self, environment: Mapping[str, str]) -> str | None:
        return environment.get("CLAUDE_PROJECT_DIR")

    def call_id(self, meta: Mapping[str, object]) -> object:
        return meta.get("claudecode/toolUseId")


def is_auto_memory(folder: str) -> bool:
    return bool(re.search(r"/\.claude/projects/[^/]+/memory$", folder))


def _instruction_folders(workspace: Workspace) -> list[Path]:
    """List the folders whose instructions apply. A worktree that lies in the main one has its own instead."""
    top, main = workspace.top, workspace.main_top
    folders = workspace.folders_from(None)
    if top and main:
        return [each for each in folders if each.is_relative_to(top) or not each.is_relative_to(main)]
    return folders


def _settings(root: Path) -> list[JsonDocument]:
    """Read the settings that apply in a folder, the weakest first."""
    user = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
    files = [user, root / _SHARED, root / _PERSONAL, (Workspace(root).main_top or root) / _PERSONAL]
    return [read_json(file, strict=True) for file in dict.fromkeys(files)]


def _excluded_patterns(workspace: Workspace) -> list[str]:
    if workspace.is_elsewhere:
        return []
    with suppress(HubError):
        return [
            str(pattern)
            for each in _settings(workspace.start)
            for pattern in each.items(["claudeMdExcludes"])
        ]
    return []


def _personal_record(workspace: Workspace) -> dict[str, Any]:
    """Read what the person has approved in this project. The file is Claude Code's own, and may change."""
    if workspace.is_elsewhere:
        return {}
    file = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    try:
        return dict(json.loads(file.read_bytes())["projects"][str(workspace.main_top or workspace.start)])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _expand(text: str, environment: Mapping[str, str]) -> str:
    """Expand `${NAME}` and `${NAME:-default}` as it does. An unset name without a default stays as it is."""
    pattern = r"\$\{(\w+)(?::-([^}]*))?\}"
    return re.sub(pattern, lambda m: environment.get(m[1], m[0] if m[2] is None else m[2]), text)
