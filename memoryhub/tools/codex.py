"""Codex."""

import json
import os
import shlex
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memoryhub.core.errors import HubError
from memoryhub.core.git.state import in_main_worktree
from memoryhub.core.hub_choice import SETTINGS
from memoryhub.core.text import sha256
from memoryhub.tools.base import END, HOOK_SECONDS, START, Command, Finding, Setup, Tool
from memoryhub.tools.loading import Limit, Load, Workspace
from memoryhub.tools.settings.entries import SERVER, find_hooks, merged_server, narrowed_start_hooks, set_hook
from memoryhub.tools.settings.instructions import has_own_rules, prose_lines, reading_order
from memoryhub.tools.settings.jsonc import read_json

if TYPE_CHECKING:
    from memoryhub.tools.settings.draft import Draft

CHAIN = Limit(32_768, "bytes")
HOOK_OUTPUT = Limit(10_000, "bytes")
# What `connect` raises that limit to, in Codex's own tokens.
_RAISED_TOKENS, _BYTES_PER_TOKEN = 6_000, 4
_CONFIG, _HOOKS = ".codex/config.toml", ".codex/hooks.json"
_NAMES = ("AGENTS.override.md", "AGENTS.md")
# All that an MCP server is given of the environment, unless `env_vars` names more.
_PASSED_ON = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ")


class Codex(Tool):
    name, label, folder = "codex", "Codex", ".codex"
    rule = f"Loads each AGENTS.md from the repository's top down, {CHAIN} in all. It drops the end."
    next_step = "Start Codex in {root}, trust the project, and approve its hooks with /hooks."
    briefing = Limit(_RAISED_TOKENS * _BYTES_PER_TOKEN, "bytes")
    mcp_answer = Limit(40_000, "bytes")
    end_seconds = 3

    def loads(self, workspace: Workspace) -> list[Load]:
        folders = workspace.folders_from(workspace.top or workspace.start)
        config: dict[str, Any] = {}
        for file in (_home() / "config.toml", *(folder / _CONFIG for folder in folders)):
            with suppress(HubError):
                config |= _read_toml(workspace, file)
        size = config.get("project_doc_max_bytes")
        limit = replace(CHAIN, size=size) if isinstance(size, int) else CHAIN
        others = config.get("project_doc_fallback_filenames")
        names = [*_NAMES, *map(str, others if isinstance(others, list) else ())]
        loads, room = [], limit.size
        for folder in folders:
            if load := next(filter(None, (workspace.load(folder / name) for name in names)), None):
                cut = limit.cut(load.lines, room)
                loads.append(load._replace(cut=cut))
                room -= cut.taken
        return loads

    def limit_on(self, path: str) -> Limit | None:
        return CHAIN if path.lower() in map(str.lower, _NAMES) else None

    def reaches(self, workspace: Workspace, file: Path) -> bool:
        """It has no imports, so a line that tells the agent to read the file counts too."""
        order = reading_order(os.path.relpath(file, workspace.start))
        told = any(order in prose_lines(load.arriving).values() for load in self.loads(workspace))
        return told or super().reaches(workspace, file)

    def connect(self, draft: "Draft", to_load: Sequence[str]) -> None:
        program, *arguments = draft.shared.words("mcp")
        with draft.toml(_CONFIG) as config:
            import tomlkit

            servers = config.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
            if not isinstance(servers, MutableMapping):
                raise HubError("mcp_servers should be a table")
            present = servers.get(SERVER)
            named = present.get("env_vars", []) if isinstance(present, Mapping) else []
            passed = [*named, *(name for name in SETTINGS if name not in named)]
            if server := merged_server(
                draft, present, {"command": program, "args": arguments, "env_vars": passed}
            ):
                servers[SERVER] = server
        if (main := in_main_worktree(draft.root)) != draft.root:
            draft.notes.append(f"In every worktree, Codex runs the hooks of {main / _HOOKS}.")
        with draft.json(_HOOKS, main, strict=True) as hooks:
            for event in self.events:
                command = shlex.join(draft.shared.words("hook", event))
                seconds = self.end_seconds if event == END else HOOK_SECONDS
                hook = {"type": "command", "command": command, "timeout": seconds}
                set_hook(
                    draft,
                    hooks,
                    event,
                    hook | ({"additionalContextLimit": _RAISED_TOKENS} if event == START else {}),
                )
        self._connect_instructions(draft, to_load)

    def _connect_instructions(self, draft: "Draft", to_load: Sequence[str]) -> None:
        path = next(filter(draft.has, _NAMES), "AGENTS.md")
        wanted = list(to_load)
        if path != "AGENTS.md" and draft.has("AGENTS.md"):
            wanted.insert(0, "AGENTS.md")
        if not draft.has(path) and has_own_rules(draft.lines("CLAUDE.md")):
            # opencode reads CLAUDE.md only while there is no AGENTS.md.
            wanted.insert(0, "CLAUDE.md")
        missing = [each for each in wanted if not self.reaches(draft.workspace, draft.root / each)]
        # One that is there already lies past the cut, or is worded so that a briefed agent reads twice.
        outdated = [f"Read `{each}` at the start of every session." for each in wanted]
        draft.replace_lines(path, dict.fromkeys([*outdated, *map(reading_order, missing)]))
        draft.add_lines(path, [reading_order(each) for each in missing])

    def setup(self, root: Path, environment: Mapping[str, str]) -> Setup:
        hooks = {
            event: [
                Command(
                    ["/bin/sh", "-c", hook["command"]],
                    environment,
                    min(hook.get("timeout", 600), self.end_seconds if event == END else 600),
                    _output_limit(hook.get("additionalContextLimit")),
                )
                for _, hook, _ in _hooks(root, event)
            ]
            for event in self.events
        }
        if not (server := _read_toml(Workspace(root), root / _CONFIG).get("mcp_servers", {}).get(SERVER)):
            return Setup(None, hooks)
        names = (*_PASSED_ON, *server.get("env_vars", ()))
        given = {name: value for name, value in environment.items() if name in names} | server.get("env", {})
        return Setup(Command([server["command"], *server.get("args", ())], given), hooks)

    def obstacles(self, root: Path) -> Iterator[Finding]:
        workspace = Workspace(root)
        config = _read_toml(workspace, _home() / "config.toml")
        projects = (config.get("projects", {}).get(str(each), {}) for each in (root, workspace.main_top))
        if not any(project.get("trust_level") == "trusted" for project in projects):
            detail = "the project is not trusted, so Codex ignores its settings"
            yield Finding("Trust", detail, "Start Codex here, and trust the project.")
        yield from narrowed_start_hooks(read_json(in_main_worktree(root) / _HOOKS))
        states = config.get("hooks", {}).get("state", {})
        for event in self.events:
            for key, _, digest in _hooks(root, event):
                state = states.get(key, {})
                if state.get("trusted_hash") != digest:
                    why = (
                        "has changed since it was approved"
                        if state.get("trusted_hash")
                        else "is not approved"
                    )
                    yield Finding("Approval", f"{event} {why}, so Codex skips it", "Approve it with /hooks.")
                elif state.get("enabled") is False:
                    yield Finding("Approval", f"{event} is turned off", "Turn it on with /hooks.")
        own = _read_toml(workspace, root / _CONFIG)
        if (config.get("features", {}) | own.get("features", {})).get("hooks") is False:
            yield Finding("Hooks", "its settings turn all hooks off", "Remove `hooks = false` from them.")
        if own.get("mcp_servers", {}).get(SERVER, {}).get("enabled") is False:
            yield Finding("MCP server", "it is turned off", f"Remove `enabled = false` from {_CONFIG}.")


def _hooks(root: Path, event: str) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Find our hooks for an event, each with the key and the hash under which Codex keeps its approval."""
    # A worktree runs the main folder's hooks.
    main = in_main_worktree(root)
    settings = read_json(main / _HOOKS, strict=True)
    name = event.replace("-", "_")
    for place in find_hooks(settings, event):
        hook, matcher = settings.get(place), settings.get([*place[:3], "matcher"])
        identity = {"event_name": name, "hooks": [{"async": False, "timeout": 600} | hook]}
        identity |= {} if matcher is None else {"matcher": matcher}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        yield f"{main / _HOOKS}:{name}:{place[2]}:{place[4]}", hook, f"sha256:{sha256(text.encode())}"


def _output_limit(tokens: int | None) -> Limit | None:
    if tokens is None:
        return HOOK_OUTPUT
    return Limit(tokens * _BYTES_PER_TOKEN, "bytes") if tokens else None


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _read_toml(workspace: Workspace, file: Path) -> dict[str, Any]:
    if not (content := workspace.content(file)):
        return {}
    import tomllib

    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise HubError(f"{file} is not valid TOML ({error})") from error
