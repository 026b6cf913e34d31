"""What a briefing takes from numbered sessions: the last few, the hand-off, and the rules in INDEX."""

from collections import defaultdict
from collections.abc import Iterator

from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.base import Files
from memoryhub.formats.briefing.material import Material
from memoryhub.formats.briefing.pieces import Piece
from memoryhub.formats.briefing.text import BriefedText, Part
from memoryhub.formats.facts import describe_session_file
from memoryhub.formats.mentions import find_mention
from memoryhub.formats.numbered.kinds import HANDOFF, HISTORY, INDEX
from memoryhub.formats.numbered.sessions import LiveSessions

RECENT_SESSIONS = 5
_HANDOFF_HEAD_LINES = 12


def brief_sessions(files: Files, material: Material) -> None:
    live = LiveSessions(files)
    sessions = _recent_sessions(live, material)
    material.sessions[:0] = sessions
    material.latest[:0] = sessions[:1]
    material.tasks_in_sessions += (task for text in sessions[:1] if not text.span for task in text.open_tasks)
    material.rules += _rules_in_index(live, material)
    _add_handoff(material)


def _recent_sessions(live: LiveSessions, material: Material) -> list[BriefedText]:
    """Gather the texts of the latest sessions, newest first.

    A session without a file is its longest entry in a ledger.
    """
    files = material.files
    own_files, entries = defaultdict(list), defaultdict(list)
    for path, label in live.labels.items():
        if files.found[path].topic:
            own_files[label.number, label.suffix].append(path)
    for path in (*files.of(HISTORY), *files.of(INDEX)):
        for entry in live.entries[path]:
            span = entry.start, entry.end
            entries[entry.number, entry.suffix].append(
                BriefedText(
                    Part.SESSIONS,
                    path,
                    files.lines(path),
                    [Piece(*span)],
                    span,
                    title=f"session {entry.label}",
                    day=entry.date,
                )
            )
    keys = sorted({*own_files, *entries}, reverse=True)[:RECENT_SESSIONS]
    material.last_number = keys[0][0] if keys else None
    files.load(path for key in keys for path in own_files[key])
    sessions = []
    for key in keys:
        own = [text.put_open_work_first() for text in material.read(Part.SESSIONS, own_files[key])]
        sessions += own or sorted(entries[key], key=lambda text: len(text.text_of(text.pieces[0])))[-1:]
    for text in sessions[:1]:
        text.day = text.day or describe_session_file(text.path, text.lines).date
    drawn_on = {text.path for text in sessions}
    told = (text for key in sorted(entries, reverse=True) for text in entries[key])
    material.beyond += (text for text in told if text.path in drawn_on and text not in sessions)
    return sessions


def _rules_in_index(live: LiveSessions, material: Material) -> Iterator[BriefedText]:
    """Yield INDEX without its sessions.

    INDEX holds rules and a roadmap, but also sessions, which are told better elsewhere.
    """
    for text in material.read(Part.RULES, material.files.of(INDEX)):
        told = {n for entry in live.entries[text.path] for n in range(entry.start, entry.end + 1)}
        # Those that stand for a session are shown, or named, as that.
        spans = [each.span for each in material.texts if each.path == text.path and each.span]
        pieces, text.pieces = text.pieces, []
        for piece in pieces:
            if told.isdisjoint(range(piece.start, piece.end + 1)):
                text.pieces.append(piece)
            elif not any(start <= piece.start and piece.end <= end for start, end in spans):
                text.withheld.append(piece)
        if text.pieces:
            yield text.mark_rules_essential()


def _add_handoff(material: Material) -> None:
    """Add the latest handoff to the briefing. There may be two, of which agents keep only one up to date."""
    handoffs, last = material.read(Part.TASK, material.files.of(HANDOFF)), material.last_number
    numbers = {text: _session_named(text) for text in handoffs}
    known = [number for number in numbers.values() if number is not None]
    older = [text for text in handoffs if (n := numbers[text]) is not None and n < max(known)]
    for text in {tuple(each.lines): each for each in handoffs if each not in older}.values():
        if (number := numbers[text]) is not None and last is not None and number < last:
            text.remark = f"may be out of date: it names session {number}, and the last is {last}"
        material.task.append(text.put_open_work_first(last).mark_withdrawn())


def _session_named(handoff: BriefedText) -> int | None:
    texts = map(strip_markup, handoff.lines[:_HANDOFF_HEAD_LINES])
    return max((found.numbers[-1] for text in texts if (found := find_mention(text))), default=None)
