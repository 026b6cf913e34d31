"""Which lines an edit lost.

A line that was moved, wrapped again or marked up differently is not lost.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from memoryhub.core.memory_block import without_exported_block

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[^\W_\u3040-\u9fff]+|[\u3040-\u9fff]")
# With this share of its pairs of words in the new text, a line was only reworded.
_REWORDED = 0.75


def own_text(lines: Sequence[str]) -> list[str]:
    """Keep the lines that people and agents wrote, and that say something. They are stripped."""
    return [line.strip() for line in without_exported_block(lines) if _WORD.search(line)]


def lost_lines(before: Sequence[str], after: Sequence[str], kept_share: float = _REWORDED) -> Counter[str]:
    """Count the lines of `before` that `after` no longer says, in those words or nearly."""
    old, new = own_text(before), [line.strip() for line in after]
    gone, come = Counter(old) - Counter(new), Counter(new) - Counter(old)
    if not (gone and come):
        return gone
    words = words_of(" ".join(_among(new, come)))
    spare = Counter([*pairwise(words), *zip(words)])
    lost: Counter[str] = Counter()
    for line in _among(old, gone):
        pairs = Counter(pairwise(words) if len(words := words_of(line)) > 1 else zip(words))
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


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _among(lines: Iterable[str], counts: Counter[str]) -> Iterator[str]:
    """Yield the counted lines in the order of their text."""
    left = counts.copy()
    for line in lines:
        if left[line] > 0:
            left[line] -= 1
            yield line
