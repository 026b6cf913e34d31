"""Line diffs, in the shape that the `diff_view` tag draws."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Literal, NamedTuple

from memoryhub.core.diff import Opcode, hunks

MOST_ROWS = 5000
MOST_CHARACTERS = 500_000
MOST_ROW_CHARACTERS = 5000
_CHARACTERS_BEFORE_CHANGE = 200
_WORD = re.compile(r"\w*")


class Row(NamedTuple):
    change: Literal["same", "added", "removed"]
    old: int | None
    new: int | None
    text: str
    # The characters that differ, where a line was reworded.
    reworded: range = range(0)
    # How many characters of a long line are left out, before `text` and after it.
    cut: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Diff:
    """As much of a diff as a page can show, and the counts of the whole."""

    hunks: list[list[Row]]
    added: int
    removed: int
    rows_left_out: int


def diff_lines(old: Sequence[str], new: Sequence[str]) -> Diff:
    groups = hunks(old, new)
    codes = [code for group in groups for code in group]
    added = sum(len(code.new) for code in codes if code.tag != "equal")
    removed = sum(len(code.old) for code in codes if code.tag != "equal")
    shown: dict[int, list[Row]] = {}
    rows = characters = 0
    for number, row in (
        (n, row) for n, group in enumerate(groups) for code in group for row in _rows(code, old, new)
    ):
        shown.setdefault(number, []).append(row := _shortened(row))
        rows, characters = rows + 1, characters + len(row.text)
        if rows >= MOST_ROWS or characters >= MOST_CHARACTERS:
            break
    return Diff(list(shown.values()), added, removed, added + sum(len(code.old) for code in codes) - rows)


def _rows(code: Opcode, old: Sequence[str], new: Sequence[str]) -> Iterator[Row]:
    if code.tag == "equal":
        yield from (Row("same", i + 1, j + 1, old[i]) for i, j in zip(code.old, code.new, strict=True))
    elif len(code.old) == len(code.new):
        for i, j in zip(code.old, code.new, strict=True):
            yield Row("removed", i + 1, None, old[i], _reworded(old[i], new[j]))
        for i, j in zip(code.old, code.new, strict=True):
            yield Row("added", None, j + 1, new[j], _reworded(new[j], old[i]))
    else:
        yield from (Row("removed", i + 1, None, old[i]) for i in code.old)
        yield from (Row("added", None, j + 1, new[j]) for j in code.new)


def _shortened(row: Row) -> Row:
    """Cut a long line down to the part where it starts to differ."""
    if (excess := len(row.text) - MOST_ROW_CHARACTERS) <= 0:
        return row
    start = min(max(row.reworded.start - _CHARACTERS_BEFORE_CHANGE, 0), excess)
    return row._replace(
        text=row.text[start : start + MOST_ROW_CHARACTERS],
        reworded=range(row.reworded.start - start, min(row.reworded.stop - start, MOST_ROW_CHARACTERS)),
        cut=(start, excess - start),
    )


def _reworded(line: str, other: str) -> range:
    """What lies between the words that both start and end with. Nothing, if they have little in common."""
    start = _shared_start(line, other)
    end = len(line) - _shared_start(line[start:][::-1], other[start:][::-1])
    return range(start, end) if 3 * (start + len(line) - end) >= min(len(line), len(other)) else range(0)


def _shared_start(line: str, other: str) -> int:
    """Count the characters of the whole words that both start with."""
    shared = commonprefix([line, other])  # noqa: RUF071 (these are not paths)
    is_within_word = any(_word_length(side[len(shared) : len(shared) + 1]) for side in (line, other))
    return len(shared) - (_word_length(shared[::-1]) if is_within_word else 0)


def _word_length(text: str) -> int:
    return word.end() if (word := _WORD.match(text)) else 0
