"""Spares a short process some of the cost of its imports."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Keep the garbage collector from searching what is loaded meanwhile, now or later. It is all in use."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
