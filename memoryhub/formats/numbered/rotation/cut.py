"""Take entries out of a ledger and give an index its pointer line, leaving every other byte."""

import re
from collections.abc import Sequence

from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.markup.tables import is_table_delimiter
from memoryhub.formats.numbered.kinds import INDEX
from memoryhub.formats.numbered.ledgers.model import Form, LedgerEntry
from memoryhub.formats.numbered.rotation.ledger_files import LedgerFile
from memoryhub.formats.plan.cutting import editable, with_spacing

_POINTER = re.compile(r"[^\w|]*_*(?:(localisation active)|active location)(?:[*_]| ?:)", re.IGNORECASE)
# As `_pointer` writes it.
_OWN_POINTER = re.compile(
    r"_(?:Localisation active_ |Active location_): sessions -?[0-9]+-(-?[0-9]+)\. "
    r"(?:Derniere vague |Latest wave): `([^`]+)`\s*"
)
_QUOTED = (BlockKind.CODE, BlockKind.COMMENT, BlockKind.HEADING, BlockKind.FRONT_MATTER)


class Cutter:
    def __init__(self, ledger: LedgerFile) -> None:
        self.ledger = ledger
        self.text = editable(ledger.path, ledger.content)
        self.blocks = scan_blocks(ledger.lines, markup_of(ledger.path))
        self.rules = {block.start for block in self.blocks if block.kind is BlockKind.RULE}
        self.pointer_lines = [
            number
            for block in self.blocks
            if ledger.kind is INDEX and block.kind not in _QUOTED
            for number, line in enumerate(block.lines_of(ledger.lines), block.start)
            if _POINTER.match(line)
        ]

    def cut(self, leaving: Sequence[LedgerEntry], window: Sequence[int], wave_path: str) -> bytes:
        gone = self._lines_of(leaving).union(self.pointer_lines[1:]).difference(self.pointer_lines[:1])
        gone = with_spacing(self.ledger.lines, self.rules, gone)
        lines = ["" if number in gone else line for number, line in enumerate(self.text.lines, 1)]
        if self.ledger.kind is INDEX:
            self._write_pointer(lines, window, wave_path)
        return self.text.encode(lines)

    def _lines_of(self, leaving: Sequence[LedgerEntry]) -> set[int]:
        starts = {entry.start for entry in leaving}
        gone: set[int] = set()
        for entry in self.ledger.scan.entries:
            change = gone.update if entry.start in starts else gone.difference_update
            change(range(entry.start, entry.end + 1))
        return gone

    def _write_pointer(self, lines: list[str], window: Sequence[int], wave_path: str) -> None:
        if self.pointer_lines:
            i = self.pointer_lines[0] - 1
            old = _POINTER.match(self.ledger.lines[i])
            line_end = lines[i][len(lines[i].rstrip("\r\n")) :]
            lines[i] = _pointer(window, wave_path, french=bool(old and old[1])) + line_end
            return
        place, newline = self._pointer_place(), self.text.newline
        above = next((line for line in reversed(lines[:place]) if line), "")
        # Right under a Markdown table, or one left open, the line would be read as part of the last row.
        gap = newline if above.strip() and not is_table_delimiter(above) else ""
        pointer = _pointer(window, wave_path, french=markup_of(self.ledger.path) is Markup.ASCIIDOC)
        unended = above and not above.endswith(("\n", "\r"))
        lines.insert(place, newline + gap + pointer if unended else gap + pointer + newline)

    def _pointer_place(self) -> int:
        """The line after which a new pointer goes: the sessions table's last, or else the title's."""
        if not (place := self.ledger.scan.table_end):
            first_gap = (block.start - 1 for block in self.blocks[1:] if block.kind is BlockKind.BLANK)
            return next(first_gap, len(self.ledger.lines))
        for entry in self.ledger.scan.entries:
            if entry.start > place:
                if entry.form is not Form.ROW or "".join(self.ledger.lines[place : entry.start - 1]).strip():
                    break
                place = entry.end
        return place


def spare_pointers(ledger: LedgerFile) -> list[int]:
    """The lines of the pointers that rotations wrote, but for the latest's. A merge keeps both sides'."""
    lines = enumerate(ledger.lines, 1)
    own = {number: found for number, line in lines if (found := _OWN_POINTER.fullmatch(line))}
    in_force = Cutter(ledger).pointer_lines if len(own) > 1 else []
    by_age = sorted(own.keys() & in_force, key=lambda number: (int(own[number][1]), own[number][2], -number))
    return sorted(by_age[:-1])


def without_spare_pointers(path: str, content: bytes) -> bytes:
    ledger = LedgerFile(path, INDEX, content)
    text, spare = editable(ledger.path, ledger.content), spare_pointers(ledger)
    return text.encode(line for number, line in enumerate(text.lines, 1) if number not in spare)


def _pointer(window: Sequence[int], wave_path: str, *, french: bool) -> str:
    """Write the line that names the window and the latest wave.

    It is ASCII only, which is right in whatever encoding the file has.
    """
    first, last = window[0], window[-1]
    if french:
        return f"_Localisation active_ : sessions {first}-{last}. Derniere vague : `{wave_path}/`"
    return f"_Active location_: sessions {first}-{last}. Latest wave: `{wave_path}/`"
