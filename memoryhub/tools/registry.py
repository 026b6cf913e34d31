"""The tools that memoryhub knows. A new one is one module, and one name here."""

import os
from pathlib import Path

from memoryhub.core.hub_choice import TOOL
from memoryhub.tools.base import Loader, Tool
from memoryhub.tools.claude_code import ClaudeCode
from memoryhub.tools.codex import HOOK_OUTPUT, Codex
from memoryhub.tools.loading import Limit
from memoryhub.tools.openclaw import OpenClaw
from memoryhub.tools.opencode import Opencode
from memoryhub.tools.others import Copilot, Cursor, Gemini

TOOLS: dict[str, Tool] = {tool.name: tool for tool in (ClaudeCode(), Codex(), Opencode())}
LOADERS: list[Loader] = [*TOOLS.values(), Gemini(), Cursor(), Copilot(), OpenClaw()]
# Stands for any other tool that asks for a briefing.
OTHER_TOOL = "other"

# The smallest limits of all, for where the tool is not known.
ANY_BRIEFING = HOOK_OUTPUT
ANY_MCP_ANSWER = Limit(
    min(tool.mcp_answer.size for tool in TOOLS.values()),
    "bytes",
    lines=min(filter(None, (tool.mcp_answer.lines for tool in TOOLS.values()))),
)


def running_tool() -> Tool | None:
    """Find the tool that started this process."""
    named = TOOLS.get(os.environ.get(TOOL, ""))
    return named or next((tool for tool in TOOLS.values() if tool.started_in(os.environ)), None)


def starting_folder(tool: Tool | None) -> Path:
    return Path(os.path.realpath((tool and tool.started_in(os.environ)) or "."))


def limits_on(path: str, *, in_workspace: bool = True) -> list[Limit]:
    """List the limits of the tools that would cut the file at this path of a project.

    Unless it may be an assistant's workspace, only the coding tools count.
    """
    loaders = LOADERS if in_workspace else TOOLS.values()
    return [limit for loader in loaders if (limit := loader.limit_on(path))]
