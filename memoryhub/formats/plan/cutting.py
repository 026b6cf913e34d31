"""Takes lines out of a file, and leaves every other byte."""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile

from memoryhub.core.errors import HubError
from memoryhub.core.text import EditableText

SECOND_POINTER = "a merge left a second pointer line, which the next `rotate` or `export` removes"
_CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")


def refuse_conflicts(path: str, lines: Sequence[str]) -> None:
    for number, line in enumerate(lines, 1):
        if _CONFLICT_MARKER.match(line):
            raise HubError(f"{path}, line {number}: resolve this merge conflict, then rotate again")


def editable(path: str, content: bytes) -> EditableText:
    """Parse a file that is to be cut. Raises HubError if it could not be written back exactly."""
    try:
        text = EditableText.parse(content)
    except HubError as error:
        raise HubError(f"{path} cannot be rotated: {error}") from error
    if sum(line.count("\0") for line in text.lines) > len(content) / 4:
        raise HubError(f"{path} cannot be rotated: it is full of NUL bytes; save it again as UTF-8")
    return text


def with_spacing(lines: Sequence[str], rules: set[int], gone: set[int]) -> set[int]:
    """Add to the lines that go the blank lines and rules on one side of them: the other's are enough."""

    def fate(number: int) -> str:
        spacing = number in rules or not lines[number - 1].strip()
        return "spacing" if spacing else "goes" if number in gone else "stays"

    runs = [(key, list(run)) for key, run in groupby(range(1, len(lines) + 1), fate)]
    result: set[int] = set()
    above: list[int] = []
    for i, (key, run) in enumerate(runs):
        if key != "spacing":
            result.update(run if key == "goes" else ())
            above = above if key == "goes" else []
        elif i == 0 or runs[i - 1][0] == "stays":
            above = run
        elif i + 1 < len(runs) and runs[i + 1][0] == "goes":
            result.update(run)
        elif above:
            needs_rule = rules.isdisjoint(above)
            result.update(takewhile(lambda n: n not in rules, run) if needs_rule else run)
    return result
