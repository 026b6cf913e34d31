"""Cut AsciiDoc, Markdown or plain text into blocks that cover every line exactly once.

Agents mix the two markups and leave fences and tables open, so each markup accepts what the other
cannot mistake, and a block that is never closed stops at the next heading.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from memoryhub.core.layout import Markup
from memoryhub.core.markup.tables import is_row, is_separator, is_table_delimiter


class BlockKind(StrEnum):
    BLANK = "blank"
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    LIST_ITEM = "list item"
    QUOTE = "quote"  # lines that start with >
    TABLE = "table"
    CODE = "code"
    COMMENT = "comment"
    FRONT_MATTER = "front matter"
    ATTRIBUTE = "attribute"  # `:toc: left`, `[source,kotlin]`, `[[anchor]]`
    CAPTION = "caption"  # `.A block's title`
    RULE = "rule"
    DELIMITER = "delimiter"  # no text of its own: `====`, `____`, `--`, `+`, a stray `|===`


# The commonest, by name: in Python 3.11, looking a member up in its class costs as much as reading a line.
_BLANK, _HEADING, _PARAGRAPH = BlockKind.BLANK, BlockKind.HEADING, BlockKind.PARAGRAPH
_LIST_ITEM, _CAPTION = BlockKind.LIST_ITEM, BlockKind.CAPTION


class Block(NamedTuple):
    kind: BlockKind
    start: int
    end: int
    # The depth of a heading or a list item, from 1.
    level: int = 0
    # A heading's or caption's words, a list item's first line without its marker, a fence's language.
    text: str = ""
    # A list item's bullet or number; the delimiter that opens code, a comment or a table, if any.
    marker: str = ""
    # False when the block opens with a delimiter and its last line does not close it.
    closed: bool = True

    def lines_of(self, lines: Sequence[str]) -> Sequence[str]:
        return lines[self.start - 1 : self.end]


_HEADING_LINE = re.compile(r" {0,3}(#{1,6}|={1,6})[ \t\u00a0]+(?=\S)")
_LIST_ITEM_LINE = re.compile(r"([ \t]*)(\*{1,5}|\.{1,5}|[-+•]|[0-9]{1,9}[.)])[ \t\u00a0]+(?=\S)")
_PLAIN_ITEM = re.compile(r" *[-*] [^\s*-]")
_RULE = re.compile(r"'{3,}|-{3,}|\*{3,}|_{3,}|={3,}|- - -|\* \* \*|<<<")
_FENCE = re.compile(r"(`{3,}+|~{3,}+)([^`]*)")
_ASCIIDOC_FENCE = re.compile(r"-{4,}|\.{4,}|\+{4,}|/{4,}")
_ASCIIDOC_DELIMITER = re.compile(r"={4,}|\*{4,}|_{4,}|--|\+")
_ATTRIBUTE = re.compile(r":!?\w[\w -]{0,60}!?:(?:\s.*)?|\[\[[^\]]+\]\]|\[(?:[a-zA-Z%#.,][^\[\]]+)\]")
_CAPTION_LINE = re.compile(r"\.[^\W\d_a-z].*")
_SOURCE_STYLE = re.compile(r"\[(?:source|listing|literal|plantuml|mermaid)\b[^,\]]*(?:, *([\w+#-]+))?")
_FRONT_MATTER_KEY = re.compile(r"[\w\"'-][\w\"' -]*[:=]")
_SIGN_OF_ASCIIDOC = re.compile(r"^(?:={1,6} |\.{4}$|\|={3}|\[source|// |:[\w-]+:)", re.MULTILINE)
_MARKUP_LANGUAGES = frozenset({"markdown", "md", "asciidoc", "adoc"})
# What a line starts with, if it starts a block that is neither a table nor running text.
_SIGNS = frozenset("`~#=<>/'-*_+.•:[0123456789")
_FENCE_STARTS = frozenset(3 * sign for sign in "`~-.+/")


def scan_blocks(lines: Sequence[str], markup: Markup) -> list[Block]:
    """Cut a document into blocks.

    `lines` have no line ends. Plain text is read as Markdown, which is how people write it.
    """
    return list(iter_blocks(lines, markup))


def iter_blocks(lines: Sequence[str], markup: Markup) -> Iterator[Block]:
    """Give the blocks of `scan_blocks` one at a time, for a reader that may stop early."""
    return _Scanner(lines, markup is Markup.ASCIIDOC).blocks()


def may_hold_title(lines: Sequence[str]) -> bool:
    """Tell, without scanning them, whether these lines could hold a heading of level 1."""
    return any(line.startswith(("=", "# ", "#\t", "#\u00a0")) for line in map(str.lstrip, lines) if line)


def scan_passage(text: str) -> list[Block]:
    """Cut a piece of a document into blocks. Files of either markup may hold it, so its own signs decide."""
    lines = text.split("\n")
    # One such line alone is a rule in Markdown.
    has_listing = lines.count("----") > 1
    is_asciidoc = has_listing or _SIGN_OF_ASCIIDOC.search(text)
    return scan_blocks(lines, Markup.ASCIIDOC if is_asciidoc else Markup.MARKDOWN)


class _Scanner:
    """A reader of a document's blocks, one at a time.

    Positions count from 0, so the position after a block is also the number of its last line.
    """

    def __init__(self, lines: Sequence[str], asciidoc: bool) -> None:
        self.lines = lines
        # With an empty line after the last, which ends a run of text.
        self.bare = [*map(str.strip, lines), ""]
        self.asciidoc = asciidoc
        self.in_list = False

    @cached_property
    def closers(self) -> dict[str, list[int]]:
        """Looking closers up, rather than searching for them, keeps a file full of openers linear."""
        closers = defaultdict(list)
        for i, line in compress(enumerate(self.bare), self.bare):
            if line[:3] in _FENCE_STARTS and (mark := self._fence_mark(i)):
                closers[mark].append(i)
            if "-->" in line:
                closers["<!--"].append(i)
        return closers

    def blocks(self) -> Iterator[Block]:
        i, bare, size = 0, self.bare, len(self.lines)
        if front_matter := self._front_matter():
            yield front_matter
            i = front_matter.end
        while i < size:
            if bare[i]:
                kind = self._kind_at(i)
                block = self._marked_block(i, kind) if kind else self._unmarked_block(i)
                self.in_list = kind is _LIST_ITEM or (self.in_list and self.lines[i][0] in " \t")
            else:
                end = i + 1
                while end < size and not bare[end]:
                    end += 1
                block = Block(_BLANK, i + 1, end)
            yield block
            i = block.end

    def _marked_block(self, i: int, kind: BlockKind) -> Block:
        if kind is _LIST_ITEM:
            return self._list_item(i)
        if kind is _HEADING:
            return self._heading(i)
        match kind:
            case BlockKind.CODE:
                return self._fenced(i)
            case BlockKind.COMMENT:
                return self._comment(i)
            case BlockKind.TABLE:
                return self._delimited_table(i) if is_table_delimiter(self.bare[i]) else self._bare_table(i)
            case BlockKind.QUOTE:
                return Block(BlockKind.QUOTE, i + 1, self._run(i, lambda j: self.bare[j].startswith(">")))
            case BlockKind.CAPTION:
                return Block(_CAPTION, i + 1, i + 1, text=self.bare[i][1:])
            case _:
                return Block(kind, i + 1, i + 1)

    def _kind_at(self, i: int) -> BlockKind | None:
        """The block that this line starts, or None for running text."""
        line, bare = self.lines[i], self.bare[i]
        if not bare:
            return _BLANK
        # Nearly all lines are text or plain items, for which the tests below can be spared.
        if "|" not in bare:
            if bare[0] not in _SIGNS:
                return None
            if _PLAIN_ITEM.match(line):
                return _LIST_ITEM
        if _HEADING_LINE.match(line):
            return _HEADING
        if self._fence_mark(i):
            return BlockKind.CODE
        if "|" in bare and (is_row(line) or is_table_delimiter(bare) or is_separator(self._at(i + 1))):
            return BlockKind.TABLE
        if bare.startswith("<!--") or (self.asciidoc and line.startswith("//")):
            return BlockKind.COMMENT
        if self.asciidoc and _ASCIIDOC_DELIMITER.fullmatch(bare):
            return BlockKind.DELIMITER
        if _RULE.fullmatch(bare):
            return BlockKind.RULE
        if _LIST_ITEM_LINE.match(line):
            return _LIST_ITEM
        if self.asciidoc and _ATTRIBUTE.fullmatch(line.rstrip()):
            return BlockKind.ATTRIBUTE
        if self.asciidoc and _CAPTION_LINE.fullmatch(line):
            return _CAPTION
        return BlockKind.QUOTE if bare.startswith(">") else None

    def _unmarked_block(self, i: int) -> Block:
        if not self.in_list and self._is_indented(i):
            return Block(BlockKind.CODE, i + 1, self._run(i, self._is_indented))
        title, underline = self.bare[i], self.bare[i + 1]
        # Agents put `---` right under text and mean a rule, so dashes must run the title's length.
        if not self.asciidoc and len(underline) >= 3:
            if not underline.strip("="):
                return Block(_HEADING, i + 1, i + 2, 1, title)
            if not underline.strip("-") and abs(len(underline) - len(title)) <= 3:
                return Block(_HEADING, i + 1, i + 2, 2, title)
        return Block(_PARAGRAPH, i + 1, self._text_end(i))

    def _is_indented(self, i: int) -> bool:
        return self.lines[i].startswith(("    ", "\t")) and not self._fence_mark(i)

    def _front_matter(self) -> Block | None:
        mark = self.bare[0]
        if mark not in ("---", "+++") or not _FRONT_MATTER_KEY.match(self._at(1)):
            return None
        closer = self._run(0, lambda j: self.bare[j] != mark and not self.lines[j].startswith("##"))
        return Block(BlockKind.FRONT_MATTER, 1, closer + 1, marker=mark) if self._at(closer) == mark else None

    def _heading(self, i: int) -> Block:
        mark, text = self.bare[i].split(maxsplit=1)
        unclosed = text.rstrip(mark[0])
        text = unclosed.rstrip() if unclosed.endswith(" ") else text
        return Block(_HEADING, i + 1, i + 1, len(mark), text)

    def _list_item(self, i: int) -> Block:
        line = self.lines[i].expandtabs(4)
        marker, text = line.split(maxsplit=1)
        depth = len(marker) if marker[0] in "*." else 1
        level = depth + (len(line) - len(line.lstrip())) // 2
        return Block(_LIST_ITEM, i + 1, self._text_end(i), level, text.rstrip(), marker)

    def _comment(self, i: int) -> Block:
        if not self.bare[i].startswith("<!--"):
            return Block(BlockKind.COMMENT, i + 1, i + 1, marker="//")
        closer = self._next_closer("<!--", i - 1)
        end = i + 1 if closer is None else closer + 1
        return Block(BlockKind.COMMENT, i + 1, end, marker="<!--", closed=closer is not None)

    def _fence_mark(self, i: int) -> str:
        if fence := _FENCE.fullmatch(self.bare[i]):
            return fence[1]
        return self.bare[i] if self.asciidoc and _ASCIIDOC_FENCE.fullmatch(self.lines[i].rstrip()) else ""

    def _language(self, i: int) -> str | None:
        """Return the language that a fence line is given.

        None for a bare fence line, which may as well close a block as open one.
        """
        if info := self.bare[i].removeprefix(self._fence_mark(i)).split():
            return info[0]
        style = _SOURCE_STYLE.match(self.bare[i - 1]) if i else None
        return (style[1] or "") if style else None

    def _fenced(self, i: int) -> Block:
        mark, language = self._fence_mark(i), self._language(i) or ""
        kind = BlockKind.COMMENT if mark[0] == "/" else BlockKind.CODE
        closer = self._next_closer(mark, i)
        # A quoted document may hold fences of its own. In other code, an opener means ours was left open.
        while closer is not None and (inner := self._language(closer)) is not None:
            if language not in _MARKUP_LANGUAGES or inner in _MARKUP_LANGUAGES:
                closer = None
            elif (closer := self._next_closer(mark, closer)) is not None and self._language(closer) is None:
                closer = self._next_closer(mark, closer)
            else:
                closer = None
        if closer is not None:
            return Block(kind, i + 1, closer + 1, text=language, marker=mark)
        # One # is more often a comment in the code than a heading.
        end = self._run(i, lambda j: not (self._heading_level(j) > 1 or self._fence_mark(j) == mark))
        return Block(kind, i + 1, self._trim(end), text=language, marker=mark, closed=False)

    def _delimited_table(self, i: int) -> Block:
        first = self._run(i, lambda j: not self.bare[j])
        if not (is_row(self._at(first)) or is_table_delimiter(self._at(first))):
            return Block(BlockKind.DELIMITER, i + 1, i + 1)
        rows_end = self._rows_end(first, over_blanks=True) if is_row(self._at(first)) else first
        stop = self._run(i, lambda j: not (is_table_delimiter(self.bare[j]) or self._heading_level(j)))
        # Text, then a delimiter with a row under it: that one opens the next table.
        opens_another = self._trim(stop) > rows_end and not is_row(self._at(stop - 1))
        if is_table_delimiter(self._at(stop)) and not (opens_another and self._row_follows(stop)):
            return Block(BlockKind.TABLE, i + 1, stop + 1, marker="|===")
        return Block(BlockKind.TABLE, i + 1, rows_end, marker="|===", closed=False)

    def _bare_table(self, i: int) -> Block:
        end = self._rows_end(i, over_blanks=False)
        lost_its_opener = is_table_delimiter(self._at(end)) and not is_row(self._at(end + 1))
        return Block(BlockKind.TABLE, i + 1, end + lost_its_opener)

    def _rows_end(self, i: int, *, over_blanks: bool) -> int:
        def belongs(j: int) -> bool:
            if not self.bare[j]:
                return over_blanks
            if is_row(self.lines[j]) or is_separator(self.bare[j]):
                return True
            above = self.bare[j - 1]
            wrapped = "|" in self.bare[j] or self.lines[j][0] in " \t"
            open_above = bool(above) and not (above.startswith("|") and above.endswith("|"))
            return wrapped and open_above and self._kind_at(j) is None

        return self._trim(self._run(i, belongs))

    def _row_follows(self, i: int) -> bool:
        return is_row(self._at(self._run(i, lambda j: not self.bare[j])))

    def _heading_level(self, i: int) -> int:
        return len(heading[1]) if (heading := _HEADING_LINE.match(self.lines[i])) else 0

    def _next_closer(self, mark: str, after: int) -> int | None:
        positions = self.closers[mark]
        found = bisect_right(positions, after)
        return positions[found] if found < len(positions) else None

    def _text_end(self, i: int) -> int:
        i += 1
        while self.bare[i] and self._kind_at(i) in (None, _CAPTION):
            i += 1
        return i

    def _run(self, i: int, belongs: Callable[[int], bool]) -> int:
        """The first position after `i` whose line does not belong."""
        return next((j for j in range(i + 1, len(self.lines)) if not belongs(j)), len(self.lines))

    def _trim(self, end: int) -> int:
        while not self.bare[end - 1]:
            end -= 1
        return end

    def _at(self, i: int) -> str:
        return self.bare[i] if i < len(self.bare) else ""
