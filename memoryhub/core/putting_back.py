"""Where lost lines belong in a file as it is now. No line of that changes, or comes under another heading."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from memoryhub.core.diff import opcodes
from memoryhub.core.layout import Markup
from memoryhub.core.lost_text import lost_lines, words_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.memory_block import marked_lines

_ITEM = re.compile(r"\s*(?:[-*+|]|[0-9]+\.)")
_LABEL = re.compile(r"#+ |=+ |\*\*")
# A shorter line, such as `### Done`, says nothing of which entry it is part of.
_TELLING_WORDS = 5

# For an index in the present lines, the indices of the earlier lines to insert there. None is a blank line.
Inserts = dict[int, list[int | None]]
# The level of the heading at each index.
_Headings = Mapping[int, int]


class Order(Enum):
    """Where a file's new text goes."""

    BY_SECTION = auto()
    OLDEST_FIRST = auto()
    NEWEST_FIRST = auto()


class _Gap(NamedTuple):
    old: range
    new: range


def put_back(
    before: Sequence[str], after: Sequence[str], now: Sequence[str], order: Order, markup: Markup
) -> Inserts:
    """Plan how to return to `now` what went from `before` to `after`."""
    # In doubt, a line comes back: a repeat does less harm than a gap.
    lost = lost_lines(before, after, 1) & lost_lines(before, now, 1)
    wanted = set()
    for gap in _gaps(before, after, order):
        if any(before[index].strip() in lost for index in gap.old):
            wanted |= {i for i in gap.old if before[i].strip() in lost or _is_frame(before[i], order)}
    if block := marked_lines(now):
        wanted -= {number - 1 for number in marked_lines(before)}
    old_headings, new_headings = _headings(before, markup), _headings(now, markup)
    inserts: Inserts = defaultdict(list)
    for gap in _gaps(before, now, order):
        returning = [index for index in gap.old if index in wanted]
        if not any(before[index].strip() in lost for index in returning):
            continue
        if order is Order.BY_SECTION:
            places = list(_by_section(returning, old_headings, gap.new, new_headings))
        else:
            places = [(gap.new.stop if order is Order.NEWEST_FIRST else gap.new.start, returning)]
            returning[:0] = _own_heading(before, gap.old, returning, old_headings)
        for at, indices in places:
            at = block[0] - 1 if at in block[:-1] else at
            if at > gap.new.start and not inserts[at] and _would_merge(now[at - 1], before[indices[0]]):
                inserts[at].append(None)
            inserts[at] += indices
            if at < gap.new.stop and _would_merge(before[indices[-1]], now[at]):
                inserts[at].append(None)
    return dict(inserts)


def woven(before: Sequence[str], now: Sequence[str], inserts: Inserts, blank: str = "") -> list[str]:
    """Carry out a plan of `put_back`."""
    lines = []
    for at in range(len(now) + 1):
        lines += [blank if index is None else before[index] for index in inserts.get(at, ())]
        lines += now[at : at + 1]
    return lines


def _headings(lines: Sequence[str], markup: Markup) -> _Headings:
    blocks = scan_blocks(lines, markup)
    return {block.start - 1: block.level for block in blocks if block.kind is BlockKind.HEADING}


def _by_section(
    returning: list[int], old_headings: _Headings, new: range, new_headings: _Headings
) -> Iterator[tuple[int, list[int]]]:
    """Place each returning section before the first new heading that is no deeper than its own."""
    places: dict[int, list[int]] = defaultdict(list)
    at, level = new.start, None
    for index in returning:
        if (own := old_headings.get(index)) and (level is None or own < level):
            level = own
            at = next((i for i in range(at, new.stop) if new_headings.get(i, own + 1) <= own), new.stop)
        places[at].append(index)
    yield from places.items()


def _own_heading(before: Sequence[str], gone: range, returning: list[int], headings: _Headings) -> list[int]:
    """Find the heading of returning lines, if it has left the file since, as with a rotation."""
    first = next(index for index in returning if before[index].strip())
    above = [index for index in range(gone.start, first) if index in headings]
    return [] if first in headings else above[-1:]


def _is_frame(line: str, order: Order) -> bool:
    """Tell whether a line only gives shape to its neighbours, and so goes where they go."""
    return len(words_of(line)) < (1 if order is Order.BY_SECTION else _TELLING_WORDS)


def _is_firm(shared: Sequence[str], order: Order) -> bool:
    """Tell whether lines in both versions are the same text. Blank ones, or a stock section, need not be."""
    if order is not Order.BY_SECTION and any(map(_LABEL.match, shared)):
        return not all(_is_frame(line, order) for line in shared)
    return any(line.startswith("|") or words_of(line) for line in shared)


def _gaps(old: Sequence[str], new: Sequence[str], order: Order) -> list[_Gap]:
    """Find where two versions differ. New text goes on until it meets firm common ground."""
    gaps: list[_Gap] = []
    is_open = False
    for code in opcodes([line.rstrip() for line in old], [line.rstrip() for line in new]):
        is_firm = code.tag == "equal" and _is_firm(old[code.old.start : code.old.stop], order)
        if is_open and not is_firm:
            last = gaps[-1]
            gaps[-1] = _Gap(range(last.old.start, code.old.stop), range(last.new.start, code.new.stop))
        elif code.tag != "equal":
            gaps.append(_Gap(code.old, code.new))
        is_open = not is_firm and (is_open or (code.tag != "equal" and bool(code.new)))
    return gaps


def _would_merge(first: str, second: str) -> bool:
    """Tell whether two lines need a blank one between them, to stay the blocks that they were."""
    return bool(first.strip() and second.strip()) and not (_ITEM.match(first) and _ITEM.match(second))
