"""Sessions told in one line: `_Session 145_ (2026-05-19) : …`."""

import re
from collections.abc import Iterator, Sequence

from memoryhub.core.dates import find_date_span
from memoryhub.core.markup.blocks import Block, BlockKind
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.facts import describe_line
from memoryhub.formats.mentions import SEPARATORS, Mention, find_mention
from memoryhub.formats.numbered.ledgers.model import Form, Ledger, LedgerEntry

_OPENING = re.compile(r"(?:[\W_0-9]|\[x\]){0,16}?sessions?\s", re.IGNORECASE)
_USUAL_OPENING = re.compile(r"[-*_\s]*session", re.IGNORECASE)
_AFTER_LABEL = re.compile(rf"$| ?[{SEPARATORS.replace(',', '')}(\[✅]")


def read_one_liners(
    lines: Sequence[str], blocks: list[Block], i: int, ledger: Ledger, *, off_topic: bool, in_section: bool
) -> Iterator[LedgerEntry]:
    """The entries that start in `blocks[i]`, a paragraph or a list item."""
    block = blocks[i]
    for number in range(block.start, block.end + 1):
        if not (mention := _opening_mention(lines[number - 1])):
            continue
        dated = find_date_span(mention.after[:60]) is not None
        listed = block.kind is BlockKind.LIST_ITEM and number == block.start
        # A story recalls other sessions and a roadmap plans them. Only a date makes a record of that.
        if (in_section and not dated) or (off_topic and (listed or not dated)):
            continue
        if mention.names_one and _USUAL_OPENING.match(lines[number - 1]):
            end = _wrapped_end(lines, number, block.end)
            if end == block.end:
                end = _details_end(lines, blocks, i, block.level if listed else 0)
            yield LedgerEntry.of(mention.label, Form.LINE, number, end, describe_line(mention.after))
        elif not in_section and (dated or not mention.plural):
            reason = "has a mark before the word Session" if mention.names_one else "covers several sessions"
            ledger.report(number, f"this line {reason}", *mention.numbers)


def _opening_mention(line: str) -> Mention | None:
    if not (opening := _OPENING.match(line)):
        return None
    mention = find_mention(strip_markup(line))
    if not mention or len(mention.before) >= opening.end() - len("session"):
        return None
    dated = (span := find_date_span(mention.after[:40])) and span[0] <= len(" du ")
    return mention if dated or _AFTER_LABEL.match(mention.after) else None


def _wrapped_end(lines: Sequence[str], number: int, limit: int) -> int:
    """Find the last line of a wrapped entry.

    A following line goes with the entry only if it cannot be the start of something else.
    """
    while number < limit and not _OPENING.match(following := lines[number]):
        unfinished = lines[number - 1].rstrip().endswith((",", ":", "—"))
        if not (following[0] in " \t(`" or following[0].islower() or (unfinished and following[0].isalnum())):
            break
        number += 1
    return number


def _details_end(lines: Sequence[str], blocks: list[Block], i: int, level: int) -> int:
    """Find the last line of an entry's details, which are the bullets right under it."""
    marker, end = blocks[i].marker, blocks[i].end
    for j in range(i + 1, len(blocks)):
        item = blocks[j]
        deeper = item.level > level or (level and marker == "*" and item.marker == "-")
        is_detail = item.kind is BlockKind.LIST_ITEM and deeper and not _OPENING.match(lines[item.start - 1])
        if not is_detail or item.start != end + 1:
            break
        end = _wrapped_end(lines, item.start, item.end)
    return end
