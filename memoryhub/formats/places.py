"""What a project's files amount to, and where its new text goes: the memory block, a note, a checkpoint."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date

from memoryhub.core.layout import AGENTS_FOLDER, NOTES_PATH, Markup, Tier, lies_within, markup_of, stem_of
from memoryhub.formats.common import MEMORY
from memoryhub.formats.daily import LOG, next_log
from memoryhub.formats.kinds import MemoryFile
from memoryhub.formats.numbered.kinds import HANDOFF, HISTORY, INDEX, SESSION
from memoryhub.formats.registry import classify
from memoryhub.formats.tool_files import (
    AGENTS,
    CLAUDE,
    CLAUDE_RULES,
    COPILOT,
    CURSOR,
    CURSOR_RULES,
    GEMINI,
    OVERRIDE,
    is_tool_file,
)
from memoryhub.formats.working.format import current_document

_OWN_RULES, _OWN_CURSOR_RULE = f"{CLAUDE_RULES}/memoryhub.md", f"{CURSOR_RULES}/memoryhub.mdc"
# The instruction files that may take the memory block. One that imports an earlier one needs none.
_BLOCK_HOSTS = (AGENTS, *CLAUDE, _OWN_RULES, GEMINI, OVERRIDE, _OWN_CURSOR_RULE, CURSOR, COPILOT)


def holds_memory(paths: Iterable[str]) -> bool:
    """Whether these files make a project of any folder. Instructions, or a README among skills, do not."""
    found = set()
    for path in map(str.lower, paths):
        file = classify(path)
        if file is None or path.endswith("readme.md") or is_tool_file(path):
            continue
        if file.kind.starts_project or path.startswith(AGENTS_FOLDER):
            return True
        found.add(path)
    # A daily-log workspace before its first log.
    return len(found) > 1 and not found.isdisjoint({"memory.md", "soul.md"})


def holds_instructions(paths: Iterable[str]) -> bool:
    """Whether these files make a project of a git repository."""
    return any(path.lower() == AGENTS.lower() or is_tool_file(path) for path in paths)


def lives_on_instructions(paths: Collection[str]) -> bool:
    """Whether a project has no memory folder and no MEMORY, but instruction files, or no file at all.

    Its agents' notes do not count, so that the first one does not take the block from where it is read.
    """
    own = {path: file for path, file in _live(paths).items() if not lies_within(path, [NOTES_PATH])}
    if holds_memory(own) or any(file.kind is MEMORY for file in own.values()):
        return False
    return holds_instructions(paths) or all(lies_within(path, [NOTES_PATH]) for path in paths)


def block_hosts(paths: Collection[str]) -> list[str]:
    """List those of these files that may hold the block in place of a MEMORY. Tools go by exact names."""
    return [path for path in _BLOCK_HOSTS if path in paths]


def instructions_for_block(paths: Collection[str]) -> list[str]:
    """Choose the files through which the block reaches each tool that the project has files for.

    A new AGENTS.md would hide CLAUDE.md from opencode, and a new CLAUDE.md would hide it from Claude Code.
    """
    claude = [path for path in CLAUDE if path in paths][:1]
    hosts = [path for path in (AGENTS, *claude, GEMINI, OVERRIDE) if path in paths]
    # Cursor and Copilot read it too, and so does Claude Code where it has no file of its own.
    if AGENTS in hosts:
        return hosts
    if not claude and any(lies_within(path, [CLAUDE_RULES]) for path in paths):
        hosts.insert(0, _OWN_RULES)
    if any(lies_within(path, [CURSOR_RULES]) for path in paths):
        hosts.append(_OWN_CURSOR_RULE)
    elif CURSOR in paths:
        hosts.append(CURSOR)
    if COPILOT in paths:
        hosts.append(COPILOT)
    return hosts or [AGENTS]


def memory_path(paths: Iterable[str]) -> str:
    """Return where a checkout with these files keeps its MEMORY."""
    files = _live(paths)
    in_agents = [path for path in files if path.lower().startswith(f"{AGENTS_FOLDER}/")]
    has_index = any(files[path].kind is INDEX for path in in_agents)
    has_logs = any(file.kind is LOG and path not in in_agents for path, file in files.items())
    existing = [path for path, file in files.items() if file.kind is MEMORY]
    if own := [path for path in existing if path in in_agents]:
        return own[0]
    if not in_agents or (has_logs and not has_index):
        return existing[0] if existing else "MEMORY.md"
    markups = Counter(markup_of(path) for path in in_agents if files[path].kind is INDEX or not has_index)
    extension = "adoc" if markups[Markup.ASCIIDOC] > markups[Markup.MARKDOWN] else "md"
    return f"{in_agents[0].partition('/')[0]}/MEMORY.{extension}"


def opening_of(path: str) -> bytes:
    """Give what a new file for the block must start with for its tool to load it."""
    return b"---\nalwaysApply: true\n---\n" if path == _OWN_CURSOR_RULE else b""


def log_path(paths: Collection[str], day: date) -> str:
    """Return the daily log that takes that day's notes. A logbook is the agent's alone to add to."""
    return next_log(_live(paths), day) or _beside_memory(paths, str(day), "memory/")


def working_memory_path(paths: Collection[str]) -> str:
    return current_document(_live(paths)) or _beside_memory(paths, "WORKING_MEMORY")


def layout_of(paths: Iterable[str]) -> str:
    """Name the layout of `init` that suits the files that are there."""
    files = _live(paths)
    telling = [
        path for kind in (INDEX, HISTORY, SESSION, HANDOFF) for path in files if files[path].kind is kind
    ]
    telling += (
        path for path, file in files.items() if file.kind.is_instructions and stem_of(path) == "agent"
    )
    if telling:
        return "asciidoc" if markup_of(telling[0]) is Markup.ASCIIDOC else "markdown"
    is_daily = any(
        stem_of(path) == "soul" or (file.day and path.startswith("memory/")) for path, file in files.items()
    )
    return "daily" if is_daily else "markdown"


def _live(paths: Iterable[str]) -> dict[str, MemoryFile]:
    """Classify the files outside the waves, but for the tools' own, which say nothing of a layout."""
    files = ((path, classify(path)) for path in sorted(paths) if not is_tool_file(path))
    return {path: file for path, file in files if file and file.tier is not Tier.COLD}


def _beside_memory(paths: Collection[str], stem: str, below: str = "") -> str:
    """Return the path for a file of this stem beside MEMORY, or in a folder `below` that.

    MEMORY's place tells where this folder keeps such files, and in which markup.
    """
    if lives_on_instructions(paths):
        return f"{NOTES_PATH}/{stem}.md"
    folder, slash, name = memory_path(paths).rpartition("/")
    return f"{folder}{slash}{below}{stem}.{name.rpartition('.')[2]}"
