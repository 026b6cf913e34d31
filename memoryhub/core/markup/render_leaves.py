"""HTML for the blocks that hold no other block."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from textwrap import dedent

from memoryhub.core.markup.blocks import Block
from memoryhub.core.markup.render_inline import render_text
from memoryhub.core.markup.tables import Row, is_separator, split_rows

ADMONITIONS = "NOTE|TIP|IMPORTANT|WARNING|CAUTION"

_ADMONITION_PARAGRAPH = re.compile(rf"({ADMONITIONS}): +")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TERM = re.compile(r"([^\s`][^`]{0,120}?)(?<!:):{2,4}(?: +|$)")


@dataclass(frozen=True)
class LineRange:
    """A document's lines and the range of them to show. A block that the range cuts is shown in part."""

    lines: Sequence[str]
    asciidoc: bool
    start: int
    end: int
    # A quotation's lines are scanned apart from the file. This many lines come before them.
    offset: int = 0

    def shows(self, part: Block | Row) -> bool:
        return part.start <= self.end and part.end >= self.start

    def numbers(self, start: int, end: int) -> range:
        return range(max(start, self.start), min(end, self.end) + 1)

    def text(self, start: int, end: int) -> str:
        return "\n".join(self.lines[number - 1] for number in self.numbers(start, end))

    def span(self, start: int, end: int) -> str:
        shown = self.numbers(start, end)
        return f'data-lines="{shown.start + self.offset}-{shown.stop - 1 + self.offset}"'

    def render(self, text: str) -> str:
        return render_text(text, asciidoc=self.asciidoc)


def open_admonition(name: str, span: str) -> str:
    return f'<div class="doc-admonition doc-{name.lower()}" {span}><div class="doc-label">{name}</div>\n'


def render_paragraph(source: LineRange, block: Block) -> str:
    text, span = source.text(block.start, block.end), source.span(block.start, block.end)
    if admonition := _ADMONITION_PARAGRAPH.match(text):
        return f"{open_admonition(admonition[1], span)}<p>{source.render(text[admonition.end() :])}</p></div>"
    if source.asciidoc and _TERM.match(text.partition("\n")[0]):
        return f"<dl {span}>{_render_terms(source, block)}</dl>"
    return f"<p {span}>{source.render(text)}</p>"


def _render_terms(source: LineRange, block: Block) -> str:
    numbers = source.numbers(block.start, block.end)
    terms = {number: term for number in numbers if (term := _TERM.match(source.lines[number - 1]))}
    html = []
    for (start, term), stop in zip(terms.items(), [*terms, numbers.stop][1:], strict=True):
        meaning = source.text(start, stop - 1)[term.end() :].strip()
        html.append(f"<dt {source.span(start, start)}>{source.render(term[1])}</dt>")
        html.append(f"<dd {source.span(start, stop - 1)}>{source.render(meaning)}</dd>")
    return "\n".join(html)


def render_meta(source: LineRange, block: Block) -> str:
    text = escape(source.text(block.start, block.end))
    return f'<div class="doc-meta" {source.span(block.start, block.end)}>{text}</div>'


def render_code(source: LineRange, block: Block, style: Block | None) -> str:
    """Render a code block. `style` is the `[source,kotlin]` line above the block."""
    start, end, label = block.start, block.end, ""
    if block.marker:
        label = source.lines[start - 1].strip().removeprefix(block.marker)
        start, end = start + 1, end - block.closed
    if style:
        label = f"{source.lines[style.start - 1].strip('[] ').replace(',', ' · ')} {label}"
    caption = f'<div class="doc-language">{escape(label.strip())}</div>' if label.strip() else ""
    lines = render_lines(source, start, dedent(source.text(start, end)))
    span = source.span((style or block).start, block.end)
    return f'<div class="doc-code" {span}>{caption}\n<pre tabindex="0"><code>{lines}</code></pre></div>'


def render_lines(source: LineRange, start: int, text: str) -> str:
    numbered = enumerate(text.split("\n") if text else [], max(start, source.start))
    return "\n".join(f"<span {source.span(n, n)}>{escape(line)}</span>" for n, line in numbered)


def render_table(source: LineRange, block: Block) -> str:
    """Render the rows of a table that are in range.

    A part of a table comes with the header, without which a row is hard to read.
    """
    rows = split_rows(source.lines, block.start, block.end)
    if not any(map(source.shows, rows)):
        return ""
    head = (
        f"<thead>{_render_row(source, rows.pop(0), 'th')}</thead>" if _has_header(source, block, rows) else ""
    )
    body = "\n".join(_render_row(source, row, "td") for row in rows if source.shows(row))
    span = source.span(block.start, block.end)
    return f'<div class="doc-table" tabindex="0" {span}><table>{head}\n<tbody>{body}</tbody></table></div>'


def _has_header(source: LineRange, block: Block, rows: list[Row]) -> bool:
    first = rows[0]
    if first.end < block.end and is_separator(source.lines[first.end]):
        return True
    # Agents rarely declare an AsciiDoc table's header, and rarely leave it out.
    return bool(block.marker) and len(rows) > 1 and not any(cell[:1].isdigit() for cell in first.cells)


def _render_row(source: LineRange, row: Row, tag: str) -> str:
    cells = " ".join(_render_cell(source, cell, tag if cell else "td") for cell in row.cells)
    return f"<tr {source.span(row.start, row.end)}>{cells}</tr>" if source.shows(row) else f"<tr>{cells}</tr>"


def _render_cell(source: LineRange, cell: str, tag: str) -> str:
    """Render a cell, keeping a date on one line.

    A browser would break a date at its hyphens to make room for a long neighbour.
    """
    style = ' class="doc-date"' if _ISO_DATE.fullmatch(cell) else ""
    return f"<{tag}{style}>{source.render(cell)}</{tag}>"
