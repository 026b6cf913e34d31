"""Line diffs, in the shape that the `diff_view` tag draws."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import takewhile
from typing import Literal, NamedTuple

CONTEXT_LINES = 3
_WORDS = re.compile(r"\w+|\W")


class Row(NamedTuple):
    change: Literal["same", "added", "removed"]
    old: int | None
    new: int | None
    text: str
    # The characters that differ, where a line was reworded.
    reworded: range = range(0)


@dataclass(frozen=True)
class Diff:
    hunks: list[list[Row]]
    added: int
    removed: int


class _Matcher(SequenceMatcher[str]):
    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        """Find the longest match, preferring one near the middle of a long range.

        Of equal matches difflib takes the first, which is quadratic when every other line changed.
        """
        first = super().find_longest_match(alo, ahi, blo, bhi)
        if ahi is None or ahi - alo < 100:
            return first
        central = super().find_longest_match((alo + ahi) // 2, ahi, blo, bhi)
        return central if central.size == first.size else first


def diff_lines(old: Sequence[str], new: Sequence[str]) -> Diff:
    hunks = []
    for group in _Matcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES):
        rows = []
        for operation, old_start, old_end, new_start, new_end in group:
            before, after = range(old_start, old_end), range(new_start, new_end)
            if operation == "equal":
                rows += [Row("same", i + 1, j + 1, old[i]) for i, j in zip(before, after, strict=True)]
            elif len(before) == len(after):
                pairs = list(zip(before, after, strict=True))
                rows += [Row("removed", i + 1, None, old[i], _reworded(old[i], new[j])) for i, j in pairs]
                rows += [Row("added", None, j + 1, new[j], _reworded(new[j], old[i])) for i, j in pairs]
            else:
                rows += [Row("removed", i + 1, None, old[i]) for i in before]
                rows += [Row("added", None, j + 1, new[j]) for j in after]
        hunks.append(rows)
    changes = [row.change for rows in hunks for row in rows]
    return Diff(hunks, changes.count("added"), changes.count("removed"))


def _reworded(line: str, other: str) -> range:
    """What lies between the words that both start and end with. Nothing, if they have little in common."""
    words, others = _WORDS.findall(line), _WORDS.findall(other)
    head = _shared_start(words, others)
    tail = _shared_start(words[len(head) :][::-1], others[len(head) :][::-1])
    start, end = sum(map(len, head)), len(line) - sum(map(len, tail))
    return range(start, end) if 3 * (start + len(line) - end) >= min(len(line), len(other)) else range(0)


def _shared_start(words: list[str], others: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(words, others, strict=False))]
