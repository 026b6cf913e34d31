"""Cuts a document into whole pieces, of which a briefing shows some."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memoryhub.core.layout import Markup
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks

_LEAD_INS = (BlockKind.HEADING, BlockKind.CAPTION, BlockKind.ATTRIBUTE)
_DEEPEST_CUT = 3


@dataclass(frozen=True, eq=False)
class Piece:
    start: int
    end: int
    # What it stands under, the outermost first: headings, then a list item or a table's header.
    # They are shown with it.
    headings: tuple[Block, ...] = ()
    # The first block of each item in it.
    items: tuple[Block, ...] = ()

    def size(self, lines: Sequence[str]) -> int:
        """Count its bytes, which weigh the same in every script."""
        return len("\n".join(lines[self.start - 1 : self.end]).encode(errors="replace")) + 1


def cut_pieces(lines: Sequence[str], markup: Markup, largest: int, whole: int | None = None) -> list[Piece]:
    """Give each section or, of one over `whole` bytes, each paragraph, list item and table.

    One of those that is over `largest` bytes gives its nested items, its rows or its dated lines.
    """
    pieces = []
    for headings, blocks in _sections(lines, markup):
        groups = _groups(blocks, lines)
        section = Piece(blocks[0].start, blocks[-1].end, headings, tuple(group[0] for group in groups))
        if section.size(lines) <= (whole or largest):
            pieces.append(section)
        else:
            pieces += (piece for group in groups for piece in _cut(group, headings, lines, largest))
    return pieces


def _sections(lines: Sequence[str], markup: Markup) -> Iterator[tuple[tuple[Block, ...], list[Block]]]:
    """The blocks from each heading to the next, with the headings above them.

    A heading with nothing but subsections gives none: it is shown with them.
    """
    headings: tuple[Block, ...] = ()
    blocks: list[Block] = []
    for block in scan_blocks(lines, markup):
        if block.kind is BlockKind.HEADING:
            if blocks or (headings and headings[-1].level >= block.level):
                yield headings, blocks or [headings[-1]]
            headings, blocks = (*(above for above in headings if above.level < block.level), block), []
        elif block.kind not in (BlockKind.BLANK, BlockKind.RULE):
            blocks.append(block)
    if blocks or headings:
        yield headings, blocks or [headings[-1]]


def _groups(blocks: list[Block], lines: Sequence[str], indent: int = 0) -> list[list[Block]]:
    """Code, nested items and whatever a line introduces stay with what comes before them."""
    top = min((block.level for block in blocks if block.kind is BlockKind.LIST_ITEM), default=0)
    groups = [[blocks[0]]]
    for block in blocks[1:]:
        before = groups[-1][-1]
        is_introduced = before.kind in _LEAD_INS or lines[before.end - 1].rstrip("*_ ").endswith((":", "："))
        is_nested = block.level > top or _indent(lines[block.start - 1]) > indent + 1
        if is_introduced or is_nested or block.kind in (BlockKind.CODE, BlockKind.DELIMITER):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def _cut(
    group: list[Block], above: tuple[Block, ...], lines: Sequence[str], largest: int, depth: int = 0
) -> Iterator[Piece]:
    first, *rest = group
    piece = Piece(first.start, group[-1].end, above, (first,))
    if piece.size(lines) <= largest or depth == _DEEPEST_CUT:
        yield piece
    elif rest and rest[0].kind in (BlockKind.LIST_ITEM, BlockKind.TABLE) and first.kind is not BlockKind.CODE:
        for nested in _groups(rest, lines, _indent(lines[rest[0].start - 1])):
            yield from _cut(nested, (*above, first), lines, largest, depth + 1)
    elif rest:
        yield piece
    elif first.kind is BlockKind.TABLE and not first.marker and first.end > first.start + 2:
        header = first._replace(end=first.start + 1)
        yield from _from_lines(first, range(header.end + 1, first.end + 1), (*above, header))
    elif first.kind is BlockKind.PARAGRAPH:
        # Notes of a line each, which start with their date or time, read as one paragraph.
        later = range(first.start + 1, first.end + 1)
        dated = [number for number in later if lines[number - 1].lstrip("*_[(")[:1].isdigit()]
        yield from _from_lines(first, [first.start, *dated], above)
    else:
        yield piece


def _from_lines(block: Block, starts: Sequence[int], above: tuple[Block, ...]) -> Iterator[Piece]:
    for start, following in zip(starts, [*starts[1:], block.end + 1], strict=True):
        yield Piece(start, following - 1, above, (block._replace(start=start, end=following - 1),))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))
