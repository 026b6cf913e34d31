"""Which lines an edit lost, and where they belong in the file as it is now.

A line that was moved, wrapped again or marked up differently is not lost.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from memoryhub.core.diff import opcodes
from memoryhub.core.memory_block import marked_lines, without_exported_block

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[^\W_\u3040-\u9fff]+|[\u3040-\u9fff]")
_ITEM = re.compile(r"\s*(?:[-*+|]|[0-9]+\.)")
_HEADING = re.compile(r"#+ |=+ |\*\*")
# With this share of its pairs of words in the new text, a line was only reworded.
_REWORDED = 0.75
# A shorter line, such as `### Done`, says nothing of which entry it is part of.
_TELLING_WORDS = 5


class Order(Enum):
    """Where a file's new text goes."""

    BY_SECTION = auto()
    OLDEST_FIRST = auto()
    NEWEST_FIRST = auto()


class _Gap(NamedTuple):
    old: range
    new: range


def own_text(lines: Sequence[str]) -> list[str]:
    """Keep the lines that people and agents wrote, and that say something. They are stripped."""
    return [line.strip() for line in without_exported_block(lines) if _WORD.search(line)]


def lost_lines(before: Sequence[str], after: Sequence[str], kept_share: float = _REWORDED) -> Counter[str]:
    """Count the lines of `before` that `after` no longer says, in those words or nearly."""
    old, new = own_text(before), [line.strip() for line in after]
    gone, come = Counter(old) - Counter(new), Counter(new) - Counter(old)
    if not (gone and come):
        return gone
    words = _words(" ".join(_among(new, come)))
    spare = Counter([*pairwise(words), *zip(words)])
    lost: Counter[str] = Counter()
    for line in _among(old, gone):
        pairs = Counter(pairwise(words) if len(words := _words(line)) > 1 else zip(words))
        found = {pair: min(times, spare[pair]) for pair, times in pairs.items()}
        if sum(found.values()) >= kept_share * pairs.total():
            # One new line answers for one old line, however many were made on its pattern.
            spare.subtract(found)
        else:
            lost[line] += 1
    return lost


def still_lost(before: Sequence[str], after: Sequence[str], now: Sequence[str]) -> Counter[str]:
    """Count the lines that went from `before` to `after`, and that have not come back."""
    return lost_lines(before, after) & lost_lines(before, now)


def put_back(
    before: Sequence[str], after: Sequence[str], now: Sequence[str], order: Order
) -> dict[int, list[int | None]]:
    """Plan how to return what went from `before` to `after`, without touching a line of `now`.

    For each index in `now`, it gives the indices in `before` of the lines to insert there. None is a blank.
    """
    # In doubt, a line comes back: a repeat does less harm than a gap.
    lost = lost_lines(before, after, 1) & lost_lines(before, now, 1)
    block = marked_lines(now)
    wanted = set()
    for gap in _gaps(before, after, order):
        if any(before[index].strip() in lost for index in gap.old):
            wanted |= {i for i in gap.old if before[i].strip() in lost or _is_frame(before[i], order)}
    if block:
        wanted -= {number - 1 for number in marked_lines(before)}
    inserts: dict[int, list[int | None]] = defaultdict(list)
    for gap in _gaps(before, now, order):
        returning = [index for index in gap.old if index in wanted]
        if not any(before[index].strip() in lost for index in returning):
            continue
        follows = order is Order.NEWEST_FIRST
        at = gap.new.stop if follows else gap.new.start
        if gap.new and follows and _would_merge(now[at - 1], before[returning[0]]):
            inserts[at].append(None)
        if at in block[:-1]:
            at = block[0] - 1
        inserts[at] += returning
        if gap.new and not follows and _would_merge(before[returning[-1]], now[at]):
            inserts[at].append(None)
    return dict(inserts)


def woven(
    before: Sequence[str], now: Sequence[str], inserts: dict[int, list[int | None]], blank: str = ""
) -> list[str]:
    """Carry out a plan of `put_back`."""
    lines = []
    for at in range(len(now) + 1):
        lines += [blank if index is None else before[index] for index in inserts.get(at, ())]
        lines += now[at : at + 1]
    return lines


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _among(lines: Iterable[str], counts: Counter[str]) -> Iterator[str]:
    """Yield the counted lines in the order of their text."""
    left = counts.copy()
    for line in lines:
        if left[line] > 0:
            left[line] -= 1
            yield line


def _is_frame(line: str, order: Order) -> bool:
    """Tell whether a line only gives shape to its neighbours, and so goes where they go."""
    return len(_words(line)) < (1 if order is Order.BY_SECTION else _TELLING_WORDS)


def _is_firm(shared: Sequence[str], order: Order) -> bool:
    """Tell whether lines in both versions are the same text. Blank ones, or a stock section, need not be."""
    if order is not Order.BY_SECTION and any(map(_HEADING.match, shared)):
        return not all(_is_frame(line, order) for line in shared)
    return any(line.startswith("|") or _WORD.search(line) for line in shared)


def _gaps(old: Sequence[str], new: Sequence[str], order: Order) -> list[_Gap]:
    """Find where two versions differ. New text goes on until it meets firm common ground."""
    gaps: list[_Gap] = []
    is_open = False
    for code in opcodes([line.rstrip() for line in old], [line.rstrip() for line in new]):
        is_firm = code.tag == "equal" and _is_firm(old[code.old.start : code.old.stop], order)
        if is_open and not is_firm:
            last = gaps[-1]
            gaps[-1] = _Gap(range(last.old.start, code.old.stop), range(last.new.start, code.new.stop))
        elif code.tag != "equal":
            gaps.append(_Gap(code.old, code.new))
        is_open = not is_firm and (is_open or (code.tag != "equal" and bool(code.new)))
    return gaps


def _would_merge(first: str, second: str) -> bool:
    """Tell whether two lines need a blank one between them, to stay the blocks that they were."""
    return bool(first.strip() and second.strip()) and not (_ITEM.match(first) and _ITEM.match(second))
