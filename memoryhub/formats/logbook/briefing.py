"""What a briefing takes from logbooks."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from memoryhub.core.text import count
from memoryhub.formats.base import Files
from memoryhub.formats.briefing.dating import is_future
from memoryhub.formats.briefing.material import Material
from memoryhub.formats.briefing.pieces import Piece
from memoryhub.formats.briefing.text import BriefedText, Part
from memoryhub.formats.logbook.model import Logbook, LogEntry
from memoryhub.formats.logbook.order import age_of
from memoryhub.formats.logbook.scan import scan_logbook

_ENTRIES_BRIEFED = 10


def brief_logbooks(files: Files, material: Material, paths: list[str]) -> None:
    curated = sorted(path for path, file in files.found.items() if file.is_logbook and file.kind.is_semantic)
    material.memory += (_with_newest_first(text, files) for text in material.read(Part.MEMORY, curated))
    files.load(paths)
    newest: list[tuple[date, int, BriefedText]] = []
    for path in paths:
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
