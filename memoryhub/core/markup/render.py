"""The reading view: a memory file as HTML that is safe to put in a page.

Every word of the source is shown, and each block says which lines it came from (`data-lines="12-18"`).
All of the file's text is escaped. Nothing is included, passed through or fetched.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.markup import render_leaves as leaves
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.markup.render_leaves import ADMONITIONS, LineRange

_ADMONITION_STYLE = re.compile(rf"\[!?({ADMONITIONS})\]\s*")
_CHECKBOX = re.compile(r"\[([ xX*])\](?: +|$)")
_QUOTE_MARK = re.compile(r"^\s*> ?")
_BOX_MARKS = ("==", "**", "__", "--")
# A longer number, or one with a leading zero, is more likely a name than a rank: it stays in the text.
_RANK = re.compile(r"[1-9][0-9]?[.)]")
_DEEPEST_QUOTE = 4

# A page often shows several excerpts of one long ledger.
_scan_file = lru_cache(maxsize=8)(scan_blocks)


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    line: int

    @property
    def id(self) -> str:
        return f"h-{self.line}"


def outline(path: str, lines: Sequence[str]) -> list[Heading]:
    """List a document's headings. Levels start at 1 and skip none, whatever the file does."""
    markup = markup_of(path)
    return [] if markup is Markup.PLAIN else _outline(_scan_file(tuple(lines), markup))


def render_document(
    path: str,
    lines: Sequence[str],
    start: int = 1,
    end: int | None = None,
    *,
    heading_level: int = 2,
    anchors: bool = True,
) -> str:
    """Render lines `start` to `end` of a whole file as HTML.

    What surrounds them tells whether they are code or a table.
    The top headings become `<h{heading_level}>`. Without `anchors` they have no id, for a page of excerpts.
    """
    markup = markup_of(path)
    last = len(lines) if end is None else min(end, len(lines))
    source = LineRange(lines, markup is Markup.ASCIIDOC, max(start, 1), last)
    if source.start > source.end:
        return ""
    if markup is Markup.PLAIN:
        text = leaves.render_lines(source, 1, source.text(1, last))
        return f'<pre class="doc-plain" {source.span(1, last)}>{text}</pre>'
    return _Renderer(source, _scan_file(tuple(lines), markup), heading_level, anchors).render()


def render_markdown(lines: Sequence[str], first: int, *, heading_level: int) -> str:
    """Render lines that are a text of their own, though they stand in a file from line `first` on."""
    source = LineRange(lines, False, 1, len(lines), offset=first - 1)
    return _Renderer(source, scan_blocks(lines, Markup.MARKDOWN), heading_level, anchors=False).render()


def _outline(blocks: list[Block]) -> list[Heading]:
    headings = []
    above: list[int] = []
    for block in blocks:
        if block.kind is BlockKind.HEADING:
            above = [*(level for level in above if level < block.level), block.level]
            headings.append(Heading(len(above), strip_markup(block.text), block.start))
    return headings


@dataclass
class _OpenList:
    level: int
    tag: str
    indent: int


class _Renderer:
    """A renderer of blocks as HTML.

    Blocks come flat. This nests them in lists and boxes, with stacks, so that depth cannot overflow.
    """

    def __init__(
        self, source: LineRange, blocks: list[Block], heading_level: int, anchors: bool, depth: int = 0
    ) -> None:
        self.source, self.heading_level, self.anchors, self.depth = source, heading_level, anchors, depth
        self.blocks = [block for block in blocks if source.shows(block)]
        self.headings = {heading.line: heading for heading in _outline(self.blocks)}
        self.box_ends = self._pair_delimiters(blocks)
        self.html: list[str] = []
        self.lists: list[_OpenList] = []
        # The last line and the closing tag of each open box.
        self.boxes: list[tuple[int, str]] = []

    def render(self) -> str:
        style = None
        for block, following in zip(self.blocks, [*self.blocks[1:], None], strict=True):
            if following and self._styles(block, following):
                style = block
            elif block.kind is BlockKind.LIST_ITEM and block.start >= self.source.start:
                self._add_item(block)
            elif block.kind is not BlockKind.BLANK:
                self._leave_lists(style or block)
                self.html.append(self._render_block(block, style))
                style = None
        self._close_lists(keep=0)
        return "\n".join([*filter(None, self.html), *(closing for _, closing in reversed(self.boxes))])

    def _render_block(self, block: Block, style: Block | None) -> str:
        source = self.source
        span = source.span((style or block).start, block.end)
        match block.kind:
            case BlockKind.HEADING:
                heading = self.headings[block.start]
                tag = f"h{min(heading.level + self.heading_level - 1, 6)}"
                anchor = f' id="{heading.id}"' if self.anchors else ""
                return f"<{tag}{anchor} {span}>{source.render(block.text)}</{tag}>"
            case BlockKind.PARAGRAPH if style:
                return f"{self._open_admonition(style, span)}{leaves.render_paragraph(source, block)}</div>"
            case BlockKind.PARAGRAPH | BlockKind.LIST_ITEM:
                return leaves.render_paragraph(source, block)
            case BlockKind.TABLE:
                return leaves.render_table(source, block)
            case BlockKind.CODE:
                return leaves.render_code(source, block, style)
            case BlockKind.QUOTE:
                return self._render_quote(block)
            case BlockKind.CAPTION:
                return f'<p class="doc-caption" {span}>{source.render(block.text)}</p>'
            case BlockKind.RULE:
                return f"<hr {span}>"
            case BlockKind.DELIMITER:
                return self._open_or_close_box(block, style)
            case _:
                return leaves.render_meta(source, block)

    def _styles(self, block: Block, following: Block) -> bool:
        """True for a `[source]` or `[NOTE]` line, which becomes the label of the block under it."""
        line = self._line(block.start)
        if block.kind is not BlockKind.ATTRIBUTE or not line.startswith("["):
            return False
        if following.kind is BlockKind.CODE:
            return True
        holds_text = following.kind is BlockKind.PARAGRAPH or following.start in self.box_ends
        return holds_text and bool(_ADMONITION_STYLE.fullmatch(line))

    def _open_admonition(self, style: Block, span: str) -> str:
        return leaves.open_admonition(self._line(style.start).strip("[]"), span)

    def _pair_delimiters(self, blocks: list[Block]) -> dict[int, int]:
        """The last line of each box, by its first. A delimiter with no partner makes no box."""
        ends: dict[int, int] = {}
        opened: dict[str, int] = {}
        for block in blocks:
            mark = self._line(block.start)
            if block.kind is not BlockKind.DELIMITER or not mark.startswith(_BOX_MARKS):
                continue
            if mark in opened:
                ends[opened[mark]] = block.start
                while mark in opened:
                    opened.popitem()
            else:
                opened[mark] = block.start
        return ends

    def _open_or_close_box(self, block: Block, style: Block | None) -> str:
        if self.boxes and self.boxes[-1][0] == block.start:
            return self.boxes.pop()[1]
        if not (end := self.box_ends.get(block.start)):
            return ""
        span = self.source.span((style or block).start, end)
        is_quote = not style and self._line(block.start).startswith("_")
        self.boxes.append((end, "</blockquote>" if is_quote else "</div>"))
        if style:
            return self._open_admonition(style, span)
        return f"<blockquote {span}>" if is_quote else f'<div class="doc-box" {span}>'

    def _render_quote(self, block: Block) -> str:
        source = self.source
        if self.depth == _DEEPEST_QUOTE:
            return leaves.render_paragraph(source, block)
        before, span = block.start - 1, source.span(block.start, block.end)
        lines = [_QUOTE_MARK.sub("", line) for line in block.lines_of(source.lines)]
        opening, closing = f"<blockquote {span}>", "</blockquote>"
        if alert := _ADMONITION_STYLE.match(lines[0]):
            lines[0] = lines[0][alert.end() :]
            opening, closing = leaves.open_admonition(alert[1], span), "</div>"
        inner = replace(
            source,
            lines=lines,
            start=source.start - before,
            end=source.end - before,
            offset=source.offset + before,
        )
        blocks = scan_blocks(lines, Markup.ASCIIDOC if source.asciidoc else Markup.MARKDOWN)
        return (
            opening + _Renderer(inner, blocks, self.heading_level, False, self.depth + 1).render() + closing
        )

    def _add_item(self, block: Block) -> None:
        is_ranked = bool(_RANK.fullmatch(block.marker))
        self._enter_list(block, "ol" if is_ranked or block.marker[0] == "." else "ul")
        text = self.source.text(block.start, block.end).lstrip()
        if is_ranked or not block.marker[0].isdigit():
            text = text.removeprefix(block.marker).lstrip()
        attributes = self.source.span(block.start, block.end)
        if is_ranked:
            attributes += f' value="{block.marker[:-1]}"'
        checkbox = ""
        if task := _CHECKBOX.match(text):
            text, done = text[task.end() :], task[1] != " "
            attributes += ' class="doc-task doc-done"' if done else ' class="doc-task"'
            state = 'checked aria-label="Done"' if done else 'aria-label="To do"'
            checkbox = f'<input type="checkbox" disabled {state}> '
        self.html.append(f"<li {attributes}>{checkbox}{self.source.render(text)}")

    def _enter_list(self, block: Block, tag: str) -> None:
        """Open or continue the list that an item belongs in.

        Bullets right under a numbered item are its children, even at the same depth, and the reverse.
        """
        self._close_lists(keep=sum(open_list.level <= block.level for open_list in self.lists))
        kinds = [(open_list.level, open_list.tag) for open_list in self.lists]
        if (block.level, tag) in kinds:
            self._close_lists(keep=kinds.index((block.level, tag)) + 1)
            self.html.append("</li>")
            return
        if not self._line(block.start - 1):
            self._close_lists(keep=sum(level < block.level for level, _ in kinds))
        self.lists.append(_OpenList(block.level, tag, self._indent(block)))
        self.html.append(f"<{tag}>")

    def _leave_lists(self, block: Block) -> None:
        """Close the lists that a block is not part of.

        A block stays in an item when it is indented under it, or tied to it by AsciiDoc's `+`.
        """
        is_tied = self.source.asciidoc and "+" in (self._line(block.start), self._line(block.start - 1))
        if block.kind is BlockKind.DELIMITER and self._line(block.start) != "+":
            self._close_lists(keep=0)
        elif not is_tied:
            indent = self._indent(block)
            self._close_lists(keep=sum(open_list.indent < indent for open_list in self.lists))

    def _close_lists(self, keep: int) -> None:
        while len(self.lists) > keep:
            self.html.append(f"</li></{self.lists.pop().tag}>")

    def _line(self, number: int) -> str:
        return self.source.lines[number - 1].strip() if number else ""

    def _indent(self, block: Block) -> int:
        line = self.source.lines[block.start - 1].expandtabs(4)
        return len(line) - len(line.lstrip())
