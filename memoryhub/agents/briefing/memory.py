"""Semantic memory in a briefing: the hub's entries, each of them once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from memoryhub.core.entry_traits import EntryKind
from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.memory_block import exported_block, items_in, items_of_lines
from memoryhub.core.memory_items import fingerprint, one_line
from memoryhub.folders.memory_export import Publication
from memoryhub.formats.briefing.pieces import Piece
from memoryhub.formats.briefing.text import BriefedText, Part


def entries_source(memory: Publication | None) -> list[BriefedText]:
    """Turn the active entries into a text for the briefing.

    When room is short, pinned entries win and then the newest, as in an export.
    """
    items = list({fingerprint(item.text): item for item in memory.items}.values()) if memory else []
    lines = [f"- {EntryKind(item.kind).label}: {one_line(item.text)}" for item in items]
    wanted = sorted(enumerate(items, 1), key=lambda row: (row[1].pinned, row[1].stated_at, row[1].id))
    return [BriefedText(Part.MEMORY, "", lines, [Piece(n, n) for n, _ in reversed(wanted)])] if items else []


def without_repeats(lines: Sequence[str], markup: Markup, memory: Publication) -> list[str]:
    """Blank what the entries say already, and this hub's own block, which may be behind them."""
    stated = {fingerprint(item.text) for item in memory.items}
    repeats = [item for item in items_in(lines, markup) if fingerprint(item.text) in stated] if stated else []
    hidden = {number for item in repeats for number in range(item.start, item.end + 1)}
    hidden.update(own_block(lines, memory))
    return ["" if number in hidden else line for number, line in enumerate(lines, 1)]


def without_entries_in(texts: Mapping[str, Sequence[str]], memory: Publication) -> Publication:
    found = (item for path, lines in texts.items() for item in items_in(lines, markup_of(path)))
    stated = {fingerprint(item.text) for item in found}
    return replace(memory, items=[item for item in memory.items if fingerprint(item.text) not in stated])


def withdrawn_entries(texts: Mapping[str, Sequence[str]], memory: Publication, room: int) -> str:
    """Name what a block that the tool loaded still says, and memory no longer does: a clone's may be old."""
    stated = {fingerprint(item.text) for item in memory.items}
    lines = [
        f"- {one_line(item.text)}"
        for path, text in texts.items()
        if own_block(text, memory) and (block := exported_block(text))
        for item in items_of_lines(block.body, markup_of(path))
        if fingerprint(item.text) not in stated
    ]
    shown = [line for line, size in zip(lines, accumulate(map(len, lines)), strict=True) if size <= room]
    if len(shown) < len(lines):
        shown.append(f"- and {len(lines) - len(shown):,} more; `memoryhub brief` gives those that hold.")
    return "\n".join(["\n\nThese lines of the memory block there no longer hold:", *shown]) if lines else ""


def own_block(lines: Sequence[str], memory: Publication) -> range:
    """The lines of a block that this project exported and nobody edited. Any other may say something new."""
    block = exported_block(lines)
    return hubs_block(lines, memory.hub) if block and all(map(memory.owns, block.body)) else range(0)


def hubs_block(lines: Sequence[str], hub: str) -> range:
    """The lines of a block that this hub exported, for whichever project, and nobody edited."""
    block = exported_block(lines)
    return range(block.start, block.end + 1) if block and block.hub == hub else range(0)
