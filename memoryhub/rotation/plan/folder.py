"""A project's live files, read for rotation."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date

from memoryhub.core.entries import Entry, describe_session_file, scan_ledger
from memoryhub.core.errors import HubError
from memoryhub.core.layout import LEDGER_KINDS, Kind, Tier, role_of
from memoryhub.core.text import read_lines

_CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")


class LedgerFile:
    def __init__(self, path: str, kind: Kind, content: bytes) -> None:
        self.path = path
        self.kind = kind
        self.content = content
        self.lines = read_lines(content)
        for number, line in enumerate(self.lines, 1):
            if _CONFLICT_MARKER.match(line):
                raise HubError(f"{path}, line {number}: resolve this merge conflict, then rotate again")
        self.scan = scan_ledger(path, self.lines)
        self.numbers = {entry.number for entry in self.scan.entries}

    def leaving_entries(self, numbers: Collection[int]) -> list[Entry]:
        """Any other reader takes all that follows an open fence for code, so it waits for the fence to go."""
        owners = self.owners()
        fence = next((n for n in self.scan.open_fences if owners.get(n) not in numbers), len(self.lines) + 1)
        return [entry for entry in self.scan.entries if entry.number in numbers and entry.start < fence]

    def owners(self) -> dict[int, int]:
        """The session of each line that has one. A nested entry starts later, so it wins."""
        return {n: entry.number for entry in self.scan.entries for n in range(entry.start, entry.end + 1)}


class Folder:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.ledgers: list[LedgerFile] = []
        self.session_files: dict[str, int] = {}
        for path in sorted(files):
            if not (role := role_of(path)) or role.tier is Tier.COLD:
                continue
            if role.kind in LEDGER_KINDS:
                self.ledgers.append(LedgerFile(path, role.kind, files[path]))
            elif role.label:
                self.session_files[path] = role.label.number
        self.archives = [ledger for ledger in self.ledgers if ledger.kind is Kind.TASKS]

    def live_numbers(self) -> list[int]:
        """Lowest first. An undated heading under the latest session announces one that is yet to happen."""
        certain = set(self.session_files.values())
        announced = set()
        for ledger in self.ledgers:
            outer: Entry | None = None
            for entry in ledger.scan.entries:
                if outer is None or entry.start > outer.end:
                    outer = entry
                if entry is outer or entry.date:
                    certain.add(entry.number)
                else:
                    announced.add((outer.number, entry.number))
        latest = max(certain, default=0)
        return sorted(certain | {number for parent, number in announced if parent < latest})

    def last_date(self, numbers: Collection[int]) -> date | None:
        """The date of the highest of these sessions that has one."""
        dated = [
            (entry.number, entry.date)
            for ledger in self.ledgers
            for entry in ledger.scan.entries
            if entry.date and entry.number in numbers
        ]
        highest = max(dated, default=None)
        from_file = next(self._dates_in_files({n for n in numbers if not highest or n > highest[0]}), None)
        return from_file or (highest[1] if highest else None)

    def _dates_in_files(self, numbers: Collection[int]) -> Iterator[date]:
        for path, number in sorted(self.session_files.items(), key=lambda item: -item[1]):
            if number in numbers and (day := describe_session_file(path, read_lines(self.files[path])).date):
                yield day
