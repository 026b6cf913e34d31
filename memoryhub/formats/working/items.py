"""Read the items of one section: what each says, what it stands under, and whether it still stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from textwrap import dedent
from typing import NamedTuple

from memoryhub.core.markup.blocks import Block, BlockKind
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.markup.tables import split_rows
from memoryhub.formats.working import withdrawal
from memoryhub.formats.working.topics import Topic

_REASON_WORD = r"reasons?|reasoning|rationale|why|raison|pourquoi|motif|justification|motivo"
_REASON_COLUMN = re.compile(_REASON_WORD, re.IGNORECASE)
_SUBJECT_COLUMN = re.compile(r"d[eé]cisi[oó]n|choice|choix|chosen|task|question|title|what", re.IGNORECASE)
_STATUS_TITLE = re.compile(r"\W*+statu[st][*_ ]*+(?::|$)", re.IGNORECASE)
_LABELLED_REASON = re.compile(rf"[ (](?:{_REASON_WORD}) ?: ", re.IGNORECASE)
_REASONS = (
    _LABELLED_REASON,
    re.compile(r"[ (](?=(?:because|parce qu|car |porque)\w*)", re.IGNORECASE),
    re.compile(r" (?:—|–|--?) "),
)
_CHECKBOX = re.compile(r"\[([xX*✓✅])\]\s*|\[[ ~/>-]\]\s*|(✅|☑\ufe0f?|✔\ufe0f?)\s*|[☐⬜]\s*")
_FOLDING_TAG = re.compile(r"</?(?:details|summary)\b[^<>]*>")
_CLOSING_TAG = re.compile(r"</(?:details|del|s|strike)>$")
_SPACING = (BlockKind.BLANK, BlockKind.RULE)
_VERBATIM = (BlockKind.CODE, BlockKind.FRONT_MATTER)
_SPAN = re.compile(r"`[^`]*+`")
# Of labels in a list within a list.
_DEEPEST = 16
_WITH_REASONS = (Topic.DECISIONS, Topic.WITHDRAWN)
# Elsewhere, a status may be that of what the item describes.
_WITH_STATUS = (Topic.DECISIONS, Topic.PENDING, Topic.QUESTIONS)


@dataclass(frozen=True)
class Item:
    """An item of a section, as plain text. Of one that stands, words that are struck out are no part.

    Only a decision has a `reason`; `done` is None where there is no checkbox.
    """

    text: str
    start: int
    end: int
    reason: str = ""
    done: bool | None = None
    # All that its lines say, markup included, on one line.
    written: str = ""
    # The titles above it: its section's, subheadings, a line that introduces its list, a parent item.
    under: tuple[str, ...] = ()
    # Why it no longer stands: "struck out", "under Rejected", "marked superseded". Empty if it does.
    withdrawal: str = ""
    # Where every character counts: its blocks of code, and the spans of code that hold uneven spacing.
    code: tuple[str, ...] = ()


class Label(NamedTuple):
    """A heading, or a line that introduces what follows."""

    block: Block
    title: str
    withdrawal: str


class Group(NamedTuple):
    """The blocks of one item or table or, of a label that is no item, none."""

    blocks: list[Block]
    labels: tuple[Label, ...]

    @property
    def withdrawn_by(self) -> Label | None:
        return next((label for label in self.labels if label.withdrawal), None)


def read_label(lines: Sequence[str], block: Block) -> Label:
    written = _FOLDING_TAG.sub("", _written(lines, block)).strip()
    title = strip_markup(withdrawal.with_struck_words(written)).rstrip(": ")
    return Label(block, title, withdrawal.withdraws_what_follows(written))


def group_blocks(
    lines: Sequence[str], body: Sequence[Block], topic: Topic, above: tuple[Label, ...]
) -> Iterator[Group]:
    """Gather a section's blocks into items, each with the labels that it stands under."""
    blocks = [block for block in body if block.kind not in (*_SPACING, BlockKind.COMMENT)]
    headings: tuple[Label, ...] = ()
    lead_in: tuple[Label, ...] = ()
    parents: tuple[Label, ...] = ()
    i = 0
    while i < len(blocks):
        block, end = blocks[i], i + 1
        depth = block.level if block.kind is BlockKind.LIST_ITEM else 0
        parents = tuple(each for each in parents[:_DEEPEST] if each.block.level < depth)
        if block.kind is BlockKind.HEADING:
            label, lead_in = read_label(lines, block), ()
            headings = (*(each for each in headings if each.block.level < block.level), label)
            explains = topic in (*_WITH_REASONS, Topic.QUESTIONS) and not withdrawal.names_a_status(
                label.title
            )
            end = _explained_until(lines, blocks, i) if explains else end
            yield Group(blocks[i:end] if end > i + 1 else [], (*above, *headings))
        elif _introduces(lines, block):
            lead_in = (read_label(lines, block),)
            # "Use SQLite because:" is a decision, as well as an introduction.
            decides = topic is Topic.DECISIONS and _split_reason(strip_markup(_written(lines, block)))[1]
            yield Group([block] if topic is Topic.OTHER or decides else [], (*above, *headings, *lead_in))
        else:
            if block.kind is BlockKind.PARAGRAPH and lead_in and lead_in[0].block is not blocks[i - 1]:
                lead_in = ()
            while end < len(blocks) and _is_detail(lines, blocks[end], block):
                end += 1
            labels = (*above, *headings, *lead_in, *parents)
            if end > i + 1 and len(labels) < _DEEPEST and _is_status_alone(lines, block):
                yield from group_blocks(
                    lines, blocks[i + 1 : end], topic, (*labels, read_label(lines, block))
                )
            else:
                yield Group(blocks[i:end], labels)
                # A nested checkbox is an item of its own, which can move from one parent to another.
                if depth:
                    title = _without_box(_words(_written(lines, block), keeps_struck=True))
                    parents = (*parents, Label(block, title, ""))
                    yield Group([], (*labels, parents[-1]))
            if _CLOSING_TAG.fullmatch(lines[blocks[end - 1].end - 1].strip()):
                lead_in = ()
        i = end


def read_items(lines: Sequence[str], group: Group, topic: Topic) -> Iterator[Item]:
    if group.blocks and group.blocks[0].kind is BlockKind.TABLE:
        yield from _table_items(lines, group, topic)
    elif group.blocks:
        yield _item(lines, group, topic)


def _introduces(lines: Sequence[str], block: Block) -> bool:
    if block.kind is BlockKind.PARAGRAPH and strip_markup(_written(lines, block)).endswith(":"):
        return True
    if block.kind not in (BlockKind.PARAGRAPH, BlockKind.CAPTION, BlockKind.ATTRIBUTE):
        return False
    return withdrawal.opens_a_strike(_written(lines, block)) or _is_status_alone(lines, block)


def _is_status_alone(lines: Sequence[str], block: Block) -> bool:
    """Tell `Rejected ideas:`, which only introduces, from `Rejected: Redis`, which is an item."""
    return withdrawal.is_status_alone(strip_markup(_FOLDING_TAG.sub("", _written(lines, block))))


def _explained_until(lines: Sequence[str], blocks: list[Block], i: int) -> int:
    """Find the position after the blocks that explain a subheading.

    A subheading with prose or a reason under it is an item. Over a bare list, it only groups items.
    One with a "Status" subheading of its own is a record, and all its parts explain it.
    """
    level = blocks[i].level
    after = (j for j in range(i + 1, len(blocks)) if blocks[j].kind is BlockKind.HEADING)
    end = next((j for j in after if blocks[j].level <= level), len(blocks))
    parts = [block for block in blocks[i + 1 : end] if block.kind is BlockKind.HEADING]
    top = min((part.level for part in parts), default=0)
    if any(part.level == top and _STATUS_TITLE.match(part.text) for part in parts):
        return end
    end = next((j for j in range(i + 1, len(blocks)) if blocks[j].kind is BlockKind.HEADING), len(blocks))
    if end == i + 1 or blocks[i + 1].kind is BlockKind.PARAGRAPH:
        return end
    # A reason that is nested belongs to the item above it.
    own = (block for block in blocks[i + 1 : end] if not _is_detail(lines, block, blocks[i + 1]))
    under = (f" {strip_markup(_written(lines, block))}" for block in own)
    return end if any(_LABELLED_REASON.match(text) for text in under) else i + 1


def _is_detail(lines: Sequence[str], block: Block, item: Block) -> bool:
    if item.kind is not BlockKind.LIST_ITEM or block.kind is BlockKind.HEADING:
        return False
    if block.kind is BlockKind.LIST_ITEM:
        return block.level > item.level and not _CHECKBOX.match(block.text)
    return lines[block.start - 1].startswith((" ", "\t"))


def _item(lines: Sequence[str], group: Group, topic: Topic) -> Item:
    first = group.blocks[0]
    written = [_written(lines, block) for block in group.blocks]
    is_struck = first.kind is not BlockKind.CODE and withdrawal.is_struck_out(_without_box(written[0]))
    text, *details = (_words(each, is_struck) for each in written)
    done = None
    if box := _CHECKBOX.match(text):
        text, done = text[box.end() :], bool(box[1] or box[2])
    own = "" if first.kind in _VERBATIM else text
    notes = list(_notes(group.blocks[1:], details))
    status = withdrawal.marked_status(own, notes, is_decision=topic is Topic.DECISIONS)
    whole, reason = " ".join(filter(None, [text, *details])), ""
    if topic not in _WITH_REASONS:
        text = whole
    elif details and not _LABELLED_REASON.search(text):
        reason = " ".join(filter(None, details))
        if label := _LABELLED_REASON.match(f" {reason}"):
            reason = reason[label.end() - 1 :]
    else:
        text, reason = _split_reason(whole)
    # A subheading that is an item does not stand under itself.
    group = group._replace(labels=tuple(label for label in group.labels if label.block is not first))
    shown = " ".join(_with_structure(lines, group.blocks))
    code = tuple(each for block in group.blocks for each in _code(lines, block))
    item = Item(text, first.start, group.blocks[-1].end, reason, done, shown, code=code)
    return _placed(item, group, topic, is_struck, status)


def _notes(blocks: list[Block], details: list[str]) -> Iterator[str]:
    """Give the details that may tell an item's status. Code does not, nor does a part such as "Options"."""
    is_own = True
    for block, detail in zip(blocks, details, strict=True):
        if block.kind is BlockKind.HEADING:
            is_own = withdrawal.names_a_field(detail)
        if is_own and block.kind not in _VERBATIM:
            yield detail


def _with_structure(lines: Sequence[str], blocks: list[Block]) -> Iterator[str]:
    """Give each block on one line, with signs for the nesting and indentation that one line would lose."""
    levels: list[int] = []
    for block in blocks:
        if block.kind in _VERBATIM:
            code = _code(lines, block)[0].split("\n")
            yield " ↵ ".join("␣" * (len(line) - len(line.lstrip())) + line.strip() for line in code)
        elif block.kind is BlockKind.LIST_ITEM and block is not blocks[0]:
            levels = [*(level for level in levels[:_DEEPEST] if level < block.level), block.level]
            yield f"{'›' * len(levels)} {_written(lines, block)}"
        else:
            yield _written(lines, block)


def _code(lines: Sequence[str], block: Block) -> list[str]:
    if block.kind in _VERBATIM:
        return [dedent("\n".join(block.lines_of(lines)))]
    spans = _SPAN.findall(" ".join(line.strip() for line in block.lines_of(lines)))
    return [span for span in spans if span != " ".join(span.split())]


def _without_box(text: str) -> str:
    return text[box.end() :] if (box := _CHECKBOX.match(text)) else text


def _table_items(lines: Sequence[str], group: Group, topic: Topic) -> Iterator[Item]:
    rows = split_rows(lines, group.blocks[0].start, group.blocks[0].end)
    names = [strip_markup(cell) for cell in rows[0].cells] if rows else []
    why = next((i for i, name in enumerate(names) if _REASON_COLUMN.fullmatch(name)), None)
    why = why if topic in _WITH_REASONS else None
    names = [name for i, name in enumerate(names) if i != why]
    for row in rows[1:]:
        cells = [" ".join(cell.split()) for cell in row.cells]
        written = " | ".join(cells)
        reason = cells.pop(why) if why is not None and why < len(cells) else ""
        worded = sorted(cells, key=lambda cell: -sum(map(str.isalpha, _words(cell, keeps_struck=True))))
        is_struck = any(map(withdrawal.is_struck_out, [*cells[:1], *worded[:1]]))
        cells = [_words(cell, is_struck) for cell in cells]
        status = _row_status(list(zip(cells, chain(names, repeat("")), strict=False)), topic)
        text = " · ".join(filter(None, cells))
        item = Item(text, row.start, row.end, _words(reason, is_struck), None, written)
        yield _placed(item, group, topic, is_struck, status)


def _row_status(cells: list[tuple[str, str]], topic: Topic) -> str:
    """Find a status in a cell of its own, or on the row's subject. On another cell it is an alternative's."""
    named = (cell for cell, column in cells if _SUBJECT_COLUMN.fullmatch(column))
    worded = (cell for cell, _ in cells)
    subject = next((cell for cell in chain(named, worded) if not withdrawal.is_numbering(cell)), "")
    found = [withdrawal.status_in_cell(cell, column) for cell, column in cells]
    found.append(withdrawal.marked_status(subject, [], is_decision=topic is Topic.DECISIONS))
    return next(filter(None, found), "")


def _placed(item: Item, group: Group, topic: Topic, is_struck: bool, status: str) -> Item:
    """Add what an item stands under, and whether it stands. To strike a finished task is to tick it off."""
    is_finished = topic not in _WITH_REASONS and (
        item.done or (topic is Topic.COMPLETED and item.done is None)
    )
    causes = [
        withdrawal.STRUCK_OUT if is_struck and not is_finished else "",
        group.withdrawn_by.withdrawal if group.withdrawn_by else "",
        status if topic in _WITH_STATUS else "",
    ]
    under = tuple(label.title for label in group.labels)
    return replace(item, under=under, withdrawal=next(filter(None, causes), ""))


def _split_reason(text: str) -> tuple[str, str]:
    """Split a decision from its reason. No reason is made up: a decision that gives none has none."""
    for pattern in _REASONS:
        cut = pattern.search(text)
        before = text[: cut.start()] if cut else ""
        # "S3" may be a decision, and "Session 3" is not.
        if cut and any(map(str.isalpha, before)) and not (" " in before and withdrawal.is_numbering(before)):
            reason = text[cut.end() :]
            reason = reason.replace(")", "", 1) if cut[0].startswith("(") else reason
            return before.rstrip(" ,;:—–-"), reason
    return text, ""


def _written(lines: Sequence[str], block: Block) -> str:
    """Give a block's text on one line, without the mark of a heading or a list item."""
    own = list(block.lines_of(lines))
    if block.kind in (BlockKind.HEADING, BlockKind.CAPTION):
        own = [block.text]
    elif block.kind is BlockKind.LIST_ITEM:
        own[0] = block.text
    return " ".join(" ".join(own).split())


def _words(written: str, keeps_struck: bool) -> str:
    unmarked = withdrawal.with_struck_words if keeps_struck else withdrawal.without_struck_words
    return strip_markup(_CLOSING_TAG.sub("", unmarked(written)))
