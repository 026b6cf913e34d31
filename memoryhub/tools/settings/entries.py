"""Our entries in a tool's settings: the MCP server, and hooks as Claude Code and Codex list them."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from memoryhub.tools.base import BEFORE_CALL, COMPACT, END, START, Finding
from memoryhub.tools.settings.jsonc import JsonDocument, Keys

if TYPE_CHECKING:
    from memoryhub.tools.settings.draft import Draft

SERVER = "memoryhub"
EVENT_NAMES = {START: "SessionStart", COMPACT: "PreCompact", END: "SessionEnd", BEFORE_CALL: "PreToolUse"}


def runs_hook(command: object, event: str) -> bool:
    return isinstance(command, str) and bool(
        re.search(rf"(?:memoryhub|manage\.py)['\"]? +hook +{event}\b", command)
    )


def find_hooks(settings: JsonDocument, event: str) -> list[Keys]:
    """Find the hooks that run memoryhub for an event."""
    groups = ["hooks", EVENT_NAMES[event]]
    places: list[Keys] = [
        [*groups, group, "hooks", number]
        for group in range(len(settings.items(groups)))
        for number in range(len(settings.items([*groups, group, "hooks"])))
    ]
    return [place for place in places if runs_hook(settings.get([*place, "command"]), event)]


def narrowed_start_hooks(settings: JsonDocument) -> Iterator[Finding]:
    """Find the start hooks whose matcher leaves out a new session, or one that was compacted."""
    for place in find_hooks(settings, START):
        names = re.findall(r"[\w*]+", str(settings.get([*place[:3], "matcher"]) or "*"))
        if "*" not in names and (missed := [name for name in ("startup", "compact") if name not in names]):
            yield Finding(
                f"Hook {START}", f"its matcher leaves out {' and '.join(missed)}", "Remove the matcher."
            )


def set_hook(
    draft: "Draft",
    settings: JsonDocument,
    event: str,
    hook: Mapping[str, object],
    matcher: str = "",
    *,
    is_personal: bool = False,
) -> None:
    if not (places := find_hooks(settings, event)):
        group = {"matcher": matcher} if matcher else {}
        settings.append(["hooks", EVENT_NAMES[event]], {**group, "hooks": [hook]})
        return
    present = settings.get(places[0])
    if draft.may_write(
        f"the {event} hook", present["command"], str(hook["command"]), is_personal=is_personal
    ):
        present["command"] = hook["command"]
    # What else is there, such as a longer timeout, is the user's.
    wanted = {**hook, **present} if present["command"] == hook["command"] else present
    for key, value in wanted.items():
        if settings.get([*places[0], key]) != value:
            settings.set([*places[0], key], value)


def set_server(draft: "Draft", config: JsonDocument, keys: Keys, server: Mapping[str, Any]) -> None:
    if merged := merged_server(draft, config.get(keys), server):
        config.set(keys, merged)


def merged_server(draft: "Draft", present: object, wanted: Mapping[str, Any]) -> dict[str, Any] | None:
    """Give the MCP server's entry as it should be, or None to leave it. What else the user set stays."""
    if not isinstance(present, Mapping):
        return dict(wanted)
    if _command_of(present) == _command_of(wanted):
        return dict(wanted) | dict(present) if wanted.keys() - present.keys() else None
    if not draft.may_write("the MCP server", _command_of(present), _command_of(wanted)):
        return None
    draft.require_same_hub(str(present))
    merged = {**present, **wanted}
    for key in {"env", "environment"} & merged.keys():
        merged[key] = {
            name: value for name, value in dict(merged[key]).items() if not _is_personal(name, value)
        }
        if not merged[key]:
            del merged[key]
    return merged


def _command_of(server: Mapping[str, Any]) -> str:
    parts = (server.get(key, []) for key in ("command", "args"))
    return shlex.join(str(word) for part in parts for word in (part if isinstance(part, list) else [part]))


def _is_personal(name: str, value: object) -> bool:
    """Tell whether a variable is one that the launcher now sets, or that reaches the server anyway."""
    if name in ("MEMORYHUB_HOME", "MEMORYHUB_HUB"):
        return True
    return (name == "DATABASE_URL" or name.startswith("MEMORYHUB_")) and value in ("", f"${{{name}}}")
