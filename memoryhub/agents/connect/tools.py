"""What each coding tool needs in a project's files, to reach the hub and to load its memory."""

import re
from collections.abc import Callable, Mapping, MutableMapping

import tomlkit

from memoryhub.agents.connect.draft import Draft
from memoryhub.agents.connect.jsonc import JsonDocument, Keys
from memoryhub.core.errors import HubError
from memoryhub.core.text import read_lines
from memoryhub.folders.disk import read_file

SERVER = "memoryhub"
_HOOKS = {"SessionStart": "session-start", "PreCompact": "pre-compact", "SessionEnd": "session-end"}
_HOOK_SECONDS = 30
_CODEX_SESSION_END_SECONDS = 3  # the most that it allows


def connect_claude_code(draft: Draft, to_load: list[str]) -> None:
    program, *arguments = draft.launcher.command
    environment = draft.launcher.environment | {name: f"${{{name}}}" for name in draft.launcher.inherited}
    with draft.json(".mcp.json") as config:
        server = {"command": program, "args": [*arguments, "mcp"], "env": environment}
        _set_server(draft, config, ["mcpServers", SERVER], server)
    with draft.json(".claude/settings.json") as settings:
        _add_hooks(draft, settings, session_end_seconds=_HOOK_SECONDS)
        _add_status_line(draft, settings)
    # Claude Code reads AGENTS.md only while there is no CLAUDE.md.
    hidden = ["AGENTS.md"] if draft.has("AGENTS.md") and not draft.has("CLAUDE.md") else []
    draft.add_lines("CLAUDE.md", {f"@{path}": f"@{path}" for path in [*hidden, *to_load]})


def connect_opencode(draft: Draft, to_load: list[str]) -> None:
    with draft.json("opencode.jsonc" if draft.has("opencode.jsonc") else "opencode.json") as config:
        if not config.get([]):
            config.set(["$schema"], "https://opencode.ai/config.json")
        # It hands its own environment on to the server, so the inherited names need no mention.
        command = [*draft.launcher.command, "mcp"]
        server = {"type": "local", "command": command, "environment": draft.launcher.environment}
        _set_server(draft, config, ["mcp", SERVER], server)
        for path in to_load:
            if not {path, f"./{path}"} & set(map(str, config.items(["instructions"]))):
                config.append(["instructions"], path)
    # Like Claude Code in reverse: it reads CLAUDE.md only while there is no AGENTS.md.
    claude = [] if draft.has("AGENTS.md") else read_lines(read_file(draft.root, "CLAUDE.md") or b"")
    hidden = ["CLAUDE.md"] if set(claude) - {"", *(f"@{path}" for path in to_load)} else []
    lines = _reading_orders([*hidden, *to_load])
    lines["memory_brief"] = "If a session starts without a briefing, call the `memory_brief` tool."
    draft.add_lines("AGENTS.md", lines)


def connect_codex(draft: Draft, to_load: list[str]) -> None:
    program, *arguments = draft.launcher.command
    server = {
        "command": program,
        "args": [*arguments, "mcp"],
        "env": draft.launcher.environment,
        "env_vars": draft.launcher.inherited,  # it hands on no others
    }
    with draft.toml(".codex/config.toml") as config:
        servers = config.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
        if not isinstance(servers, MutableMapping):
            raise HubError("mcp_servers should be a table")
        if draft.may_write("the MCP server", _ours(servers.get(SERVER), server), server):
            servers[SERVER] = _updated(servers.get(SERVER), server)
    with draft.json(".codex/hooks.json") as hooks:
        _add_hooks(draft, hooks, session_end_seconds=_CODEX_SESSION_END_SECONDS)
    instructions = "AGENTS.override.md" if draft.has("AGENTS.override.md") else "AGENTS.md"
    draft.add_lines(instructions, _reading_orders(to_load))


TOOLS: dict[str, Callable[[Draft, list[str]], None]] = {
    "claude-code": connect_claude_code,
    "opencode": connect_opencode,
    "codex": connect_codex,
}
NEXT_STEPS = {
    "claude-code": "Start Claude Code in {root}, and approve the memoryhub server when it asks.",
    "opencode": "Start opencode in {root}.",
    "codex": "Start Codex in {root}, trust the project, and approve its hooks with /hooks.",
}


def _reading_orders(paths: list[str]) -> dict[str, str]:
    return {path: f"Read `{path}` at the start of every session." for path in paths}


def _ours(present: object, wanted: Mapping[str, object]) -> object:
    """The part of an entry that connect writes. The rest, such as a timeout, is the user's."""
    return {key: present.get(key) for key in wanted} if isinstance(present, Mapping) else present


def _updated(present: object, wanted: Mapping[str, object]) -> dict[str, object]:
    return {**present, **wanted} if isinstance(present, Mapping) else dict(wanted)


def _set_server(draft: Draft, config: JsonDocument, keys: Keys, server: Mapping[str, object]) -> None:
    if draft.may_write("the MCP server", _ours(config.get(keys), server), server):
        config.set(keys, _updated(config.get(keys), server))


def _runs_hook(command: object, event: str) -> bool:
    return bool(re.search(rf"(?:memoryhub|manage\.py)['\"]? +hook +{event}\b", str(command)))


def _add_hooks(draft: Draft, settings: JsonDocument, session_end_seconds: int) -> None:
    for name, event in _HOOKS.items():
        # Python exits with 2 if its script has moved, and that status blocks the agent.
        command = draft.launcher.shell("hook", event) + (" || true" if name == "PreCompact" else "")
        places: list[Keys] = [
            ["hooks", name, group, "hooks", number, "command"]
            for group in range(len(settings.items(["hooks", name])))
            for number in range(len(settings.items(["hooks", name, group, "hooks"])))
        ]
        place = next((place for place in places if _runs_hook(settings.get(place), event)), None)
        if place is None:
            seconds = session_end_seconds if name == "SessionEnd" else _HOOK_SECONDS
            hook = {"type": "command", "command": command, "timeout": seconds}
            settings.append(["hooks", name], {"hooks": [hook]})
        elif draft.may_write(f"the {name} hook", settings.get(place), command):
            settings.set(place, command)


def _add_status_line(draft: Draft, settings: JsonDocument) -> None:
    command = draft.launcher.shell("hook", "statusline")
    present = settings.get(["statusLine", "command"])
    if present is None:
        settings.set(
            ["statusLine"], _updated(settings.get(["statusLine"]), {"type": "command", "command": command})
        )
    elif not _runs_hook(present, "statusline"):
        draft.notes.append(
            f"Kept your status line. For session_status to work, pipe its input to this too:\n    {command}"
        )
    elif draft.may_write("the status line", present, command):
        settings.set(["statusLine", "command"], command)
