"""Puts a logbook's entries in the order of time: by date and time, then by ordinal, then by position."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from operator import itemgetter

from memoryhub.formats.logbook.model import Age, LogEntry

# Numbers that go on from others may skip a few.
_MOST_SKIPPED = 3
_SURE_VOTES = 3


def settle_ages(entries: Sequence[LogEntry], *, was_rotated: bool, ran_forward: bool | None) -> bool | None:
    """Give each entry its `date` and its `age`, and return whether the file runs forward, if that shows.

    The few entries that a rotation leaves may not show it, so `ran_forward` is what that one found.
    """
    moments = _moments(entries)
    if 4 * len(moments) < len(entries) and all(each.ordinal for each in moments):
        moments = {}  # a date here and there is more likely mentioned than its entry's own
    votes = _votes_forward(entries, moments)
    runs_forward = (
        ran_forward
        if ran_forward is not None and abs(votes) < _SURE_VOTES
        else (votes > 0 if votes else None)
    )
    ordered = list(reversed(entries) if runs_forward is False else entries)
    _mend_years(ordered, moments)
    counts = _counts(ordered, was_rotated)
    anchors = sorted(
        ((counts[each], moments[each]) for each in ordered if each.ordinal and each in moments),
        key=itemgetter(0),
    )
    last = next((moments[each] for each in ordered if each in moments), (date.min, None))
    for position, entry in enumerate(ordered):
        day, seconds = moments.get(entry, last)
        if entry not in moments and entry.ordinal and anchors:
            nearest = bisect_right(anchors, counts[entry], key=itemgetter(0))
            day, seconds = anchors[max(nearest - 1, 0)][1]
        if seconds is None:
            seconds = last[1] if last[0] == day else None
        last = day, seconds
        entry.age = Age(day, seconds or 0, *counts[entry], position)
    return runs_forward


def may_be_newest(entry: LogEntry, entries: Sequence[LogEntry]) -> bool:
    """Whether no entry is dated later or, where there are no dates, numbered later."""
    own = age_of(entry)
    if not entry.moment or own.day == date.min:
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


def _mend_years(ordered: Sequence[LogEntry], moments: dict[LogEntry, tuple[date, int | None]]) -> None:
    """Sort a date that is a year short of its neighbour's, as in January, by the year that was meant."""
    for before, entry in pairwise(each for each in ordered if each in moments):
        day, seconds = moments[entry]
        if -1 <= ((meant := day + timedelta(days=365)) - moments[before][0]).days <= 31:
            moments[entry] = meant, seconds


def _votes_forward(entries: Sequence[LogEntry], moments: dict[LogEntry, tuple[date, int | None]]) -> int:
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
    return votes


def _counts(ordered: Sequence[LogEntry], was_rotated: bool) -> dict[LogEntry, tuple[int, tuple[int, ...]]]:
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
        is_misplaced = (
            not was_rotated and 0 < min(before) - max(after) <= _MOST_SKIPPED and len(before) < len(after)
        )
        # One low number among high ones is out of place too.
        is_resumed = len(after) > 1 and 2 * after[0] <= before[-1] <= after[1] and before[-1] > 2
        restarts.append(restarts[-1] + (not is_misplaced and not is_resumed))
    # A story's number says nothing of when it was done, where dates and position do.
    are_stories = all(each.moment and not each.counts_sittings for each in ordered)
    counts = {}
    last: tuple[int, ...] = ()
    for entry in ordered:
        last = entry.ordinal.number if entry.ordinal else last
        counts[entry] = (0, ()) if are_stories else (restarts[series_of[entry]], last)
    return counts
