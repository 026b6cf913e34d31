"""Walk a ledger's outline and collect its session entries, of every form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memoryhub.core.dates import find_date
from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.facts import describe_section
from memoryhub.formats.mentions import (
    SEPARATORS,
    Mention,
    find_mention,
    is_about_past_sessions,
    is_standing_topic,
)
from memoryhub.formats.numbered.ledgers.model import Form, Ledger, LedgerEntry
from memoryhub.formats.numbered.ledgers.one_liners import read_one_liners
from memoryhub.formats.numbered.ledgers.pointers import find_pointers
from memoryhub.formats.numbered.ledgers.rows import RowReader, TablePlace
from memoryhub.formats.scan_cache import keeping_last

# `Prochaine session 12`, `since session 3`: the heading is about something else.
_ONLY_REFERS = re.compile(
    r"\b(?:prochaine|next|le.ons?|lessons?|depuis|since|apr.s|after|avant|before|until|jusqu'.|pour|for|from"
    r"|post|pr.|suite(?: .| de)?|voir|see|cf)(?: la| the)?[ .-]$|\b(?:prochaine|next) session\W+$",
    re.IGNORECASE,
)
_SESSION_HEADING = re.compile(r"[=#]{1,6} .{0,200}?\bsession ([0-9]{1,5})\b", re.IGNORECASE)
_STATUS_LINE = re.compile(
    r"[\W_]*(?:session (?:en cours|courante|actuelle)|current session|derni.re mise . jour|last updated)",
    re.IGNORECASE,
)
# `S10` may as well be a sprint, or a storage service.
_ABBREVIATED = re.compile(r"\W*S[-. ]?([0-9]{1,5})(?: ?[-–—:|(]| 20[0-9]{2}|$)")
_FILLER = (BlockKind.BLANK, BlockKind.RULE)
_FOOTER_LINES = 3


@keeping_last(8)
def scan_ledger(path: str, lines: Sequence[str]) -> Ledger:
    return _LedgerScanner(path, lines).scan()


@dataclass
class _Section:
    """A heading that is still open, and the index of its block."""

    index: int
    level: int
    text: str
    off_topic: bool
    # The session that its text belongs to: its own, if it has a mention, or else its parent's.
    number: int | None
    mention: Mention | None


class _LedgerScanner:
    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self.lines = lines
        self.blocks = scan_blocks(lines, markup_of(path))
        self.is_index = path.rpartition("/")[2].lower().startswith("index")
        self.ledger = Ledger(pointers=find_pointers(lines, self.blocks))
        self.rows = RowReader(lines, self.ledger)
        self.open: list[_Section] = []
        self.left_open = {b.marker for b in self.blocks if b.kind is BlockKind.CODE and not b.closed}
        self.title = self._find_title()
        parts = (b.text for b in self.blocks if b.kind is BlockKind.HEADING and b is not self.title)
        self.has_sessions_part = self.is_index and any(map(is_about_past_sessions, parts))

    def scan(self) -> Ledger:
        footer = self._find_footer()
        for i, block in enumerate(self.blocks):
            if i == footer:
                self._close_sessions(i)
            if block.kind is BlockKind.HEADING and block is not self.title:
                self._read_heading(i)
            elif block.kind is BlockKind.CODE:
                self._read_code(block)
            elif block.kind in (BlockKind.TABLE, BlockKind.PARAGRAPH, BlockKind.LIST_ITEM):
                self._read_text(i)
        self._close_sessions(len(self.blocks))
        self.ledger.entries.sort(key=lambda entry: entry.start)
        return self.ledger

    @property
    def _number(self) -> int | None:
        return self.open[-1].number if self.open else None

    @property
    def _off_topic(self) -> bool:
        return bool(self.open) and self.open[-1].off_topic

    def _is_news(self, number: int) -> bool:
        """Tell whether a session named here is told of, rather than recalled.

        Inside a session's section, earlier sessions are recalled. A later one was misplaced there.
        """
        return self._number is None or number > self._number

    def _read_text(self, i: int) -> None:
        block, off_topic, in_section = self.blocks[i], self._off_topic, self._number is not None
        if block.kind is BlockKind.TABLE:
            entries = self.rows.read_table(block, self._place())
        else:
            entries = list(
                read_one_liners(
                    self.lines, self.blocks, i, self.ledger, off_topic=off_topic, in_section=in_section
                )
            )
        self.ledger.entries += (entry for entry in entries if self._is_news(entry.number))

    def _place(self) -> TablePlace:
        heading = self.open[-1].text if self.open else self.title.text if self.title else ""
        elsewhere = bool(self.open) and not any(is_about_past_sessions(above.text) for above in self.open)
        return TablePlace(
            heading, self._off_topic, self.has_sessions_part and elsewhere, self._number is not None
        )

    def _read_heading(self, i: int) -> None:
        block = self.blocks[i]
        while self.open and self.open[-1].level >= block.level:
            self._close(i)
        text = strip_markup(block.text)
        mention = self._session_named(text)
        if mention and not mention.names_one:
            self._close_sessions(i)
            if not self._groups_sessions(i):
                self.ledger.report(block.start, "this section covers several sessions", *mention.numbers)
            mention = None
        elif not mention and self._number is None and (short := _ABBREVIATED.match(text)):
            reason = f"this heading may be a session's; if so, write it as Session {short[1]}"
            self.ledger.report(block.start, reason, int(short[1]))
        # A session's own title may hold any word, and so may the subheadings of its story.
        off_topic = is_standing_topic(text) or (self._off_topic and not is_about_past_sessions(text))
        number = mention.label.number if mention else self._number
        self.open.append(_Section(i, block.level, text, off_topic and number is None, number, mention))

    def _session_named(self, heading: str) -> Mention | None:
        mention = find_mention(heading)
        if not mention or not self._is_news(mention.numbers[-1]) or _ONLY_REFERS.search(mention.before):
            return None
        before = mention.before.rstrip()
        if not any(character.isalpha() for character in before):
            return None if self.is_index and self._off_topic and not find_date(heading) else mention
        set_apart = before.endswith((*SEPARATORS, "(", "["))
        if self.is_index:
            return mention if set_apart and not (self._off_topic or is_standing_topic(before)) else None
        return mention if set_apart or self._number is None else None

    def _groups_sessions(self, i: int) -> bool:
        """True for a heading such as `Sessions 1-10` with each session's own entry under it."""
        following = next((b for b in self.blocks[i + 1 : i + 5] if b.kind not in _FILLER), None)
        if following is None or following.kind is not BlockKind.HEADING:
            return following is not None and following.kind is BlockKind.TABLE
        return following.level > self.blocks[i].level and find_mention(following.text) is not None

    def _read_code(self, block: Block) -> None:
        if not block.closed:
            self.ledger.open_fences.append(block.start)
            self.ledger.report(block.start, "this code block is never closed")
        elif block.marker in self.left_open:
            # With one fence missing, the others pair up wrongly, and whole sessions pass for code.
            headings = (_SESSION_HEADING.match(line) for line in block.lines_of(self.lines))
            if numbers := [int(heading[1]) for heading in headings if heading]:
                self.ledger.open_fences.append(block.start)
                self.ledger.report(block.start, "this code block seems to lack its closing line", *numbers)
                for section in self.open:
                    section.mention = None

    def _close_sessions(self, i: int) -> None:
        while self._number is not None:
            self._close(i)

    def _close(self, i: int) -> None:
        """End the innermost section before block `i`."""
        section = self.open.pop()
        if not section.mention:
            return
        # An anchor or an attribute right above a heading is that heading's.
        while i < len(self.blocks) and self.blocks[i - 1].kind is BlockKind.ATTRIBUTE:
            i -= 1
        while self.blocks[i - 1].kind in _FILLER:
            i -= 1
        heading, end = self.blocks[section.index], self.blocks[i - 1].end
        facts = describe_section(section.text, self.lines[heading.end : end])
        self.ledger.entries.append(
            LedgerEntry.of(section.mention.label, Form.SECTION, heading.start, end, facts)
        )

    def _find_title(self) -> Block | None:
        """The first top heading names the document, unless sessions are what top headings are used for."""
        tops = [block for block in self.blocks if block.kind is BlockKind.HEADING and block.level == 1]
        if len(tops) > 1 and find_mention(tops[0].text) and any(find_mention(top.text) for top in tops[1:]):
            return None
        return tops[0] if tops else None

    def _find_footer(self) -> int | None:
        """A few lines of prose under the last rule, or status lines, speak of the file and of no session."""
        size, status = 0, None
        for i in reversed(range(len(self.blocks))):
            block = self.blocks[i]
            if block.kind is BlockKind.RULE and size:
                return i
            if block.kind not in _FILLER:
                size += block.end - block.start + 1
                if block.kind is not BlockKind.PARAGRAPH or size > _FOOTER_LINES:
                    break
                status = i if _STATUS_LINE.match(self.lines[block.start - 1]) else status
        return status
