"""What a briefing takes from the logs of one day: the files and their notes, from the newest on."""

import re
from collections.abc import Sequence
from datetime import date

from memoryhub.core.layout import stem_of
from memoryhub.formats.briefing.dating import newest_first, time_notes
from memoryhub.formats.briefing.material import Material
from memoryhub.formats.briefing.pieces import Piece
from memoryhub.formats.briefing.text import BriefedText, Part
from memoryhub.formats.checklist import COMPACTION_TITLE
from memoryhub.formats.names import after_day, natural_order
from memoryhub.formats.working.items import Item

_TIME_IN_NAME = r"(?<![0-9])([01][0-9]|2[0-3])[-_.:h]?([0-5][0-9])(?:[-_.:]?([0-5][0-9]))?(?![0-9])"
# `-2`, `-b`, `-session-10`, `-03-api`
_COUNTER = r"[\W_]*(?:(?:session|part)?[\W_]*([0-9]{1,3})(?![0-9])|([a-z])$)"


def read_day(day: date, paths: Sequence[str], material: Material) -> list[BriefedText]:
    """Read a day's logs, newest first: by the times in their names and notes, then by their counters."""
    logs = material.read(Part.SESSIONS, paths)
    ages, before = {}, 0
    for log in sorted(logs, key=lambda log: natural_order(_suffix(log))):
        suffix, noted = _suffix(log), _put_latest_notes_first(log, day)
        # Further on in a name, such digits may as well be a ticket's.
        named = re.match(rf"[\W_t]*{_TIME_IN_NAME}", suffix) if noted else re.search(_TIME_IN_NAME, suffix)
        hours, minutes, seconds = (int(part or 0) for part in named.groups()) if named else (0, 0, 0)
        counter = re.match(_COUNTER, suffix)
        # The next in a series is no older than the one before it.
        before = max(noted, hours * 3600 + minutes * 60 + seconds) or (before if counter else 0)
        place = natural_order(counter[1] or counter[2]) if counter else []
        ages[log] = before, place, int(material.modified.get(log.path, 0)), natural_order(suffix)
    return sorted(logs, key=ages.__getitem__, reverse=True)


def open_in_logs(logs: Sequence[BriefedText]) -> list[Item]:
    """The newest list of next steps replaces those before it. An empty checkbox stays open."""
    lists = [log.open_tasks for log in logs if log.open_tasks]
    return [task for tasks in lists for task in tasks if tasks is lists[0] or task.done is False]


def compaction_of(piece: Piece) -> int:
    """The line of the hook's note that this is part of, or else 0."""
    return next((heading.start for heading in piece.headings if heading.text.endswith(COMPACTION_TITLE)), 0)


def _suffix(log: BriefedText) -> str:
    return after_day(stem_of(log.path))


def _put_latest_notes_first(log: BriefedText, day: date) -> int:
    """Order a log's pieces, and return the time of its latest note in seconds.

    An agent that rewrites its log sometimes says it all twice, and each compaction outdates the last.
    """
    times, last = time_notes(log.pieces, log.lines, day), max(map(compaction_of, log.pieces))
    log.withheld = [piece for piece in log.pieces if compaction_of(piece) not in (0, last)]
    distinct = {
        (tuple(each.text for each in piece.headings), log.text_of(piece)): piece
        for piece in log.pieces
        if compaction_of(piece) in (0, last)
    }
    newest, *earlier = newest_first({piece: times[piece] for piece in distinct.values()}, day)
    with_tasks = log.with_open_work()
    # Where every note has its next steps, the old ones must not crowd out the newest notes.
    open_work = set(log.within(log.long, [piece for piece in earlier if piece in with_tasks]))
    log.pieces = [newest, *sorted(earlier, key=lambda piece: piece not in open_work)]
    log.is_divisible, log.day = True, day
    return max((when.seconds for piece, when in times.items() if not compaction_of(piece)), default=0)
