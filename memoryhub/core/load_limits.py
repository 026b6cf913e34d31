"""Where each agent tool cuts a file that it loads."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from memoryhub.core.layout import AGENTS_FOLDER


@dataclass(frozen=True)
class Limit:
    tool: str
    size: int
    unit: str  # "bytes" or "characters"
    beyond: str
    lines: int | None = None

    def size_of(self, text: str) -> int:
        return len(text.encode("utf-8", "surrogateescape") if self.unit == "bytes" else text)


class Cut(NamedTuple):
    limit: Limit
    # The first line that does not fit, or None when all do.
    line: int | None
    # How much of the limit the file takes: 1 when it is full.
    share: float


# For the MEMORY.md of its own auto memory. A project's files it loads whole.
CLAUDE_MEMORY = Limit("Claude Code memory", 25_000, "bytes", "the rest is dropped", lines=200)
CLAUDE_HOOK = Limit("Claude Code hook", 10_000, "characters", "a short preview replaces it")
OPENCLAW = Limit("OpenClaw", 20_000, "characters", "the middle is dropped")
OPENCLAW_USER = Limit("OpenClaw", 4_000, "characters", "the middle is dropped")
CODEX = Limit("Codex", 32_768, "bytes", "the rest is dropped")
OPENCLAW_TOTAL_CHARACTERS = 60_000


def limits_for(path: str) -> list[Limit]:
    """List the limits of the tools that load a project's file by themselves. None does so in `.agents`."""
    path = path.lower()
    if path.startswith(f"{AGENTS_FOLDER}/"):
        return []
    return [*([CODEX] if path == "agents.md" else []), OPENCLAW_USER if path == "user.md" else OPENCLAW]


def find_cut(lines: Sequence[str], limit: Limit) -> Cut:
    sizes = [limit.size_of(line) + 1 for line in lines[: limit.lines]]
    fitting = bisect_right(list(accumulate(sizes)), limit.size)
    if fitting < len(lines):
        return Cut(limit, fitting + 1, 1)
    return Cut(limit, None, max(sum(sizes) / limit.size, len(lines) / limit.lines if limit.lines else 0))
