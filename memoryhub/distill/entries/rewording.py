"""Tells which statement another one rewords, at a bounded cost."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import islice, product
from typing import TypeVar

MIN_LIKENESS = 0.5
# Twice what a block of 200 entries takes, with every one of them rewritten.
MOST_COMPARISONS = 80_000

New = TypeVar("New", bound=Hashable)
Old = TypeVar("Old", bound=Hashable)


def pair_rewordings(new: Mapping[New, str], old: Mapping[Old, str]) -> dict[New, Old]:
    """Pair new texts with the old ones that they reword: the most alike first, and each at most once."""
    pairs: dict[New, Old] = {}
    taken: set[Old] = set()
    for one, other in _alike(new, old):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def closest_to_each(new: Mapping[New, str], old: Mapping[Old, str]) -> dict[New, Old]:
    """Give each new text the old one that it is most like, if any is like it."""
    return dict(reversed(list(_alike(new, old))))


def _alike(new: Mapping[New, str], old: Mapping[Old, str]) -> Iterator[tuple[New, Old]]:
    if new and old:
        ours = [(key, _trigrams(text)) for key, text in new.items()]
        theirs = [(key, _trigrams(text)) for key, text in old.items()]
        compared = islice(product(ours, theirs), MOST_COMPARISONS)
        scored = ((_likeness(first, second), one, other) for (one, first), (other, second) in compared)
        alike = [each for each in scored if each[0] >= MIN_LIKENESS]
        yield from ((one, other) for _, one, other in sorted(alike, key=lambda each: -each[0]))


def _trigrams(text: str) -> set[str]:
    padded = f"  {text.casefold()} "
    return {padded[i : i + 3] for i in range(len(padded) - 2)}


def _likeness(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))
