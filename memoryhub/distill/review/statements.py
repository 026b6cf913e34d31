"""Cuts a passage into statements: the items, rows and short runs of sentences that each get a verdict.

A verdict is stored under its statement's hash, so a change to the cutting reopens what it cuts anew.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memoryhub.core.markup.blocks import Block, BlockKind, scan_passage
from memoryhub.core.markup.tables import is_separator, split_rows
from memoryhub.core.text import sha256
from memoryhub.formats.working.withdrawal import names_a_status
from memoryhub.search.models import HEADING_SEPARATOR

# An item or a paragraph up to this long is one statement. A longer one is cut between sentences.
_WHOLE_CHARACTERS = 420
_RUN_CHARACTERS = 160
# A line shorter than this was ended on purpose, not wrapped.
_WRAPPED_CHARACTERS = 60
_LEAD_IN_WORDS = 6

_BULLET = re.compile(r"\s*(?:(?:[>|•+]|[-*.#=]+\s|\d+[.)]\s)\s*)+")
_LABEL = re.compile(r"[*_]*[A-ZÀ-Ý][\w' -]{1,24}[*_]* ?:[*_]* ")
_FIELD = re.compile(r"[a-z]+(?:_[a-z]+)+: ")
_LEAD = re.compile(rf"^(?:[A-Z][a-zé]+(?: [A-Za-zé]+)? ?: |{_FIELD.pattern})")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)`\"][.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.) (?=[A-Z`(])|(?<=。)")
_CODE_OR_EMPHASISED = re.compile(
    r"`[^`]*`|(?<![\w*])(\*\*|\*|_)(?![\s*])(?!_\w+__)((?:`[^`]*`|[^`]){1,300}?)(?<!\s)\1(?![\w*])"
)
_POINTS_BACK = re.compile(r"(?:This|That|These|Those|It|They|So|Otherwise|Instead|Cela|Ceci|Donc|Sinon)\b")
# Under such a title, "Force-push to main" says the opposite of what it says alone.
_FORBIDDING = re.compile(
    r"\W*(?:(?:what|things|ce qu'il|[àa]) (?:to )?)?(?:never|do not|don['’]?ts?|not to|avoid|anti-?patterns?"
    r"|forbidden|rejected|ne (?:faut )?(?:pas|jamais)|jamais|[ée]viter|interdits?)\b(?:\W+\w+){0,3}\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Statement:
    """One thing that a passage says, word for word but for its bullet and emphasis."""

    text: str
    # Its lines, counted from 0 at the passage's first.
    start: int
    end: int
    # The heading above it, and the line such as "Learnings:" that opens its list.
    title: str = ""
    lead_in: str = ""

    @property
    def text_hash(self) -> str:
        return hash_statement(self.text)

    @property
    def wording(self) -> str:
        """Its text, after the lead-in or title without which it would say the opposite."""
        labels = (self.lead_in, self.title)
        above = next((each for each in labels if _FORBIDDING.fullmatch(each) or names_a_status(each)), "")
        return f"{above.rstrip(': ')}: {self.text}" if above else self.text


def hash_statement(text: str) -> str:
    # The prefix keeps it apart from the hash of a passage, under which a verdict covers all of that.
    return sha256(f"statement\n{text.rstrip('. ')}".encode())


def cut_statements(text: str, context: str = "") -> list[Statement]:
    """Cut a passage's text into statements. `context` has the titles above it. Code is in none."""
    lines = text.split("\n")
    found: list[Statement] = []
    title = context.rpartition(HEADING_SEPARATOR)[2]
    lead_in, lead_level, parent_level = "", 0, 0
    for block in scan_passage(text):
        if block.kind is BlockKind.BLANK:
            continue
        level = block.level if block.kind is BlockKind.LIST_ITEM else 0
        if level <= lead_level:
            lead_in = ""
        if block.kind in (BlockKind.HEADING, BlockKind.CAPTION):
            title = plain_line(block.text)
        is_detail = 0 < parent_level < level
        parent_level = parent_level if is_detail else level
        for start, end, words in _pieces(block, lines):
            if is_detail and found and len(found[-1].text) + len(words) <= _WHOLE_CHARACTERS:
                found[-1] = replace(found[-1], text=_joined(found[-1].text, words), end=end)
            elif words:
                found += (Statement(run, start, end, title, lead_in) for run in _runs(words))
                if words.endswith((":", "：")) and (not level or len(words.split()) <= _LEAD_IN_WORDS):
                    lead_in, lead_level, parent_level = words, level, 0
    return found


def pair_statements(text: str, masked: str) -> dict[str, str]:
    """Map the hash of each statement of a passage to its hash after some words in it were masked.

    Statements are paired by their first line. Those of a line that is now cut otherwise are left out.
    """
    by_line: dict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, version in enumerate((text, masked)):
        for statement in cut_statements(version):
            by_line[statement.start][side].append(statement.text_hash)
    alike = (sides for sides in by_line.values() if len(sides[0]) == len(sides[1]))
    return {old: new for sides in alike for old, new in zip(*sides, strict=True)}


def plain_line(line: str) -> str:
    """Strip a line of its bullet and emphasis. Code spans, links and a lone `*` or `_` stay as written."""
    bullet = _BULLET.match(line)
    bare = line[bullet.end() if bullet else 0 :].rstrip("| ")
    for _ in range(2):  # emphasis may hold emphasis
        if "*" in bare or "_" in bare:
            bare = _CODE_OR_EMPHASISED.sub(lambda found: found[2] or found[0], bare)
    return " ".join(bare.split())


def without_lead(text: str) -> str:
    """Drop a label such as "Open question:", which a template repeats whatever the subject."""
    return _LEAD.sub("", text)


def _pieces(block: Block, lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Give the first line, last line and plain text of each row, item or unwrapped line of a block."""
    if block.kind is BlockKind.TABLE:
        for row in split_rows(lines, block.start, block.end):
            if not (row.end < block.end and is_separator(lines[row.end])):
                yield row.start - 1, row.end - 1, plain_line(" — ".join(filter(None, row.cells)))
    elif block.kind in (BlockKind.LIST_ITEM, BlockKind.PARAGRAPH, BlockKind.QUOTE):
        own = [line.lstrip("> ") for line in block.lines_of(lines)]
        is_item = block.kind is BlockKind.LIST_ITEM
        starts = [at for at, line in enumerate(own) if not at or _starts_anew(own[at - 1], line, is_item)]
        for start, stop in zip(starts, [*starts[1:], len(own)], strict=True):
            yield block.start - 1 + start, block.start - 2 + stop, plain_line(" ".join(own[start:stop]))


def _starts_anew(above: str, line: str, is_item: bool) -> bool:
    if _FIELD.match(line) or is_item:
        return bool(_FIELD.match(line))
    is_wrapped = len(above) >= _WRAPPED_CHARACTERS or line[:1].islower()
    return not is_wrapped or bool(_LABEL.match(line) or _BULLET.match(line))


def _joined(item: str, detail: str) -> str:
    return f"{item} {detail}" if item.endswith((".", ":", ";", "。")) else f"{item}; {detail}"


def _runs(text: str) -> list[str]:
    """Cut a long text between sentences, but never before one that leans on the last, nor inside code."""
    if len(text) <= _WHOLE_CHARACTERS:
        return [text]
    starts = [0]
    for gap in _SENTENCE_END.finditer(text):
        has_room = min(gap.end() - starts[-1], 2 * (len(text) - gap.end())) >= _RUN_CHARACTERS
        if has_room and not _POINTS_BACK.match(text, gap.end()) and not text.count("`", 0, gap.end()) % 2:
            starts.append(gap.end())
    return [text[start:stop].strip() for start, stop in zip(starts, [*starts[1:], None], strict=True)]
