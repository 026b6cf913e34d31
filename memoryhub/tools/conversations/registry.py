"""The tools whose conversations can be read. An idle run imports this, so the readings load on demand."""

from typing import Any

from memoryhub.tools.conversations.base import Reading, Shelf
from memoryhub.tools.conversations.claude_code.shelf import ClaudeCodeShelf
from memoryhub.tools.conversations.codex.shelf import CodexShelf
from memoryhub.tools.conversations.opencode.shelf import OpencodeShelf

SHELVES: dict[str, type[Shelf]] = {
    "claude-code": ClaudeCodeShelf,
    "codex": CodexShelf,
    "opencode": OpencodeShelf,
}
LABELS = {"claude-code": "Claude Code", "codex": "Codex", "opencode": "opencode"}


def reading_for(tool: str, state: dict[str, Any]) -> Reading:
    """Start reading one of a tool's main logs, or go on from the state of an earlier reading."""
    from memoryhub.tools.conversations.claude_code.reading import ClaudeCodeReading
    from memoryhub.tools.conversations.codex.reading import CodexReading
    from memoryhub.tools.conversations.opencode.reading import OpencodeReading

    readings: dict[str, type[Reading]] = {
        "claude-code": ClaudeCodeReading,
        "codex": CodexReading,
        "opencode": OpencodeReading,
    }
    return readings[tool](state)
