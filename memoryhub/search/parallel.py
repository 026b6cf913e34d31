"""Spreads a search over the cores, where the work is tantivy's or numpy's and so frees Python's lock."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Below this, handing the work over takes longer than the work.
_MANY_PASSAGES = 200_000
# More than the cores: each would otherwise wait for Python's lock before its next part.
_threads = ThreadPoolExecutor(8, "searching")


def in_parallel(work: Callable[[T], R], parts: Sequence[T], passages: int) -> Iterator[R]:
    """Give the results in order. With many passages the work begins at once, beside the caller's own."""
    return _threads.map(work, parts) if passages > _MANY_PASSAGES else map(work, parts)
