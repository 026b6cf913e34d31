"""Every other key: Kingfisher's rules, for the lines that still hold a random-looking word."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from memoryhub.core.secrets.source import Source, Span, lazy
from memoryhub.core.secrets.values import is_stand_in, looks_random

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_BARE_HASH = lazy(r"(?:^|/)(?:[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")
_EXTENSION = lazy(r"(?:\.[a-z][a-z0-9]{0,4})+\.?$")


def other_keys(source: Source, random_words: Iterable[int], known: list[Span]) -> Iterator[Span]:
    """Scan the lines with a random-looking word that is neither a known secret nor a bare hash.

    Commit hashes, checksums and UUIDs fill these notes. As keys, they are found by their label.
    """
    known_starts = [span.start for span in known]
    suspects = set()
    for start in random_words:
        word = source.long_words[start]
        end = start + len(word)
        if not looks_random(_BARE_HASH().sub("", word)):
            continue
        before = bisect_right(known_starts, end - 1)
        if before and known[before - 1].end >= end - 1 and known[before - 1].start <= start:
            continue
        suspects.add(source.line_at(start))
        if end - start < 1000 and ("/" in word or _EXTENSION().search(word)):
            yield from (span.shifted(start) for span in scan_path(word))
    for line in sorted(suspects):
        yield from _scan(source.plain, source.starts[line], source.starts[line + 1])


def scan_path(path: str) -> Iterator[Span]:
    """Scan each name in a path without its extension, from each place where a token could start.

    The rules want a token to stand alone, and would miss one in `old_….txt`.
    """
    for name in re.finditer(r"[^/\\]{20,}", path):
        stem = _EXTENSION().sub("", name[0]).encode("ascii", "replace")
        starts = [0, *(match.end() for match in re.finditer(rb"[_-]", stem))][:4]
        ends = [*(match.start() for match in re.finditer(rb"[_-]", stem)), len(stem)][-4:]
        parts = [(start, end) for start in starts for end in reversed(ends) if end - start >= 20]
        for start, end in parts if looks_random(name[0]) else ():
            if found := [span.shifted(name.start()) for span in _scan(stem, start, end)]:
                yield from found
                break


def _scan(plain: bytes, start: int, end: int) -> Iterator[Span]:
    """Run the scanner's rules, in overlapping pieces, which bounds the work of each call whatever they do."""
    for offset in range(start, end, 4000):
        for finding in _scanner().scan(plain[offset : min(offset + 6000, end)]):
            if finding.visible and not is_stand_in(finding.secret):
                where = finding.location
                kind = finding.rule_id.replace("/", ".").rpartition(".")[2].replace("-", " ")
                yield Span(offset + where["start_offset"], offset + where["end_offset"], kind)


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
