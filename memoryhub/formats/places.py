"""Where a project's new text goes: the memory block, a note, a checkpoint."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date

from memoryhub.core.layout import AGENTS_FOLDER, Markup, Tier, markup_of, stem_of
from memoryhub.formats.common import MEMORY
from memoryhub.formats.daily import LOG, next_log
from memoryhub.formats.kinds import MemoryFile
from memoryhub.formats.numbered.kinds import HANDOFF, HISTORY, INDEX, SESSION
from memoryhub.formats.registry import classify
from memoryhub.formats.working.format import current_document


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


def log_path(paths: Collection[str], day: date) -> str:
    """Return the daily log that takes that day's notes. A logbook is the agent's alone to add to."""
    return next_log(_live(paths), day) or _beside_memory(paths, f"memory/{day}")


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
    return {path: file for path in sorted(paths) if (file := classify(path)) and file.tier is not Tier.COLD}


def _beside_memory(paths: Collection[str], stem: str) -> str:
    """Return the path for a file of this stem beside MEMORY.

    MEMORY's place tells where this folder keeps such files, and in which markup.
    """
    folder, slash, name = memory_path(paths).rpartition("/")
    return f"{folder}{slash}{stem}.{name.rpartition('.')[2]}"
