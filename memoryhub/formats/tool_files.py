"""The files in which coding tools keep a project's instructions, and Serena its memories."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from memoryhub.core.layout import Tier
from memoryhub.formats.base import Format, Reader
from memoryhub.formats.kinds import Kind, MemoryFile

INSTRUCTIONS = Kind(
    "instructions",
    "Instructions",
    "Instructions",
    load_order=1,
    tier=Tier.HOT,
    is_instructions=True,
    may_be_logbook=True,
)
# One whose front matter has it loaded at every start counts as instructions, once it has been read.
RULE = Kind("rule", "Rule file", "Rule files", is_instructions=True, may_be_logbook=True)
SERENA_MEMORY = Kind("serena", "Serena memory", "Serena memories", may_be_logbook=True)

AGENTS, OVERRIDE, GEMINI = "AGENTS.md", "AGENTS.override.md", "GEMINI.md"
CLAUDE = ("CLAUDE.md", ".claude/CLAUDE.md")
COPILOT, CURSOR = ".github/copilot-instructions.md", ".cursorrules"
CLAUDE_RULES, CURSOR_RULES = ".claude/rules", ".cursor/rules"

_FILES = frozenset(map(str.lower, (*CLAUDE, OVERRIDE, GEMINI, COPILOT, CURSOR)))
# Each folder, with the kind and the endings of its files.
_FOLDERS = {
    CLAUDE_RULES: (RULE, (".md",)),
    CURSOR_RULES: (RULE, (".mdc", ".md")),
    ".github/instructions": (RULE, (".instructions.md",)),
    ".serena/memories": (SERENA_MEMORY, (".md",)),
}
# The tools' own folders, of which nothing else is memory.
TOOL_FOLDERS = frozenset(folder.partition("/")[0] for folder in _FOLDERS)


class ToolFiles(Format):
    """It adds nothing to a briefing: each tool loads its own files, and another's often say the same."""

    kinds = (RULE, SERENA_MEMORY)
    folders = tuple(_FOLDERS)

    def classify(self, folders: Sequence[str], name: str) -> MemoryFile | None:
        kind = _kind_at("/".join([*folders, name]))
        return MemoryFile.of(kind) if kind else None


def is_tool_file(path: str) -> bool:
    """Tell whether a path is one tool's. AGENTS.md is common to them, and to other layouts."""
    return _kind_at(path.lower()) is not None


def with_standing_rules(files: Mapping[str, MemoryFile], read: Reader) -> dict[str, MemoryFile]:
    """Give the kind of instructions to the rules that are loaded at every start."""
    from memoryhub.tools.settings.instructions import applies_always

    rules = sorted(path for path, file in files.items() if file.kind is RULE)
    standing = (path for path, lines in (read(rules) if rules else {}).items() if applies_always(path, lines))
    return {**files, **{path: replace(files[path], kind=INSTRUCTIONS, tier=Tier.HOT) for path in standing}}


def _kind_at(path: str) -> Kind | None:
    if path in _FILES:
        return INSTRUCTIONS
    kind, endings = _FOLDERS.get("/".join(path.split("/", 2)[:2]), (None, ()))
    return kind if path.endswith(endings) and not path.rpartition("/")[2].startswith(".") else None
