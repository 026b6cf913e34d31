"""The exchange around something that a person said: what the agent had just said or done, and its reply."""

from collections.abc import Sequence
from typing import NamedTuple

from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.distill.entries.citations import Lines
from memoryhub.formats.conversation.transcript import Section, part_number, part_path, read_sections
from memoryhub.tools.conversations.base import Voice

_STRETCHES, _TOOL_LINES, _CHARACTERS = 3, 3, 320


class Piece(NamedTuple):
    voice: str
    text: str


class Exchange(NamedTuple):
    before: list[Piece]
    # What else the person said in that turn, above and below the lines.
    above: str
    below: str
    after: list[Piece]


def exchange_around(at: Lines, lines: Sequence[str]) -> Exchange:
    """Read the exchange around some lines of a transcript's part, whose text is `lines`."""
    sections = read_sections(lines)
    own = next(each for each in reversed(sections) if each.start <= at.start)
    earlier = [each for each in sections if each.start < own.start] or _sections_beside(at, -1)
    later = [each for each in sections if each.start > own.start] or _sections_beside(at, 1)
    return Exchange(
        _pieces(earlier[::-1], from_end=True),
        _cut(lines[own.start : at.start - 1], from_end=True),
        _cut(lines[at.end : own.end], from_end=False),
        _pieces(later, from_end=False),
    )


def _sections_beside(at: Lines, step: int) -> list[Section]:
    number = part_number(at.path)
    first = at.path.removesuffix(".md").removesuffix(f".{number}") + ".md"
    if number + step < 1:
        return []
    beside = at.project.documents.filter(path=part_path(first, number + step)).values_list("blob", flat=True)
    return [section for blob in load_blobs(beside) for section in read_sections(shown_lines(blob))]


def _pieces(nearest_first: Sequence[Section], from_end: bool) -> list[Piece]:
    """Shorten the agent's nearest turn to what stands next to the person's."""
    stretches = next((each.stretches for each in nearest_first if each.speaker is Voice.AGENT), [])
    pieces = []
    for voice, _, lines in stretches[-_STRETCHES:] if from_end else stretches[: _STRETCHES - 1]:
        calls = lines[-_TOOL_LINES:] if from_end else lines[:_TOOL_LINES]
        texts = [[line] for line in calls] if voice is Voice.ACTION else [lines]
        pieces += [Piece(voice.name.lower(), _cut(text, from_end and voice is Voice.AGENT)) for text in texts]
    return pieces


def _cut(lines: Sequence[str], from_end: bool) -> str:
    text = " ".join(" ".join(lines).split())
    if len(text) <= _CHARACTERS:
        return text
    if from_end:
        return f"…{text[-_CHARACTERS:].split(' ', 1)[-1]}"
    return f"{text[:_CHARACTERS].rsplit(' ', 1)[0]}…"
