"""Puts a logbook's entries in the order of time: by date and time, then by ordinal, then by position."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from memoryhub.formats.logbook.model import Age, LogEntry

# Numbers that go on from others may skip a few.
_MOST_SKIPPED = 3


def settle_ages(entries: Sequence[LogEntry]) -> None:
    """Give each entry its `date` and its `age`."""
    moments = _moments(entries)
    ordered = list(entries if _runs_forward(entries, moments) else reversed(entries))
    counts = _counts(ordered)
    anchors = sorted((counts[each], moments[each]) for each in ordered if each.ordinal and each in moments)
    last = next((moments[each] for each in ordered if each in moments), (date.min, None))
    for position, entry in enumerate(ordered):
        day, seconds = moments.get(entry, last)
        if entry not in moments and entry.ordinal and anchors:
            nearest = bisect_right(anchors, counts[entry], key=lambda anchor: anchor[0])
            day, seconds = anchors[max(nearest - 1, 0)][1]
        if seconds is None:
            seconds = last[1] if last[0] == day else None
        last = day, seconds
        entry.age = Age(day, seconds or 0, *counts[entry], position)


def may_be_newest(entry: LogEntry, entries: Sequence[LogEntry]) -> bool:
    """Whether no entry is dated later or, where there are no dates, numbered later."""
    own = age_of(entry)
    if not entry.moment:
        counts = ((age.restarts, age.number) for age in map(age_of, entries))
        return max(counts) == (own.restarts, own.number) or own.position == len(entries) - 1
    for other in entries:
        if other.moment and age_of(other).day >= own.day:
            are_timed = None not in (entry.moment.seconds, other.moment.seconds)
            if age_of(other).day > own.day or (are_timed and age_of(other).seconds > own.seconds):
                return False
    return True


def age_of(entry: LogEntry) -> Age:
    assert entry.age
    return entry.age


def _moments(entries: Sequence[LogEntry]) -> dict[LogEntry, tuple[date, int | None]]:
    """Read the dates one way. Where nothing settles 3/4/2026, the way that keeps neighbours closer."""
    written = {entry: entry.moment for entry in entries if entry.moment}
    shown = {each.date.is_day_first for each in written.values()} - {None}
    readings = [
        {entry: each.date.read(day_first=day_first) for entry, each in written.items()}
        for day_first in (False, True)
        if day_first in shown or not shown
    ]
    days = min(readings, key=lambda days: sum(abs((a - b).days) for a, b in pairwise(days.values())))
    timed = [each for each in written.values() if each.seconds is not None]
    are_zoned = all(each.offset_seconds is not None for each in timed)
    moments: dict[LogEntry, tuple[date, int | None]] = {}
    for entry, each in written.items():
        entry.date = days[entry] if len({reading[entry] for reading in readings}) == 1 else None
        moments[entry] = days[entry], each.seconds
        if are_zoned and each.seconds is not None:
            at = datetime.combine(days[entry], time()) + timedelta(
                seconds=each.seconds - (each.offset_seconds or 0) + (timed[-1].offset_seconds or 0)
            )
            moments[entry] = at.date(), at.hour * 3600 + at.minute * 60 + at.second
    return moments


def _runs_forward(entries: Sequence[LogEntry], moments: dict[LogEntry, tuple[date, int | None]]) -> bool:
    votes = 0
    for above, below in pairwise(entries):
        steps = []
        if above in moments and below in moments:
            (first_day, first_time), (second_day, second_time) = moments[above], moments[below]
            steps.append((second_day - first_day).days)
            if first_time is not None and second_time is not None:
                steps.append(second_time - first_time)
        if above.ordinal and below.ordinal:
            steps.append(
                (below.ordinal.number > above.ordinal.number) - (below.ordinal.number < above.ordinal.number)
            )
        step = next(filter(None, steps), 0)
        votes += (step > 0) - (step < 0)
    return votes >= 0


def _counts(ordered: Sequence[LogEntry]) -> dict[LogEntry, tuple[int, tuple[int, ...]]]:
    """Give each entry its number, or else the one before it, and how often the numbers had started again."""
    series: list[list[int]] = []
    series_of = {}
    for entry in ordered:
        if entry.ordinal:
            number = entry.ordinal.number[0]
            if not series or 2 * number <= series[-1][-1]:
                series.append([])
            series[-1].append(number)
        series_of[entry] = max(len(series) - 1, 0)
    restarts = [0]
    for before, after in pairwise(series):
        # The newest entries, added at the wrong end, go on from the highest number.
        is_misplaced = 0 < min(before) - max(after) <= _MOST_SKIPPED and len(before) < len(after)
        # One low number among high ones is out of place too.
        is_resumed = len(after) > 1 and 2 * after[0] <= before[-1] <= after[1] and before[-1] > 2
        restarts.append(restarts[-1] + (not is_misplaced and not is_resumed))
    counts = {}
    last: tuple[int, ...] = ()
    for entry in ordered:
        last = entry.ordinal.number if entry.ordinal else last
        counts[entry] = restarts[series_of[entry]], last
    return counts
