"""Cuts a passage into sentences, as they were before wrapping."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memoryhub.core.markup.blocks import BlockKind, scan_passage

_LEAD = re.compile(r"\s*(?:(?:[>|•]|[-+*.#=]+\s|\d+[.)]\s|\[(?:[xX]|OK|DONE)\]|[✅✔☑])\s*)+")
_STANDS_ALONE = re.compile(r"\s*(?:[#=]{1,6}\s|\|)")
_LABEL = re.compile(r"\s*[*_]*\w+[*_]* ?:")
_STARS = re.compile(r"(`[^`]*`)|\*\*+|(?<![\w*])\*(?=\w)|(?<=\w)\*(?![\w*])")
_END = re.compile(r"(?<=[^\s.A-Z][.!?]) (?=[A-ZÀ-Ý`])|(?<=[。！？])")
# A line shorter than this was ended on purpose.
_WRAPPED_CHARACTERS = 60


class Sentence(NamedTuple):
    text: str
    # The line on which its paragraph or list item starts, counted from 0.
    line: int


@lru_cache(maxsize=5_000)
def sentences_in(text: str) -> Sequence[Sentence]:
    """List a text's sentences, without bullets, emphasis or code blocks."""
    return [
        Sentence(piece, line)
        for line, paragraph in _paragraphs(text)
        for piece in _END.split(" ".join(_STARS.sub(r"\1", paragraph).split()).rstrip("| "))
        if piece
    ]


def _paragraphs(text: str) -> Iterator[tuple[int, str]]:
    without_prose = {
        number
        for block in scan_passage(text)
        # Without a fence, what is indented is as often an item's details as code.
        if block.kind in (BlockKind.RULE, BlockKind.BLANK) or (block.kind is BlockKind.CODE and block.marker)
        for number in range(block.start - 1, block.end)
    }
    start, parts, goes_on = 0, list[str](), False
    for number, line in enumerate(text.split("\n")):
        if number in without_prose:
            goes_on = False
            continue
        lead = _LEAD.match(line)
        if lead or not goes_on or _LABEL.match(line):
            yield start, " ".join(parts)
            start, parts = number, []
        parts.append(line[lead.end() if lead else 0 :])
        goes_on = len(line) >= _WRAPPED_CHARACTERS and not _STANDS_ALONE.match(line)
    yield start, " ".join(parts)
