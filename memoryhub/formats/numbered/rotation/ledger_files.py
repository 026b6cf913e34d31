"""A project's live files, read for rotation."""

from collections.abc import Collection, Iterator, Mapping
from datetime import date

from memoryhub.core.text import read_lines
from memoryhub.formats.facts import describe_session_file
from memoryhub.formats.kinds import Kind
from memoryhub.formats.numbered.kinds import LEDGERS, TASKS, classify_path
from memoryhub.formats.numbered.ledgers.ledger import scan_ledger
from memoryhub.formats.numbered.ledgers.model import LedgerEntry
from memoryhub.formats.numbered.strays import find_strays
from memoryhub.formats.plan import Size, measure
from memoryhub.formats.plan.cutting import refuse_conflicts


class LedgerFile:
    def __init__(self, path: str, kind: Kind, content: bytes) -> None:
        self.path = path
        self.kind = kind
        self.content = content
        self.lines = read_lines(content)
        refuse_conflicts(path, self.lines)
        self.scan = scan_ledger(path, self.lines)
        self.numbers = {entry.number for entry in self.scan.entries}

    def leaving_entries(self, numbers: Collection[int]) -> list[LedgerEntry]:
        """List the entries of these sessions that can leave: those above any open fence that stays.

        Any other reader takes all that follows an open fence for code, so it waits for the fence to go.
        """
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
            if (file := classify_path(path)) and file.kind in LEDGERS:
                self.ledgers.append(LedgerFile(path, file.kind, files[path]))
            elif file and file.label:
                self.session_files[path] = file.label.number
        entries = {ledger.path: ledger.scan.entries for ledger in self.ledgers}
        self.strays = find_strays(entries, self.session_files, lambda path: read_lines(files[path]))
        self.archives = [ledger for ledger in self.ledgers if ledger.kind is TASKS]

    def live_numbers(self) -> list[int]:
        """List the sessions, lowest first. An undated heading under the latest only announces another."""
        certain = set(self.session_files.values())
        announced = set()
        for ledger in self.ledgers:
            outer: LedgerEntry | None = None
            for entry in ledger.scan.entries:
                if outer is None or entry.start > outer.end:
                    outer = entry
                if entry is outer or entry.date:
                    certain.add(entry.number)
                else:
                    announced.add((outer.number, entry.number))
        latest = max(certain.difference(self.strays), default=0)
        numbers = certain | {number for parent, number in announced if parent < latest}
        return sorted(numbers.difference(self.strays))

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


def is_measured(path: str) -> bool:
    return bool((file := classify_path(path)) and file.kind.is_measured)


def measure_hot(files: Mapping[str, bytes]) -> Size:
    return measure(content for path, content in files.items() if is_measured(path))
