"""Spreads a search over the cores, where the work is tantivy's or numpy's and so frees Python's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Below this, handing the work over takes longer than the work.
_MANY_PASSAGES = 200_000
_threads = ThreadPoolExecutor(min(os.cpu_count() or 1, 4), "searching")


def in_parallel(work: Callable[[T], R], parts: Sequence[T], passages: int) -> list[R]:
    return list(_threads.map(work, parts) if passages > _MANY_PASSAGES else map(work, parts))
