"""The marked block that holds exported memory. docs/distilling.md gives its format."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memoryhub.core.errors import HubError
from memoryhub.core.found_items import FoundItem, read_items
from memoryhub.core.layout import Markup
from memoryhub.core.memory_items import read_text, split_label, write_item
from memoryhub.core.statements.invisible import without_invisible
from memoryhub.core.text import sha256

FORMAT_VERSION = 1
NOTICE = "Curated in memoryhub. Write your own notes outside this block."

_MARKER = re.compile(r"\s*(?:<!--|//)\s*memoryhub:(begin|end)\b(.*)")
_FIELD = re.compile(r"(\w+)=(\w+)", re.ASCII)
_BULLET = re.compile(r"[-*+]\s+")
_CONFLICT = re.compile(r"(?:<{7}|>{7})(?: |$)")
_MERGE_LINE = re.compile(r"(?:<{7}|>{7}|\|{7})(?: |$)|={7}$")


class DamagedBlockError(HubError):
    """Where the block starts or ends is in doubt, so nothing may replace it."""


@dataclass(frozen=True)
class MemoryBlock:
    start: int  # the lines of its two markers
    end: int
    hub: str
    signed_hash: str
    # The lines between, but for blank ones. If only a formatter has changed them, as the hub wrote them.
    body: Sequence[str]

    @property
    def actual_hash(self) -> str:
        return _hash(self.body)

    @property
    def is_edited(self) -> bool:
        return self.signed_hash != self.actual_hash


def find_block(lines: Sequence[str]) -> MemoryBlock | None:
    markers = [(number, found) for number, line in enumerate(lines, 1) if (found := _MARKER.match(line))]
    if not markers:
        return None
    if [found[1] for _, found in markers] != ["begin", "end"]:
        places = ", ".join(f"{found[1]} at line {number}" for number, found in markers[:6])
        raise DamagedBlockError(f"it needs one memoryhub:begin line and one memoryhub:end, and has {places}")
    (start, begin), (end, _) = markers
    if any(map(_CONFLICT.match, lines[start:end])):
        raise DamagedBlockError("its memory block holds merge-conflict markers")
    fields = dict(_FIELD.findall(begin[2]))
    if fields.get("format", str(FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise DamagedBlockError("a newer memoryhub wrote its memory block; upgrade this one")
    signed, body = fields.get("hash", ""), bare_lines(lines[start : end - 1])
    if _hash(body) != signed and _hash(restored := _unformatted(body, _markup_of(begin[0]))) == signed:
        body = restored
    return MemoryBlock(start, end, fields.get("hub", ""), signed, body)


def marked_lines(lines: Sequence[str]) -> range:
    """Return the lines from the first marker to the last, whatever state the block is in."""
    markers = [number for number, line in enumerate(lines, 1) if _MARKER.match(line)]
    return range(markers[0], markers[-1] + 1) if markers else range(0)


def exported_block(lines: Sequence[str]) -> MemoryBlock | None:
    """Find the block, if it is just as a hub wrote it."""
    try:
        block = find_block(lines)
    except DamagedBlockError:
        return None
    return block if block and not block.is_edited else None


def without_exported_block(lines: Sequence[str]) -> list[str]:
    """Return the lines that people and agents wrote."""
    block = exported_block(lines)
    return [*lines[: block.start - 1], *lines[block.end :]] if block else list(lines)


def without_merge_damage(lines: Sequence[str], hub: str, is_ours: Callable[[str], bool]) -> list[str]:
    """Put an empty block in place of the blocks and conflict markers that a merge of two exports left.

    If a conflict takes in anything else, or someone's own line is among them, nothing is changed.
    """
    markers = {index: found for index, line in enumerate(lines) if (found := _MARKER.match(line))}
    if not markers:
        return list(lines)
    first, last = min(markers), max(markers)
    opened = None
    for index, line in enumerate(lines):
        if line.startswith("<<<<<<<"):
            opened = index
        elif line.startswith(">>>>>>>") and opened is not None and opened <= last and index >= first:
            first, last, opened = min(first, opened), max(last, index), None
    inside = [lines[index] for index in range(first, last + 1) if index not in markers]
    fields = [dict(_FIELD.findall(found[2])) for found in markers.values() if found[1] == "begin"]
    is_merged = len(fields) > 1 or any(map(_CONFLICT.match, inside))
    is_closed = bool(fields) and markers[max(markers)][1] == "end"
    is_all_ours = all(
        (one.get("hub"), one.get("format")) == (hub, str(FORMAT_VERSION)) for one in fields
    ) and all(_MERGE_LINE.match(line) or is_ours(line) for line in _unwrapped(bare_lines(inside)))
    if not (is_merged and is_closed and is_all_ours):
        return list(lines)
    markup = _markup_of(lines[min(markers)])
    return [*lines[:first], *(f"{line}\n" for line in write_block([], hub, markup)), *lines[last + 1 :]]


def line_digest(line: str) -> str:
    """Compute the hash that identifies one line of a block."""
    return _hash([line])


def write_block(item_lines: Sequence[str], hub: str, markup: Markup) -> list[str]:
    """Build the memory block, as lines without ends.

    With no items only the markers are left, to keep the block's place.
    """
    body = [NOTICE, "", *item_lines] if item_lines else []
    comment = "// {}" if markup is Markup.ASCIIDOC else "<!-- {} -->"
    begin = f"memoryhub:begin format={FORMAT_VERSION} hub={hub} hash={_hash(body)}"
    return [comment.format(begin), *body, comment.format("memoryhub:end")]


def lines_inside(lines: Sequence[str]) -> list[str]:
    """Blank the lines outside the block, and its notice, so that line numbers still hold."""
    block = find_block(lines)
    return _only(lines, range(block.start + 1, block.end) if block else range(0), keep=True)


def items_inside(lines: Sequence[str], markup: Markup) -> list[FoundItem]:
    return read_items(lines_inside(lines), markup, in_block=True)


def items_of_lines(body: Sequence[str], markup: Markup) -> list[FoundItem]:
    """Read some lines of a block's `body`."""
    return read_items([line for line in body if line != NOTICE], markup, in_block=True)


def items_outside(lines: Sequence[str], markup: Markup) -> list[FoundItem]:
    """Read the items outside the block: what was written by hand."""
    block = find_block(lines)
    inside = range(block.start, block.end + 1) if block else range(0)
    return read_items(_only(lines, inside, keep=False), markup)


def items_in(lines: Sequence[str], markup: Markup) -> list[FoundItem]:
    """Read all the items of a file, whatever state its block is in."""
    marked = marked_lines(lines)
    inside = read_items(_only(lines, marked[1:-1], keep=True), markup, in_block=True)
    return [*read_items(_only(lines, marked, keep=False), markup), *inside]


def bare_lines(lines: Sequence[str]) -> list[str]:
    """Drop line ends, trailing spaces and blank lines, which git and formatters change by themselves."""
    return list(filter(None, map(str.rstrip, lines)))


def _markup_of(marker: str) -> Markup:
    return Markup.ASCIIDOC if marker.lstrip().startswith("//") else Markup.MARKDOWN


def _unformatted(body: Sequence[str], markup: Markup) -> list[str]:
    """Write a block's lines again, undoing another choice of bullets, escapes or line breaks."""
    restored = []
    for line in _unwrapped(body):
        bullet = _BULLET.match(line)
        kind, text = split_label(read_text(line[bullet.end() :], markup)) if bullet else (None, "")
        restored.append(write_item(kind, text, markup) if kind and without_invisible(line) == line else line)
    return restored


def _unwrapped(body: Sequence[str]) -> list[str]:
    joined: list[list[str]] = []
    for line in body:
        is_indented = line[0] in " \t" and not _BULLET.match(line.lstrip())
        if joined and (is_indented or NOTICE.startswith(" ".join([*joined[-1], line]))):
            joined[-1].append(line.lstrip())
        else:
            joined.append([line])
    return [" ".join(pieces) for pieces in joined]


def _only(lines: Sequence[str], numbers: range, *, keep: bool) -> list[str]:
    """Keep only these lines, or only the others. The rest are blanked, so that line numbers still hold."""
    return [
        line if (number in numbers) == keep and line.strip() != NOTICE else ""
        for number, line in enumerate(lines, 1)
    ]


def _hash(body: Sequence[str]) -> str:
    return sha256("\n".join(bare_lines(body)).encode("utf-8", "surrogateescape"))[:16]
