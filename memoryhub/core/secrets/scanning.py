"""Applies every rule to a text."""

from collections.abc import Iterator, Sequence
from itertools import chain

from memoryhub.core.secrets.commands import command_passwords
from memoryhub.core.secrets.headers import http_credentials
from memoryhub.core.secrets.keys import private_keys, tokens
from memoryhub.core.secrets.kingfisher import other_keys
from memoryhub.core.secrets.labels import labelled_values
from memoryhub.core.secrets.markup import marked_up_values
from memoryhub.core.secrets.names import labels_by_line
from memoryhub.core.secrets.source import MASK, Source, Span, merge
from memoryhub.core.secrets.sql import sql_passwords
from memoryhub.core.secrets.tables import table_columns
from memoryhub.core.secrets.urls import url_passwords
from memoryhub.core.secrets.values import looks_random

_Place = tuple[int, int, int, str]


def scan(lines: Sequence[str]) -> list[_Place]:
    """Give the line, start, end and kind of each secret."""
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


def _around_masks(span: Span, source: Source) -> Iterator[Span]:
    """Leave the marker out of a span, whichever rule took it in: a redacted file holds no secret."""
    text, start, reach = source.text, span.start, len(MASK) - 1
    while (found := text.find(MASK, max(start - reach, 0), span.end + reach)) >= 0:
        if any(map(str.isalnum, text[start:found])):
            yield span._replace(start=start, end=found)
        start = found + len(MASK)
    if start == span.start or any(map(str.isalnum, text[start : span.end])):
        yield span._replace(start=start)


def _by_line(span: Span, source: Source) -> Iterator[_Place]:
    for index in range(source.line_at(span.start), source.line_at(span.end - 1) + 1):
        offset, line = source.starts[index], source.lines[index]
        start, end = max(span.start - offset, 0), min(span.end - offset, len(line))
        if line[start:end].strip():
            yield index + 1, start, end, span.kind
