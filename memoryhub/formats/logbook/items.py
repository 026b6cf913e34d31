"""Entries with no heading of their own: list items, lines and table rows that start with a date."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from memoryhub.core.markup.blocks import Block, BlockKind
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.markup.tables import split_rows
from memoryhub.formats.logbook.marks import Moment, moment_at_start
from memoryhub.formats.logbook.model import LogEntry
from memoryhub.formats.logbook.outline import UNCLEAR_END
from memoryhub.formats.logbook.sections import SEQUEL, Section

_BULLET = re.compile(r"(?:[-*+•]|[0-9]{1,9}[.)])\s+")
_LONGEST_HEADING = 300


def find_dated_lines(lines: Sequence[str], blocks: Sequence[Block]) -> dict[int, Moment]:
    """Find the top-level list items, lines and rows that start with a date."""
    found = {}
    for block in blocks:
        if block.kind in (BlockKind.PARAGRAPH, BlockKind.TABLE) or (
            block.kind is BlockKind.LIST_ITEM and block.level == 1
        ):
            for number, line in enumerate(block.lines_of(lines), block.start):
                if not line.startswith((" ", "\t")) and (moment := moment_at_start(_without_bullet(line))):
                    found[number] = moment
    return found


def read_items(
    lines: Sequence[str],
    blocks: Sequence[Block],
    dated: Mapping[int, Moment],
    root: Section,
    walls: Collection[int],
) -> list[LogEntry]:
    """Make an entry of each dated line, with what belongs to it. None runs into one of the `walls`."""
    aside = {n for one in _standing(root) for n in range(one.heading.start, one.end + 1) if n in dated}
    starts = [number for number in dated if number not in aside]
    block_at = {number: block for block in blocks for number in range(block.start, block.end + 1)}
    # A preamble may end with the date on which the file was started.
    if starts and (first := block_at[starts[0]]).kind is BlockKind.PARAGRAPH and first.start < starts[0]:
        starts = starts[1:] if not any(number <= first.end for number in starts[1:2]) else starts
    rows = {
        row.start: row.end
        for block in blocks
        if block.kind is BlockKind.TABLE
        for row in split_rows(lines, block.start, block.end)
    }
    entries = []
    for start, following in zip(starts, [*starts[1:], len(lines) + 1], strict=False):
        block, end = block_at[start], start
        if block.kind is BlockKind.TABLE:
            if start not in rows:
                continue
            end = rows[start]
        while block.kind is not BlockKind.TABLE and end + 1 < following and end + 1 not in walls:
            if _BULLET.match(lines[start - 1]) and _leaves_item(lines[end], block_at[end + 1], block):
                break
            end += 1
        heading = strip_markup(_without_bullet(lines[start - 1])[:_LONGEST_HEADING])
        entries.append(LogEntry(start, end, heading, dated[start]))
    _take_in_sections(entries, lines, root)
    return entries


def _standing(parent: Section) -> Iterator[Section]:
    return (each for each in parent.below() if each.is_standing)


def _leaves_item(line: str, block: Block, item: Block) -> bool:
    is_nested = line.startswith((" ", "\t")) or (block.kind is BlockKind.LIST_ITEM and block.level > 1)
    return bool(line.strip()) and block is not item and not is_nested and block.kind is not BlockKind.CODE


def _take_in_sections(entries: Sequence[LogEntry], lines: Sequence[str], root: Section) -> None:
    """A dated line may stand above the Decision and Rationale that it dates, or between them."""
    sections = iter(root.below())
    section = next(sections, None)
    followers: list[list[Section]] = []
    for entry, following in zip(
        entries, [*(each.start for each in entries[1:]), len(lines) + 1], strict=False
    ):
        followers.append([])
        while section and section.heading.start < following:
            if section.heading.start > entry.start and not section.is_standing:
                followers[-1].append(section)
            section = next(sections, None)
    recurring = Counter(name for each in followers for name in {one.name for one in each})
    # If the last line has no such sections below it, each may date those above it.
    is_unclear = bool(followers) and not followers[-1] and all(followers[:-1])
    for index, (entry, after) in enumerate(zip(entries, followers, strict=True)):
        go_on = [recurring[one.name] > 1 or bool(SEQUEL.fullmatch(one.heading.title)) for one in after]
        if not any(go_on) or _BULLET.match(lines[entry.start - 1]):
            continue
        limit = entries[index + 1].start - 1 if index + 1 < len(entries) else len(lines)
        is_adjacent = not "".join(lines[entry.end : after[0].heading.start - 1]).strip()
        ends = [one.text_end + 1 for one in after[:-1]]
        if all(go_on) and is_adjacent and not is_unclear and ends == [one.heading.start for one in after[1:]]:
            entry.end = min(after[-1].text_end, limit)
        else:
            entry.held_by = UNCLEAR_END


def _without_bullet(line: str) -> str:
    return line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
