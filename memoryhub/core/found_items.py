"""The statements of a memory file, each with the headings and lead-ins that give it its meaning."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from typing import NamedTuple

from memoryhub.core.entry_traits import EntryKind
from memoryhub.core.layout import Markup
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks
from memoryhub.core.markup.tables import Row, is_separator, split_rows
from memoryhub.core.memory_items import one_line, read_text, split_label
from memoryhub.core.statements.parts import CODE_SPAN, code_span

_IS_CODE = "Code of several lines, or with nothing to introduce it, cannot be one line of memory."
_INTRODUCES = "It only introduces what follows."
_HAS_NO_HEADER = "Its table has no header to say what each cell means."
_MARKS = (("[ ]", "It is an open task."), (("~~", "[.line-through]"), "It is struck out."))

_WORD = re.compile(r"[^\W_]")
_EMPHASISED = re.compile(r"(\*\*?|__?)([^*_]+)\1:?")
_EMPHASIS = re.compile(
    rf"{CODE_SPAN}|"
    r"(?<![^\s(])(?P<mark>\*|__?)(?P<words>[^\W_][^*_`\[\]]*+)(?<![\s/\\])(?P=mark)(?=[.,;:!?)]*(?:\s|$))"
)
_NAMES_THE_FILE = re.compile(r"\b(?:memory|memories|m[ée]moire)\b", re.IGNORECASE)
# Headings that tell no more than an entry's kind does. Any other may turn the sense of what it heads.
_KIND_BY_HEADING = {
    **{f"{kind.label.lower()}{plural}": kind for kind in EntryKind for plural in ("", "s")},
    "lessons learned": EntryKind.LESSON,
    "leçons": EntryKind.LESSON,
    "règles": EntryKind.RULE,
    "key decisions": EntryKind.DECISION,
    "décisions": EntryKind.DECISION,
    "key facts": EntryKind.FACT,
    **dict.fromkeys(["notes", "general", "misc", "memory", "long-term memory"]),
}
_TEXT = (BlockKind.LIST_ITEM, BlockKind.PARAGRAPH, BlockKind.QUOTE, BlockKind.CAPTION)
_READ = (*_TEXT, BlockKind.HEADING, BlockKind.CODE, BlockKind.TABLE, BlockKind.RULE)
_BELOW_ANY_HEADING = 7


@dataclass(frozen=True)
class FoundItem:
    """A statement in a file. It has a kind if a label such as `Rule:`, or its heading, names one."""

    own_text: str
    kind: EntryKind | None
    start: int
    end: int
    # Its headings and lead-ins, the outermost first.
    context: tuple[str, ...] = ()
    # Why it cannot be an entry.
    problem: str = ""

    @property
    def text(self) -> str:
        leads = (lead if lead[-1] in ".!?。" else f"{lead}:" for lead in self.context)
        return " ".join([*leads, self.own_text])


class _Lead(NamedTuple):
    block: Block
    text: str


def read_items(lines: Sequence[str], markup: Markup, *, in_block: bool = False) -> list[FoundItem]:
    """Read each list item, paragraph, quote, table row and code block.

    In a memory block, a line that is not indented is an item of its own, and a labelled one stands alone.
    """
    blocks = [block for block in scan_blocks(lines, markup) if block.kind in _READ]
    if in_block:
        blocks = [part for block in blocks for part in _split_at_margin(block, lines)]
    return list(_Reader(lines, markup, blocks, in_block).items())


class _Reader:
    def __init__(self, lines: Sequence[str], markup: Markup, blocks: list[Block], in_block: bool) -> None:
        self.lines, self.markup, self.in_block = lines, markup, in_block
        self.following: dict[Block, Block | None] = dict(zip_longest(blocks, blocks[1:]))
        self.headings: dict[int, str] = {}
        self.leads: list[_Lead] = []
        tops = [block for block in blocks if block.kind is BlockKind.HEADING and block.level == 1]
        self.title = tops[0] if len(tops) == 1 and _NAMES_THE_FILE.search(tops[0].text) else None

    def items(self) -> Iterator[FoundItem]:
        for block in self.following:
            while self.leads and not self._governs(self.leads[-1].block, block):
                self.leads.pop()
            if block.kind is BlockKind.HEADING:
                self._enter(block.level, "" if block is self.title else self._read(block.text))
            elif block.kind is BlockKind.TABLE:
                yield from self._rows(block)
            elif block.kind is BlockKind.CODE:
                yield from self._code(block)
            elif block.kind in _TEXT:
                yield from self._text(block)

    def _enter(self, level: int, heading: str) -> None:
        self.headings = {above: text for above, text in self.headings.items() if above < level}
        self.headings[level] = heading
        self.leads.clear()

    def _text(self, block: Block) -> Iterator[FoundItem]:
        written, following = self._written(block), self.following[block]
        in_bold = (
            block.kind is BlockKind.PARAGRAPH and not self._indent(block) and _EMPHASISED.fullmatch(written)
        )
        if in_bold and not (self.leads or self.in_block or in_bold[2].endswith((".", "!"))):
            self._enter(_BELOW_ANY_HEADING, read_text(written, self.markup))
            return
        label, text = split_label(read_text(written, self.markup))
        if not (label and self.in_block):
            label, text = split_label(self._read(written))
        item = self._item(text, block.start, block.end, label)
        if block.marker[:1].isdigit() and not label:
            # It may be one step of several.
            item = replace(item, own_text=f"{block.marker} {text}")
        leads_on = bool(following and self._governs(block, following))
        if leads_on:
            self.leads.append(_Lead(block, item.own_text))
        is_sentence = block.kind is not BlockKind.LIST_ITEM and text.endswith((".", "!", "。"))
        if (leads_on and not is_sentence) or _ends_in_colon(text):
            item = item if label and self.in_block else replace(item, problem=item.problem or _INTRODUCES)
        if _WORD.search(text) or (label and text):
            yield item

    def _code(self, block: Block) -> Iterator[FoundItem]:
        own = block.lines_of(self.lines)
        inside = own[1 : -1 if block.closed else None] if block.marker else own
        if code := [" ".join(line.split()) for line in inside if line.strip()]:
            item = self._item(one_line(code_span(" ".join(code))), block.start, block.end)
            yield item if len(code) == 1 and self.leads else replace(item, problem=_IS_CODE)

    def _rows(self, block: Block) -> Iterator[FoundItem]:
        rows = split_rows(self.lines, block.start, block.end)
        header = rows.pop(0).cells if len(rows) > 1 and self._is_header(rows[0], block) else []
        for row in rows:
            fits = len(header) == len(row.cells)
            names = header if fits else [""] * len(row.cells)
            cells = (
                f"{name}: {cell}" if name else cell
                for name, cell in zip(names, row.cells, strict=True)
                if cell
            )
            item = self._item(self._read("; ".join(cells)), row.start, row.end)
            if _WORD.search(item.own_text):
                yield item if fits else replace(item, problem=_HAS_NO_HEADER)

    def _is_header(self, row: Row, table: Block) -> bool:
        below = self.lines[row.end]
        if not table.marker:
            return is_separator(below)
        options = self.lines[table.start - 2] if table.start > 1 else ""
        return bool(re.match(r"\[.*\bheader", options)) or (row.start == row.end and not below.strip())

    def _item(self, text: str, start: int, end: int, label: EntryKind | None = None) -> FoundItem:
        if label and self.in_block:
            return FoundItem(text, label, start, end)
        kind, context = label, []
        for lead in [*self.headings.values(), *(each.text for each in self.leads)]:
            bare = _without_colon(lead)
            if (name := bare.lower()) in _KIND_BY_HEADING:
                kind = label or _KIND_BY_HEADING[name] or kind
            elif bare:
                context.append(bare)
        problem = next(
            (why for each in (*context, text) for mark, why in _MARKS if each.startswith(mark)), ""
        )
        return FoundItem(text, kind, start, end, tuple(context), problem)

    def _read(self, written: str) -> str:
        """Read text that was written by hand. Its emphasis becomes bold, the only kind that an entry has."""

        def bold(found: re.Match[str]) -> str:
            mark, words = found["mark"], found["words"]
            # Around one word, the marks may as well be part of a pattern or a name.
            is_meant = words and (" " in words or (mark == "*" and self.markup is Markup.ASCIIDOC))
            return f"**{words}**" if is_meant else found[0]

        return read_text(_EMPHASIS.sub(bold, written), self.markup)

    def _written(self, block: Block) -> str:
        own = block.lines_of(self.lines)
        if block.kind is BlockKind.QUOTE:
            return " ".join(line.lstrip("> ") for line in own)
        return " ".join([block.text or own[0], *own[1:]]).strip()

    def _governs(self, lead: Block, block: Block) -> bool:
        """Tell whether a block is read in the light of an earlier one, given that all between them are."""
        if block.kind in (BlockKind.HEADING, BlockKind.RULE):
            return False
        announces = lead.kind is BlockKind.CAPTION or _ends_in_colon(self._written(lead))
        if block.kind is not BlockKind.LIST_ITEM:
            is_shown = lead.kind is not BlockKind.LIST_ITEM and block.kind not in _TEXT
            is_inside = self._indent(block) > self._indent(lead) or self._is_attached(block)
            return is_inside or (self.following[lead] is block and (announces or is_shown))
        if lead.kind is BlockKind.LIST_ITEM:
            return self._is_nested(lead, block) or (announces and self._heads_flat_list(lead, block))
        if self._is_attached(lead):
            return announces and block.level > 1
        return self._indent(block) >= self._indent(lead) and (announces or not self.in_block)

    def _is_nested(self, lead: Block, item: Block) -> bool:
        if item.level > lead.level or self.markup is not Markup.ASCIIDOC or self.in_block:
            return item.level > lead.level
        # In AsciiDoc, a list with another bullet belongs to the item above it.
        return _bullet(item) not in {_bullet(lead), *(_bullet(each.block) for each in self.leads)}

    def _heads_flat_list(self, lead: Block, item: Block) -> bool:
        """Tell whether an item is one of those that were meant to be indented under `- Never do:`."""
        first = self.following[lead]
        is_flat = first and first.kind is BlockKind.LIST_ITEM and not self._is_nested(lead, first)
        is_adjacent = item is first or bool(self.lines[item.start - 2].strip())
        return bool(is_flat and is_adjacent and item.level == lead.level) and not _ends_in_colon(item.text)

    def _is_attached(self, block: Block) -> bool:
        """Tell whether AsciiDoc's `+` joins a block to the list item above."""
        return "+" in (line.strip() for line in self.lines[max(block.start - 3, 0) : block.start - 1])

    def _indent(self, block: Block) -> int:
        line = self.lines[block.start - 1].expandtabs(4)
        return len(line) - len(line.lstrip())


def _split_at_margin(block: Block, lines: Sequence[str]) -> list[Block]:
    if block.kind not in (BlockKind.LIST_ITEM, BlockKind.PARAGRAPH):
        return [block]
    starts = [number for number in range(block.start + 1, block.end + 1) if lines[number - 1][0] not in " \t"]
    first, *others = pairwise([block.start, *starts, block.end + 1])
    return [block._replace(end=first[1] - 1), *(Block(BlockKind.PARAGRAPH, a, b - 1) for a, b in others)]


def _bullet(block: Block) -> str:
    return "1" if block.marker[:1].isdigit() else block.marker[:1]


def _ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def _without_colon(lead: str) -> str:
    emphasised = _EMPHASISED.fullmatch(lead)
    return (emphasised[2] if emphasised else lead).rstrip(":： ")
