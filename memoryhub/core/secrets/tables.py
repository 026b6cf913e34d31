"""A table's Password column: in Markdown, AsciiDoc, a database shell's output or CSV."""

import re
from collections.abc import Iterator

from memoryhub.core.secrets.names import Label, labels
from memoryhub.core.secrets.source import Source, Span, lazy
from memoryhub.core.secrets.values import (
    is_key,
    is_mixed,
    is_phrase,
    is_position,
    is_quoted_password,
    is_stand_in,
    is_talk,
)

_BAR = lazy(r"(?<!\\)(?:\|\||[|│┃])")
_RULE = lazy(r"(?=.*?[-=─━═])[\s>|:+=─-╿-]++$")
_FENCE = lazy(r"\|===+\s*$")
_SEPARATED = lazy(r'"?[\w-]{1,30}+"?(?:([,;\t])"?\w[\w -]{0,30}+"?)++$')
_AFTER_LABEL = lazy(
    r"(?i)(?:\s?[(（].*|\s(?:admin|root|prod|dev|test|staging|initial|par défaut|(?:for|de|do|di)\s.*))?:?$"
)
_HEADING_END = lazy(r"""[*_`":]{0,3}+(?:\s{0,80}+(?:[|│┃(（]|$)|[,;\t]\S|\s[^|]{1,30}+(?:\||$))""")
_NOT_A_COLUMN = lazy(r"(?i)\b(?:has|needs?|requires?|uses?|with|no|forgot|change|reset|show|last|min)\b")
_CODE = lazy(r"`\+?([^`]{1,200}?)\+?`")

_Cell = tuple[int, str]  # its offset in the text, and what it holds


def table_columns(source: Source, labelled: dict[int, list[Label]]) -> Iterator[Span]:
    read_to = 0  # no row is read twice, however many look like a header
    for number in sorted(labelled):
        if number < read_to or not any(
            _HEADING_END().match(label.line, label.end) for label in labelled[number]
        ):
            continue
        if not (header := _header(source, number)):
            continue
        cells, rows = header
        columns = {index: kind for index, (_, name) in enumerate(cells) if (kind := _column_kind(name))}
        if not columns:
            continue
        for row in rows:
            for index, cell in enumerate(row):
                if index in columns and (span := _secret_in(cell, columns[index])):
                    yield span
            read_to = source.line_at(row[-1][0]) + 1


def _header(source: Source, number: int) -> tuple[list[_Cell], Iterator[list[_Cell]]] | None:
    """Read the header that this line is part of, if any, and give the rows under it."""
    lines, line = source.lines, source.lines[number]
    if _BAR().search(line):
        if (fence := _fence_above(source, number)) is not None:
            return _asciidoc(source, fence)
        underlined = number + 1 < len(lines) and _RULE().match(lines[number + 1])
        if underlined or line.startswith("||"):
            return _cells(source, number), _rows(source, number + 1)
        # Without a rule, two columns may as well be names and their values.
        if line.count("|") > 3 and line.startswith("|") and not (number and "|" in lines[number - 1]):
            return _cells(source, number), _rows(source, number + 1)
    elif separated := _SEPARATED().match(line):
        cells = _separated(source, number, separated[1])
        return cells, _separated_rows(source, number + 1, separated[1], len(cells))
    return None


def _cells(source: Source, number: int, *, closed: bool = True) -> list[_Cell]:
    line, offset = source.lines[number], source.starts[number]
    edges = [0, *(edge for bar in _BAR().finditer(line) for edge in bar.span()), len(line)]
    cells = [(offset + start, line[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if not closed:  # each bar opens a cell, and what precedes the first is its style
        return cells[1:]
    if len(cells) > 1 and not cells[-1][1].strip():
        cells.pop()
    return cells[1:] if len(cells) > 1 and not cells[0][1].strip(" \t>") else cells


def _rows(source: Source, first: int) -> Iterator[list[_Cell]]:
    for number in range(first, len(source.lines)):
        if _RULE().match(source.lines[number]):
            continue
        if not _BAR().search(source.lines[number]):
            return
        yield _cells(source, number)


def _fence_above(source: Source, number: int) -> int | None:
    """Find the `|===` that opens the header to which this line belongs. A header may have a cell a line."""
    for above in range(number - 1, max(number - 12, -1), -1):
        line = source.lines[above]
        if _FENCE().match(line):
            return above
        if not (
            line.count("|") == 1 == source.lines[number].count("|") or (above == number - 1 and not line)
        ):
            break
    return None


def _asciidoc(source: Source, fence: int) -> tuple[list[_Cell], Iterator[list[_Cell]]] | None:
    lines = source.lines
    first = fence + (1 if lines[fence + 1] else 2)
    header, end = _cells(source, first, closed=False), first + 1
    if len(header) == 1:
        while end < min(first + 12, len(lines)) and "|" in lines[end] and not _FENCE().match(lines[end]):
            header += _cells(source, end, closed=False)
            end += 1
    # A table of names and their values has no header.
    if len(header) == 2 and _column_kind(header[0][1]) and is_mixed(header[1][1].strip()):
        return None
    return (header, _asciidoc_rows(source, end, len(header))) if header else None


def _asciidoc_rows(source: Source, first: int, width: int) -> Iterator[list[_Cell]]:
    row: list[_Cell] = []
    for number in range(first, len(source.lines)):
        if _FENCE().match(source.lines[number]):
            break
        for cell in _cells(source, number, closed=False):
            row.append(cell)
            if len(row) == width:
                yield row
                row = []
    if row:
        yield row


def _separated(source: Source, number: int, separator: str) -> list[_Cell]:
    fields = re.finditer(f'(?:^|{separator})("[^"]{{0,200}}"|[^{separator}]*)', source.lines[number])
    return [(source.starts[number] + field.start(1), field[1]) for field in fields]


def _separated_rows(source: Source, first: int, separator: str, width: int) -> Iterator[list[_Cell]]:
    for number in range(first, len(source.lines)):
        if len(row := _separated(source, number, separator)) != width:
            return
        yield row


def _column_kind(heading: str) -> str | None:
    """Tell which kind of label heads a column of secrets: "DB password" does, "Password policy" does not."""
    name = heading.strip().strip('*_`"')
    if len(name) > 50 or len(name.split()) > 5 or _NOT_A_COLUMN().search(name):
        return None
    for label in labels(name):
        if label.kind != "login" and _AFTER_LABEL().match(name, label.end):
            if label.kind == "key" and label.is_setting:
                return "setting"
            return "pin" if label.text.startswith("PIN") else label.kind
    return None


def _secret_in(cell: _Cell, kind: str) -> Span | None:
    offset, content = cell
    value = content.strip()
    if len(value) > 2000:
        return None
    if code := _CODE().match(value):
        value = code[1]
    else:
        value = re.sub(r"""^(\*\*|["'*])(.+)\1$""", r"\2", value)
        if " " in value and not is_phrase(value, expected=kind == "phrase"):
            # A value and a remark, or a sentence.
            if is_position(value, 0) or not (is_mixed(first := value.split()[0]) or f"{first} (" in value):
                return None
            value = first
    if kind in ("key", "setting"):
        found = is_key(value, trusted=kind == "setting")
    elif kind == "pin":
        found = value.isdigit() and 4 <= len(value) <= 8
    elif kind == "weak":
        found = is_mixed(value) and len(value) >= 6 and not is_stand_in(value)
    else:
        found = is_quoted_password(value) and bool(code or not is_talk(value))
    start = offset + content.find(value)
    name = "key or token" if kind in ("key", "setting") else "password"
    return Span(start, start + len(value), name) if found else None
