"""The text that an exact search looks for."""

import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Phrase:
    text: str
    ignores_case: bool = False

    @cached_property
    def lines(self) -> list[str]:
        """Its lines, which must follow each other in a file, whichever line ends either has."""
        return re.split(r"\r?\n", self.text.strip("\r\n"))

    @cached_property
    def longest_line(self) -> str:
        return max(self.lines, key=lambda line: len(line.strip()))

    def pattern(self, text: str) -> re.Pattern[str]:
        """Compile a part of it, to be matched by its rule on letter case."""
        return re.compile(re.escape(text), re.IGNORECASE if self.ignores_case else 0)

    def spans_in(self, line: str) -> list[tuple[int, int]]:
        parts = filter(str.strip, self.lines)
        return sorted(found.span() for part in parts for found in self.pattern(part).finditer(line))
