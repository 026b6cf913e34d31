"""The day or the session number that a file's name gives."""

import re
from datetime import date

from memoryhub.formats.kinds import SessionLabel

_DAY = re.compile(r"(?:[a-z]+[-_ ])?((?:19|20)\d\d)(?:[-_. ](\d\d?)[-_. ](\d\d?)|(\d\d)(\d\d))(?!\d)")
_DAY_LAST = re.compile(r"(?:[a-z]+[-_ ])?(\d\d?)[-_.](\d\d?)[-_.](20\d\d)(?!\d)")
_OTHER_DATE = re.compile(r"(?:[a-z]+[-_ ])?(?:\d\d?[-_.]\d\d?[-_.]20\d\d(?!\d)|20\d\d(?:[-_.]w?\d|$))")
_LABEL = re.compile(r"(?:session[-_ ]?)?((neg|-)?([0-9]{1,5})(bis|ter|quater|[a-z])?)(?![^\W_])")


def day_in_name(name: str) -> date | None:
    if match := _DAY.match(name.lower()):
        return _day(*(int(part) for part in match.groups() if part))
    days = _readings(match) if (match := _DAY_LAST.match(name.lower())) else set()
    return days.pop() if len(days) == 1 else None


def after_day(name: str) -> str:
    """Give what follows the date in a file's name, or the whole name if it starts with none."""
    match = _DAY.match(name := name.lower()) or _DAY_LAST.match(name)
    return name[match.end() :] if match else name


def natural_order(name: str) -> list[str]:
    """Give a key by which `9` sorts before `10`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split("([0-9]+)", name.lower())]


def _readings(match: re.Match[str]) -> set[date]:
    first, second, year = map(int, match.groups())
    return {day for day in (_day(year, first, second), _day(year, second, first)) if day}


def _day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def looks_dated(name: str) -> bool:
    """Tell whether a file is named like a date.

    True for `2026-05` or `03-04-2026` too, which name no one day, and no session either.
    """
    return bool(_DAY.match(name.lower()) or _OTHER_DATE.match(name.lower().rpartition(".")[0] or name))


def label_in_name(name: str) -> SessionLabel | None:
    if looks_dated(name) or not (match := _LABEL.match(name.lower())):
        return None
    written, minus, digits, suffix = match.groups()
    return SessionLabel(-int(digits) if minus else int(digits), suffix or "", written)


def can_mean_two_days(name: str) -> bool:
    """Whether it is named like `03-04-2026.md`."""
    return bool((match := _DAY_LAST.match(name.lower())) and len(_readings(match)) > 1)
