"""The lines of a result that show best why it matched, with the matching words marked."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memoryhub.search.names import NAME, names_in
from memoryhub.search.query import Term
from memoryhub.search.results import Answer, Hit
from memoryhub.search.terms import TOKEN, WORD, is_unspaced, terms_of

MAX_LINE_CHARACTERS = 320
_LEAD_CHARACTERS = 80

_Span = tuple[int, int]


@dataclass(frozen=True)
class Line:
    number: int
    pieces: list[tuple[str, bool]]  # text, and whether it matches

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def best_lines(hit: Hit, answer: Answer, most: int) -> list[Line]:
    """Choose a hit's lines with the most matches, and then their neighbours, in the file's order.

    An exact search shows every line that matches, and no other.
    """
    if hit.lines:
        every = dict(enumerate(hit.passage.text.split("\n"), hit.place.start_line))
        return [Line(number, _pieces(every[number], _spans(every[number], answer))) for number in hit.lines]
    text = unicodedata.normalize("NFC", hit.passage.text)
    lines = {
        number: line for number, line in enumerate(text.split("\n"), hit.place.start_line) if line.strip()
    }
    spans = {number: _spans(line, answer) for number, line in lines.items()}
    worth = {number: len({lines[number][a:b].lower() for a, b in found}) for number, found in spans.items()}
    best = max(worth, key=worth.__getitem__)
    chosen = sorted(lines, key=lambda number: (-worth[number], abs(number - best - 0.6)))[:most]
    return [Line(number, _pieces(lines[number], spans[number])) for number in sorted(chosen)]


def mark_title(title: str, answer: Answer) -> list[tuple[str, bool]]:
    return _pieces(title, _spans(title, answer))


def _spans(line: str, answer: Answer) -> list[_Span]:
    if answer.phrase:
        return answer.phrase.spans_in(line)
    words = (span for token in TOKEN.finditer(line) for span in _token_spans(token, answer.terms))
    return sorted(
        [*words, *(name.span() for name in NAME.finditer(line) if _is_asked(name[0], answer.terms))]
    )


def _is_asked(name: str, terms: Sequence[Term]) -> bool:
    return any(term.matches(found) for found in names_in(name) for term in terms)


def _token_spans(token: re.Match[str], terms: Sequence[Term]) -> Iterator[_Span]:
    def matches(text: str) -> bool:
        return any(term.matches(found) for found in terms_of(text) for term in terms)

    if not matches(token[0]):
        return
    if is_unspaced(token[0]):
        for term in terms:
            yield from (
                (at, at + len(term.text))
                for at in range(*token.span())
                if token.string.startswith(term.text, at)
            )
        return
    words = [word.span() for word in WORD.finditer(token.string, *token.span()) if matches(word[0])]
    yield from words or [token.span()]


def _pieces(line: str, spans: Sequence[_Span]) -> list[tuple[str, bool]]:
    """Cut a line into pieces, each with whether it is a match.

    A long line is cut down to the part around its first match.
    """
    start = max(0, min((spans[0][0] if spans else 0) - _LEAD_CHARACTERS, len(line) - MAX_LINE_CHARACTERS))
    stop = start + MAX_LINE_CHARACTERS
    pieces = [("…", False)] if start else []
    for begin, end in spans:
        if begin >= stop:
            break
        if begin > start:
            pieces.append((line[start:begin], False))
        elif pieces and pieces[-1][1]:  # pairs of characters overlap, as a name and its word do
            pieces[-1] = (pieces[-1][0] + line[start:end], True)
            start = max(start, end)
            continue
        pieces.append((line[begin:end], True))
        start = end
    rest = line[start:stop] + ("…" if len(line) > max(start, stop) else "")
    return [*pieces, (rest, False)] if rest else pieces
