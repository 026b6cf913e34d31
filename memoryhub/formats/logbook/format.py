import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from datetime import date

from memoryhub.core.layout import Tier, markup_of
from memoryhub.core.text import count, sha256
from memoryhub.core.waves import WaveFolder, locate_in_wave
from memoryhub.formats.base import Files, Format, SessionText
from memoryhub.formats.briefing import BriefedText, Material, Part, Piece, cut_pieces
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
        for path in sorted(
            path for path, file in files.found.items() if file.is_logbook and file.kind.is_semantic
        ):
            material.memory += _whole_with_newest_first(path, material)
        files.load(files.of(LOGBOOK))
        newest: list[tuple[date, int, BriefedText]] = []
        for path in files.of(LOGBOOK):
            book = scan_logbook(path, lines := material.without_repeats(path, files.lines(path)))
            _brief_standing_text(path, lines, book, material)
            for rank, entry in enumerate(sorted(book.entries, key=age_of, reverse=True)[:_ENTRIES_BRIEFED]):
                text = _briefed_entry(path, lines, entry, material.largest)
                text.remark = "" if rank else f"the newest of {count(len(book.entries), 'entry', 'entries')}"
                newest.append((age_of(entry).day, -rank, text))
        newest.sort(key=lambda each: each[:2], reverse=True)
        material.sessions += (text for *_, text in newest)
        material.latest += (text for _, rank, text in newest if not rank)
        material.tasks_in_sessions += (task for *_, text in newest[:1] for task in text.open_tasks())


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
    if pieces := cut_pieces(standing, markup_of(path), material.largest):
        text = BriefedText(Part.RULES, path, standing, pieces, essential=set(pieces))
        if text.open_tasks():
            text.part = Part.TASK
        (material.task if text.part is Part.TASK else material.rules).append(text)


def _whole_with_newest_first(path: str, material: Material) -> list[BriefedText]:
    """Every entry of a MEMORY file still holds. Where room is short, the newest win."""
    entries = sorted(scan_logbook(path, material.files.lines(path)).entries, key=age_of, reverse=True)
    ranks = {line: rank for rank, each in enumerate(entries, 1) for line in range(each.start, each.end + 1)}
    texts = material.read(Part.MEMORY, [path])
    for text in texts:
        text.pieces.sort(key=lambda piece: ranks.get(piece.start, 0))
    return texts


def _briefed_entry(path: str, lines: Sequence[str], entry: LogEntry, largest: int) -> BriefedText:
    own = lines[entry.start - 1 : entry.end]
    pieces = [Piece(entry.start, entry.end)]
    if sum(map(len, own)) > largest:
        pieces = cut_pieces([""] * (entry.start - 1) + list(own), markup_of(path), largest)
    return BriefedText(Part.SESSIONS, path, lines, pieces, span=(entry.start, entry.end))
