"""Fit a text under a section's heading, so that it spills into no other section."""

from collections.abc import Callable, Sequence

from memoryhub.core.errors import HubError
from memoryhub.core.layout import Markup
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks

_DEEPEST = 6


def headings_in(lines: Sequence[str], markup: Markup) -> list[Block]:
    return [block for block in scan_blocks(lines, markup) if block.kind is BlockKind.HEADING]


def in_bold(lines: Sequence[str], headings: Sequence[Block]) -> list[str]:
    """Turn these headings into lines in bold, which start no section."""
    lines = list(lines)
    for heading in reversed(headings):
        words = heading.text.rstrip(": ")
        lines[heading.start - 1 : heading.end] = [words if "**" in words else f"**{words}**"]
    return lines


def without_own_heading(body: list[str], markup: Markup, is_own: Callable[[str], bool]) -> list[str]:
    """Drop the heading or the label that a text starts with, if it only repeats the title."""
    while first := next((one for one in scan_blocks(body, markup) if one.kind is not BlockKind.BLANK), None):
        line = body[first.start - 1].strip()
        is_label = first.kind is BlockKind.PARAGRAPH and line.endswith((":", "*"))
        if first.kind is BlockKind.HEADING and is_own(first.text):
            body = body[first.end :]
        elif is_label and is_own(line):
            body = body[first.start :]
        else:
            return body[first.start - 1 :]
    return []


def nested(body: list[str], markup: Markup, level: int, is_other: Callable[[str], bool]) -> list[str]:
    """Move a text's headings below `level`, keeping their order of rank.

    One that names another section may be meant to replace that, so it is refused. So is an open block.
    """
    for block in scan_blocks(body, markup):
        if block.kind in (BlockKind.CODE, BlockKind.COMMENT) and not block.closed:
            raise HubError(f"its text opens a block with {block.marker} that it never closes; close it")
    headings = headings_in(body, markup)
    high = [heading for heading in headings if heading.level <= level]
    for heading in high:
        if is_other(heading.text) or level == _DEEPEST:
            raise HubError(
                f"the heading {heading.text[:50]!r} starts another section; "
                "send that as a section of its own, or take the heading out"
            )
    if not high:
        return body
    body, shift = list(body), level + 1 - min(heading.level for heading in high)
    mark = "=" if markup is Markup.ASCIIDOC else "#"
    for heading in reversed(headings):
        body[heading.start - 1 : heading.end] = [
            f"{mark * min(heading.level + shift, _DEEPEST)} {heading.text}"
        ]
    return body
