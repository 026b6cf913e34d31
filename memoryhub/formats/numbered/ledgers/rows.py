"""Sessions told as table rows, in their table or stranded outside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memoryhub.core.dates import find_date, find_date_span
from memoryhub.core.markup.blocks import Block
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.markup.tables import Row, is_separator, split_rows
from memoryhub.formats.facts import Facts, clean_score, clean_value, field_named
from memoryhub.formats.mentions import Mention, read_label
from memoryhub.formats.numbered.ledgers.model import Form, Ledger, LedgerEntry

_NUMBER_COLUMN = re.compile(r"#|n[°ºo\ufffd]\.?")
_SESSION_COLUMN = re.compile(r"(?:(?:#|n[°ºo\ufffd]\.?) ?)?session(?: ?(?:#|n[°ºo\ufffd]\.?|id))?")
_PROJECT_COLUMN = re.compile(r"projec?ts?|repo(?:sitory)?|d.p.t")
_NAME_COLUMN = re.compile(r"nom|name|plugin|module|chemin|path")
_OTHER_THING_COLUMN = re.compile(
    r"(?:d.cision|adr|bug|issue|incident|risk|risque|version|release|epic|r.gle|rule|le.on|lesson|question)s?"
)
_ORNAMENT = re.compile(r"^[^\w#]+")
_BEFORE_LABEL = re.compile(r"[^\w-]*(?:session #?)?", re.IGNORECASE)
_NEW_THOUGHT = re.compile(r"\s*$|[*_]+session", re.IGNORECASE)
_DATE_LIKE = re.compile(r"(?:19|20)[0-9]{2}|[0-9]/[0-9]")


@dataclass(frozen=True)
class TablePlace:
    """Where in the ledger a table stands."""

    heading: str
    # Its heading, or one further up, is Roadmap, Decisions or the like.
    off_topic: bool
    # The ledger keeps its sessions under another heading.
    aside: bool
    in_section: bool


@dataclass(frozen=True)
class _Columns:
    names: Sequence[str]
    number: int
    fields: dict[str, int]

    def cell(self, cells: list[str], field: str) -> str:
        return _cell(cells, self.fields.get(field))

    def mention(self, cells: list[str]) -> Mention | None:
        return _label_in(_cell(cells, self.number))

    def fits(self, cells: list[str]) -> bool:
        return bool(self.mention(cells) and _DATE_LIKE.search(self.cell(cells, "date")))

    def glued_numbers(self, cells: list[str]) -> list[int]:
        """List the sessions whose rows are glued to the end of this one.

        A row that was appended to a file with no final newline shares the line of the one before.
        """
        rests = (cells[i : i + len(self.names)] for i in range(len(self.names), len(cells)))
        dated = (rest for rest in rests if find_date_span(self.cell(rest, "date")))
        return [mention.label.number for rest in dated if (mention := self.mention(rest))]

    def suits(self, place: TablePlace) -> bool:
        """Tell whether a table with these columns, in this place, lists sessions.

        `# | Date | Title` may as well list releases or articles, so the heading has a say.
        """
        if "score" in self.fields:
            return True
        telling = "type" in self.fields or _find(_SESSION_COLUMN, self.names) is not None
        return not place.off_topic and (telling or not place.aside)


_USUAL_COLUMNS = _Columns(["#", "date"], 0, {"date": 1})


class RowReader:
    """Remembers a ledger's last sessions header, by which its stranded rows are read."""

    def __init__(self, lines: Sequence[str], ledger: Ledger) -> None:
        self.lines = lines
        self.ledger = ledger
        self.last_columns: _Columns | None = None

    def read_table(self, block: Block, place: TablePlace) -> list[LedgerEntry]:
        rows = split_rows(self.lines, block.start, block.end)
        table = [[strip_markup(cell) for cell in row.cells] for row in rows]
        columns: _Columns | None = None
        of_other_things = False
        entries = []
        for i, (row, cells) in enumerate(zip(rows, table, strict=True)):
            below = table[i + 1] if i + 1 < len(table) else []
            header = _read_header(cells, below, place.heading)
            if header and header.suits(place):
                columns = header
                if not place.in_section:
                    self.last_columns = header
                    self.ledger.table_end = self.ledger.table_end or block.end
            elif header or self._heads_another_table(rows, i):
                # Rows stray into other tables too, but can be told from them only if they differ.
                usual = self.last_columns or _USUAL_COLUMNS
                columns = None
                of_other_things = usual.fits(below) or field_named(usual.cell(cells, "date")) == "date"
                self._report_doubt(row, header, usual.fits(below), place)
            elif reading := columns or (not of_other_things and self._stranded(block, row, cells, place)):
                entries.append(self._read_row(row, cells, reading, quiet=place.in_section))
        return [entry for entry in entries if entry]

    def _report_doubt(self, row: Row, header: _Columns | None, looks_alike: bool, place: TablePlace) -> None:
        if place.in_section:
            return
        if header:
            self.ledger.report(row.start, "this table's heading does not say that it lists sessions")
        elif looks_alike and "sessions" in place.heading.lower():
            self.ledger.report(row.start, "this table has no session column or no date column")

    def _heads_another_table(self, rows: list[Row], i: int) -> bool:
        row = rows[i]
        underlined = row.end < len(self.lines) and is_separator(self.lines[row.end])
        if any(character.isdigit() for character in "".join(row.cells[: 1 if underlined else 3])):
            return False
        return i == 0 or underlined or (len(row.cells) > 1 and not self.lines[row.start - 2].strip())

    def _stranded(self, block: Block, row: Row, cells: list[str], place: TablePlace) -> _Columns | None:
        """The columns to read a row by that is under no sessions header, if it is a session's."""
        columns = self.last_columns or _USUAL_COLUMNS
        if not columns.fits(cells):
            return None
        # Left unread in an old session's section, a later session's row would leave with it.
        appended = place.in_section and len(cells) > 3 and find_date_span(columns.cell(cells, "date"))
        if (self.last_columns or appended) and not (block.marker and block.closed):
            return columns
        if (mention := columns.mention(cells)) and not place.in_section:
            reason = "this row is under no header with a session column and a date column"
            self.ledger.report(row.start, reason, *mention.numbers)
        return None

    def _read_row(self, row: Row, cells: list[str], columns: _Columns, *, quiet: bool) -> LedgerEntry | None:
        mention = columns.mention(cells)
        if mention:
            mention = replace(mention, numbers=(*mention.numbers, *columns.glued_numbers(cells)))
        if mention and mention.names_one:
            facts = Facts(
                find_date(columns.cell(cells, "date")),
                clean_value(columns.cell(cells, "type")),
                clean_value(columns.cell(cells, "title")),
                clean_score(columns.cell(cells, "score")),
            )
            return LedgerEntry.of(mention.label, Form.ROW, row.start, self._last_line(row), facts)
        if not quiet and mention:
            self.ledger.report(row.start, "this row covers several sessions", *mention.numbers)
        elif not quiet and clean_value("".join(cells)):
            self.ledger.report(row.start, "this row has no session number")
        return None

    def _last_line(self, row: Row) -> int:
        """Find a row's last line.

        After the last cell, a new paragraph or a session's own line only happens to be in the table.
        """
        last_cell = max(
            n for n in range(row.start, row.end + 1) if n == row.start or "|" in self.lines[n - 1]
        )
        return next((n for n in range(last_cell, row.end) if _NEW_THOUGHT.match(self.lines[n])), row.end)


def _read_header(cells: list[str], first_row: list[str], heading: str) -> _Columns | None:
    names = [_ORNAMENT.sub("", cell).lower() for cell in cells]
    number, session = _find(_NUMBER_COLUMN, names), _find(_SESSION_COLUMN, names)
    column = session if number is None else number
    fields: dict[str, int] = {}
    for i, name in enumerate(names):
        if field := field_named(name):
            fields.setdefault(field, i)
    if column is None or "date" not in fields:
        return None

    # What a table lists is named before the column that cites a session, or right after its own number.
    described = bool(fields.keys() & {"title", "score"})
    subject = names[:column] if number is None or described else names
    if _find(_PROJECT_COLUMN, subject) is not None or _find(_NAME_COLUMN, names[:column]) is not None:
        return None
    if _find(_OTHER_THING_COLUMN, subject) is not None and "session" not in heading.lower():
        return None
    # In `# | Task | Session`, tasks are numbered. In `# | Date | Session`, sessions are numbered and named.
    if number is not None and (cited := _label_in(_cell(first_row, session))) and not cited.after:
        return None
    spare = (i for i in range(len(names)) if i != column and i not in fields.values())
    fields.setdefault("title", next(spare, len(names)))
    return _Columns(names, column, fields)


def _label_in(cell: str) -> Mention | None:
    before = _BEFORE_LABEL.match(cell)
    return read_label(cell[before.end() if before else 0 :])


def _find(pattern: re.Pattern[str], names: Sequence[str]) -> int | None:
    return next((i for i, name in enumerate(names) if pattern.fullmatch(name)), None)


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""
