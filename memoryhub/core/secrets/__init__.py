"""Find secrets in text, and mask them. Nothing here uses the network.

Kingfisher knows the keys of some 490 services, but takes a third of a second to load. So rules of
our own go first, for what people write in notes and what it passes over, and it is loaded only for
a line that still holds a random-looking word. Every search is linear in the text. A finding depends
on its line alone, or else on a table's header or a private key's first line.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from memoryhub.core.diff import unified_diff
from memoryhub.core.secrets.commands import command_passwords
from memoryhub.core.secrets.headers import http_credentials
from memoryhub.core.secrets.keys import private_keys, tokens
from memoryhub.core.secrets.kingfisher import other_keys
from memoryhub.core.secrets.labels import labelled_values
from memoryhub.core.secrets.markup import marked_up_values
from memoryhub.core.secrets.names import labels_by_line
from memoryhub.core.secrets.paths import mask_path
from memoryhub.core.secrets.source import Source, Span, merge
from memoryhub.core.secrets.sql import sql_passwords
from memoryhub.core.secrets.tables import table_columns
from memoryhub.core.secrets.urls import url_passwords
from memoryhub.core.secrets.values import MASK, looks_random
from memoryhub.core.text import read_lines, split_lines

__all__ = [
    "MASK",
    "RULES_VERSION",
    "Secret",
    "find_secrets",
    "mask",
    "mask_path",
    "mask_text",
    "masked_diff",
    "masked_lines",
]

# Raise this whenever the rules change, so that stored contents are scanned again.
RULES_VERSION = 2


class Secret(NamedTuple):
    """The place of a secret: `lines[line - 1][start:end]`. A private key has one for each of its lines."""

    line: int
    start: int
    end: int
    kind: str


def find_secrets(lines: Sequence[str]) -> list[Secret]:
    """Find the secrets in these lines, in order and never overlapping. The lines come without their ends."""
    source = Source(lines)
    labelled = labels_by_line(source)
    random = set(filter(looks_random, set(source.long_words.values())))
    random_words = [offset for offset, word in source.long_words.items() if word in random]
    spans = merge(
        chain(
            private_keys(source.text),
            tokens(source, random_words),
            url_passwords(source),
            (span.shifted(source.starts[n]) for n in labelled for span in labelled_values(labelled[n])),
            source.search(labelled, marked_up_values),
            table_columns(source, labelled),
            command_passwords(source),
            sql_passwords(source),
            http_credentials(source),
        )
    )
    spans = merge(chain(spans, other_keys(source, random_words, spans)))
    return [
        secret for span in spans for part in _around_masks(span, source) for secret in _by_line(part, source)
    ]


def mask(lines: Sequence[str], secrets: Iterable[Secret]) -> list[str]:
    """Mask the secrets in these lines, keeping the number of lines.

    `secrets` may be plain sequences, as they come back from JSON.
    """
    pieces: dict[int, list[str]] = {}
    copied: dict[int, int] = {}
    for number, start, end, _ in sorted(secrets):
        pieces.setdefault(number, []).extend((lines[number - 1][copied.get(number, 0) : start], MASK))
        copied[number] = end
    masked = list(lines)
    for number, parts in pieces.items():
        masked[number - 1] = "".join(parts) + lines[number - 1][copied[number] :]
    return masked


def mask_text(text: str) -> str:
    lines = split_lines(text)
    return "".join(mask(lines, find_secrets([line.rstrip("\r\n") for line in lines])))


def masked_lines(content: bytes | None) -> list[str]:
    """Read and mask the lines of a content that is not stored, so whose secrets have not been found yet."""
    lines = read_lines(content or b"")
    return mask(lines, find_secrets(lines))


def masked_diff(path: str, before: bytes | None, after: bytes | None) -> Iterator[str]:
    """A unified diff. Each side is masked whole and first: a prefix, or a hunk's edge, would hide a key."""
    source = "/dev/null" if before is None else f"a/{path}"
    return unified_diff(masked_lines(before), masked_lines(after), source, f"b/{path}")


def _around_masks(span: Span, source: Source) -> Iterator[Span]:
    """Leave the marker out of a span, whichever rule took it in: a redacted file holds no secret."""
    text, start, reach = source.text, span.start, len(MASK) - 1
    while (found := text.find(MASK, max(start - reach, 0), span.end + reach)) >= 0:
        if any(map(str.isalnum, text[start:found])):
            yield span._replace(start=start, end=found)
        start = found + len(MASK)
    if start == span.start or any(map(str.isalnum, text[start : span.end])):
        yield span._replace(start=start)


def _by_line(span: Span, source: Source) -> Iterator[Secret]:
    for index in range(source.line_at(span.start), source.line_at(span.end - 1) + 1):
        offset, line = source.starts[index], source.lines[index]
        start, end = max(span.start - offset, 0), min(span.end - offset, len(line))
        if line[start:end].strip():
            yield Secret(index + 1, start, end, span.kind)
