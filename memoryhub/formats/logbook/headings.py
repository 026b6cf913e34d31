"""A logbook's headings, in every form that people and agents give them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from memoryhub.core.layout import Markup
from memoryhub.core.markup.blocks import Block, BlockKind
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.logbook.marks import labelled_moment, moment_in_title, ordinal_in
from memoryhub.formats.logbook.model import LogEntry

MARKED = re.compile(r" {0,3}(#{1,6}|={1,6})[ \t\u00a0]+(?=\S)")
RULE = re.compile(r"([-=*_~#═━─])\1{2,}")
# `=== Session 4 ===`, `--- Iteration 2 ---`
_FRAMED = re.compile(r"(([-=*═━─])\2+)(?!\2)(.*\w.*?)\2{2}")
_LONGEST_TITLE = 300
_MOST_BANNER_LINES = 3
# A shorter rule mostly parts two entries, and frames nothing.
_BANNER_WIDTH = 8
_HEAVY_RULES = "=#═━"
_BELOW_MARKED = 7
_PLAIN_LEVEL = 2
_PLAIN_OPENING = re.compile(r"(?:\*\*|__|\[)?[^\W\d_]")


@dataclass(frozen=True)
class Heading:
    """Its lines include the rules around it. `notes` are the further lines between those rules."""

    start: int
    end: int
    level: int
    title: str
    notes: Sequence[str] = ()


def find_headings(
    lines: Sequence[str], blocks: Sequence[Block], quoted: Collection[int], markup: Markup
) -> list[Heading]:
    """List the headings outside the `quoted` lines."""
    found = [each for each in _headings(lines, blocks, quoted, markup) if not _is_pasted(each, lines)]
    banners = [each for each in found if each.end > each.start + 1]
    wide = (each for each in banners if len(lines[each.start - 1]) >= _BANNER_WIDTH)
    marked = Counter(each.level for each in wide if _is_marked(each.title))
    if marked[_BELOW_MARKED] > max(marked[1], 1):
        # Light rules frame the entries themselves.
        return [replace(each, level=1) if each.end > each.start + 1 else each for each in found]
    if any(each.level == 1 for each in banners):
        # Under titles between two heavy rules, `== Summary ==` is a subsection.
        framed = {
            each.start for each in found if each.start == each.end and lines[each.start - 1].startswith("==")
        }
        return [replace(each, level=2) if each.start in framed else each for each in found]
    return found


def find_plain_titles(
    lines: Sequence[str], quoted: Collection[int], headings: Sequence[Heading]
) -> list[Heading]:
    """List the plain or bold lines that open a paragraph with `Session 4`, or follow a rule with `Date: …`.

    There are none if a top heading stands among them, since it may be in one entry or above several.
    """
    taken = lines_of(headings)
    sittings, dates, last_text = [], [], ""
    for number, (above, line, below) in enumerate(
        zip(["", *lines], lines, [*lines[1:], ""], strict=False), 1
    ):
        follows_rule = RULE.fullmatch(last_text) and number - 1 not in taken
        opens = not above.strip() or follows_rule or number - 1 in taken
        # Tildes under a title open a code block, which hides the next title.
        if (
            opens
            and _PLAIN_OPENING.match(line)
            and number not in quoted
            and number not in taken
            and below[:3] != "~~~"
        ):
            if _opens_a_sitting(_plain(line)):
                sittings.append(number)
            elif follows_rule and labelled_moment([line], only_date=True):
                dates.append(number)
        last_text = line.strip() or last_text
    found = sittings if len(sittings) >= len(dates) else dates
    among = [each.level for each in headings if found and found[0] < each.start < found[-1]]
    if any(level <= _PLAIN_LEVEL for level in among):
        return []
    return [Heading(n, n, _PLAIN_LEVEL if among else _BELOW_MARKED, _plain(lines[n - 1])) for n in found]


def lines_of(parts: Iterable[Heading | LogEntry]) -> set[int]:
    return {number for each in parts for number in range(each.start, each.end + 1)}


def _opens_a_sitting(title: str) -> bool:
    """Whether it is `Session 4: Login`, as against the sentence `Session 4 broke the login.`"""
    ordinal = ordinal_in(title)
    if not (ordinal and ordinal.counts_sittings and title.lstrip("[").startswith(ordinal.written)):
        return False
    return not title.partition(ordinal.written)[2].lstrip(" ,'")[:1].islower()


def _is_marked(title: str) -> bool:
    moment, rest = moment_in_title(title)
    return bool(moment or ordinal_in(rest))


def _is_pasted(heading: Heading, lines: Sequence[str]) -> bool:
    """Whether it is a shell's comment or a test run's last line, within an entry's text."""
    line, above = lines[heading.start - 1], lines[heading.start - 2].strip() if heading.start > 1 else ""
    if heading.level > 1 or heading.start < heading.end or _is_marked(heading.title.partition(" in ")[0]):
        return False
    if line.startswith("#"):
        return bool(above) and not RULE.fullmatch(above) and heading.title[:1].islower()
    return bool(re.match("[0-9]+ [a-z]", heading.title))


def _headings(
    lines: Sequence[str], blocks: Sequence[Block], quoted: Collection[int], markup: Markup
) -> Iterator[Heading]:
    # A rule that is far longer than the line above it closes that text, and makes no title of it.
    underlined = {
        block.start: block
        for block in blocks
        if block.kind is BlockKind.HEADING and block.end > block.start
        if len(lines[block.end - 1]) < len(block.text) + _BANNER_WIDTH * 2 or _is_marked(block.text)
    }
    number = 1
    while number <= len(lines):
        heading = None
        if lines[number - 1] and number not in quoted:
            heading = _banner(lines, number, quoted) or _on_one_line(lines[number - 1], number, markup)
            if (
                not heading
                and (block := underlined.get(number))
                and not any(_banner(lines, n, quoted) for n in (block.end, min(block.end + 1, len(lines))))
            ):
                heading = Heading(number, block.end, block.level, _plain(block.text))
        if heading:
            yield heading
        number = heading.end + 1 if heading else number + 1


def _on_one_line(line: str, number: int, markup: Markup) -> Heading | None:
    marked = MARKED.match(line)
    if not (marked and markup is Markup.ASCIIDOC) and (framed := _FRAMED.match(line[:_LONGEST_TITLE])):
        mark, title = framed[2], line.strip().strip(framed[2]).strip()
        # Two stars make bold text, and two dashes an aside.
        if line.rstrip().endswith(mark * 2) and (mark == "=" or len(framed[1]) > 2):
            return Heading(number, number, 1 if mark in _HEAVY_RULES else _BELOW_MARKED, _plain(title))
    return (
        Heading(number, number, len(marked[1]), _plain(line[marked.end() :].rstrip("#= ")))
        if marked
        else None
    )


def _banner(lines: Sequence[str], number: int, quoted: Collection[int]) -> Heading | None:
    """Read a title between two rules."""
    if not (rule := RULE.fullmatch(lines[number - 1].rstrip())):
        return None
    is_narrow = len(rule[0]) < _BANNER_WIDTH
    for end in range(number + 1, min(number + (1 if is_narrow else _MOST_BANNER_LINES) + 1, len(lines)) + 1):
        line = lines[end - 1].strip()
        if not line or end in quoted:
            return None
        if closing := RULE.fullmatch(line):
            inside = lines[number : end - 1]
            if closing[1] != rule[1] or not inside or inside[0].startswith(("- ", "* ", "|")):
                return None
            marked = MARKED.match(inside[0])
            if marked and rule[1] not in _HEAVY_RULES:
                return None
            level = 1 if rule[1] in _HEAVY_RULES else _BELOW_MARKED
            return Heading(number, end, level, _plain(inside[0].strip("#= \t")), inside[1:])
    return None


def _plain(title: str) -> str:
    return strip_markup(title[:_LONGEST_TITLE])
