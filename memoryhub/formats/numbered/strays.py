"""Finds numbers that would pass for the latest session, and are not."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from itertools import pairwise

from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.notices import Place
from memoryhub.formats.facts import describe_session_file
from memoryhub.formats.mentions import find_mention
from memoryhub.formats.numbered.ledgers.model import LedgerEntry

_FAR = 10
# More numbers than this, close together, are a run of their own.
_MOST_ASTRAY = 5
_FEWEST_IN_A_RUN = 3
_HEAD_LINES = 12


def find_strays(
    ledgers: Mapping[str, Sequence[LedgerEntry]],
    session_files: Mapping[str, int],
    read: Callable[[str], Sequence[str]],
    daily_logs: int = 0,
) -> dict[int, Place]:
    """Find the numbers far above the run that are dated before its end, or are no session at all.

    `daily_logs` counts those that lie among the session files, and may be the run themselves.
    """
    evidence = _Evidence(ledgers, session_files, read)
    run = sorted(evidence.places)
    if len(run) < min(daily_logs, _FEWEST_IN_A_RUN) and not any(map(evidence.is_session, run)):
        return evidence.places
    gaps = [index for index, (low, high) in enumerate(pairwise(run), 1) if high - low > _FAR]
    groups = [run[start:end] for start, end in pairwise([0, *gaps, len(run)])]
    for kept, below in reversed(list(enumerate(groups[:-1], 1))):
        above = groups[kept:]
        if len(groups[kept]) > _MOST_ASTRAY:
            break
        if len(below) > max(map(len, above)) and all(evidence.is_astray(each, below) for each in above):
            return {number: evidence.places[number] for each in above for number in each}
    return {}


class _Evidence:
    def __init__(
        self,
        ledgers: Mapping[str, Sequence[LedgerEntry]],
        session_files: Mapping[str, int],
        read: Callable[[str], Sequence[str]],
    ) -> None:
        self.read = read
        self.places: dict[int, Place] = {}
        self.files: dict[int, list[str]] = defaultdict(list)
        self.entries: dict[int, list[LedgerEntry]] = defaultdict(list)
        for path, number in session_files.items():
            self.files[number].append(path)
            self.places.setdefault(number, Place(path))
        for path, entries in ledgers.items():
            for entry in entries:
                self.entries[entry.number].append(entry)
                self.places.setdefault(entry.number, Place(path, entry.start))

    def is_astray(self, group: Sequence[int], run: Sequence[int]) -> bool:
        end = next(filter(None, map(self.date_of, reversed(run[-_MOST_ASTRAY:]))), None)
        return all(
            bool(end and (day := self.date_of(number)) and day < end)
            or (len(group) < _FEWEST_IN_A_RUN and not self.is_session(number))
            for number in group
        )

    def is_session(self, number: int) -> bool:
        """Whether a ledger, or its own name or first lines, call it one."""
        if self.entries[number] or any(
            "session" in path.rpartition("/")[2].lower() for path in self.files[number]
        ):
            return True
        heads = (strip_markup(line) for path in self.files[number] for line in self.read(path)[:_HEAD_LINES])
        return any((mention := find_mention(text)) and number in mention.numbers for text in heads)

    def date_of(self, number: int) -> date | None:
        days = [entry.date for entry in self.entries[number]]
        days += (describe_session_file(path, self.read(path)).date for path in self.files[number])
        return max(filter(None, days), default=None)
