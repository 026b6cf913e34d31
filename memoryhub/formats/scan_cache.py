"""Keeps the last scans, since one ingest or rotation stores, assesses, plans and seals the same text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import TypeVar

from memoryhub.core.text import sha256

Scan = TypeVar("Scan")
Scanner = Callable[[str, Sequence[str]], Scan]


@dataclass(frozen=True)
class _Text:
    """A key by content. The lines are handed over in a list, so that the cache does not keep them."""

    name: str
    digest: str
    lines: list[Sequence[str]] = field(compare=False)


def keeping_last(count: int) -> Callable[[Scanner[Scan]], Scanner[Scan]]:
    """Cache a scanner that goes by a file's name and lines. Its callers must not change what it gives."""

    def decorate(scanner: Scanner[Scan]) -> Scanner[Scan]:
        @lru_cache(maxsize=count)
        def scan_once(text: _Text) -> Scan:
            return scanner(text.name, text.lines.pop())

        @wraps(scanner)
        def scan(path: str, lines: Sequence[str]) -> Scan:
            digest = sha256("\n".join([*lines, ""]).encode(errors="replace"))
            return scan_once(_Text(path.rpartition("/")[2], digest, [lines]))

        return scan

    return decorate
