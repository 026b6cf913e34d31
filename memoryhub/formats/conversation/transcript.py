"""A transcript: a conversation's turns as Markdown, in parts of about 64 KB.

Turns are only ever added to the last part. So line numbers stay put, and adding costs the same however
long the conversation is. A line of someone's that would pass for one of ours gets a backslash before it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple

from memoryhub.tools.conversations.base import Voice

FOLDER = "conversations"
PART_CHARACTERS = 64_000
# One turn may run on to this before it is cut, between two lines.
_LONGEST_PART = 4 * PART_CHARACTERS

_SPEAKERS = {Voice.PERSON: "Person", Voice.AGENT: "Agent"}
_MARKS = {Voice.ACTION: "▸ ", Voice.ERROR: "✗ ", Voice.EVENT: "※ "}
_VOICES = {sign: voice for voice, sign in (_SPEAKERS | _MARKS).items()}
_SPEAKER = re.compile(r"## (Person|Agent) · (.*)")
_LIKE_OURS = re.compile(r"\\*(?:## (?:Person|Agent) · |[▸✗※] )")


class Heading(NamedTuple):
    """The first three lines of every part."""

    title: str
    tool: str
    started: datetime

    def lines(self, part: int) -> list[str]:
        about = f"{self.tool} · {_write_time(self.started)}" + (f" · part {part}" if part > 1 else "")
        return [f"# {self.title}", "", about]


class Said(NamedTuple):
    voice: Voice
    lines: Sequence[str]
    at: datetime


class Stretch(NamedTuple):
    """Lines of a part, from `start` on, that are in one voice. They come without our marks."""

    voice: Voice
    start: int
    lines: list[str]

    @property
    def end(self) -> int:
        return self.start + len(self.lines) - 1


@dataclass
class Section:
    """What the person said at once, or all that the agent then said and did, from its heading on."""

    speaker: Voice
    start: int
    at: datetime | None
    stretches: list[Stretch] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.stretches[-1].end if self.stretches else self.start


def first_path(key: str, started: datetime) -> str:
    return f"{FOLDER}/{started.date()}-{key}.md"


def part_path(first: str, part: int) -> str:
    return f"{first.removesuffix('.md')}.{part}.md" if part > 1 else first


def is_transcript(path: str) -> bool:
    """Tell a transcript's path from that of a personal file beside it."""
    return path.startswith(f"{FOLDER}/")


def session_key(path: str) -> str:
    return path.removeprefix(f"{FOLDER}/")[len("2026-01-01-") :].partition(".")[0]


def part_number(path: str) -> int:
    return int(path.removesuffix(".md").partition(".")[2] or 1)


def read_heading(lines: Sequence[str]) -> Heading | None:
    tool, started, *_ = [*"".join(lines[2:3]).split(" · "), ""]
    return Heading(lines[0].removeprefix("# "), tool, at) if (at := _read_time(started)) else None


def repeats_title(path: str, lines: Sequence[str]) -> bool:
    """Whether a part's title only says again what the first part's does, or what the person said first."""
    title = lines[0].removeprefix("# ").removesuffix("…")
    return part_number(path) > 1 or any(" ".join(line.split()).startswith(title) for line in lines[3:20])


def read_sections(lines: Sequence[str]) -> list[Section]:
    sections: list[Section] = []
    for number, line in enumerate(lines, 1):
        if found := _SPEAKER.fullmatch(line):
            sections.append(Section(_VOICES[found[1]], number, _read_time(found[2])))
        elif sections and line.strip():
            stretches, voice = sections[-1].stretches, _VOICES.get(line[:2], sections[-1].speaker)
            text = line[2:] if voice in _MARKS else line[1:] if _LIKE_OURS.match(line) else line
            if stretches and (last := stretches[-1]).voice is voice:
                last.lines.extend([*lines[last.end : number - 1], text])
            else:
                stretches.append(Stretch(voice, number, [text]))
    return sections


def day_starts(lines: Sequence[str]) -> list[tuple[int, date]]:
    """Find the line of the first turn of each day."""
    starts: list[tuple[int, date]] = []
    for number, found in enumerate(map(_SPEAKER.fullmatch, lines), 1):
        if found and (at := _read_time(found[2])) and not (starts and starts[-1][1] == at.date()):
            starts.append((number, at.date()))
    return starts


def add_turns(
    heading: Heading, part: int, lines: Sequence[str], turns: Iterable[Said]
) -> Iterator[tuple[int, list[str]]]:
    """Add turns to the last part, which may be empty. Yields it, and each new one, with its number."""
    written = list(lines) or heading.lines(part)
    size = sum(map(len, written))
    speaker = next((_VOICES[found[1]] for found in map(_SPEAKER.fullmatch, reversed(written)) if found), None)
    for voice, text, at in turns:
        for index, line in enumerate(text):
            if size > (_LONGEST_PART if index else PART_CHARACTERS):
                yield part, written
                part, size, speaker = part + 1, 0, None
                written = heading.lines(part)
            wanted = Voice.PERSON if voice is Voice.PERSON else Voice.AGENT
            if wanted is not speaker or (voice is Voice.PERSON and not index):
                speaker = wanted
                written += ["", f"## {_SPEAKERS[speaker]} · {_write_time(at)}", ""]
            elif not index and not (voice is Voice.ACTION and written[-1].startswith(_MARKS[voice])):
                written.append("")
            written.append(_MARKS.get(voice, "\\" if _LIKE_OURS.match(line) else "") + line)
            size += len(line) + 10
    yield part, written


def _write_time(at: datetime) -> str:
    return f"{at.date()} {at:%R}"


def _read_time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None
