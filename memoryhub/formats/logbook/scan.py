"""Reads a logbook as entries and standing text."""

import re
from collections.abc import Mapping, Sequence
from operator import attrgetter

from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks
from memoryhub.core.memory_block import marked_lines
from memoryhub.formats.base import Pointer
from memoryhub.formats.logbook.headings import (
    MARKED,
    RULE,
    Heading,
    find_headings,
    find_plain_titles,
    lines_of,
)
from memoryhub.formats.logbook.items import find_dated_lines, read_items
from memoryhub.formats.logbook.marks import Moment, moment_in_title, ordinal_in
from memoryhub.formats.logbook.model import Logbook, LogEntry
from memoryhub.formats.logbook.order import age_of, settle_ages
from memoryhub.formats.logbook.outline import find_runs
from memoryhub.formats.logbook.sections import Section, nest_sections
from memoryhub.formats.scan_cache import keeping_last

# As `pointer_line` writes it, or a formatter leaves it.
_POINTER = re.compile(r"[_*]Older entries[_*]: .{0,40}`[^`/]+/backup/([^`/]+)/`")
_KEEP = re.compile(r"(?:<!--|^\s*//)\s*(?:memoryhub:\s*)?keep\b", re.IGNORECASE)
_DIRECTIONS = {True: " The newest are at the bottom.", False: " The newest are at the top."}
_LEAD_IN = re.compile(r"\s*<(?:a (?:id|name)=|details|summary)", re.IGNORECASE)
_QUOTED = (BlockKind.COMMENT, BlockKind.FRONT_MATTER)
# A few dated headings may stand in a file whose entries are lines.
_OUTWEIGHS = 3


@keeping_last(2)
def scan_logbook(path: str, lines: Sequence[str]) -> Logbook:
    """Read any text as a logbook. One that is none has no entries, or few."""
    markup = markup_of(path)
    book = Logbook(block=marked_lines(lines))
    book.pointers = [
        Pointer(number, found[1]) for number, line in enumerate(lines, 1) if (found := _POINTER.match(line))
    ]
    told = [
        way for way, words in _DIRECTIONS.items() for each in book.pointers if words in lines[each.line - 1]
    ]
    ours = {*book.block, *(pointer.line for pointer in book.pointers)}
    lines = ["" if number in ours else line for number, line in enumerate(lines, 1)]
    blocks = scan_blocks(lines, markup)
    quoted = {number for block in blocks if _is_quoted(block) for number in range(block.start, block.end + 1)}
    headings = find_headings(lines, blocks, quoted, markup)
    in_headings = lines_of(headings)
    book.rules = {
        number
        for number, line in enumerate(lines, 1)
        if (RULE.fullmatch(line.rstrip()) or line == "'''")
        and number not in quoted
        and number not in in_headings
    }
    dated = {
        number: at for number, at in find_dated_lines(lines, blocks).items() if number not in in_headings
    }
    root = nest_sections(headings, lines, dated)
    sections = _sections(root)
    items = read_items(lines, blocks, dated, root, in_headings | book.rules) if dated else []
    are_in_doubt = sum(bool(each.moment or each.counts_sittings) for each in sections) < 2
    if are_in_doubt and len(titles := find_plain_titles(lines, quoted, headings)) > max(len(items), 1):
        headings = sorted([*headings, *titles], key=attrgetter("start"))
        sections = _sections(nest_sections(headings, lines, dated))
    book.entries = _choose(sections, items, book.pointers)
    _fit_edges(book, lines, blocks)
    _hold(book.entries, lines, blocks)
    book.runs_forward = settle_ages(
        book.entries, was_rotated=bool(book.pointers), ran_forward=next(iter(told), None)
    )
    _hold_late_lines(book.entries, dated)
    book.standing_headings = _outside(book.entries, headings)
    return book


def pointer_line(wave_path: str, runs_forward: bool | None) -> str:
    line = f"_Older entries_: moved, word for word, to `{wave_path}/` and to the earlier waves beside it."
    return line if runs_forward is None else line + _DIRECTIONS[runs_forward]


def _is_quoted(block: Block) -> bool:
    """Indented text is left in: plain-text logbooks centre their titles."""
    return block.kind in _QUOTED or (block.kind is BlockKind.CODE and bool(block.marker))


def _sections(root: Section) -> list[LogEntry]:
    return [
        LogEntry(
            run.first.heading.start,
            run.end,
            run.first.heading.title,
            run.first.moment,
            run.first.ordinal,
            run.held_by,
        )
        for run in find_runs(root)
    ]


def _choose(sections: list[LogEntry], items: list[LogEntry], pointers: Sequence[Pointer]) -> list[LogEntry]:
    """Take the sections for the entries, unless the file is mostly dated lines. Those are then an index."""
    within = lines_of(sections)
    loose = [each for each in items if each.start not in within]
    if len(sections) < 2:
        return items if len(loose) > len(sections) else sections
    if pointers and loose:
        # It stands above the entries of the last rotation, however few those are by now.
        below = [each for each in (*sections, *loose) if each.start > pointers[0].line]
        return items if below and min(below, key=lambda each: each.start) in loose else sections
    return items if sum(each.end - each.start + 1 for each in loose) > _OUTWEIGHS * len(within) else sections


def _fit_edges(book: Logbook, lines: Sequence[str], blocks: Sequence[Block]) -> None:
    """Leave out the spacing after each entry, and give it the anchors and attributes right above it."""
    lead_ins = {block.start for block in blocks if block.kind in (BlockKind.ATTRIBUTE, BlockKind.CAPTION)}
    tops = {entry: _tags_above(entry.start, lines) for entry in book.entries}
    if 2 * sum(top < entry.start for entry, top in tops.items()) > len(tops):
        for entry, top in tops.items():
            entry.start = top
    floor = len(lines) + 1
    for entry in reversed(book.entries):
        entry.end = min(entry.end, floor - 1)
        while entry.end > entry.start and (not lines[entry.end - 1].strip() or entry.end in book.rules):
            entry.end -= 1
        while entry.start - 1 in lead_ins and lines[entry.start - 2].startswith("["):
            entry.start -= 1
        floor = entry.start
    # In a table, or a list, a pointer would break it.
    book.top = floor
    for block in reversed(blocks):
        is_listed = block.kind is BlockKind.LIST_ITEM and lines[min(book.top, len(lines)) - 1].startswith(
            block.marker
        )
        if block.start < book.top <= block.end or (
            block.end + 1 == book.top and (is_listed or block.start in lead_ins)
        ):
            book.top = block.start if block.kind is not BlockKind.PARAGRAPH else book.top


def _tags_above(start: int, lines: Sequence[str]) -> int:
    """Find the first of the HTML tags that open the section below them."""
    for number in range(start - 1, 0, -1):
        if _LEAD_IN.match(lines[number - 1]):
            start = number
        elif lines[number - 1].strip():
            break
    return start


def _hold_late_lines(entries: Sequence[LogEntry], dated: Mapping[int, Moment]) -> None:
    """A dated line that was added at the foot of the file falls into whichever entry is there."""
    for last in entries[-1:]:
        newest = max(age_of(each).day for each in entries)
        late = (
            at
            for number, at in dated.items()
            if last.start < number <= last.end and at.date.month_first >= newest
        )
        if age_of(last).day < newest and any(late):
            last.held_by = "a later dated line stands in it"


def _hold(entries: Sequence[LogEntry], lines: Sequence[str], blocks: Sequence[Block]) -> None:
    """Mark the entries that stay however old they are."""
    fences = [block for block in blocks if block.kind is BlockKind.CODE and block.marker]
    in_code = {number for block in fences for number in range(block.start, block.end + 1)}
    # With one fence missing, the others pair up wrongly, and later entries pass for code.
    is_unbalanced = not all(block.closed for block in fences)
    for entry in entries:
        above = [line for line in lines[max(entry.start - 3, 0) : entry.start - 1] if line.strip()][-1:]
        if any(_KEEP.match(line) for line in above):
            entry.held_by = "it is marked to keep"
        for number in range(entry.start, entry.end + 1):
            if number not in in_code and _KEEP.search(lines[number - 1]):
                entry.held_by = "it is marked to keep"
            elif is_unbalanced and number in in_code and _is_entry_heading(lines[number - 1]):
                entry.held_by = "a code block in it seems to lack its closing line"


def _is_entry_heading(line: str) -> bool:
    if not ((marked := MARKED.match(line)) and len(marked[1]) > 1):
        return False
    moment, rest = moment_in_title(line[marked.end() :])
    return bool(moment or ordinal_in(rest))


def _outside(entries: Sequence[LogEntry], headings: Sequence[Heading]) -> list[tuple[int, str]]:
    within = lines_of(entries)
    return [(heading.start, heading.title) for heading in headings if heading.start not in within]
