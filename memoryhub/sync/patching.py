"""Finds what a file shares with a version that only the hub holds, so that only the rest need be sent."""

import hashlib
import math
import zlib
from collections.abc import Iterator, Sequence

from typing_extensions import TypedDict

_LEAST_BLOCK_BYTES = 512
# More than a line, since a blank line or a rule would be chosen everywhere or nowhere.
_DECIDING_BYTES = 128

Ranges = list[tuple[int, int]]


class Outline(TypedDict):
    """A stored content in blocks of lines, each as its length and a short hash."""

    base: str
    lines_a_block: int
    blocks: list[tuple[int, str]]


def outline_of(digest: str, content: bytes) -> Outline:
    # Longer blocks make the outline shorter, and what is sent again around a change longer.
    lines_a_block = math.isqrt(content.count(b"\n")) // 2 + 2
    blocks = [(len(block), _short_hash(block)) for block in _blocks(content, lines_a_block)]
    return {"base": digest, "lines_a_block": lines_a_block, "blocks": blocks}


def shared_with(outline: Outline, content: bytes) -> tuple[Ranges, bytes]:
    """Give the ranges of the outlined content that this one has too, and their bytes."""
    own = {_short_hash(block): block for block in _blocks(content, max(outline["lines_a_block"], 1))}
    ranges: Ranges = []
    shared, start = [], 0
    for length, digest in outline["blocks"]:
        if digest in own:
            shared.append(own[digest])
            first = ranges.pop()[0] if ranges and ranges[-1][1] == start else start
            ranges.append((first, start + length))
        start += length
    return ranges, b"".join(shared)


def take_ranges(content: bytes, ranges: Sequence[tuple[int, int]]) -> bytes:
    return b"".join(content[start:end] for start, end in ranges)


def _blocks(content: bytes, lines_a_block: int) -> Iterator[bytes]:
    """Cut at line ends that are chosen by the bytes before them, so that an insertion moves no far cut."""
    start = end = 0
    for line in content.splitlines(keepends=True):
        end += len(line)
        is_long_enough = end - start >= _LEAST_BLOCK_BYTES
        if is_long_enough and zlib.crc32(content[end - _DECIDING_BYTES : end]) % lines_a_block == 0:
            yield content[start:end]
            start = end
    if start < end:
        yield content[start:]


def _short_hash(block: bytes) -> str:
    return hashlib.blake2b(block, digest_size=8).hexdigest()
