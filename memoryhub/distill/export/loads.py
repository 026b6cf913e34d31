"""The files that an agent loads at every start, and where each tool would cut them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from memoryhub.archive.models import Document, Project
from memoryhub.core.layout import Tier
from memoryhub.core.text import estimate_tokens, read_lines


@dataclass(frozen=True)
class Limit:
    tool: str
    size: int
    unit: str  # "bytes" or "characters"
    beyond: str
    lines: int | None = None


class Cut(NamedTuple):
    limit: Limit
    # The first line that does not fit, or None when all do.
    line: int | None
    # How much of the limit the file takes: 1 when it is full.
    share: float


class LoadedFile(NamedTuple):
    document: Document
    tokens: int
    characters: int
    cuts: list[Cut]


CLAUDE_MEMORY = Limit("Claude Code memory", 25_000, "bytes", "the rest is dropped", lines=200)
CLAUDE_HOOK = Limit("Claude Code hook", 10_000, "characters", "a short preview replaces it")
OPENCLAW = Limit("OpenClaw", 20_000, "characters", "the middle is dropped")
OPENCLAW_USER = Limit("OpenClaw", 4_000, "characters", "the middle is dropped")
CODEX = Limit("Codex", 32_768, "bytes", "the rest is dropped")
OPENCLAW_TOTAL_CHARACTERS = 60_000


def loaded_files(project: Project) -> list[LoadedFile]:
    hot = project.documents.present().filter(checkout__is_leading=True, tier=Tier.HOT).select_related("blob")
    files = []
    for document in sorted(hot, key=lambda each: (each.traits.load_order, each.path)):
        lines = read_lines(document.blob.content)
        cuts = [find_cut(lines, limit) for limit in _limits_for(document)]
        files.append(
            LoadedFile(document, estimate_tokens(document.blob.size), sum(map(len, lines)) + len(lines), cuts)
        )
    return files


def find_cut(lines: Sequence[str], limit: Limit) -> Cut:
    sizes = [len(line.encode() if limit.unit == "bytes" else line) + 1 for line in lines[: limit.lines]]
    fitting = bisect_right(list(accumulate(sizes)), limit.size)
    if fitting < len(lines):
        return Cut(limit, fitting + 1, 1)
    return Cut(limit, None, max(sum(sizes) / limit.size, len(lines) / limit.lines if limit.lines else 0))


def _limits_for(document: Document) -> list[Limit]:
    name = document.name.lower()
    return [
        *([CLAUDE_MEMORY] if document.traits.is_semantic else []),
        *([CODEX] if name == "agents.md" else []),
        OPENCLAW_USER if name == "user.md" else OPENCLAW,
        CLAUDE_HOOK,
    ]
