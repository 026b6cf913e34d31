"""The names and places that every format shares.

Paths are relative to the project root and use forward slashes. Letter case never matters.
"""

from collections.abc import Iterable
from enum import StrEnum

OWN_INSTRUCTIONS = "CLAUDE.local.md"
AGENTS_FOLDER = ".agents"
WAVES_FOLDER = "backup"
CHECKSUMS_FILE = "SHA256SUMS"
# Starts the name of everything temporary that the hub puts in a project. Ingest passes over it.
SCRATCH_PREFIX = ".memoryhub"
# A folder that holds this file is a thawed or restored copy, not new work.
COPY_MARKER = ".memoryhub-copy"
WAVES_PATH = f"{AGENTS_FOLDER}/{WAVES_FOLDER}"
# Where agents' notes and checkpoints go in a project that has instruction files and no memory folder.
NOTES_FOLDER = "memoryhub"
NOTES_PATH = f"{AGENTS_FOLDER}/{NOTES_FOLDER}"
# In git's own folder. `connect` puts each tool's launcher there.
LAUNCHERS_FOLDER = "memoryhub"

# Other tools keep these in .agents/.
FOREIGN_FOLDERS = frozenset({"skills", "plugins", "worktrees", "node_modules", "scripts"})


class Markup(StrEnum):
    ASCIIDOC = "asciidoc"
    MARKDOWN = "markdown"
    PLAIN = "plain"


class Tier(StrEnum):
    HOT = "hot"
    WARM = "warm"
    COLD = "cold"


_MARKUP_BY_EXTENSION = {
    "adoc": Markup.ASCIIDOC,
    "asciidoc": Markup.ASCIIDOC,
    "md": Markup.MARKDOWN,
    "markdown": Markup.MARKDOWN,
}
DOCUMENT_EXTENSIONS = (*_MARKUP_BY_EXTENSION, "txt", "log")
# Cursor's Markdown, which is memory only where Cursor reads it.
_CURSOR_EXTENSIONS = ("mdc", "cursorrules")
MEMORY_EXTENSIONS = (*DOCUMENT_EXTENSIONS, *_CURSOR_EXTENSIONS)
_MARKUP_BY_EXTENSION |= dict.fromkeys(_CURSOR_EXTENSIONS, Markup.MARKDOWN)


def lies_within(path: str, places: Iterable[str]) -> bool:
    """Whether the path is one of these files, or is below one of these folders."""
    return any(f"{path}/".startswith(f"{place}/") for place in places)


def markup_of(path: str) -> Markup:
    return _MARKUP_BY_EXTENSION.get(path.rpartition(".")[2].lower(), Markup.PLAIN)


def is_document(name: str) -> bool:
    """Whether a file's name is that of AsciiDoc, Markdown or plain text."""
    return name.rpartition(".")[2].lower() in DOCUMENT_EXTENSIONS


def is_personal(path: str) -> bool:
    """Whether its name says that it is one person's, as CLAUDE.local.md does. No project stores it."""
    return path.lower().endswith((".local.md", ".local.mdc", ".local.instructions.md"))


def stem_of(path: str) -> str:
    """Return a file's name in lower case, without its extension."""
    return path.rpartition("/")[2].rpartition(".")[0].lower()
