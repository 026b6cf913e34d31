"""The days that words such as "last Tuesday", "hier" or "in May 2026" stand for."""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from memoryhub.core.errors import UsageError
from memoryhub.search.terms import strip_accents


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @property
    def days(self) -> range:
        """Its days' ordinals."""
        return range(self.first.toordinal(), self.last.toordinal() + 1)


def _numbered(*languages: str, start: int) -> dict[str, int]:
    return {name: number for names in languages for number, name in enumerate(names.split(), start)}


_MONTHS = _numbered(
    "january february march april may june july august september october november december",
    "jan feb mar apr may jun jul aug sep oct nov dec",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    start=1,
)
_WEEKDAYS = _numbered(
    "monday tuesday wednesday thursday friday saturday sunday",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    start=0,
)
_COUNTS = {"a": 1, "une": 1} | _numbered(
    "one two three four five six seven eight nine ten",
    "un deux trois quatre cinq six sept huit neuf dix",
    start=1,
)
_DAYS_BACK = {
    "today": 0,
    "aujourd'hui": 0,
    "day before yesterday": 2,
    "avant-hier": 2,
    "yesterday": 1,
    "hier": 1,
}
_UNIT_DAYS = {
    "day": 1,
    "jour": 1,
    "week": 7,
    "semaine": 7,
    "month": 30,
    "mois": 30,
    "year": 365,
    "annee": 365,
}

_MONTH = f"(?P<month>{'|'.join(_MONTHS)})\\.?"
_WEEKDAY = f"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_COUNT = f"(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = f"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_DAY = "(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er)?"
_YEAR = "(?P<year>(?:19|20)[0-9]{2})"

_Groups = dict[str, str]


def _on_calendar(found: _Groups, today: date) -> Period:
    """Turn a written day, month or year into a period. Without a year, it is the latest such day or month."""
    year = int(found.get("year") or today.year)
    if not found.get("month"):
        return Period(date(year, 1, 1), date(year, 12, 31))
    month = _MONTHS.get(found["month"]) or int(found["month"])
    day = int(found["day"]) if found.get("day") else None
    if not found.get("year") and (month, day or 1) > (today.month, today.day):
        year -= 1
    if day is not None:
        return Period(date(year, month, day), date(year, month, day))
    return Period(date(year, month, 1), date(year, month, monthrange(year, month)[1]))


def _named_day(found: _Groups, today: date) -> Period:
    day = today - timedelta(_DAYS_BACK[found["name"]])
    return Period(day, day)


def _weekday(found: _Groups, today: date) -> Period:
    day = today - timedelta((today.weekday() - _WEEKDAYS[found["weekday"]] - 1) % 7 + 1)
    return Period(day, day)


def _around(day: date, unit: str) -> Period:
    match _UNIT_DAYS[unit]:
        case 1:
            return Period(day, day)
        case 7:
            return Period(day - timedelta(day.weekday()), day + timedelta(6 - day.weekday()))
        case 30:
            return Period(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))
        case _:
            return Period(date(day.year, 1, 1), date(day.year, 12, 31))


def _count(found: _Groups) -> int:
    written = found.get("count", "1")
    return _COUNTS.get(written) or int(written)


def _this(found: _Groups, today: date) -> Period:
    return _around(today, found["unit"])


def _ago(found: _Groups, today: date) -> Period:
    period = _this(found, today)
    for _ in range(_count(found)):
        period = _around(period.first - timedelta(1), found["unit"])
    return period


def _up_to_today(found: _Groups, today: date) -> Period:
    return Period(today - timedelta(_count(found) * _UNIT_DAYS[found["unit"]]), today)


# The first that matches wins, so the longer forms come first.
_FORMS: list[tuple[re.Pattern[str], Callable[[_Groups, date], Period]]] = [
    (re.compile(rf"(?<![\w./-])(?:{pattern})(?![\w/-])"), read)
    for pattern, read in (
        (rf"{_YEAR}-(?P<month>[0-9]{{2}})(?:-(?P<day>[0-9]{{2}}))?", _on_calendar),
        (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _on_calendar),
        (rf"{_MONTH} {_DAY}(?:(?:, ?| ){_YEAR})?", _on_calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _on_calendar),
        (rf"(?P<name>{'|'.join(_DAYS_BACK)})", _named_day),
        (rf"{_COUNT} {_UNIT} ago", _ago),
        (rf"il y a {_COUNT} {_UNIT}", _ago),
        (rf"(?:last|past) {_COUNT} {_UNIT}", _up_to_today),
        (rf"{_COUNT} dernier(?:e?s) {_UNIT}", _up_to_today),
        (rf"last {_UNIT}", _ago),
        (rf"(?:la |le |l')?{_UNIT} (?:derniere?|passee?)", _ago),
        (rf"(?:this|ce|cette) {_UNIT}(?:-ci)?", _this),
        (rf"(?:last |on )?{_WEEKDAY}(?: dernier)?", _weekday),
        (rf"(?:in |during |en |^(?=\w+$)){_MONTH}", _on_calendar),
        (rf"(?:in |during |en |^(?=\w+$)){_YEAR}", _on_calendar),
    )
]


def find_period(text: str, today: date) -> tuple[Period | None, str]:
    """The period that the text names, and the words that name it."""
    plain = _plain(text)
    for pattern, read in _FORMS:
        if match := pattern.search(plain):
            try:
                return read(match.groupdict(""), today), match[0]
            except (ValueError, OverflowError):
                continue  # 31 February is only words
    return None, ""


def read_period(text: str, today: date) -> Period:
    """Read a filter's period, which must be all of its text. Either end of `A..B` may be left out."""
    first, dots, last = (part.strip() for part in text.partition(".."))
    if dots and ".." not in last:
        start = read_period(first, today).first if first else date.min
        end = read_period(last, today).last if last else date.max
        if start > end:
            raise UsageError(
                f"The range “{text}” is reversed: it starts on {start}, after it ends on {end}. "
                "Put the earlier date first."
            )
        return Period(start, end)
    period, words = find_period(text, today)
    if period is None or words != _plain(text):
        raise UsageError(
            f"“{text}” is not a date. Try 2026-03-13, March 2026, yesterday, last Tuesday or A..B."
        )
    return period


def _plain(text: str) -> str:
    return " ".join(strip_accents(text).lower().replace("’", "'").split())
