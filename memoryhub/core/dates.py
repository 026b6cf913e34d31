"""Dates as people and agents spell them, in numbers or with the name of a month."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache

# A dot stands for an accented letter, which a file that is not UTF-8 has lost by now.
_MONTHS = (
    "jan(?:v|vier|uary?|eiro)?|enero|gennaio|januari|января",
    "feb(?:ruary?|rero)?|f.{1,2}v(?:r|rier|ereiro)?|februari|febbraio|февраля",
    "mar(?:s|ch|zo|.o)?|m.rz|maart|марта",
    "apr(?:il)?|avr(?:il)?|abril|aprile|апреля",
    "ma[iy]o?|maggio|mei|мая",
    "jun(?:e|io?|ho)?|juin|giugno|июня",
    "jul(?:y|io?|ho)?|juil(?:l|let)?|luglio|июля",
    "aug(?:ust)?|ao.{1,2}t|agosto|augustus|августа",
    "sep(?:t|tember|ti?embre)?|setembro|settembre|сентября",
    "o[ck]t(?:ober|obre|ubre)?|outubro|ottobre|октября",
    "nov(?:ember|i?embr[eo])?|ноября",
    "d[^ ]{1,2}[cz](?:ember|i?embr[eo])?|декабря",
)
WEEKDAY = (
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche"
)
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})\.?"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_DAY = r"(?P<day>[0-9]{1,2})(?:er|st|nd|rd|th)?"
_GAP = r"(?:[-/.,]|[,.]?\s{1,2})"
_SPELLINGS = (
    rf"{_YEAR}(?:[-/._‑–]|[年년] ?)(?P<month>[0-9]{{1,2}})(?:[-/._‑–]|[月월] ?){_DAY}[日일]?",
    rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?P<day>[0-3][0-9])(?![a-su-z])",
    rf"{_DAY}{_GAP}(?:of |de )?{_MONTH}{_GAP}(?:de )?{_YEAR}",
    # As `date` prints it.
    rf"{_MONTH}{_GAP}{_DAY} [0-9:]{{5,8}}(?: [ap]m)?(?: [a-z]{{1,5}}| [-+][0-9]{{2,4}})? {_YEAR}",
    # `March 3-4, 2026` counts as its first day.
    rf"{_MONTH}{_GAP}{_DAY}(?: ?[-–/&] ?[0-9]{{1,2}}(?:st|nd|rd|th)?)?{_GAP}{_YEAR}",
    rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}",
    rf"(?P<either>[0-9]{{1,2}})(?P<mark>[-/.])(?P<other>[0-9]{{1,2}})[-/.]{_YEAR}",
)
_ANY_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
_SPACES = str.maketrans("\u00a0\u202f", "  ")


@dataclass(frozen=True)
class WrittenDate:
    """A date in a text. The two readings differ where it is written like 01/02/2026."""

    text: str
    start: int
    month_first: date
    day_first: date
    # What it shows of its writer's habit, as 27/02/2026 and 01.02.2026 do.
    is_day_first: bool | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def read(self, *, day_first: bool) -> date:
        return self.day_first if day_first else self.month_first


def read_date(text: str) -> WrittenDate | None:
    """Find the first date in the text. None if that one is impossible."""
    if not (match := _first_match(text)):
        return None
    parts, habit = match.groupdict(), None
    if "either" in parts:
        month, day = int(parts["either"]), int(parts["other"])
        habit = month > 12 if max(month, day) > 12 else parts["mark"] == "." or None
        readings = (
            [(month, day), (day, month)] if max(month, day) <= 12 else [(min(month, day), max(month, day))]
        )
    else:
        readings = [(int(parts.get("month") or _month_number(parts["name"])), int(parts["day"]))]
    try:
        days = [date(int(parts["year"]), *reading) for reading in readings]
    except ValueError:
        return None
    return WrittenDate(match[0], match.start(), days[0], days[-1], habit)


def find_date(text: str) -> date | None:
    """Find the first date in the text. None if that one is impossible, or ambiguous as 01/02/2026 is."""
    written = read_date(text)
    return written.day_first if written and written.day_first == written.month_first else None


def find_date_span(text: str) -> tuple[int, int] | None:
    """Where the first thing that is written as a date stands, whether or not it names one day."""
    return match.span() if (match := _first_match(text)) else None


# Several readers ask about one heading in turn.
@lru_cache(maxsize=16)
def _first_match(text: str) -> re.Match[str] | None:
    if not _ANY_YEAR.search(text):
        return None
    text = text.translate(_SPACES)
    matches = (match for spelling in _patterns() if (match := spelling.search(text)))
    return min(matches, key=lambda match: match.start(), default=None)


@cache
def _patterns() -> list[re.Pattern[str]]:
    """Compile the spellings at first use, which an idle `rotate` never reaches."""
    return [re.compile(rf"(?<![^\W_]){each}(?![0-9])", re.IGNORECASE | re.ASCII) for each in _SPELLINGS]


def _month_number(name: str) -> int:
    return next(n for n, month in enumerate(_MONTHS, 1) if re.fullmatch(month, name, re.IGNORECASE))
