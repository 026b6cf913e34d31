"""The only markup that a statement has: code spans and **bold**. Every other character is itself."""

import re
from collections.abc import Iterable
from html import escape
from itertools import count, cycle
from typing import NamedTuple

# These stand in the prose for what was taken out of it. A statement holds no control character.
CODE = "\0"
BOLD = "\1"

CODE_SPAN = r"(?<!`)(?P<ticks>`++)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
# Its address holds nothing that Markdown would read otherwise, or that could swallow a code span.
_IN_ADDRESS = r"""(?!&#?\w+;)[^\s()<>`\\"'\0\1]"""
LINK = re.compile(rf"(?<![\w\]!])(\[[^\[\]]++\])(\((?:{_IN_ADDRESS}|\((?:{_IN_ADDRESS})*+\))++\))")

_CODE_SPAN = re.compile(CODE_SPAN)
# Only around whole words, so that `src/**/*.js`, `2**8` and `**kwargs` are text.
_BOLD = re.compile(r"(?<![^\s(])\*\*(?![\s/.])([^*\[\]]++)(?<![\s/\\])\*\*(?=[.,;:!?)]*(?:\s|$))")


class Parts(NamedTuple):
    prose: str
    codes: list[str]


def split_statement(text: str) -> Parts:
    codes = [code_of(span) for span in _CODE_SPAN.finditer(text)]
    return Parts(_BOLD.sub(rf"{BOLD}\1{BOLD}", _CODE_SPAN.sub(CODE, text)), codes)


def code_of(span: re.Match[str]) -> str:
    """Give what a match of `CODE_SPAN` holds, without the spaces that pad it."""
    code = span["code"]
    return code[1:-1] if code[0] == code[-1] == " " and code.strip() else code


def code_span(code: str) -> str:
    """Put code between as few backticks as will do, which is how formatters leave it."""
    inside = set(map(len, re.findall("`+", code)))
    ticks = "`" * next(length for length in count(1) if length not in inside)
    padding = " " if "`" in (code[0], code[-1]) else ""
    return f"{ticks}{padding}{code}{padding}{ticks}"


def fill(prose: str, place: str, pieces: Iterable[str]) -> str:
    """Put the pieces, in turn, wherever the prose has `place`."""
    remaining = iter(pieces)
    return re.sub(place, lambda _: next(remaining), prose)


def as_html(text: str) -> str:
    prose, codes = split_statement(text)
    marked = fill(escape(prose), BOLD, cycle(["<strong>", "</strong>"]))
    return fill(marked, CODE, (f"<code>{escape(code)}</code>" for code in codes))
