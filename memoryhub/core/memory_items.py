"""A statement as one list item of a memory file, and list items read back as statements."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from memoryhub.core.layout import Markup
from memoryhub.core.markup.blocks import Block, BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.markup.tables import is_separator, split_rows
from memoryhub.core.text import sha256


class EntryKind(StrEnum):
    RULE = "rule"
    LESSON = "lesson"
    DECISION = "decision"
    FACT = "fact"
    TOOL = "tool"
    IDENTITY = "identity"

    @property
    def label(self) -> str:
        return "Tool note" if self is EntryKind.TOOL else self.capitalize()


@dataclass(frozen=True)
class FoundItem:
    """A statement in a file. Without a label such as `Rule:`, it has no kind."""

    text: str
    kind: EntryKind | None
    start: int
    end: int


_KIND_BY_LABEL = {kind.label.lower(): kind for kind in EntryKind}
_LABEL = re.compile(rf"(?:[-*] )?({'|'.join(_KIND_BY_LABEL)}) ?: ", re.IGNORECASE | re.ASCII)
# Control characters, those that reorder text on screen, and halves of a character.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_WORD = re.compile(r"[^\W_]")
_BRACKET = re.compile(r"[\[\]]")

# Any file may be imported by a CLAUDE.md and so read as Markdown, where `@path` imports another file,
# `<` opens HTML and a stray backtick would move the ends of the code spans.
_ACTIVE_IN_MARKDOWN = r"(?<![^\W_])@|<(?=[!/?A-Za-z])|`"
# Attribute references, `{set:…}` and `{sys:…}`, and passthroughs. All of them work in monospace too.
_ACTIVE_IN_ASCIIDOC = r"\{(?=\w[\w-]*[:}])|\+(?=\+\+)|pass:(?=[a-z,]*\[)"
_ESCAPE_MARKDOWN = re.compile(rf"(\\*)({_ACTIVE_IN_MARKDOWN})")
_ESCAPE_ASCIIDOC = re.compile(rf"(?={_ACTIVE_IN_ASCIIDOC})")
_UNESCAPE_MARKDOWN = re.compile(rf"(\\*)\1\\({_ACTIVE_IN_MARKDOWN})")
_UNESCAPE_ASCIIDOC = re.compile(rf"\\(?={_ACTIVE_IN_ASCIIDOC})")
_CODE_SPAN = re.compile(r"((?<![`\\])`[^`]*[^`\\]`(?!`))")


def one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", text)).split())


def fingerprint(text: str) -> str:
    """Hash a statement, whatever its case, emphasis or last full stop. Its exported line hashes the same."""
    # Without its brackets a link keeps its address, which is part of what is said.
    unlinked = _BRACKET.sub(" ", one_line(text).replace("\\", ""))
    bare = _split_label(strip_markup(unlinked))[1]
    return sha256(bare.casefold().rstrip(".!。 ").encode())


def has_label(line: str) -> bool:
    """Whether it starts as an exported item does."""
    return bool(_LABEL.match(line.lstrip()))


def without_label(kind: str, text: str) -> str:
    """Drop a leading label that names this kind.

    The exported line gets its label anyway, and should not say it twice.
    """
    labelled, rest = _split_label(text)
    return rest if labelled == kind else text


def write_item(kind: str, text: str, markup: Markup) -> str:
    """One line that starts with our own label, so the text can open no block, directive or marker."""
    pieces = _split_code_spans(one_line(text))
    pieces[::2] = [_ESCAPE_MARKDOWN.sub(r"\1\1\\\2", piece) for piece in pieces[::2]]
    line = f"{EntryKind(kind).label}: {''.join(pieces)}"
    return "* " + _ESCAPE_ASCIIDOC.sub(r"\\", line) if markup is Markup.ASCIIDOC else "- " + line


def read_items(lines: Sequence[str], markup: Markup) -> list[FoundItem]:
    """Each list item, paragraph, quote, table row and code block that has words."""
    items = []
    for block in scan_blocks(lines, markup):
        for start, end, written in _statements(block, lines):
            kind, text = _split_label(one_line(written))
            if _WORD.search(text):
                items.append(FoundItem(_unescape(text, markup) if kind else text, kind, start, end))
    return items


def _statements(block: Block, lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    own = block.lines_of(lines)
    match block.kind:
        case BlockKind.LIST_ITEM:
            yield block.start, block.end, " ".join([block.text, *own[1:]])
        case BlockKind.PARAGRAPH | BlockKind.QUOTE:
            yield block.start, block.end, " ".join(line.lstrip("> ") for line in own)
        case BlockKind.CODE:
            code = own[1 : -1 if block.closed else None] if block.marker else own
            yield block.start, block.end, " ".join(code)
        case BlockKind.TABLE:
            for row in split_rows(lines, block.start, block.end):
                is_header = row.end < block.end and is_separator(lines[row.end])
                if not is_header:
                    yield row.start, row.end, " — ".join(filter(None, row.cells))


def _split_label(text: str) -> tuple[EntryKind | None, str]:
    label = _LABEL.match(text)
    return (_KIND_BY_LABEL[label[1].casefold()], text[label.end() :]) if label else (None, text)


def _split_code_spans(text: str) -> list[str]:
    """Every second piece is a code span. A link's address can swallow a backtick, so then none is trusted."""
    return [text] if "](" in text else _CODE_SPAN.split(text)


def _unescape(text: str, markup: Markup) -> str:
    if markup is Markup.ASCIIDOC:
        text = _UNESCAPE_ASCIIDOC.sub("", text)
    pieces = _split_code_spans(text)
    pieces[::2] = [_UNESCAPE_MARKDOWN.sub(r"\1\2", piece) for piece in pieces[::2]]
    return "".join(pieces)
