"""A logbook's entries as sessions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple

from memoryhub.core.text import sha256
from memoryhub.core.waves import locate_in_wave
from memoryhub.formats.base import SessionText
from memoryhub.formats.facts import Facts
from memoryhub.formats.logbook.marks import moment_in_title, trimmed
from memoryhub.formats.logbook.model import LogEntry
from memoryhub.formats.logbook.order import age_of
from memoryhub.formats.logbook.scan import scan_logbook

_LABEL_CHARACTERS = 24
# Past a time of day, as in `Day 36 — 18:24 — Title`.
_AFTER_LABEL = re.compile(r"[\W\d]{0,20}?[-–—:·|] +(?![0-9]+:)(.+)")


def sessions_in(path: str, lines: Sequence[str]) -> Iterator[SessionText]:
    # An entry is the same session in the file and in its waves.
    home = place[1] if (place := locate_in_wave(path)) else path
    ties: Counter[object] = Counter()
    for entry in sorted(scan_logbook(path, lines).entries, key=age_of):
        age = age_of(entry)
        ties[rank := astuple(age)[:-1]] += 1
        number = "".join(f"{part:06}" for part in age.number)
        written = entry.moment and (entry.moment.date.text, entry.moment.seconds)
        label, title = _label_and_title(entry)
        yield SessionText(
            key="e" + sha256(repr((home, entry.heading, written)).encode())[:12],
            label=label,
            start=entry.start,
            end=entry.end,
            facts=Facts(entry.date, title=title),
            position=f"{age.day.toordinal():07}{age.seconds:05}{age.restarts:05}{number:0<18}{ties[rank]:07}",
        )


def _label_and_title(entry: LogEntry) -> tuple[str, str]:
    """Split `Session 30 - Title (date)`. An entry whose heading has no such label is labelled by its date."""
    title = trimmed(moment_in_title(entry.heading)[1])
    ordinal = entry.ordinal.written[:_LABEL_CHARACTERS] if entry.ordinal else ""
    if ordinal and title.startswith(ordinal) and (rest := _AFTER_LABEL.match(title, len(ordinal))):
        return ordinal, trimmed(rest[1])
    return (str(entry.date or entry.moment.date.text) if entry.moment else ordinal), title
