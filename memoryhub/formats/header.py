"""The date that a document gives itself: in its header or, failing that, in its title or its name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain, tee

from memoryhub.core.dates import find_date, find_date_span
from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import Block, BlockKind, iter_blocks, may_hold_title
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.markup.tables import split_rows

# In the order of preference. A due date is not the document's. A dot is an accented letter.
_LABELS = [
    re.compile(names, re.IGNORECASE)
    for names in (
        r"(?:rev|doc|pub|(?:decision|revision|report|document|session) )?date|dated|decided(?: on)?"
        r"|date (?:decided|de (?:la )?(?:d.cision|session))|fecha|datum|data|日期|日付|날짜|дата",
        r"(?:last ?|date ?)?(?:updated?|modified|revised|edited|reviewed)(?: ?(?:on|at|date))?|lastmod"
        r"|(?:date de )?(?:derni.re )?(?:mise? . jour|modification)(?: le)?"
        r"|(?:.ltima )?actualizaci.n(?: manual)?|(?:最[终終后後])?更新(?:日期?|时间)?",
        r"(?:date ?)?(?:created|creation|written|published|generated)(?: ?(?:on|at|date))?"
        r"|date de cr.ation|(?:document )?cr..e?(?: le)?|作成日|创建(?:日期|时间)",
    )
]
# Sections that carry the header on, as those of a decision record do.
_METADATA = re.compile(r"\W*(?:status|statut|m.ta ?(?:data|donn.es)|(?:document )?info\w*)\W*", re.IGNORECASE)
# As in AsciiDoc's revision line: `v1.2, 2026-05-28: first draft`.
_VERSION = re.compile(r"v?[0-9][\w.]*, ")
_WORD = re.compile(r"[^\W\d_]{2}")
_FIELD_SEPARATOR = re.compile(r" [|·•—–] |[,;.] (?=\D)")
_NOT_HEADER = (BlockKind.CODE, BlockKind.BLANK, BlockKind.HEADING)
_HEADER_LINES = 40
# As far as is read to tell a title from the first of several entries.
_OPENING_LINES = 300
_LINE_CHARACTERS = 200

_Section = tuple[Block | None, list[Block]]


def document_date(path: str, lines: Sequence[str]) -> date | None:
    """Read a document's own date. None if it gives none, or one that can mean two days."""
    lines = [line[:_LINE_CHARACTERS] for line in lines[:_OPENING_LINES]]
    header = _header(_sections(path, lines), lines)
    titles = (heading.text for heading, _ in header[1:2] if heading)
    unlabelled = map(find_date, [*titles, path.rpartition("/")[2]])
    return _labelled_date(header, lines) or next(filter(None, unlabelled), None)


def _sections(path: str, lines: Sequence[str]) -> Iterator[_Section]:
    """Give what precedes the first heading, and then each heading with its text."""
    section: _Section = (None, [])
    for block in iter_blocks(lines, markup_of(path)):
        if block.kind is BlockKind.HEADING:
            yield section
            section = (block, [])
        elif block.kind not in _NOT_HEADER:
            section[1].append(block)
    yield section


def _header(sections: Iterator[_Section], lines: Sequence[str]) -> list[_Section]:
    """Take what stands above the first section. The date of one entry among several is not the file's."""
    opening, top = next(sections), next(sections, None)
    if not top or not (first := top[0]):
        return [opening]
    others, following = tee(sections)
    is_entry = (first.level > 1 or may_hold_title(lines[first.end :])) and any(
        first.level > 1 or find_date(heading.text) or _labelled_date([(heading, body)], lines)
        for heading, body in others
        if heading and heading.level <= first.level
    )
    header = [opening] if is_entry else [opening, top]
    for heading, body in chain([top] if is_entry else [], following):
        title = strip_markup(heading.text) if heading else ""
        if not _METADATA.fullmatch(title) and _rank(title.partition(":")[0]) is None:
            break
        header.append((heading, body))
    return header


def _labelled_date(sections: Sequence[_Section], lines: Sequence[str]) -> date | None:
    days: dict[str, set[date]] = defaultdict(set)
    for heading, body in sections:
        for label, value in _fields(heading, body, lines):
            if _rank(label) is not None and (day := find_date(value)):
                days[label].add(day)
    # A label that gives several days is that of entries.
    labels = [label for label in days if len(days[label]) == 1]
    return days[min(labels, key=lambda label: _rank(label) or 0)].pop() if labels else None


def _fields(heading: Block | None, body: Sequence[Block], lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pair each date with the words that lead to it: on its line, above it in a table, or as its heading."""
    title = strip_markup(heading.text) if heading else ""
    yield from _dated_fields(title, "")
    last = (heading.end if heading else 0) + _HEADER_LINES
    for block in (block for block in body if block.start <= last):
        if block.kind is BlockKind.TABLE:
            rows = [list(map(strip_markup, row.cells)) for row in split_rows(lines, block.start, block.end)]
            yield from ((row[0], row[1]) for row in rows if len(row) == 2)
            yield from zip(*rows, strict=False) if len(rows) == 2 else ()
            continue
        is_opening = block is body[0] and block.kind is not BlockKind.LIST_ITEM
        for line in block.lines_of(lines):
            # In front matter, an indented key belongs to another.
            if block.kind is not BlockKind.FRONT_MATTER or not line[:1].isspace() or "date:" in line.split():
                yield from _dated_fields(strip_markup(line), "date" if is_opening else "")


def _dated_fields(text: str, label_if_bare: str) -> Iterator[tuple[str, str]]:
    if span := find_date_span(text):
        before, value = text[: span[0]], text[span[0] :]
        if _VERSION.fullmatch(before) or not _WORD.search(before + text[span[1] :]):
            yield label_if_bare, value
        # The label is what comes before the colon, or else all that comes before the date.
        field = _FIELD_SEPARATOR.split(before)[-1].lstrip(": ")
        yield re.split("[:：=]", field)[0], value
        yield from _dated_fields(text[span[1] :], "")


def _rank(label: str) -> int | None:
    words = " ".join(re.findall(r"(?:[^\W_]|\ufffd)+", label))
    return next((rank for rank, names in enumerate(_LABELS) if names.fullmatch(words)), None)
