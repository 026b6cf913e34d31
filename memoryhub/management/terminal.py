"""Progress and tables for a person who is watching."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from memoryhub.management.base import printable


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar on a terminal. Yields a function to call with how much is done, out of how much."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from tqdm import tqdm

    with tqdm(desc=printable(label), unit="", leave=False, dynamic_ncols=True) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def table(rows: Sequence[Sequence[str]], right_aligned: Collection[int] = ()) -> str:
    """Align rows in columns, with a rule below the first. The last column takes what room it needs."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = (
        "  ".join(
            cell.rjust(widths[n]) if n in right_aligned else cell.ljust(widths[n])
            for n, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )
    return "\n".join([header, "─" * len(header), *body])
