"""Tells which statement another one rewords, at a bounded cost."""

from collections.abc import Iterable

MIN_LIKENESS = 0.5
# Twice what a block of 200 entries takes, with every one of them rewritten.
MOST_COMPARISONS = 80_000


class Originals:
    """Statements that are gone, each of which may have been reworded once."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._left = {text: _trigrams(text) for text in texts}
        self._comparisons = 0

    def take(self, text: str) -> str | None:
        """Remove and return the statement most like `text`. None if none is, or too many were compared."""
        if not self._left or self._comparisons >= MOST_COMPARISONS:
            return None
        self._comparisons += len(self._left)
        own = _trigrams(text)
        likeness, closest = max((_likeness(own, theirs), other) for other, theirs in self._left.items())
        if likeness < MIN_LIKENESS:
            return None
        del self._left[closest]
        return closest


def _trigrams(text: str) -> set[str]:
    padded = f"  {text.casefold()} "
    return {padded[i : i + 3] for i in range(len(padded) - 2)}


def _likeness(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))
