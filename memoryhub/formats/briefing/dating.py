"""When each piece of a document was written, by the dates and times in its headings and items."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from memoryhub.core.markup.blocks import Block, BlockKind
from memoryhub.formats.briefing.pieces import Piece
from memoryhub.formats.logbook.marks import (
    Moment,
    labelled_moment,
    moment_at_start,
    moment_in_title,
    ordinal_in,
    time_in,
)

_ONE_DAY = timedelta(days=1)
_HOUR = 3600
# A note before the morning that follows one of the evening is of the night after.
_EVENING, _MORNING = 20 * _HOUR, 5 * _HOUR
_LINE_CHARACTERS = 600

_Mark = TypeVar("_Mark", "When", tuple[int, ...])


class When(NamedTuple):
    day: date
    seconds: int = 0


def is_future(day: date, today: date) -> bool:
    """Tell whether a date is after tomorrow, and so a plan or a slip, whatever the time zone."""
    return day - today > _ONE_DAY


def date_pieces(pieces: Sequence[Piece], lines: Sequence[str]) -> dict[Piece, When]:
    """Date the pieces that start with a date, stand under one or, in a list, mention one."""
    # A title's date says when the file was last touched, and nothing of one piece.
    title = _above_all(pieces)
    below = {piece.headings[-1]: piece for piece in reversed(pieces) if piece.headings}

    @cache
    def of_heading(heading: Block) -> Moment | None:
        opening = lines[heading.end : heading.end + 2] if heading in below else ()
        return moment_in_title(heading.text[:_LINE_CHARACTERS])[0] or labelled_moment(opening, only_date=True)

    found: dict[Piece, list[Moment]] = {}
    for piece in pieces:
        texts = {item: lines[item.start - 1][:_LINE_CHARACTERS] for item in piece.items}
        listed = (text for item, text in texts.items() if item.kind in (BlockKind.LIST_ITEM, BlockKind.TABLE))
        found[piece] = (
            _given(moment_at_start(item.text or text) for item, text in texts.items())
            or _given(of_heading(heading) for heading in piece.headings if heading not in title)[-1:]
            or _given(moment_in_title(text)[0] for text in listed)
        )
    day_first = any(moment.date.is_day_first for moments in found.values() for moment in moments)
    return {
        piece: max(
            When(each.date.read(day_first=day_first), each.seconds or _time_of(piece, lines) or 0)
            for each in moments
        )
        for piece, moments in found.items()
        if moments
    }


def time_notes(pieces: Sequence[Piece], lines: Sequence[str], day: date) -> dict[Piece, When]:
    """Time the notes of one day. One that gives no time goes with the note above it."""
    title = _above_all(pieces) if len(pieces) > 1 else ()
    times = {piece: _time_of(piece, lines, title) for piece in pieces}
    timed = {piece: When(day, seconds) for piece, seconds in times.items() if seconds is not None}
    run = list(timed) if _votes(timed.values()) >= 0 else list(reversed(timed))
    night = []
    while run and timed[run[-1]].seconds < _MORNING:
        night.append(run.pop())
    if run and timed[run[-1]].seconds >= _EVENING:
        timed |= {piece: When(day, timed[piece].seconds + 24 * _HOUR) for piece in night}
    last = next(iter(timed.values()), When(day))
    return {piece: (last := timed.get(piece, last)) for piece in pieces}


def newest_first(dated: Mapping[Piece, When], today: date) -> list[Piece]:
    """Order pieces by date and time, and then in the direction in which the file mostly runs."""
    pieces = sorted(dated, key=lambda piece: piece.start)
    titles = dict.fromkeys(piece.headings[-1].text for piece in pieces if piece.headings)
    numbers = (ordinal.number for title in titles if (ordinal := ordinal_in(title[:_LINE_CHARACTERS])))
    way = -1 if (_votes(map(dated.__getitem__, pieces)) or _votes(numbers)) < 0 else 1
    return sorted(
        pieces,
        key=lambda piece: (not is_future(dated[piece].day, today), dated[piece], way * piece.start),
        reverse=True,
    )


def _votes(marks: Iterable[_Mark]) -> int:
    """Count the steps forward, less the steps back."""
    return sum((below > above) - (below < above) for above, below in pairwise(marks))


def _time_of(piece: Piece, lines: Sequence[str], title: Sequence[Block] = ()) -> int | None:
    """Read the time of the innermost heading that has one, or else the latest with which an item starts."""
    for heading in reversed(piece.headings):
        if heading not in title and (seconds := time_in(heading.text[:_LINE_CHARACTERS])) is not None:
            return seconds
    texts = (item.text or lines[item.start - 1] for item in piece.items if item.kind is not BlockKind.CODE)
    times = (time_in(text[:_LINE_CHARACTERS], at_start=True) for text in texts)
    return max((seconds for seconds in times if seconds is not None), default=None)


def _above_all(pieces: Sequence[Piece]) -> list[Block]:
    first = pieces[0].headings if pieces else ()
    return [heading for heading in first if heading.level == 1 and heading in pieces[-1].headings]


def _given(moments: Iterable[Moment | None]) -> list[Moment]:
    return list(filter(None, moments))
