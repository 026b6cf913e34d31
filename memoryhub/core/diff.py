"""Line diffs whose cost is bounded whatever the text. Those of difflib are quadratic, or worse.

Lines that each side holds once are matched first, as in a patience diff, and Myers's search matches what
lies between them. Once the search has used up its steps, what is left is shown as replaced.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

CONTEXT_LINES = 3
MOST_STEPS = 1_000_000
# A search costs the square of its edits, so a longer one goes on from the furthest point reached.
_EDITS_A_SEARCH = 64

# A line's index in the old text, and in the new.
_Pair = tuple[int, int]


class Opcode(NamedTuple):
    """What became of a range of the old lines, as in difflib."""

    tag: Literal["equal", "replace", "delete", "insert"]
    old: range
    new: range


def opcodes(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """Tell how to turn the old lines into the new. The ranges cover both, in order."""
    codes = []
    start = end = (0, 0)
    for pair in (*_match(old, new), None):
        if pair != end:
            if start != end:
                codes.append(Opcode("equal", range(start[0], end[0]), range(start[1], end[1])))
            start = pair or (len(old), len(new))
            gone, come = range(end[0], start[0]), range(end[1], start[1])
            if gone or come:
                codes.append(
                    Opcode("replace" if gone and come else "delete" if gone else "insert", gone, come)
                )
        if pair:
            end = (pair[0] + 1, pair[1] + 1)
    return codes


def hunks(old: Sequence[str], new: Sequence[str]) -> list[list[Opcode]]:
    """Group the changes that lie close together, with a few unchanged lines around them."""
    codes = opcodes(old, new)
    groups: list[list[Opcode]] = [[]]
    for code in codes:
        is_first, is_last = code is codes[0], code is codes[-1]
        if code.tag != "equal" or not (is_first or is_last or len(code.old) > 2 * CONTEXT_LINES):
            groups[-1].append(code)
            continue
        if not is_first:
            groups[-1].append(Opcode("equal", code.old[:CONTEXT_LINES], code.new[:CONTEXT_LINES]))
        if not is_last:
            groups.append([Opcode("equal", code.old[-CONTEXT_LINES:], code.new[-CONTEXT_LINES:])])
    return [group for group in groups if group]


def unified_diff(
    old_lines: Sequence[str], new_lines: Sequence[str], source: str, target: str
) -> Iterator[str]:
    """Write a unified diff, in lines without ends. Nothing, if the two are the same."""
    if groups := hunks(old_lines, new_lines):
        yield from (f"--- {source}", f"+++ {target}")
    for group in groups:
        yield f"@@ -{_span(group[0].old, group[-1].old)} +{_span(group[0].new, group[-1].new)} @@"
        for tag, old, new in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{old_lines[i]}" for i in old)
            if tag != "equal":
                yield from (f"+{new_lines[j]}" for j in new)


def _span(first: range, last: range) -> str:
    length = last.stop - first.start
    return str(last.stop) if length == 1 else f"{first.start + bool(length)},{length}"


def _match(old_lines: Sequence[str], new_lines: Sequence[str]) -> list[_Pair]:
    """Pair the lines that stay, in order."""
    # As numbers, long lines are as quick to compare as short ones.
    numbers: dict[str, int] = {}
    old, new = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (old_lines, new_lines))
    search = _Search()
    pairs: list[_Pair] = []
    i = j = 0
    anchors = _anchors(old, new)
    for x, y in (*anchors, (len(old), len(new))):
        if i < x and j < y:
            pairs += [(i + a, j + b) for a, b in search.match(old[i:x], new[j:y])]
        pairs.append((x, y))
        i, j = x + 1, y + 1
    pairs.pop()
    # An anchor that moved past many repeated lines costs more than it keeps.
    if anchors and 2 * len(pairs) < (Counter(old) & Counter(new)).total():
        return max(pairs, search.match(old, new), key=len)
    return pairs


def _anchors(old: list[int], new: list[int]) -> list[_Pair]:
    """Find the longest sequence of lines that each side holds once, and both in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    # For each length, the lowest place in the new text at which a sequence of that length ends.
    ends: list[int] = []
    before: dict[int, tuple[int, int]] = {}
    for i, line in enumerate(old):
        if (j := places.get(line, -1)) >= 0:
            length = bisect_left(ends, j)
            before[j] = (i, ends[length - 1] if length else -1)
            ends[length : length + 1] = [j]
    anchors = []
    j = ends[-1] if ends else -1
    while j >= 0:
        i, earlier = before[j]
        anchors.append((i, j))
        j = earlier
    return anchors[::-1]


class _Search:
    """Myers's search for the fewest edits, with one allowance of steps for a whole diff."""

    def __init__(self) -> None:
        self.steps = MOST_STEPS

    def match(self, old: list[int], new: list[int]) -> list[_Pair]:
        head = tail = 0
        shorter = min(len(old), len(new))
        while head < shorter and old[head] == new[head]:
            head += 1
        while head + tail < shorter and old[-1 - tail] == new[-1 - tail]:
            tail += 1
        # A line that the other side lacks can match nothing, and would only use up edits.
        shared = set(old[head : len(old) - tail]).intersection(new[head : len(new) - tail])
        xs, ys = ([i for i in range(head, len(side) - tail) if side[i] in shared] for side in (old, new))
        a, b = [old[x] for x in xs], [new[y] for y in ys]
        pairs = [(i, i) for i in range(head)]
        reached = (0, 0)
        while reached[0] < len(a) and reached[1] < len(b) and self.steps > 0:
            found, reached = self._advance(a, b, *reached)
            pairs += [(xs[x], ys[y]) for x, y in found]
        return pairs + [(len(old) - i, len(new) - i) for i in range(tail, 0, -1)]

    def _advance(self, old: list[int], new: list[int], x: int, y: int) -> tuple[list[_Pair], _Pair]:
        """Get as far from (x, y) as a few edits allow. Returns the pairs on the way, and the end."""
        # For each number of edits and each diagonal x - y: the furthest x, the x at which its run of equal
        # lines began, and the diagonal that it came from.
        levels: list[dict[int, tuple[int, int, int]]] = []
        starts = {x - y: (x, 0)}
        furthest = (-1, 0, 0)
        while len(levels) <= _EDITS_A_SEARCH and furthest[0] < len(old) + len(new) and self.steps > 0:
            level, onward = {}, dict[int, tuple[int, int]]()
            for diagonal, (start, origin) in starts.items():
                x, y = start, start - diagonal
                while x < len(old) and y < len(new) and old[x] == new[y]:
                    x, y = x + 1, y + 1
                level[diagonal] = (x, start, origin)
                furthest = max(furthest, (x + y, len(levels), diagonal))
                if y < len(new) and x > onward.get(diagonal - 1, (-1, 0))[0]:
                    onward[diagonal - 1] = (x, diagonal)
                if x < len(old) and x >= onward.get(diagonal + 1, (-1, 0))[0]:
                    onward[diagonal + 1] = (x + 1, diagonal)
                self.steps -= 1 + x - start
                if self.steps <= 0:
                    break
            levels.append(level)
            starts = onward
        _, edits, diagonal = furthest
        x = levels[edits][diagonal][0]
        end = (x, x - diagonal)
        pairs: list[_Pair] = []
        for level in levels[edits::-1]:
            x, start, origin = level[diagonal]
            pairs += [(i, i - diagonal) for i in range(x - 1, start - 1, -1)]
            diagonal = origin
        return pairs[::-1], end
