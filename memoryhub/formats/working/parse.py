"""Cut a working-memory document into sections, and those into items."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.markup.tables import split_rows
from memoryhub.formats.working.topics import PLAIN_TITLES, Topic, topic_of

_REASON_WORD = r"reasons?|reasoning|rationale|why|raison|pourquoi|motif|justification|motivo"
_REASON_COLUMN = re.compile(_REASON_WORD, re.IGNORECASE)
_LABELLED_REASON = re.compile(rf"[ (](?:{_REASON_WORD}) ?: ", re.IGNORECASE)
_REASONS = (
    _LABELLED_REASON,
    re.compile(r"[ (](?=(?:because|parce qu|car |porque)\w*)", re.IGNORECASE),
    re.compile(r" (?:—|–|--?) "),
)
_CHECKBOX = re.compile(r"\[([xX*✓✅])\]\s*|\[[ ~/>-]\]\s*|(✅|☑\ufe0f?|✔\ufe0f?)\s*|[☐⬜]\s*")
_BOLD_LINE = re.compile(r"\*\*([^*]{1,80})\*\*[: ]*")
_SPACING = (BlockKind.BLANK, BlockKind.RULE)


@dataclass(frozen=True)
class Item:
    """An item of a section, as plain text.

    Only a decision has a `reason`; `done` is None where there is no checkbox.
    """

    text: str
    start: int
    end: int
    reason: str = ""
    done: bool | None = None


@dataclass(frozen=True)
class Section:
    """A section: lines `start` to `end`, its heading included.

    Text before any section has level 0 and no title.
    """

    topic: Topic
    title: str
    level: int
    start: int
    body_start: int
    end: int
    items: tuple[Item, ...]


@dataclass(frozen=True)
class WorkingMemory:
    """A parsed working-memory document. The sections cover every line once, in order."""

    title: str
    sections: tuple[Section, ...]

    def items(self, topic: Topic) -> list[Item]:
        return [item for section in self.sections if section.topic is topic for item in section.items]

    @property
    def progress(self) -> tuple[int, int]:
        """Tasks done, and tasks in all. A checkbox counts for more than the section it is in."""
        done = [item.done is not False for item in self.items(Topic.COMPLETED)]
        done += [item.done is True for item in self.items(Topic.PENDING)]
        done += [item.done for item in self.items(Topic.OTHER) if item.done is not None]
        return sum(done), len(done)


def parse_working_memory(path: str, lines: Sequence[str]) -> WorkingMemory:
    blocks = scan_blocks(lines, markup_of(path))
    below_title = (b.start for b in blocks if b.kind is BlockKind.HEADING and (b.level > 1 or b.start > 1))
    first = next(below_title, len(lines) + 1)
    blocks = [_as_heading(lines, block) if block.start < first else block for block in blocks]
    headings = [block for block in blocks if block.kind is BlockKind.HEADING]
    title = headings[0] if headings and _is_title(headings) else None
    groups: list[tuple[Block | None, Topic, list[Block]]] = [(None, Topic.OTHER, [])]
    for block in blocks:
        heading, topic, body = groups[-1]
        if block.kind is BlockKind.HEADING and block is not title and _starts_section(block, heading, topic):
            groups.append((block, topic_of(strip_markup(block.text)), []))
        else:
            body.append(block)
    sections = (_section(lines, heading, topic, body) for heading, topic, body in groups if heading or body)
    return WorkingMemory(strip_markup(title.text) if title else "", tuple(sections))


def _as_heading(lines: Sequence[str], block: Block) -> Block:
    """Turn a label in bold into a heading.

    Above the first subheading, a label in bold stands for one. A sentence in bold does not.
    """
    bold = block.kind is BlockKind.PARAGRAPH and _BOLD_LINE.fullmatch(" ".join(block.lines_of(lines)))
    if not bold or not (bold[0].rstrip("* ").endswith(":") or bold[1] in PLAIN_TITLES.values()):
        return block
    return replace(block, kind=BlockKind.HEADING, level=2, text=bold[1].rstrip(": "))


def _is_title(headings: list[Block]) -> bool:
    first, *others = headings
    if any(other.level <= first.level for other in others):
        return first.level == 1 and topic_of(first.text) is Topic.OTHER
    return first.level == 1 or (bool(others) and topic_of(first.text) is Topic.OTHER)


def _starts_section(block: Block, current: Block | None, topic: Topic) -> bool:
    """Tell whether a heading starts a section of its own.

    `Progress` may hold `Done` and `Next`. Under `Decisions`, a subheading is one decision.
    """
    if current is None or block.level <= current.level:
        return True
    holds_tasks = topic in (Topic.OTHER, Topic.COMPLETED, Topic.PENDING)
    return holds_tasks and topic_of(strip_markup(block.text)) not in (Topic.OTHER, topic)


def _section(lines: Sequence[str], heading: Block | None, topic: Topic, body: list[Block]) -> Section:
    items = tuple(item for item in _read_items(lines, body, topic) if item.text)
    if heading is None:
        return Section(topic, "", 0, 1, 1, body[-1].end, items)
    end = body[-1].end if body else heading.end
    return Section(
        topic, strip_markup(heading.text), heading.level, heading.start, heading.end + 1, end, items
    )


def _read_items(lines: Sequence[str], body: list[Block], topic: Topic) -> Iterator[Item]:
    blocks = [block for block in body if block.kind not in _SPACING]
    i = 0
    while i < len(blocks):
        block, end = blocks[i], i + 1
        if block.kind is BlockKind.TABLE:
            yield from _table_items(lines, block, topic)
        elif block.kind is BlockKind.HEADING:
            if (
                topic in (Topic.DECISIONS, Topic.QUESTIONS)
                and (end := _explained_until(lines, blocks, i)) > i + 1
            ):
                yield _item(lines, blocks[i:end], topic)
        elif block.kind is not BlockKind.COMMENT:
            while end < len(blocks) and _is_detail(lines, blocks[end], block):
                end += 1
            item = _item(lines, blocks[i:end], topic)
            introduces_a_list = block.kind is BlockKind.PARAGRAPH and item.text.endswith(":")
            if topic is Topic.OTHER or not introduces_a_list:
                yield item
        i = end


def _explained_until(lines: Sequence[str], blocks: list[Block], i: int) -> int:
    """Find the position after the blocks that explain a subheading.

    A subheading with prose or a reason under it is an item. Over a bare list, it only groups items.
    """
    end = next((j for j in range(i + 1, len(blocks)) if blocks[j].kind is BlockKind.HEADING), len(blocks))
    if end > i + 1 and blocks[i + 1].kind is BlockKind.PARAGRAPH:
        return end
    under = (f" {_words(lines, block)}" for block in blocks[i + 1 : end])
    return end if any(_LABELLED_REASON.match(text) for text in under) else i + 1


def _is_detail(lines: Sequence[str], block: Block, item: Block) -> bool:
    if item.kind is not BlockKind.LIST_ITEM or block.kind is BlockKind.HEADING:
        return False
    if block.kind is BlockKind.LIST_ITEM:
        return block.level > item.level and not _CHECKBOX.match(block.text)
    return lines[block.start - 1].startswith((" ", "\t"))


def _item(lines: Sequence[str], blocks: list[Block], topic: Topic) -> Item:
    text, *details = (_words(lines, block) for block in blocks)
    done = None
    if box := _CHECKBOX.match(text):
        text, done = text[box.end() :], bool(box[1] or box[2])
    whole, reason = " ".join([text, *details]), ""
    if topic is not Topic.DECISIONS:
        text = whole
    elif details and not _LABELLED_REASON.search(text):
        reason = " ".join(details)
        if label := _LABELLED_REASON.match(f" {reason}"):
            reason = reason[label.end() - 1 :]
    else:
        text, reason = _split_reason(whole)
    return Item(text, blocks[0].start, blocks[-1].end, reason, done)


def _split_reason(text: str) -> tuple[str, str]:
    """Split a decision from its reason. No reason is made up: a decision that gives none has none."""
    for pattern in _REASONS:
        if (cut := pattern.search(text)) and any(c.isalpha() for c in text[: cut.start()]):
            reason = text[cut.end() :]
            reason = reason.replace(")", "", 1) if cut[0].startswith("(") else reason
            return text[: cut.start()].rstrip(" ,;:—–-"), reason
    return text, ""


def _table_items(lines: Sequence[str], block: Block, topic: Topic) -> Iterator[Item]:
    rows = split_rows(lines, block.start, block.end)
    names = [strip_markup(cell) for cell in rows[0].cells] if rows else []
    why = next((i for i, name in enumerate(names) if _REASON_COLUMN.fullmatch(name)), None)
    for row in rows[1:]:
        cells = [strip_markup(cell) for cell in row.cells]
        reason = cells.pop(why) if topic is Topic.DECISIONS and why is not None and why < len(cells) else ""
        yield Item(" · ".join(filter(None, cells)), row.start, row.end, reason)


def _words(lines: Sequence[str], block: Block) -> str:
    own = block.lines_of(lines)
    if block.kind is BlockKind.HEADING:
        return strip_markup(block.text)
    return strip_markup(" ".join([block.text, *own[1:]] if block.kind is BlockKind.LIST_ITEM else own))
