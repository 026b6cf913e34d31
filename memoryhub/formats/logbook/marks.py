"""The date, time and ordinal that make a section or a line an entry."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memoryhub.core.dates import WEEKDAY, WrittenDate, read_date
from memoryhub.core.markup.plain import strip_markup

# Words that count sittings. Any other word must be shown to by the file itself.
SITTING = re.compile(
    r"sessions?|sesi.n|sess.o|sessione|sitzung|s.ance|iteration|it.ration|iteraci.n|day|jour|tag|d.a|entry"
    r"|cycle|loop|run|round|turn|第|会话|セッション|세션|сессия|день"
)
_LINES_FOR_A_LABEL = 6
_LINE_CHARACTERS = 200

_TIME = re.compile(
    r"(?<![0-9:])([01]?[0-9]|2[0-3])[:h]([0-5][0-9])(?::([0-5][0-9]))?(?:\.[0-9]+)?(?: ?([ap])\.?m\b\.?)?"
    r"(?: ?(z\b|utc\b|gmt\b)?(?:([-+])([01][0-9]):?([0-5][0-9])\b)?)(?: ?(?-i:[A-Z]{1,3}[SD]?T)\b)?",
    re.IGNORECASE,
)
# `9am`, `14時30分`, and with a full-width colon
_OTHER_TIMES = r"(?i)(?<![0-9:.])([0-9]{1,2})(?:(?= ?[ap]m\b)|[時时点시：] ?([0-9]{1,2}))"
_RUN_IN_TIME = re.compile(r"[-_T]([01][0-9]|2[0-3])-?([0-5][0-9])(?:-?([0-5][0-9]))?(?![0-9])")
_BEFORE_TIME = re.compile(r"[\W_T]{0,4}(?:(?:at|à|um) )?~?")
_OPENING = re.compile(rf"(?:\[[xX]\])?[\W_]*(?:(?:{WEEKDAY})\b\W*)?(?:[0-9:]{{4,8}}\W+)?", re.IGNORECASE)
_LABEL = re.compile(
    rf"(?:^|[|·;,—])\W*([^\W\d][^:：|]{{0,30}}?) ?[:：|][\W_]*(?:(?:{WEEKDAY})\b\W*)?$", re.IGNORECASE
)
_NOT_ITS_OWN_DATE = re.compile(
    r"\b(?:as of|before|since|until|through|by|due|deadline|target|expires|version|eta"
    r"|vor|seit|bis|avant|depuis)\W*$",
    re.IGNORECASE,
)
_DATE_LABEL = re.compile(r"date|datum|fecha|data|日期|дата", re.IGNORECASE)
_REVISED = re.compile(r"updated|modified|revised|reviewed|mise . jour|aktualisiert|更新", re.IGNORECASE)
_ORDINAL = re.compile(
    r"(?<![^\W\d_])(第|[^\W\d_]+)(?:\.? ?(?:#|n[°ºo]\.? ?|[-_:] ?)?)"
    r"([0-9]{1,6}(?:\.[0-9]{1,3}){0,2})(?![0-9%/]|:[0-9])"
)
_ONLY_REFERS = re.compile(r"\b(?:next|for|from|since|after|before|until|see|prochaine|pour|depuis)\W*$")


class Ordinal(NamedTuple):
    word: str
    number: tuple[int, ...]
    written: str

    @property
    def counts_sittings(self) -> bool:
        return bool(SITTING.fullmatch(self.word))


@dataclass(frozen=True)
class Moment:
    date: WrittenDate
    # Since midnight, and east of Greenwich. None where it is not given.
    seconds: int | None = None
    offset_seconds: int | None = None
    # It says when the text was last changed, as a status section's does too.
    is_revision: bool = False


def moment_in_title(title: str) -> tuple[Moment | None, str]:
    """Find a title's own date and time, and return them with the rest of it."""
    day = read_date(title)
    if not day or _NOT_ITS_OWN_DATE.search(title, 0, day.start):
        return None, title
    moment, end = _moment(title, day, is_revision=bool(_REVISED.search(title[: day.start][-16:])))
    before = re.sub(rf"(?i)\b(?:{WEEKDAY})\W*$", "", title[: day.start])
    before, after = before.rstrip(), title[end:].lstrip()
    if before.endswith(("(", "[")) and (closer := re.match(r"[^()\[\]]{0,12}[)\]]", after)):
        before, after = before[:-1], after[closer.end() :]
    return moment, " — ".join(filter(None, map(trimmed, (before, after))))


def moment_at_start(line: str) -> Moment | None:
    """Read the date with which a list item, a line or a row starts."""
    text = line[:_LINE_CHARACTERS]
    if (day := read_date(text)) and _OPENING.fullmatch(text, 0, day.start):
        return _moment(text, day)[0]
    return None


def time_in(text: str, *, at_start: bool = False) -> int | None:
    """Read the first time of day in a text, as seconds. With `at_start`, only a date may come before it."""
    if not any(map(str.isdigit, text)):
        return None
    text = re.sub(_OTHER_TIMES, _as_clock_time, text)
    if not (time := _TIME.search(text)):
        return None
    if at_start and not _OPENING.fullmatch(text, 0, time.start()):
        return moment.seconds if (moment := moment_at_start(text)) else None
    return _clock_seconds(time)


def labelled_moment(lines: Sequence[str], *, only_date: bool = False) -> Moment | None:
    """Find a date such as `- Started: …` among a section's first few lines, or else only `Date: …`."""
    for line in [line for line in lines[: 3 * _LINES_FOR_A_LABEL] if line.strip()][:_LINES_FOR_A_LABEL]:
        text = strip_markup(line[:_LINE_CHARACTERS])
        day = read_date(text)
        label = _LABEL.search(text, 0, day.start) if day else None
        if (
            day
            and label
            and (_DATE_LABEL.fullmatch(label[1]) if only_date else not _NOT_ITS_OWN_DATE.search(label[1]))
        ):
            return _moment(text, day, is_revision=bool(_REVISED.search(label[1])))[0]
    return None


def ordinal_in(title: str) -> Ordinal | None:
    """Find `Session 30` anywhere in a title without its date, or any word and number at its start."""
    found = [
        match for match in _ORDINAL.finditer(title) if not _ONLY_REFERS.search(title[: match.start()].lower())
    ]
    sitting = (match for match in found if SITTING.fullmatch(match[1].lower()))
    leading = (match for match in found[:1] if re.fullmatch(r"[\W\d_]*(?:\w+ )?", title[: match.start()]))
    if not (match := next(sitting, None) or next(leading, None)):
        return None
    # `Mar 5` is a date without a year, and `Sprint 2026` counts nothing.
    if read_date(f"{match[0]} 2000") or re.fullmatch("20[0-9]{2}", match[2]):
        return None
    return Ordinal(match[1].lower(), tuple(map(int, match[2].split("."))), match[0])


def trimmed(text: str) -> str:
    return text.strip(" \t-–—:：|·,")


def _moment(text: str, day: WrittenDate, *, is_revision: bool = False) -> tuple[Moment, int]:
    """Also returns where the date and its time end."""
    if run_in := _RUN_IN_TIME.match(text, day.end):
        return Moment(day, _seconds(*run_in.groups()), None, is_revision), run_in.end()
    gap = _BEFORE_TIME.match(text, day.end)
    time = _TIME.search(text, day.start, day.end) or _TIME.match(text, gap.end() if gap else day.end)
    if not time:
        return Moment(day, is_revision=is_revision), day.end
    universal, sign, *shift = time.groups()[4:]
    offset = int(f"{sign}1") * _seconds(*shift) if sign else 0 if universal else None
    return Moment(day, _clock_seconds(time), offset, is_revision), max(time.end(), day.end)


def _as_clock_time(written: re.Match[str]) -> str:
    return f"{written[1]}:{written[2] or '':0>2}"


def _clock_seconds(time: re.Match[str]) -> int:
    hours, minutes, seconds, half = time.groups()[:4]
    if half:
        hours = str(int(hours) % 12 + 12 * (half.lower() == "p"))
    return _seconds(hours, minutes, seconds)


def _seconds(hours: str, minutes: str, seconds: str | None = None) -> int:
    return int(hours) * 3600 + int(minutes) * 60 + int(seconds or 0)
