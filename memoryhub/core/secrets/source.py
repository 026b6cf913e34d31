"""The text being searched, and quick ways to the few lines that a rule needs to read."""

import re
import string
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, count
from operator import add
from typing import NamedTuple

MASK = "[redacted]"


class Span(NamedTuple):
    start: int
    end: int
    kind: str

    def shifted(self, offset: int) -> "Span":
        return Span(self.start + offset, self.end + offset, self.kind)


def merge(spans: Iterable[Span]) -> list[Span]:
    """Sort spans, and join those that overlap under the kind of the first."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def lazy(pattern: str, flags: int = 0) -> Callable[[], re.Pattern[str]]:
    """Compile a pattern when it is first used. Hooks import these rules, and most texts need few of them."""
    return cache(partial(re.compile, pattern, flags))


_SPACE = ord(" ")


def _keeping(characters: str, replacement: str = "") -> bytes:
    return bytes(ord(replacement or chr(byte)) if chr(byte) in characters else _SPACE for byte in range(256))


_LETTERS = _keeping(string.ascii_letters).lower()
_WORD_SHAPE = _keeping(string.ascii_letters + string.digits + "_-+/.", "x")
_LONG_WORD = re.compile(b"x" * 20 + b"x*")  # a literal start is found many times faster than a class


class Source:
    """Lines joined into one text. Lines are counted from 0 here."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.text = "\n".join(lines)
        # A command that was pasted from a web page has spaces that do not break.
        if "\u00a0" in self.text or "\u202f" in self.text:
            lines = [line.replace("\u00a0", " ").replace("\u202f", " ") for line in lines]
            self.text = "\n".join(lines)
        self.lines = lines
        self.starts = [0, *map(add, accumulate(map(len, lines)), count(1))]
        self.plain = self.text.encode("ascii", "replace")  # one byte for each character, so offsets agree
        spans = map(re.Match.span, _LONG_WORD.finditer(self.plain.translate(_WORD_SHAPE)))
        self.long_words = {start: self.text[start:end] for start, end in spans}  # by offset
        self._letters = b" %b " % self.plain.translate(_LETTERS)
        self._words = set(self._letters.split())  # runs of the letters a to z, in lower case

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def word_ends(self, words: Iterable[bytes]) -> Iterator[int]:
        """Find where these words end. One look at the set of words spares a search for each of them."""
        for word in self._words.intersection(words):
            position = 0
            # A search is slow if what it seeks ends in a common character, so the space is checked after it.
            while (position := self._letters.find(b" " + word, position)) >= 0:
                position += len(word) + 1
                if self._letters[position] == _SPACE:
                    yield position - 1  # `_letters` starts with a space of its own

    def suffix_ends(self, pattern: bytes) -> list[int]:
        """Find the ends of the words whose last letters match. A pattern should start with a literal."""
        return [match.end() - 2 for match in re.finditer(pattern + b" ", self._letters)]

    def lines_with(self, words: Iterable[bytes]) -> set[int]:
        return set(map(self.line_at, self.word_ends(words)))

    def lines_matching(self, pattern: re.Pattern[str]) -> set[int]:
        found, position = set(), 0
        while position < len(self.text) and (match := pattern.search(self.text, position)):
            line = self.line_at(match.start())
            found.add(line)
            position = self.starts[line + 1]
        return found

    def search(self, lines: Iterable[int], rule: Callable[[str], Iterable[Span]]) -> Iterator[Span]:
        """Apply a rule to each of these lines, and give its findings their place in the text."""
        for line in lines:
            for span in rule(self.lines[line]):
                yield span.shifted(self.starts[line])
