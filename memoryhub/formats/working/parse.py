"""Cut a working-memory document into sections."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.working.items import Item, group_blocks, read_items, read_label
from memoryhub.formats.working.topics import PLAIN_TITLES, Topic, topic_of
from memoryhub.formats.working.withdrawal import withdraws_what_follows

_BOLD_LINE = re.compile(r"\*\*([^*]{1,80})\*\*[: ]*")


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
    # Its own, and those of the labels in it.
    titles: frozenset[str]
    # Where it ends with a part such as "Rejected", the line at which that starts.
    withdrawn_from: int | None = None

    @property
    def standing(self) -> list[Item]:
        return [item for item in self.items if not item.withdrawal]


@dataclass(frozen=True)
class WorkingMemory:
    """A parsed working-memory document. The sections cover every line once, in order."""

    title: str
    sections: tuple[Section, ...]
    # Those that say something and are in no item: headings, introductions, comments, tables' headers.
    other_lines: tuple[str, ...]

    def items(self, topic: Topic) -> list[Item]:
        """List the items on a topic that still stand."""
        return [item for section in self.sections if section.topic is topic for item in section.standing]

    @cached_property
    def titles(self) -> frozenset[str]:
        return frozenset(title for section in self.sections for title in section.titles)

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
            groups.append((block, _topic(block), []))
        else:
            body.append(block)
    sections = [_section(lines, heading, topic, body) for heading, topic, body in groups if heading or body]
    return WorkingMemory(
        strip_markup(title.text) if title else "", tuple(sections), _other_lines(lines, blocks, sections)
    )


def _as_heading(lines: Sequence[str], block: Block) -> Block:
    """Turn a label in bold into a heading.

    Above the first subheading, a label in bold stands for one. A sentence in bold does not.
    """
    bold = block.kind is BlockKind.PARAGRAPH and _BOLD_LINE.fullmatch(" ".join(block.lines_of(lines)))
    if not bold or not (bold[0].rstrip("* ").endswith(":") or bold[1] in PLAIN_TITLES.values()):
        return block
    return block._replace(kind=BlockKind.HEADING, level=2, text=bold[1].rstrip(": "))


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
    if topic is Topic.OTHER:
        return _topic(block) is not Topic.OTHER
    holds_tasks = topic in (Topic.COMPLETED, Topic.PENDING)
    return holds_tasks and _topic(block) not in (Topic.OTHER, Topic.WITHDRAWN, topic)


def _topic(heading: Block) -> Topic:
    return Topic.WITHDRAWN if withdraws_what_follows(heading.text) else topic_of(strip_markup(heading.text))


def _section(lines: Sequence[str], heading: Block | None, topic: Topic, body: list[Block]) -> Section:
    own = (read_label(lines, heading),) if heading else ()
    groups = list(group_blocks(lines, body, topic, own))
    items = tuple(item for group in groups for item in read_items(lines, group, topic) if item.text)
    titles = frozenset(label.title for labels in (own, *(each.labels for each in groups)) for label in labels)
    if heading is None:
        return Section(topic, "", 0, 1, 1, body[-1].end, items, titles)
    end = body[-1].end if body else heading.end
    closing = list(takewhile(bool, (group.withdrawn_by for group in reversed(groups))))
    first = closing[-1].block.start if closing and closing[-1] and topic is not Topic.WITHDRAWN else None
    title = strip_markup(heading.text)
    return Section(topic, title, heading.level, heading.start, heading.end + 1, end, items, titles, first)


def _other_lines(
    lines: Sequence[str], blocks: Sequence[Block], sections: Sequence[Section]
) -> tuple[str, ...]:
    items = (item for section in sections for item in section.items)
    in_items = {number for item in items for number in range(item.start, item.end + 1)}
    for comment in (block for block in blocks if block.kind is BlockKind.COMMENT):
        in_items.difference_update(range(comment.start, comment.end + 1))
    others = (line for number, line in enumerate(lines, 1) if number not in in_items)
    return tuple(" ".join(line.split()) for line in others if any(map(str.isalnum, line)))
