import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from datetime import date

from memoryhub.core.layout import Tier
from memoryhub.core.text import count, sha256
from memoryhub.core.waves import WaveFolder, locate_in_wave
from memoryhub.formats.base import Files, Format, SessionText
from memoryhub.formats.briefing import BriefedText, Material, Part, Piece
from memoryhub.formats.briefing.dating import is_future
from memoryhub.formats.facts import Facts
from memoryhub.formats.kinds import Kind, MemoryFile, Sessions
from memoryhub.formats.logbook.marks import moment_in_title, trimmed
from memoryhub.formats.logbook.model import Logbook, LogEntry
from memoryhub.formats.logbook.order import age_of
from memoryhub.formats.logbook.rotation import LogbookUnit
from memoryhub.formats.logbook.scan import scan_logbook
from memoryhub.formats.plan import RotationUnit

LOGBOOK = Kind(
    "logbook",
    "Logbook",
    "Logbooks",
    load_order=8,
    tier=Tier.HOT,
    sessions=Sessions.MANY,
    grows=True,
    is_measured=True,
    may_be_logbook=True,
)
_ENTRIES_BRIEFED = 10
_LABEL_CHARACTERS = 24
# Past a time of day, as in `Day 36 — 18:24 — Title`.
_AFTER_LABEL = re.compile(r"[\W\d]{0,20}?[-–—:·|] +(?![0-9]+:)(.+)")


class Logbooks(Format):
    """It claims no live path: the registry asks `finding` once the text is read."""

    kinds = (LOGBOOK,)

    def classify_sealed(self, wave: str, path: str) -> MemoryFile | None:
        return MemoryFile.of(LOGBOOK) if WaveFolder(wave).holds_logbook else None

    def sessions(self, path: str, file: MemoryFile, lines: Sequence[str]) -> Iterator[SessionText]:
        # An entry is the same session in the file and in its waves.
        home = place[1] if (place := locate_in_wave(path)) else path
        ties: Counter[object] = Counter()
        for entry in sorted(scan_logbook(path, lines).entries, key=age_of):
            age = age_of(entry)
            ties[rank := astuple(age)[:-1]] += 1
            number = "".join(f"{part:06}" for part in age.number)
            written = entry.moment and (entry.moment.date.text, entry.moment.seconds)
            label, title = _label_and_title(entry)
            yield SessionText(
                key="e" + sha256(repr((home, entry.heading, written)).encode())[:12],
                label=label,
                start=entry.start,
                end=entry.end,
                facts=Facts(entry.date, title=title),
                position=f"{age.day.toordinal():07}{age.seconds:05}{age.restarts:05}{number:0<18}{ties[rank]:07}",
            )

    def rotation_units(self, files: Mapping[str, MemoryFile]) -> Iterator[RotationUnit]:
        for path in sorted(path for path, file in files.items() if file.is_logbook):
            yield LogbookUnit(paths=(path,), rewritten=(path,), with_pointer=(path,), logbook=path)

    def brief(self, files: Files, material: Material) -> None:
        curated = sorted(
            path for path, file in files.found.items() if file.is_logbook and file.kind.is_semantic
        )
        material.memory += (_with_newest_first(text, files) for text in material.read(Part.MEMORY, curated))
        files.load(files.of(LOGBOOK))
        newest: list[tuple[date, int, BriefedText]] = []
        for path in files.of(LOGBOOK):
            book = scan_logbook(path, lines := material.without_repeats(path, files.lines(path)))
            _brief_standing_text(path, lines, book, material)
            entries = _newest_first(book, files.today)
            for rank, entry in enumerate(entries[:_ENTRIES_BRIEFED]):
                text = _briefed_entry(path, lines, entry, material)
                text.remark = "" if rank else f"the newest of {count(len(book.entries), 'entry', 'entries')}"
                newest.append((age_of(entry).day, -rank, text))
            others = sorted(set(book.entries) - set(entries[:_ENTRIES_BRIEFED]), key=age_of, reverse=True)
            material.beyond += (_whole_entry(path, lines, entry) for entry in others)
        newest.sort(key=lambda each: each[:2], reverse=True)
        material.sessions += (text for *_, text in newest)
        material.latest += (text for _, rank, text in newest if not rank)
        material.tasks_in_sessions += (task for *_, text in newest[:1] for task in text.open_tasks)


def _label_and_title(entry: LogEntry) -> tuple[str, str]:
    """Split `Session 30 - Title (date)`. An entry whose heading has no such label is labelled by its date."""
    title = trimmed(moment_in_title(entry.heading)[1])
    ordinal = entry.ordinal.written[:_LABEL_CHARACTERS] if entry.ordinal else ""
    if ordinal and title.startswith(ordinal) and (rest := _AFTER_LABEL.match(title, len(ordinal))):
        return ordinal, trimmed(rest[1])
    return (str(entry.date or entry.moment.date.text) if entry.moment else ordinal), title


def _brief_standing_text(path: str, lines: Sequence[str], book: Logbook, material: Material) -> None:
    told = {number for entry in book.entries for number in range(entry.start, entry.end + 1)}
    standing = ["" if number in told else line for number, line in enumerate(lines, 1)]
    text = material.cut(Part.RULES, path, standing)
    text.essential.update(text.pieces)
    if text.open_tasks:
        text.part = Part.TASK
        material.task.append(text.put_open_work_first())
    elif text.pieces:
        material.rules.append(text.share_room())


def _newest_first(book: Logbook, today: date) -> list[LogEntry]:
    """Order the entries, without those that give themselves a date in the future."""
    entries = sorted(book.entries, key=age_of, reverse=True)
    return [each for each in entries if not (each.moment and is_future(age_of(each).day, today))] or entries


def _with_newest_first(text: BriefedText, files: Files) -> BriefedText:
    """Order a MEMORY file that is a logbook. Every entry of it still holds."""
    book = scan_logbook(text.path, files.lines(text.path))
    entries = dict.fromkeys([*_newest_first(book, files.today), *book.entries])
    ranks = {line: rank for rank, each in enumerate(entries) for line in range(each.start, each.end + 1)}
    told = [piece for piece in text.pieces if piece.start in ranks]
    return text.put_old_facts_last(sorted(told, key=lambda piece: ranks[piece.start]))


def _whole_entry(path: str, lines: Sequence[str], entry: LogEntry) -> BriefedText:
    span = entry.start, entry.end
    return BriefedText(Part.SESSIONS, path, lines, [Piece(*span)], span, title=entry.heading, day=entry.date)


def _briefed_entry(path: str, lines: Sequence[str], entry: LogEntry, material: Material) -> BriefedText:
    whole = _whole_entry(path, lines, entry)
    if whole.pieces[0].size(lines) <= material.largest:
        return whole
    own = [*[""] * (entry.start - 1), *lines[entry.start - 1 : entry.end]]
    text = replace(material.cut(Part.SESSIONS, path, own), span=whole.span, title=whole.title, day=whole.day)
    return text.put_open_work_first() if text.pieces else whole
