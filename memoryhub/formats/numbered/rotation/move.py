"""The wave and the edits that take a chosen set of sessions out of the live files."""

from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from functools import cache

from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.text import EditableText
from memoryhub.core.waves import WaveFolder
from memoryhub.formats.numbered.kinds import INDEX, TASKS
from memoryhub.formats.numbered.rotation.cut import Cutter
from memoryhub.formats.numbered.rotation.ledger_files import Folder, LedgerFile, measure_hot
from memoryhub.formats.plan.model import Surroundings, Wave
from memoryhub.formats.plan.size import Size
from memoryhub.formats.plan.waves import build_wave, latest_year


@dataclass(frozen=True)
class Move:
    wave: Wave
    edits: dict[str, bytes | None]
    numbers: Set[int]
    after: Size


class Mover:
    def __init__(self, folder: Folder, window: Sequence[int], around: Surroundings) -> None:
        self.folder = folder
        self.window = window
        self.around = around
        self.cutter = cache(Cutter)

    def move(self, old: Set[int], early_files: Set[int], early_tasks: Set[int]) -> Move | None:
        """Work out the wave and the edits that take these sessions out, or None if nothing leaves.

        `old` sessions leave altogether. The others are in the window, and lose a file or a task entry.
        """
        folder = self.folder
        losing_files = old | early_files
        files = {path: n for path, n in folder.session_files.items() if n in losing_files}
        leaving = {
            ledger: ledger.leaving_entries(old | early_tasks if ledger.kind is TASKS else old)
            for ledger in folder.ledgers
        }
        numbers = {*files.values(), *(entry.number for entries in leaving.values() for entry in entries)}
        if not numbers:
            return None
        sealed = {path: folder.files[path] for path in (*(each.path for each in folder.ledgers), *files)}
        name = _wave_name(folder, numbers & old or numbers)
        wave = build_wave(WaveFolder.beside(next(iter(sealed)), name), sealed, self.around)

        edits: dict[str, bytes | None] = dict.fromkeys(files)
        for ledger, entries in leaving.items():
            if entries or ledger.kind is INDEX:
                edits[ledger.path] = self.cutter(ledger).cut(entries, self.window, wave.path)
        emptied = [archive for archive in folder.archives if self._goes_whole(archive, len(leaving[archive]))]
        edits |= self._retire(emptied)
        edits = {
            path: content for path, content in sorted(edits.items()) if content != folder.files.get(path)
        }
        after = {path: content for path, content in {**folder.files, **edits}.items() if content is not None}
        return Move(wave, edits, numbers, measure_hot(after))

    def _goes_whole(self, archive: LedgerFile, leaving_count: int) -> bool:
        tells_of_the_window = any(number >= self.window[0] for number in archive.scan.unplaced_numbers)
        return 0 < leaving_count == len(archive.scan.entries) and not tells_of_the_window

    def _retire(self, emptied: list[LedgerFile]) -> dict[str, bytes | None]:
        """Return the edits that remove the emptied task archives.

        Agents append to an archive, so one must remain: that of the latest session's month.
        """
        edits: dict[str, bytes | None] = dict.fromkeys(archive.path for archive in emptied)
        if not emptied or len(emptied) < len(self.folder.archives):
            return edits
        last = emptied[-1]
        current = last.path
        if day := self.folder.last_date(self.window):
            extension = last.path.rpartition(".")[2]
            current = f"{last.path.rpartition('/')[0]}/COMPLETED_TASKS_ARCHIVE_{day:%Y-%m}.{extension}"
        if same := next((path for path in edits if path.lower() == current.lower()), None):
            del edits[same]
        else:
            asciidoc = markup_of(current) is Markup.ASCIIDOC
            title = f"{'=' if asciidoc else '#'} Completed tasks archive"
            if asciidoc and not "".join(last.lines[:1]).startswith("= Completed"):
                title = "= Archive des taches terminees"
            edits[current] = f"{title} ({day:%Y-%m}){EditableText.parse(last.content).newline}".encode()
        return edits


def _wave_name(folder: Folder, numbers: Collection[int]) -> str:
    return f"Y{_year(folder, numbers):04}-sessions-{_padded(min(numbers))}-{_padded(max(numbers))}"


def _padded(number: int) -> str:
    return f"neg{-number:03}" if number < 0 else f"{number:03}"


def _year(folder: Folder, numbers: Collection[int]) -> int:
    """Find the year in the files, never from the clock. A date that names no one day still gives its year."""
    if day := folder.last_date(numbers):
        return day.year
    entries = ((ledger, entry) for ledger in folder.ledgers for entry in ledger.scan.entries)
    first_lines = (ledger.lines[entry.start - 1] for ledger, entry in entries if entry.number in numbers)
    if year := latest_year(first_lines):
        return year
    if day := folder.last_date(set(folder.live_numbers())):
        return day.year
    return latest_year(text for ledger in folder.ledgers for text in (ledger.path, *ledger.lines))
