"""A document as whole pieces, of which a briefing shows some."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Self

from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.base import Files
from memoryhub.formats.mentions import find_mention
from memoryhub.formats.working import Item, Topic, parse_working_memory
from memoryhub.formats.working.topics import topic_of

# A dot stands for an accented letter.
_RULES = re.compile(
    r"\b(?:rules?|r.gles?|reglas?|never|jamais|interdi\w+|absolu\w*|mandatory|obligatoires?|critical|critiques?"
    r"|constraints?|contraintes?|boundaries|safety|red lines)\b",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"\W*(?:none|nothing|n/a|aucune?|rien|nada)?(?: yet)?\W*", re.IGNORECASE)
# What an agent that resumes work needs first.
_TOPIC_ORDER = [Topic.PENDING, Topic.QUESTIONS, Topic.DECISIONS, Topic.OTHER, Topic.COMPLETED, Topic.FILES]
_LINE_MARK = re.compile(r"\s*(?:(?:[-*+.#=>]+|[0-9]+[.)])\s+|\|\s*)?")
_LEAD_INS = (BlockKind.HEADING, BlockKind.CAPTION, BlockKind.ATTRIBUTE)


class Part(Enum):
    """The parts of a briefing, in their order."""

    RULES = "Identity and rules"
    MEMORY = "Semantic memory"
    TASK = "Current task"
    SESSIONS = "Recent sessions, newest first"


@dataclass(frozen=True, eq=False)
class Piece:
    start: int
    end: int
    # Those that it stands under, the outermost first. They are shown with it.
    headings: tuple[Block, ...] = ()


@dataclass(eq=False)
class BriefedText:
    """A file, a session's entry in a ledger or, without a path, the entries of semantic memory."""

    part: Part
    path: str
    lines: Sequence[str]
    pieces: list[Piece]  # the most wanted first
    # The first and last line, where it is one entry of its file.
    span: tuple[int, int] | None = None
    remark: str = ""
    # What is given before anything but the current task, as who the agent is and what it must never do.
    essential: set[Piece] = field(default_factory=set)
    # Whether it is worth giving in part even when it is not the latest, as a day of notes is.
    is_divisible: bool = False
    # Within the rules, the lower comes first.
    rank: int = 10
    kept: set[Piece] = field(default_factory=set)
    # By line, what the briefing says before the line's own words.
    flags: dict[int, str] = field(default_factory=dict)

    @property
    def missing(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece not in self.kept]

    def text_of(self, piece: Piece) -> str:
        return "\n".join(self.shown(piece.start, piece.end))

    def shown(self, start: int, end: int) -> Iterator[str]:
        """Give these lines as the briefing has them."""
        for number, line in enumerate(self.lines[start - 1 : end], start):
            if flag := self.flags.get(number):
                at = found.end() if (found := _LINE_MARK.match(line)) else 0
                line = f"{line[:at]}[{flag}] {line[at:]}"
            yield line

    def open_tasks(self) -> list[Item]:
        start, end = self.span or (1, len(self.lines))
        return [
            item
            for section in parse_working_memory(self.path, self.lines[start - 1 : end]).sections
            for item in section.standing
            if item.done is False or (item.done is None and section.topic is Topic.PENDING)
            if not _NOTHING.fullmatch(item.text)
        ]

    def put_open_work_first(self, last_number: int | None = None) -> Self:
        """Order its pieces, after the opening, which says what the document is about."""
        task_lines = {task.start for task in self.open_tasks()}

        def is_ahead(title: str) -> bool:
            found = find_mention(strip_markup(title))
            return bool(found and last_number is not None and found.label.number > last_number)

        def rank(piece: Piece) -> int:
            titles = [heading.text for heading in piece.headings if heading.start > 1]
            topics = set(map(topic_of, titles))
            if any(map(is_ahead, titles)) or not task_lines.isdisjoint(range(piece.start, piece.end + 1)):
                topics.add(Topic.PENDING)
            return min(map(_TOPIC_ORDER.index, topics - {Topic.OTHER} or {Topic.OTHER}))

        self.pieces[1:] = sorted(self.pieces[1:], key=rank)
        return self

    def mark_withdrawn(self) -> Self:
        """Flag each item that no longer stands, and put last the pieces that hold no other."""
        standing: set[int] = set()
        withdrawn: set[int] = set()
        for section in parse_working_memory(self.path, self.lines).sections:
            # A task or a question is also struck out because it is settled.
            word = "closed" if section.topic in (Topic.PENDING, Topic.QUESTIONS) else "withdrawn"
            for item in section.items:
                (withdrawn if item.withdrawal else standing).update(range(item.start, item.end + 1))
                if item.withdrawal:
                    self.flags[item.start] = f"{word}: {item.withdrawal}"

        def is_withdrawn(piece: Piece) -> bool:
            numbers = range(piece.start, piece.end + 1)
            return standing.isdisjoint(numbers) and not withdrawn.isdisjoint(numbers)

        self.pieces.sort(key=is_withdrawn)
        return self

    def mark_rules_essential(self) -> Self:
        """Add the sections whose titles announce rules to what is essential."""
        for piece in self.pieces:
            if any(_RULES.search(strip_markup(each.text)) for each in piece.headings if each.start > 1):
                self.essential.add(piece)
        return self


@dataclass
class Material:
    """All that a briefing may take. Each format adds to it in turn."""

    files: Files
    # No section over this many characters is left in one piece.
    largest: int
    # Blanks the lines of a file that semantic memory says already.
    without_repeats: Callable[[str, Sequence[str]], Sequence[str]]
    rules: list[BriefedText] = field(default_factory=list)
    background: list[BriefedText] = field(default_factory=list)
    memory: list[BriefedText] = field(default_factory=list)
    task: list[BriefedText] = field(default_factory=list)
    # From the newest to the oldest.
    sessions: list[BriefedText] = field(default_factory=list)
    # The newest session of each format.
    latest: list[BriefedText] = field(default_factory=list)
    last_number: int | None = None
    # They count only if no document tells the current task.
    tasks_in_sessions: list[Item] = field(default_factory=list)
    # Files that are named, and not shown.
    elsewhere: list[str] = field(default_factory=list)

    @property
    def earlier(self) -> list[BriefedText]:
        return [session for session in self.sessions if session not in self.latest]

    @property
    def texts(self) -> list[BriefedText]:
        return [*self.rules, *self.background, *self.memory, *self.task, *self.sessions]

    def open_tasks(self) -> list[str]:
        current = [text for text in self.task if not text.remark]
        tasks = (
            [task for text in current for task in text.open_tasks()] if current else self.tasks_in_sessions
        )
        return list(dict.fromkeys(task.text for task in tasks))

    def read(self, part: Part, paths: Sequence[str]) -> list[BriefedText]:
        """Cut these files into pieces. An empty one gives nothing."""
        self.files.load(paths)
        texts = []
        for path in paths:
            lines = self.without_repeats(path, self.files.lines(path))
            if pieces := cut_pieces(lines, markup_of(path), self.largest):
                texts.append(BriefedText(part, path, lines, pieces))
        return texts


def cut_pieces(lines: Sequence[str], markup: Markup, largest: int) -> list[Piece]:
    """Each section or, of one over `largest` characters, each paragraph, list item and table."""
    pieces = []
    for headings, blocks in sections(lines, markup):
        size = sum(len(line) + 1 for line in lines[blocks[0].start - 1 : blocks[-1].end])
        groups = [blocks] if size <= largest else _groups(blocks, lines)
        pieces += [Piece(group[0].start, group[-1].end, headings) for group in groups]
    return pieces


def sections(lines: Sequence[str], markup: Markup) -> Iterator[tuple[tuple[Block, ...], list[Block]]]:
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


def _groups(blocks: list[Block], lines: Sequence[str]) -> list[list[Block]]:
    """Code, nested items and whatever a line introduces stay with what comes before them."""
    top = min((block.level for block in blocks if block.kind is BlockKind.LIST_ITEM), default=0)
    groups = [[blocks[0]]]
    for block in blocks[1:]:
        before = groups[-1][-1]
        is_introduced = before.kind in _LEAD_INS or lines[before.end - 1].rstrip("*_ ").endswith(":")
        is_nested = block.level > top or lines[block.start - 1].startswith(("  ", "\t"))
        if is_introduced or is_nested or block.kind in (BlockKind.CODE, BlockKind.DELIMITER):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups
