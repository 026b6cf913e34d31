"""Cut a document into passages: the unit of search, review and citation.

A passage is known by its text, so its ends depend only on its own section. Appending a section, or
rotating another session's entry away, leaves it as it was.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, count

from memoryhub.core.layout import Markup
from memoryhub.core.markup.blocks import Block, BlockKind, iter_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.text import sha256

TARGET_CHARACTERS = 700
# A paragraph, a list item or a line is kept whole up to this.
MAX_CHARACTERS = 1_200
MAX_HEADING_CHARACTERS = 160
# A repeat shorter than this is punctuation or chance, not a note written twice.
MIN_REPEAT_CHARACTERS = 12

_LEAD_INS = {BlockKind.HEADING, BlockKind.CAPTION, BlockKind.ATTRIBUTE}
_WORDLESS = {BlockKind.BLANK, BlockKind.RULE, BlockKind.DELIMITER}
_HAS_WORD = re.compile(r"[^\W_]").search
_PIECE = re.compile(
    rf"(?s).{{1,{MAX_CHARACTERS}}}$"
    rf"|.{{{TARGET_CHARACTERS // 2},{TARGET_CHARACTERS}}}(?:[.!?;]\s|[。！？])"
    rf"|.{{{TARGET_CHARACTERS // 2},{TARGET_CHARACTERS}}}[\s,，、]"
    rf"|.{{{TARGET_CHARACTERS}}}"
)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A passage of a file. Its text is that of its lines or, for one very long line, a part of it."""

    start: int
    end: int
    headings: tuple[str, ...]
    text: str

    @property
    def text_hash(self) -> str:
        return sha256(self.text.encode())


@dataclass(slots=True)
class _Span:
    start: int
    end: int
    size: int
    headings: tuple[str, ...]
    opens: bool  # nothing but a lead-in may come before it in a passage
    leads_in: bool  # it belongs with what follows


def cut_passages(lines: Sequence[str], markup: Markup, cuts: Collection[int] = ()) -> list[Excerpt]:
    """Cut a document into passages.

    No passage runs from above a line in `cuts` into it: give the edges of session entries.
    """
    repeated = _repeated_lines(lines)
    # The last lies beyond the end, so that there is always a next one.
    walls = sorted({*cuts, *(number + 1 for number in repeated), len(lines) + 1})
    packed: list[_Span] = []
    next_wall = 0
    for span in _spans(lines, markup, walls, repeated):
        if span.start < next_wall and _fits(packed[-1], span):
            last = packed[-1]
            last.end, last.size, last.headings = span.end, last.size + span.size, span.headings
            last.leads_in = last.leads_in and span.leads_in
        else:
            packed.append(span)
        if span.end >= next_wall:
            next_wall = walls[bisect_right(walls, span.end)]
    return [
        Excerpt(span.start, span.end, span.headings, text)
        for span in packed
        for text in _texts(lines, span)
        if _HAS_WORD(text)
    ]


def _fits(passage: _Span, span: _Span) -> bool:
    size = passage.size + span.size
    if passage.leads_in:
        return size <= MAX_CHARACTERS
    # Stop at whichever end is nearer the target.
    return not span.opens and size <= MAX_CHARACTERS and passage.size + size <= 2 * TARGET_CHARACTERS


def _texts(lines: Sequence[str], span: _Span) -> list[str]:
    text = "\n".join(lines[span.start - 1 : span.end]).rstrip()
    return _PIECE.findall(text) if span.start == span.end else [text]


def _spans(lines: Sequence[str], markup: Markup, walls: list[int], repeated: set[int]) -> Iterator[_Span]:
    """The smallest things that a passage holds whole: blocks or, of a large or divided block, lines."""
    trail: list[Block] = []
    headings: tuple[str, ...] = ()
    characters = [0, *accumulate(map(len, lines))]
    for block in iter_blocks(lines, markup):
        if (kind := block.kind) in _WORDLESS:
            continue
        leads_in = kind in _LEAD_INS
        if is_heading := leads_in and kind is BlockKind.HEADING:
            while trail and trail[-1].level >= block.level:
                trail.pop()
            headings = (*headings[: len(trail)], strip_markup(block.text[:MAX_HEADING_CHARACTERS]))
            trail.append(block)
        start, end = block.start, block.end
        size = characters[end] - characters[start - 1] + end - start + 1
        is_divided = start < end and walls[bisect_right(walls, start)] <= end
        is_repeated = repeated and not repeated.isdisjoint(range(start, end + 1))
        if size <= MAX_CHARACTERS and not is_divided and not is_repeated:
            yield _Span(start, end, size, headings, is_heading, leads_in)
            continue
        for number in range(start, end + 1):
            if number not in repeated and lines[number - 1].strip():
                yield _Span(number, number, len(lines[number - 1]) + 1, headings, is_heading, False)


def _repeated_lines(lines: Sequence[str]) -> set[int]:
    """Lines that say again, in full, what comes just before them: a log that went from A to A, A, B."""
    numbers = list(compress(count(1), map(_HAS_WORD, lines)))
    texts = [lines[number - 1].rstrip() for number in numbers]
    first_seen: dict[str, int] = {}
    last_seen: dict[str, int] = {}
    repeated: set[int] = set()
    resume = 0
    for here, text in enumerate(texts):
        if (first := first_seen.setdefault(text, here)) == here:
            continue
        for earlier in (first, last_seen.get(text, first)) if here >= resume else ():
            end = 2 * here - earlier
            if end <= len(texts) and _says_again(texts, earlier, here):
                repeated.update(range(numbers[here], numbers[end - 1] + 1))
                resume = end
                break
        last_seen[text] = here
    return repeated


def _says_again(texts: Sequence[str], earlier: int, here: int) -> bool:
    length = here - earlier
    # From the end, where near misses differ.
    if any(texts[earlier + offset] != texts[here + offset] for offset in reversed(range(length))):
        return False
    return sum(len(text.strip()) for text in texts[earlier:here]) >= MIN_REPEAT_CHARACTERS
